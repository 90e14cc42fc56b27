"""How far raters agree, beyond chance."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from probml_core.arrays import Array
from probml_core.labels.panel import Panel
from probml_core.raters.resampling import Resamples

MIN_ITEMS = 10
# Without an interval, an alpha under this is taken for chance.
SLIGHT_ALPHA = 0.2
MIN_SHARED_ITEMS = 5


def agreement(panel: Panel, cv_groups: Array | None = None) -> pd.DataFrame:
    """A row for each coefficient, the one to cite first, with its `value` and an interval from `low` to `high`.

    The interval is for 95%, and resamples whole CV groups. It is NaN if those are too few. The table is empty if too
    few items have two answers.
    """
    return agreement_of_counts(panel.in_bands().counts, panel.ordered, cv_groups)


def agreement_of_counts(counts: Array, ordered: bool = False, cv_groups: Array | None = None) -> pd.DataFrame:
    """The table of `agreement`, from the number of answers for each item and class."""
    is_used = counts.sum(axis=1) > 1
    counts = counts[is_used].astype(float)
    table = pd.DataFrame(columns=["value", "low", "high"], dtype=float)
    if len(counts) < MIN_ITEMS or np.count_nonzero(counts.sum(axis=0)) < 2:
        return table
    sizes = counts.sum(axis=1)
    resamples = Resamples(np.arange(len(counts)) if cv_groups is None else cv_groups[is_used])
    draws, batches = resamples.draws, resamples.batches
    by_answer = np.tensordot(draws, _pairs(counts, batches, 1 / (sizes - 1)), 1)
    by_item = np.tensordot(draws, _pairs(counts, batches, 1 / (sizes * (sizes - 1))), 1)
    coefficients: dict[str, tuple[Array, Callable[[Array], Array], int]] = {
        "Krippendorff's alpha": (by_answer, _nominal, 1),
        "Fleiss' kappa": (by_item, _nominal, 0),
    }
    if ordered:
        unordered = {f"{name}, ignoring the order": parts for name, parts in coefficients.items()}
        coefficients = {
            "Krippendorff's alpha, ordinal": (by_answer, _ordinal, 1),
            "Fleiss' kappa, quadratic weights": (by_item, _quadratic, 0),
            **unordered,
        }
    for name, parts in coefficients.items():
        values = _beyond_chance(*parts)
        table.loc[name] = [values[0], *resamples.interval(values)]
    return table


def describe_interval(figures: pd.DataFrame) -> str:
    """The interval of the first coefficient in the table that `agreement` gives."""
    _, low, high = figures.iloc[0]
    return "too few independent cases for an interval" if np.isnan(low) else f"95% interval {low:z.2f} to {high:z.2f}"


def between_pairs(panel: Panel) -> pd.DataFrame:
    """For each two raters with enough `items` in common, the share of them on which they `agree`."""
    answers = panel.answers.dropna()
    names = panel.answers["rater"].cat.categories
    raters = answers["rater"].cat.codes
    items = answers["item"].to_numpy(int)

    def in_common(keys: Array) -> sparse.csr_array:
        marks = sparse.csr_array((np.ones(len(keys)), (raters, keys)), (len(names), keys.max() + 1))
        return marks @ marks.T

    shared = sparse.triu(in_common(items), 1).tocoo()
    same = in_common(items * len(panel.classes) + answers["answer"].cat.codes.to_numpy())
    agree = same[shared.coords] / shared.data if shared.nnz else []
    pairs = pd.DataFrame({"rater": names[shared.row], "other": names[shared.col], "items": shared.data.astype(int)})
    return pairs.assign(agree=agree).query(f"items >= {MIN_SHARED_ITEMS}").reset_index(drop=True)


def disagreement(panel: Panel) -> Array:
    """For each item, the mean gap between two of its answers, from 0 to 1. It is NaN with fewer than two."""
    counts = panel.counts
    sizes = counts.sum(axis=1)
    gaps = _nominal(counts) if panel.scale is None else np.abs(np.subtract.outer(panel.scale, panel.scale))
    gaps /= gaps.max() or 1
    n_pairs = np.where(sizes > 1, sizes * (sizes - 1), np.nan)
    return np.asarray(np.sum(counts @ gaps * counts, axis=1) / n_pairs)


def _pairs(counts: Array, batches: Array, weights: Array) -> Array:
    """For each batch, the weighted number of ordered pairs of answers about one item, by their two classes."""
    summing = sparse.csr_array((weights, (batches, np.arange(len(counts)))))
    others = (counts - own for own in np.eye(counts.shape[1]))
    return np.stack([summing @ (first[:, None] * second) for first, second in zip(counts.T, others, strict=True)], 1)


def _beyond_chance(pairs: Array, distance: Callable[[Array], Array], drawn: int) -> Array:
    """1 − observed / expected disagreement. Krippendorff's chance does not put back the first answer `drawn`."""
    totals = pairs.sum(axis=2)
    squares = distance(totals)
    expected = np.einsum("bi,bj,bij->b", totals, totals, np.broadcast_to(squares, pairs.shape))
    with np.errstate(invalid="ignore"):
        return np.asarray(1 - np.sum(pairs * squares, axis=(1, 2)) * (totals.sum(axis=1) - drawn) / expected)


def _nominal(totals: Array) -> Array:
    return np.asarray(1 - np.eye(totals.shape[-1]))


def _quadratic(totals: Array) -> Array:
    places = np.arange(totals.shape[-1])
    return np.asarray(np.subtract.outer(places, places) ** 2)


def _ordinal(totals: Array) -> Array:
    ranks = totals.cumsum(axis=-1) - totals / 2
    return np.asarray((ranks[..., :, None] - ranks[..., None, :]) ** 2)


def beats_chance(figures: pd.DataFrame) -> bool:
    """Whether alpha's interval lies above 0, in the table that `agreement` gives."""
    if figures.empty:
        return False
    value, low, _ = figures.iloc[0]
    return bool(value >= SLIGHT_ALPHA if np.isnan(low) else low > 0)
