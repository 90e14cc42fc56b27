"""`probml fit` as one scikit-learn estimator."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.labels.arrays import is_known
from probml_core.learners.checks import check_weights, count_columns
from probml_core.methods.table import METHODS, RECOMMENDED
from probml_core.model import fit_model
from probml_core.model_file import save_model
from probml_core.studies.plan import Conditions, Training
from probml_core.studies.run import train
from probml_core.tables.dataset import Dataset, Setup, build_dataset
from probml_core.tables.formats.cells import fold, fold_all
from probml_core.tables.group_labels import GroupShare
from probml_core.tables.labels import Label, OneColumn, Parties, Probability, Raters, Score
from probml_core.tables.table import Table
from probml_core.wording import listed, quoted


class MetricModel(TransformerMixin, BaseEstimator):
    """A model from a raw data frame, made as `probml fit` makes it: encode, tune, judge on held-out rows, refit.

    Parameters
    ----------
    label : str, Label or Setup, optional
        Where in X the label is, in place of y: a column's name, a form such as `Votes("yes", "raters")`, or a
        `Setup` with every role. Those columns are no features, and new rows need not have them.
    method : str, optional
        A linear method in `METHODS`, or "profile". By default "inml" for rows and "proportion" for groups.
    id, keep_together : column names, optional
        Each row's id, and a column whose rows stay on one side of every split.
    ignore : sequence of column names
    parameters : dict, optional
        Those of the method's parameters to fix.
    tune : bool
        Cross-validate the others.
    held_out : float
        The share kept for the verdict.
    random_state : int

    Attributes
    ----------
    model_ : Model
        What `save` writes. It has `apply`, `similar` and `evaluate`.
    run_ : Run
        The fit before the refit, with its `advice`, `all_scores` and `thresholds`.
    notes_ : tuple of str
        All that was skipped, changed or left out in reading the frame.
    """

    def __init__(
        self,
        label: str | Label | Setup | None = None,
        *,
        method: str | None = None,
        id: str | None = None,
        keep_together: str | None = None,
        ignore: Sequence[str] = (),
        parameters: Mapping[str, Any] | None = None,
        tune: bool = True,
        held_out: float = 0.3,
        random_state: int = 0,
    ) -> None:
        self.label = label
        self.method = method
        self.id = id
        self.keep_together = keep_together
        self.ignore = ignore
        self.parameters = parameters
        self.tune = tune
        self.held_out = held_out
        self.random_state = random_state

    def fit(
        self,
        X: pd.DataFrame,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn the metric and the predictor.

        Parameters
        ----------
        X : DataFrame of shape (n_rows, n_columns)
            Numbers, categories and gaps, as they are.
        y : array-like of shape (n_rows,) or (n_rows, n_classes), optional
            Probabilities, or numbers outside 0 to 1 as a score, or the names of classes. NaN is no label.
            It is not used if there is a `label`.
        sample_weight : array-like of shape (n_rows,), optional
            Such as the votes behind each label.
        groups : array-like of shape (n_rows,), optional
            With these, y is each row's group's share.

        Returns
        -------
        self
        """
        dataset = self._dataset(frame := pd.DataFrame(X), y, groups)
        if sample_weight is not None:
            if not dataset.targets.labels_each_row or len(dataset.targets) != len(frame):
                raise InputError("sample_weight is for a label in each row, and not for shares or joined rows.")
            weights = check_weights(sample_weight, len(frame))
            targets = replace(dataset.targets.without_labels(weights == 0), votes=weights)
            dataset = replace(dataset, targets=targets)
        method = self.method or RECOMMENDED[dataset.targets.case].name
        if method not in (names := [name for name, each in METHODS.items() if each.can_be_saved]):
            raise InputError(f"The method {quoted(method)} is none that can be saved. Choose from {listed(names, 40)}.")
        if not 0 < self.held_out < 1:
            raise InputError(f"held_out is {self.held_out!r}. Give a share between 0 and 1.")
        seed = self.random_state or 0
        training = Training(method, self.parameters or {}, self.tune, seed)
        self.run_ = train(dataset, training, Conditions(self.held_out, seed))
        self.model_, self.notes_ = fit_model(self.run_), (*dataset.notes, *dataset.left_out())
        self.n_features_in_, self.feature_names_in_ = frame.shape[1], np.array(list(map(str, frame)), dtype=object)
        for warning in (*dataset.left_out(), *self.run_.warnings):
            warnings.warn(warning, stacklevel=2)
        return self

    def transform(self, X: pd.DataFrame) -> Array:
        """Place rows where squared Euclidean distance is the learned d.

        Parameters
        ----------
        X : DataFrame of shape (n_rows, n_columns)
            The model's columns are found by name.

        Returns
        -------
        ndarray of shape (n_rows, n_components)
        """
        check_is_fitted(self)
        return np.asarray(self.model_.transform(X))

    def predict(self, X: pd.DataFrame) -> Array:
        """Predict the label: a probability, or a score in its own units.

        Parameters
        ----------
        X : DataFrame of shape (n_rows, n_columns)

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_classes)
            Several classes are in the order of `model_.classes`. Of two named ones, it is the later in the alphabet.
        """
        check_is_fitted(self)
        return self.model_.predict(X)

    def score(self, X: pd.DataFrame, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² of the predictions, over the rows that have one and a label.

        Parameters
        ----------
        X : DataFrame of shape (n_rows, n_columns)
        y : array-like of shape (n_rows,) or (n_rows, n_classes)
            As in `fit`.
        sample_weight : array-like of shape (n_rows,), optional

        Returns
        -------
        float
        """
        predicted, labels = self.predict(X), pd.DataFrame(y).infer_objects()
        if not pd.api.types.is_numeric_dtype(names := labels.iloc[:, 0]):
            known = self.model_.classes or self.model_.claims.two_classes[1:]
            labels = pd.DataFrame({name: 1.0 * (fold_all(names.astype("str")) == fold(name)) for name in known})[
                names.notna()
            ].reindex(names.index)
        labels = labels.to_numpy(float)[:, -predicted[0].size :].reshape(predicted.shape)
        used = is_known(predicted) & is_known(labels)
        weights = check_weights(sample_weight, len(labels))[used]
        return float(r2_score(labels[used], predicted[used], sample_weight=weights, multioutput="variance_weighted"))

    def save(self, path: str | Path) -> None:
        """Write the model file, which `load_model` and the command line open."""
        check_is_fitted(self)
        save_model(self.model_, path)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        check_is_fitted(self)
        return self.model_.get_feature_names_out()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _dataset(self, frame: pd.DataFrame, y: ArrayLike | None, groups: ArrayLike | None) -> Dataset:
        given = self.label
        if given is None:
            frame, setup = _with_label(frame, y)
        elif isinstance(given, str):
            setup = Setup(_of_numbers(given, Table.from_frame(frame)[given].values))
        else:
            setup = given if isinstance(given, Setup) else Setup(given)
        if groups is not None:
            if not isinstance(setup.label, OneColumn):
                raise InputError("With groups, the label is each group's share. Give that as y, or leave groups out.")
            frame, (name,) = _with_columns(frame, groups, "group")
            setup = replace(setup, label=GroupShare(name, setup.label))
        ignore = (self.ignore,) if isinstance(self.ignore, str) else tuple(self.ignore)
        roles: dict[str, Any] = {"id": self.id, "keep_together": self.keep_together, "ignore": ignore}
        setup = replace(setup, **{role: value for role, value in roles.items() if value})
        dataset = build_dataset(Table.from_frame(frame, "the data frame"), setup)
        if given is None and dataset.targets.probabilities.shape[1] < count_columns(y):
            raise InputError(
                f"One of y's columns, {listed(setup.label.columns, 12)}, is named like a total. Rename it."
            )
        return dataset


def _with_label(frame: pd.DataFrame, y: ArrayLike | None) -> tuple[pd.DataFrame, Setup]:
    if y is None:
        raise InputError("There is no label. Give y, or name its column with label=.")
    labels = pd.DataFrame(y).infer_objects()
    frame, (first, *others) = _with_columns(frame, labels, "label")
    if not pd.api.types.is_numeric_dtype(labels.iloc[:, 0]):
        return frame, Setup(Raters((first,)), all_classes=True, rater_positions=True)
    if others:
        return frame, Setup(Parties(first, tuple(others)), all_classes=True)
    return frame, Setup(_of_numbers(first, labels.to_numpy(float)))


def _of_numbers(name: str, values: Array) -> Label:
    return Score(name) if ((values < 0) | (values > 1)).any() else Probability(name)


def _with_columns(frame: pd.DataFrame, values: ArrayLike, word: str) -> tuple[pd.DataFrame, list[str]]:
    """Add the values as columns. They keep any names of their own, so that `evaluate` finds them later."""
    added = pd.DataFrame(values)
    if len(added) != len(frame):
        raise InputError(f"X has {len(frame):,} rows, and there are {len(added):,} {word}s. Give one for each row.")
    unnamed = [word] if added.shape[1] == 1 else [f"class {place}" for place in range(added.shape[1])]
    names = unnamed if isinstance(added.columns, pd.RangeIndex) else list(map(str, added))
    # A column of X that has such a name and the same values is that label, and no feature.
    same = [name for name, own in zip(names, added.T.to_numpy(), strict=True) if np.array_equal(frame.get(name), own)]
    frame = frame.drop(columns=same)
    names = [f"{name} ({word})" if name in frame else name for name in names]
    return pd.concat([frame, added.set_axis(names, axis=1).set_axis(frame.index)], axis=1), names
