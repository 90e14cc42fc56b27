"""Checks on what a learner is given, with errors that quote the offending value."""

from collections.abc import Collection, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_scalar
from sklearn.utils.validation import column_or_1d, validate_data

from probml_core.arrays import Array
from probml_core.errors import InputError, UnusableLabels
from probml_core.labels.arrays import as_columns, is_known

Blocks = Sequence[Sequence[int]] | None


def check_features(estimator: BaseEstimator, X: ArrayLike, *, reset: bool) -> Array:
    features: Array = validate_data(
        estimator,
        X,
        reset=reset,
        dtype=np.float64,
        ensure_all_finite=False,
        ensure_min_samples=2 if reset else 1,
    )
    if not np.isfinite([features.min(), features.max()]).all():
        row, column = np.argwhere(~np.isfinite(features))[0]
        name = getattr(estimator, "feature_names_in_", range(features.shape[1]))[column]
        value = "NaN" if np.isnan(features[row, column]) else features[row, column]
        raise InputError(
            f"X holds {value} in row {row}, column {name!r}. Fill such cells first, for example with "
            "sklearn.impute.SimpleImputer, or drop their rows."
        )
    return features


def check_blocks(blocks: Blocks, n_columns: int) -> Array:
    """Return the number of each column's block, counted from 0. A column in none of `blocks` is a block by itself."""
    leaders = np.arange(n_columns)
    if blocks is None:
        return leaders
    if not _is_collection(blocks) or not all(map(_is_collection, blocks)):
        raise InputError(f"blocks is {blocks!r}. Give a list of column positions for each block, as in [[0, 1, 2]].")
    taken: set[Integral] = set()
    for block in map(list, blocks):
        for position in block:
            if isinstance(position, bool) or not isinstance(position, Integral) or not 0 <= position < n_columns:
                shown = repr(position) if isinstance(position, str) else position
                raise InputError(
                    f"blocks holds {shown}, and X has {n_columns} columns. Give positions from 0 to {n_columns - 1}."
                )
            if position in taken:
                raise InputError(f"blocks holds column {position} twice. Put each column in at most one block.")
            taken.add(position)
        if block:
            leaders[block] = min(block)
    return np.unique(leaders, return_inverse=True)[1]


def _is_collection(value: object) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str | bytes)


def check_probabilities(y: ArrayLike | None, n_rows: int, *, several: bool = False) -> Array:
    """Return y as floats in [0, 1], with NaN for an unlabelled row. Two columns become the second.

    More columns are kept, if `several` classes are allowed.
    """
    if y is None:
        raise InputError("This learner requires y to be passed, but the target y is None.")
    labels = np.asarray(y, np.float64) if count_columns(y) > 1 else column_or_1d(y, dtype=np.float64, warn=True)
    if len(labels) != n_rows:
        raise InputError(f"X has {n_rows} rows but y has {len(labels)}. Give one label for each row.")
    is_outside = (labels < 0) | (labels > 1)
    if is_outside.any():
        place = np.argwhere(is_outside)[0]
        raise InputError(
            f"y holds {labels[tuple(place)]} in row {place[0]}, but a probability lies between 0 and 1. "
            "Divide percentages by 100, and scale scores to that range."
        )
    if labels.ndim == 1:
        return labels
    if labels.shape[1] > 2 and not several:
        raise InputError(
            f"y has {labels.shape[1]} classes, and this method takes one class against the rest. Give one column."
        )
    sums = labels.sum(axis=1)
    is_wrong = ~np.isnan(labels).all(axis=1) & ~(np.abs(sums - 1) <= 0.01 * labels.shape[1])
    if is_wrong.any():
        row = is_wrong.argmax()
        raise InputError(
            f"Row {row} of y adds up to {sums[row]:g}. Give probabilities that add up to 1, or NaN in every column."
        )
    return np.asarray(labels[:, 1] if labels.shape[1] == 2 else labels / sums[:, None])


def count_columns(y: ArrayLike | None) -> int:
    shape = np.asarray(y).shape
    return shape[1] if len(shape) == 2 else 1


def like_given(probabilities: Array, n_columns: int) -> Array:
    """Probabilities in the shape of the y that was given: with two columns, if it had two."""
    return as_columns(probabilities) if n_columns == 2 else probabilities


def check_labels_vary(labels: Array) -> None:
    if labels.size == 0:
        raise UnusableLabels("No row has a label, so there is nothing to learn from.", "Label some rows.")
    if not np.ptp(labels, axis=0).any():
        same = f"equal {labels[0]:g}" if labels.ndim == 1 else "are the same"
        raise UnusableLabels(
            f"All labels {same}, so they cannot say which rows are alike.",
            "Add rows with other labels, or choose another label.",
        )


def check_weights(sample_weight: ArrayLike | None, n_rows: int, name: str = "sample_weight") -> Array:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (n_rows,):
        raise InputError(f"{name} has shape {weights.shape}. Give one weight for each of {n_rows} rows.")
    bad = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if bad.size:
        raise InputError(f"{name} holds {weights[bad[0]]} in row {bad[0]}. Use weights of 0 or more.")
    if not weights.any():
        raise InputError("Every sample weight is zero. Give some rows a positive weight.")
    return weights


def check_groups(groups: ArrayLike | None, shares: Array) -> Array:
    """Number the groups from 0, and check that each has one share. Unlabelled rows may lack a group."""
    if groups is None:
        raise InputError(
            "groups is missing: call fit(X, y, groups=...) with each row's group. Inside a Pipeline or a "
            "search, first turn routing on with sklearn.set_config(enable_metadata_routing=True)."
        )
    keys = np.asarray(groups, dtype=object)
    if keys.shape != (len(shares),):
        raise InputError(f"groups has shape {keys.shape}. Give one group for each of {len(shares)} rows.")
    codes, names = pd.factorize(keys)
    ungrouped = np.flatnonzero((codes < 0) & is_known(shares))
    if ungrouped.size:
        raise InputError(f"Row {ungrouped[0]} has a share but no group. Give it a group, or NaN as its share.")
    for column in shares.reshape(len(shares), -1).T:
        spans = pd.Series(column).groupby(codes).agg(["min", "max"])
        conflicts = spans[spans["max"] - spans["min"] > 1e-9]
        if not conflicts.empty:
            code, low, high = next(conflicts.itertuples())
            raise InputError(
                f"Group {names[code]!r} has two shares, {low:.10g} and {high:.10g}. "
                "Give every row of a group the same share."
            )
    return np.asarray(codes)


def check_range(name: str, value: Any, low: float, high: float = np.inf, *, whole: bool = False) -> None:
    try:
        check_scalar(value, name, Integral if whole else Real, min_val=low, max_val=high)
        np.asarray_chkfinite(value)
    except (TypeError, ValueError):
        span = f"of {low:g} or more" if high == np.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{name} is {value!r}. Use a {'whole ' if whole else ''}number {span}.") from None


def check_choice(name: str, value: Any, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{name} is {value!r}. Use one of {', '.join(map(repr, choices))}.")


def check_pairs(pairs: ArrayLike, X: Array) -> Array:
    places = np.asarray(pairs)
    if not places.size:
        return np.empty((0, 2), int)
    if places.ndim != 2 or places.shape[1] != 2:
        raise InputError(f"pairs has shape {places.shape}. Give two positions in X for each pair.")
    outside = places[~np.isin(places, np.arange(len(X)))]
    if outside.size:
        raise InputError(f"pairs holds {outside[0]}, and X has {len(X)} rows. Give positions from 0 to {len(X) - 1}.")
    is_one_row = places[:, 0] == places[:, 1]
    if is_one_row.any():
        pair = is_one_row.argmax()
        raise InputError(f"Pair {pair} names row {places[pair, 0]} twice. Give two different rows.")
    return places.astype(int)


def check_alike(alike: ArrayLike, n_pairs: int) -> Array:
    """Return the answers as 1 for alike, 0 for not, and NaN for neither."""
    answers = pd.Series(np.asarray(alike, dtype=object).ravel(), dtype=object)
    if len(answers) != n_pairs:
        raise InputError(f"There are {n_pairs} pairs but {len(answers)} answers. Give one for each pair.")
    invalid = answers[answers.notna() & ~answers.isin((0, 1))]
    if not invalid.empty:
        answer = invalid.iloc[0]
        raise InputError(f"alike holds {answer!r}. Use True or 1 for alike, False or 0 for not, and NaN for neither.")
    return np.asarray(answers.to_numpy(float, na_value=np.nan))


def check_experts(experts: ArrayLike | None, n_pairs: int) -> Array:
    names = np.zeros(n_pairs) if experts is None else np.asarray(experts, dtype=object)
    if names.shape != (n_pairs,):
        raise InputError(f"experts has shape {names.shape}. Give one name for each of {n_pairs} pairs.")
    return names
