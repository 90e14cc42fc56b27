"""`probml fit` as one scikit-learn estimator."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, column_or_1d

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.labels.arrays import is_known
from probml_core.learners.checks import check_weights, count_columns
from probml_core.methods.table import METHODS, recommended
from probml_core.model import fit_model, to_frame
from probml_core.model.batch_labels import read_batch, setup_for
from probml_core.model_file import save_model
from probml_core.studies.plan import Conditions, Training
from probml_core.studies.run import train
from probml_core.tables.dataset import Dataset, build_dataset
from probml_core.tables.formats.cells import fold, fold_all, is_missing, to_cells
from probml_core.tables.group_labels import GroupShare
from probml_core.tables.kinds import KINDS
from probml_core.tables.labels import Label, OneColumn, Parties, Probability, Raters, Score
from probml_core.tables.roles import MIN_LABELLED_ROWS
from probml_core.tables.setup import Setup
from probml_core.tables.table import Table
from probml_core.wording import counted, listed, quoted

Names = str | int | Sequence[str | int] | None


class MetricModel(RegressorMixin, TransformerMixin, BaseEstimator):
    """A model from a raw data frame, made as `probml fit` makes it: encode, tune, judge on held-out rows, refit.

    Parameters
    ----------
    label : str, Label or Setup, optional
        Where in X the label is, in place of y: a column's name, a form such as `Votes("yes", "raters")`, or a
        `Setup` with every role. Those columns are no features, and new rows need not have them.
    method : str, optional
        A linear method in `METHODS`, or "profile". By default "inml" for rows and "proportion" for groups,
        and "profile" with a text, a vector or a picture.
    id, keep_together : column names, optional
        Each row's id, and a column whose rows stay on one side of every split. By default that is any column that
        names a patient or the like.
    independent : bool
        Do not look for patients, repeated rows or a trend in time, which would otherwise decide the split.
    ignore : sequence of column names
        Here and in the other roles, an array's columns are named by their positions.
    text, date, vector, picture, show : column names, optional
    text_model, picture_model, pictures, date_order : str, optional
        As in `Setup`. New rows' pictures are looked for in `pictures` too, or wherever `model_.with_pictures` says.
    where, without_rater, total : optional
        As in `Setup`: the rows to keep, the raters to leave out, and what the people are shares of.
    parameters : dict, optional
        Those of the method's parameters to fix.
    tune : bool
        Cross-validate the others.
    held_out : float
        The share kept for the verdict.
    random_state : int or RandomState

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
        label: str | int | Label | Setup | None = None,
        *,
        method: str | None = None,
        id: str | int | None = None,
        keep_together: str | int | None = None,
        independent: bool = False,
        ignore: Sequence[str | int] | None = (),
        text: Names = None,
        date: Names = None,
        vector: Names = None,
        picture: Names = None,
        show: Names = None,
        text_model: str | Path | None = None,
        picture_model: str | Path | None = None,
        pictures: str | Path | None = None,
        date_order: str | None = None,
        where: Names | Mapping[str, Any] = None,
        without_rater: Names = None,
        total: str | None = None,
        parameters: Mapping[str, Any] | None = None,
        tune: bool = True,
        held_out: float = 0.3,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.label = label
        self.method = method
        self.id = id
        self.keep_together = keep_together
        self.independent = independent
        self.ignore = ignore
        self.text = text
        self.date = date
        self.vector = vector
        self.picture = picture
        self.show = show
        self.text_model = text_model
        self.picture_model = picture_model
        self.pictures = pictures
        self.date_order = date_order
        self.where = where
        self.without_rater = without_rater
        self.total = total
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
        frame = to_frame(X)
        if len(frame) < 2:
            raise InputError(f"X has {counted(len(frame), 'sample')}. Give at least {MIN_LABELLED_ROWS} labelled rows.")
        dataset = self._dataset(frame, y, groups)
        if sample_weight is not None:
            if not dataset.targets.labels_each_row or len(dataset.targets) != len(frame):
                raise InputError(
                    "sample_weight is for a label in each row, and not for shares, or joined or selected rows."
                )
            weights = check_weights(sample_weight, len(frame))
            targets = replace(dataset.targets.without_labels(weights == 0), votes=weights)
            dataset = replace(dataset, targets=targets)
        method = self.method or recommended(dataset.targets.case, has_wide_block=dataset.has_wide_block).name
        if method not in (names := [name for name, each in METHODS.items() if each.can_be_saved]):
            raise InputError(f"The method {quoted(method)} is none that can be saved. Choose from {listed(names, 40)}.")
        if not 0 < self.held_out < 1:
            raise InputError(f"held_out is {self.held_out!r}. Give a share between 0 and 1.")
        seed = _seed(self.random_state)
        training = Training(method, self.parameters or {}, self.tune, seed)
        self.run_ = train(dataset, training, Conditions(float(self.held_out), seed))
        self.model_, self.notes_ = fit_model(self.run_), (*dataset.notes, *dataset.left_out())
        if dataset.setup.pictures:
            self.model_ = self.model_.with_pictures(dataset.setup.pictures)
        self.n_features_in_ = frame.shape[1]
        if all(isinstance(name, str) for name in frame):
            self.feature_names_in_ = frame.columns.to_numpy(object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        for warning in (*dataset.left_out(), *dataset.notes_on_dependence, *self.run_.warnings):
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
        frame = self._new_rows(X)
        return np.asarray(self.model_.transform(frame))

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
        frame = self._new_rows(X)
        return self.model_.predict(frame)

    def score(self, X: pd.DataFrame, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None) -> float:
        """R² of the predictions, over the rows that have one and a label.

        Parameters
        ----------
        X : DataFrame of shape (n_rows, n_columns)
        y : array-like of shape (n_rows,) or (n_rows, n_classes), optional
            As in `fit`. Without it, the label is read from X. Of shares, each group's mean prediction is then scored.
        sample_weight : array-like of shape (n_rows,), optional

        Returns
        -------
        float
        """
        frame = self._new_rows(X)
        beside = self._beside_own_labels(frame, sample_weight) if y is None else self._beside_y(frame, y, sample_weight)
        labels, predicted, weights = beside
        used = is_known(predicted) & is_known(labels)
        return float(
            r2_score(labels[used], predicted[used], sample_weight=weights[used], multioutput="variance_weighted")
        )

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
        tags.target_tags.required = self.label is None
        return tags

    def _new_rows(self, X: ArrayLike) -> pd.DataFrame:
        """X as a data frame. Columns without names are known by position alone, so their number has to be right."""
        check_is_fitted(self)
        frame = to_frame(X)
        if isinstance(frame.columns, pd.RangeIndex) and frame.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {frame.shape[1]} features, but MetricModel is expecting {self.n_features_in_} features as "
                "input. Give the columns that `fit` had, in the same order."
            )
        return frame

    def _beside_y(self, frame: pd.DataFrame, y: ArrayLike, sample_weight: ArrayLike | None) -> tuple[Array, ...]:
        """Each row's label in y, with NaN for none, its prediction and its weight."""
        predicted, labels = self.predict(frame), _as_labels(y)
        _check_length(frame, labels, "label")
        if not pd.api.types.is_numeric_dtype(labels.iloc[:, 0]):
            names = to_cells(labels.iloc[:, 0])
            known = self.model_.classes or self.model_.claims.two_classes[1:]
            labels = pd.DataFrame({name: 1.0 * (fold_all(names) == fold(name)) for name in known})
            labels[is_missing(names)] = np.nan
        values = labels.to_numpy(float)[:, -predicted[0].size :].reshape(predicted.shape)
        return values, predicted, check_weights(sample_weight, len(values))

    def _beside_own_labels(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> tuple[Array, ...]:
        """Each case's label, read from X as it was for training, its prediction and its weight."""
        model, table = self.model_, Table.from_frame(frame, "X")
        table, read = read_batch(model, table, setup_for(model, table, None), None)
        cases = replace(model.encoder, record=None).read(table)
        targets = read.targets.without_labels(~cases.usable)
        if not targets.labelled.any():
            raise InputError("No row of X has both a label and a prediction. Score rows that have a label.")
        weights = targets.by_case(check_weights(sample_weight, len(targets))) * targets.case_weights()
        return targets.case_labels(), targets.by_case(model.probabilities(cases.X)), weights

    def _dataset(self, frame: pd.DataFrame, y: ArrayLike | None, groups: ArrayLike | None) -> Dataset:
        given = self.label
        if given is None:
            frame, setup = _with_label(frame, y)
        elif isinstance(given, Label | Setup):
            setup = given if isinstance(given, Setup) else Setup(given)
        else:
            setup = Setup(_of_numbers(str(given), Table.from_frame(frame)[str(given)].values))
        if groups is not None:
            if not isinstance(setup.label, OneColumn):
                raise InputError("With groups, the label is each group's share. Give that as y, or leave groups out.")
            frame, (name,) = _with_columns(frame, groups, "group")
            setup = replace(setup, label=GroupShare(name, setup.label))
        single = ("id", "keep_together", "text_model", "picture_model", "pictures", "date_order", "total")
        roles: dict[str, Any] = {role: str(name) for role in single if (name := getattr(self, role)) is not None}
        roles |= {"independent": bool(self.independent), "where": self.where}
        for role in ("ignore", *KINDS, "show", "without_rater"):
            if (names := getattr(self, role)) is not None:
                roles[role] = tuple(map(str, names if pd.api.types.is_list_like(names) else [names]))
        setup = replace(setup, **{role: value for role, value in roles.items() if value})
        dataset = build_dataset(Table.from_frame(frame, "the data frame"), setup)
        if given is None and dataset.targets.probabilities.shape[1] < count_columns(y):
            raise InputError(
                f"One of y's columns, {listed(setup.label.columns, 12)}, is named like a total. Rename it."
            )
        return dataset


def _with_label(frame: pd.DataFrame, y: ArrayLike | None) -> tuple[pd.DataFrame, Setup]:
    if y is None:
        raise InputError(
            "MetricModel requires y to be passed, but the target y is None. Give y, or name its column with label=."
        )
    labels = _as_labels(y)
    frame, (first, *others) = _with_columns(frame, labels, "label")
    if not pd.api.types.is_numeric_dtype(labels.iloc[:, 0]):
        return frame, Setup(Raters((first,)), all_classes=True, rater_positions=True)
    if others:
        return frame, Setup(Parties(first, tuple(others)), all_classes=True)
    return frame, Setup(_of_numbers(first, labels.to_numpy(float)))


def _as_labels(y: ArrayLike) -> pd.DataFrame:
    if hasattr(y, "__array__") and not isinstance(y, pd.DataFrame | pd.Series | pd.Index | pd.Categorical):
        y = np.asarray(y) if count_columns(y) > 1 else column_or_1d(np.asarray(y), warn=True)
    return pd.DataFrame(y).infer_objects()


def _check_length(frame: pd.DataFrame, values: pd.DataFrame, word: str) -> None:
    if len(values) != len(frame):
        raise InputError(f"X has {len(frame):,} rows, and there are {len(values):,} {word}s. Give one for each row.")


def _seed(random_state: object) -> int:
    """The one number that a model file keeps."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if random_state is None:
        return 0
    if not isinstance(random_state, Integral) or not 0 <= int(random_state) < 2**32:
        raise InputError(
            f"random_state is {random_state!r}. Give a RandomState, or a whole number from 0 to 2**32 - 1."
        )
    return int(random_state)


def _of_numbers(name: str, values: Array) -> Label:
    return Score(name) if ((values < 0) | (values > 1)).any() else Probability(name)


def _with_columns(frame: pd.DataFrame, values: ArrayLike, word: str) -> tuple[pd.DataFrame, list[str]]:
    """Add the values as columns. They keep any names of their own, so that `evaluate` finds them later."""
    added = pd.DataFrame(values)
    _check_length(frame, added, word)
    unnamed = [word] if added.shape[1] == 1 else [f"class {place}" for place in range(added.shape[1])]
    names = unnamed if isinstance(added.columns, pd.RangeIndex) else list(map(str, added))
    # A column of X that has such a name and the same values is that label, and no feature.
    same = [name for name, own in zip(names, added.T.to_numpy(), strict=True) if np.array_equal(frame.get(name), own)]
    frame = frame.drop(columns=same)
    names = [f"{name} ({word})" if name in frame else name for name in names]
    return pd.concat([frame, added.set_axis(names, axis=1).set_axis(frame.index)], axis=1), names
