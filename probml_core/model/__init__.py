"""A fitted encoder, metric and predictor, ready for raw rows. Nothing here trains a metric."""

import warnings
from typing import Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import RegressorTags, Tags, check_array

from probml_core.arrays import Array
from probml_core.columns.cases import NewCases
from probml_core.errors import InputError
from probml_core.model.base import BaseModel, beside
from probml_core.model.batch import Evaluation, evaluate
from probml_core.progress import Callback
from probml_core.tables.labels import Label
from probml_core.tables.setup import Setup
from probml_core.tables.table import Table


class Model(BaseModel, TransformerMixin, BaseEstimator):
    """What is fitted, saved and loaded. It takes data frames, and finds its columns in them by name.

    As a step of a scikit-learn pipeline it stays as it is: `fit` and `clone` change nothing.
    """

    def apply(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Score raw rows. Anything unusual, such as an unseen category, raises a warning.

        Parameters
        ----------
        frame : DataFrame of shape (n_rows, n_columns)
            The model's columns are found by name.

        Returns
        -------
        DataFrame
            The rows in order, plus `predicted_probability`, any `predicted_score`, `range_low`, `range_high`,
            `filled_in`, `out_of_range`, `unusual`, and the coordinates `z1`, `z2`, ... The results are NaN for a row
            that is blank, or has a cell that cannot be read. See docs/new-rows.md.
        """
        results, notes = self.results(self.encoder.read(Table.from_frame(frame)))
        _warn(notes)
        return beside(frame, results)

    def predict(self, X: pd.DataFrame) -> Array:
        """Predict the label of raw rows.

        Parameters
        ----------
        X : DataFrame of shape (n_rows, n_columns)

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_classes)
            The `predicted_probability`, or for a model of a score the `predicted_score`.
        """
        if self.predictor is None:
            raise InputError("This model is a metric only, and predicts nothing. Save the whole model.")
        cases = self._read_and_warn(X, refuse_blank=True)
        return self.as_score(self.probabilities(cases.X))[cases.places]

    def transform(self, X: pd.DataFrame) -> Array:
        """Place raw rows where squared Euclidean distance is the learned d.

        Parameters
        ----------
        X : DataFrame of shape (n_rows, n_columns)

        Returns
        -------
        ndarray of shape (n_rows, n_components)
            NaN for a row with a cell that cannot be read. A blank row has all its gaps filled in, as in training.
        """
        cases = self._read_and_warn(X, refuse_blank=False)
        return np.asarray(self.place(cases.X)[cases.places])

    def evaluate(
        self, frame: pd.DataFrame, label: str | Label | Setup | None = None, second: pd.DataFrame | None = None
    ) -> Evaluation:
        """Check a batch of new rows for drift, and if they have labels, score the model on them. Nothing is refitted.

        Parameters
        ----------
        frame : DataFrame of shape (n_rows, n_columns)
        label : str, Label or Setup, optional
            By default the labels are read as they were for training. A name is that of a column of probabilities,
            or for a model of a score, of scores.
        second : DataFrame, optional
            The groups' results or the raters' answers, for the label forms that need them.

        Returns
        -------
        Evaluation
            Print it, or see docs/python.md for its parts.
        """
        return evaluate(self, Table.from_frame(frame), label, None if second is None else Table.from_frame(second))

    def similar(self, new: pd.DataFrame, among: pd.DataFrame, id: str | None = None, k: int = 5) -> pd.DataFrame:
        """Find the past cases that are nearest to each new one, by the coordinates that `apply` gives.

        Parameters
        ----------
        new : DataFrame of shape (n_new, n_columns)
        among : DataFrame of shape (n_past, n_columns)
            The past cases. In both tables the model's columns are found by name.
        id : str, optional
            The column or index that names the past cases, and the new ones if they have it. By default rows
            are numbered.
        k : int

        Returns
        -------
        DataFrame of n_new × k rows
            By new row and then `rank`, with `match_id`, `closeness`, the prediction with its range, and the match's
            own cells. See docs/new-rows.md.
        """
        new, among = (
            each.reset_index() if id and id == each.index.name and id not in each else each for each in (new, among)
        )
        past = self.past_cases([(Table.from_frame(among, "among"), among)], id)
        matches, notes = self.matches(self.encoder.read(Table.from_frame(new)), new, past, k)
        _warn([*notes, *past.notes])
        return matches

    def fit(self, X: object = None, y: object = None) -> Self:
        return self

    def get_feature_names_out(self, input_features: object = None) -> Array:
        return np.array(self.coordinate_names, dtype=object)

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags

    def _read_and_warn(self, X: ArrayLike, *, refuse_blank: bool) -> NewCases:
        cases = self.encoder.read(Table.from_frame(to_frame(X)), refuse_blank=refuse_blank)
        _warn(self.notes_on(cases))
        return cases


class Refits(Protocol):
    """A `Run`, as far as this package needs to know one."""

    def refit(self, callback: Callback | None = None) -> Model: ...


def fit_model(run: Refits, callback: Callback | None = None) -> Model:
    """Refit a run's method, with its columns and parameters, on all labelled rows.

    Parameters
    ----------
    run : Run
        A finished run of a linear method or of ProfileML.
    callback : callable, optional
        Gets a `Progress` again and again. Returning True stops the fit, and the model's warnings then say so.

    Returns
    -------
    Model
        It carries the run's held-out scores, ranges and thresholds. Noise on features is a what-if alone, so such a
        run is first trained again without it.
    """
    return run.refit(callback)


def to_frame(X: ArrayLike) -> pd.DataFrame:
    """The rows that scikit-learn hands on, as a data frame. An array's columns are named by their positions."""
    if issparse(X):
        raise InputError("X is a sparse matrix, and this takes a table. Give X.toarray().")
    if hasattr(X, "__array__") and not isinstance(X, pd.DataFrame | pd.Series):
        X = check_array(X, dtype=None, ensure_all_finite=False)
    return pd.DataFrame(X)


def _warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=3)
