"""A fitted encoding, metric and predictor, ready for raw rows. Applying them needs none of the training code."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.fitted.metric import IDENTITY, FittedMap
from probml_core.fitted.predictor import SavedPredictor
from probml_core.labels.arrays import by_class
from probml_core.model.drift import ColumnCounts, Drift
from probml_core.model.envelope import Envelope
from probml_core.model.label_range import LabelRange
from probml_core.model.marks import Marks
from probml_core.model.pipeline_step import FittedStep
from probml_core.model.similar import PastCases
from probml_core.progress import Callback
from probml_core.tables.column import Treatment
from probml_core.tables.encoding import Encoding
from probml_core.tables.intake import Cases, Intake
from probml_core.tables.table import Table
from probml_core.wording import counted

if TYPE_CHECKING:
    from probml_core.evaluation.batch import Evaluation
    from probml_core.studies.run import Run
    from probml_core.tables.dataset import Setup
    from probml_core.tables.labels import Label

RATED = "The probability predicts how raters would answer, and not the truth: they can all be wrong."
GROUPED = "The probability predicts the share in a group of such cases, and not the truth about one case."
MEANINGS = dict.fromkeys(("Votes", "Raters", "Answers", "NoLabel"), RATED)
MEANINGS |= dict.fromkeys(("GroupShare", "RandomGroups"), GROUPED)


# Not frozen, since a Pipeline sets attributes on its steps.
@dataclass(eq=False)
class Model(FittedStep):
    """What is saved and loaded.

    Attributes
    ----------
    metric : FittedMap
        φ and M, for rows with the columns `encoding.names`.
    row_model : SavedPredictor or None
        It holds up to 400 training rows, or centres of clusters of them. A metric-only model has none.
    treat : dict
        For a numeric column, what to make of cells such as `<5`.
    units : dict
        The unit that stood after the numbers of some columns, such as "mg" or "%".
    about : dict
        The method, its parameters, the label, the held-out scores, any noise, and warnings.
    label_range : LabelRange or None
        How far held-out labels lay from their predictions.
    classes : tuple of str
        Empty where there is one probability.
    missing : dict
        For a column, the values that mean "not known".
    record : str or None
        The id column, if training joined the rows that share it.
    scale : tuple of float or None
        The scores that the probabilities 0 and 1 stand for.
    envelope, column_counts
        What new rows are checked against, one by one and as a batch. A metric-only model has neither.
    """

    encoding: Encoding
    metric: FittedMap
    row_model: SavedPredictor | None
    treat: dict[str, Treatment]
    units: dict[str, str]
    about: dict[str, Any]
    label_range: LabelRange | None = None
    classes: tuple[str, ...] = ()
    missing: dict[str, list[str]] = field(default_factory=dict)
    record: str | None = None
    scale: tuple[float, float] | None = None
    envelope: Envelope | None = None
    column_counts: ColumnCounts | None = None

    @property
    def components(self) -> Array:
        """M, of shape (n_components, n_features). For a linear method the features are the encoded columns."""
        return self.metric.matrix

    def apply(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Score raw rows. Anything unusual, such as an unseen category, raises a warning.

        Parameters
        ----------
        frame : DataFrame of shape (n_rows, n_columns)
            The model's columns are found by name.

        Returns
        -------
        DataFrame
            The rows in order, plus `predicted_probability` and the coordinates `z1`, `z2`, ... These are NaN for a
            row that is blank, or has a cell that cannot be read. Then come any `predicted_score`, and `range_low`,
            `range_high`, `filled_in`, `out_of_range` and `unusual`. See docs/new-rows.md.
        """
        results, notes = self._results(self.intake.read(Table.from_frame(frame)))
        _warn(notes)
        return _beside(frame, results)

    def apply_table(self, table: Table) -> tuple[pd.DataFrame, list[str]]:
        """The same for a table read from a file, with the notes returned. The last may be on drift."""
        scored, notes = self.scored(table, cases := self.intake.read(table))
        return scored, [*notes, str(drift)] if (drift := self.drift(cases.features[cases.usable])) else notes

    def scored(self, table: Table, cases: Cases) -> tuple[pd.DataFrame, list[str]]:
        results, notes = self._results(cases)
        return _beside(table.to_frame(), results), notes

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
        if self.row_model is None:
            raise InputError("This model is a metric only, and predicts nothing. Save the whole model.")
        cases = self._read_and_warn(pd.DataFrame(X))
        return self.as_score(_where_known(self.row_model.predict, cases.X))[cases.places]

    def coordinates(self, frame: pd.DataFrame) -> pd.DataFrame:
        cases = self._read_and_warn(frame)
        return pd.DataFrame(self.place(cases.X)[cases.places], frame.index, self.get_feature_names_out())

    def get_feature_names_out(self, input_features: object = None) -> Array:
        return np.array([f"z{axis + 1}" for axis in range(len(self.components))], dtype=object)

    def evaluate(
        self, frame: pd.DataFrame, label: "str | Label | Setup | None" = None, second: pd.DataFrame | None = None
    ) -> "Evaluation":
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
            Print it, or see docs/reference.md for its parts.
        """
        from probml_core.evaluation.batch import evaluate  # Only here, so that applying a model does not load it.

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
            own cells. See docs/reference.md.
        """
        new, among = (
            each.reset_index() if id and id == each.index.name and id not in each else each for each in (new, among)
        )
        past = PastCases.read([(Table.from_frame(among, "among"), among)], self.intake, self.place, id)
        matches, notes = self.matches(self.intake.read(Table.from_frame(new)), new, past, k)
        _warn([*notes, *past.notes])
        return matches

    def matches(self, new: Cases, given: pd.DataFrame, past: PastCases, k: int) -> tuple[pd.DataFrame, list[str]]:
        """What `similar` gives, with the notes on the new cases returned."""
        matches, notes = past.matches(self.describe_cases(new, new.cells(given), past.id), self.place(new.X), k)
        return matches, [*self.notes(new), *notes]

    def metric_only(self) -> Self:
        """A copy that holds no training row, and so gives coordinates but no probabilities."""
        if not self.can_be_metric_only:
            raise InputError(
                "ProfileML's distance is built on its score, which needs the rows or cluster centres that the model "
                "holds. Save the whole model, or choose a linear method."
            )
        return replace(self, row_model=None, label_range=None, envelope=None, column_counts=None)

    @property
    def can_be_metric_only(self) -> bool:
        return self.metric.features == IDENTITY

    def describe(self) -> str:
        each = f" for each of {len(self.classes)} classes," if self.classes else ""
        gives = (
            f"a probability{each} and a place on the map"
            if self.row_model
            else "a place on the map, but no probability"
        )
        return f"From {counted(len(self.encoding.columns), 'column')}, this model gives any row {gives}."

    def describe_meaning(self) -> str:
        if self.row_model is None:
            return ""
        if isinstance(roles := self.about.get("roles"), dict) and roles.get("people"):
            return GROUPED
        form = label.get("form") if isinstance(label := self.about.get("label"), dict) else None
        return MEANINGS.get(str(form), "The probability predicts the label as it was recorded, and not the truth.")

    def describe_limits(self) -> str:
        """What it cannot check, if anything."""
        if self.row_model is None:
            return "This model is a metric only, so it cannot check for drift, unusual rows or numbers out of range."
        if self.column_counts is None:
            return (
                "This model is from an earlier release. It scores as before, but has no ranges or thresholds, cannot "
                "check for drift, and marks rows by the few training rows that it holds. Fit it again to have those."
            )
        if self.label_range is None:
            return "It gives no range, since too few single rows had a label of their own to test it on."
        return ""

    def describe_contents(self) -> str:
        summary = "the column names, each numeric column's median and the names of the categories"
        if self.row_model is None:
            return f"It holds no training row, only {summary}."
        rows = counted(len(self.row_model.landmarks), "training row")
        if not self.can_be_metric_only:
            rows += " or centres of clusters of them,"
        source = " It holds the model that it started from too." * ("started_from" in self.about)
        columns = "each column's name, extremes and quantiles, or its categories with their counts"
        held = f"the feature values of {rows} without their ids, weights fitted to the labels, and {columns}"
        return f"It holds {held}.{source}"

    @property
    def intake(self) -> Intake:
        return Intake(self.encoding, self.treat, self.units, self.missing, self.record)

    def marks(self, cases: Cases) -> Marks:
        return Marks(cases, self.encoding, self.envelope)

    def notes(self, cases: Cases) -> list[str]:
        noisy = [f"This model was trained with added noise ({noise})."] if (noise := self.about.get("noise")) else []
        return [*cases.notes, *noisy, *self.marks(cases).notes()]

    def drift(self, features: pd.DataFrame) -> Drift | None:
        """None if this model cannot tell."""
        return self.column_counts.compare(features, self.encoding) if self.column_counts else None

    def place(self, X: Array) -> Array:
        """The coordinates of encoded rows."""
        return _where_known(self.metric.transform, X)

    def predictions(self, cases: Cases) -> pd.DataFrame:
        """Each case's prediction, range and marks. A metric-only model gives only the marks."""
        marks = self.marks(cases).columns()
        if self.row_model is None:
            return marks
        predicted = _where_known(self.row_model.predict, cases.X)
        low, high = self.label_range.around(predicted) if self.label_range else np.full((2, *predicted.shape), np.nan)
        if self.label_range:
            # The held-out rows say nothing of a row that is unlike them all.
            is_unusual = marks["unusual"].to_numpy(bool, na_value=False)
            low[is_unusual], high[is_unusual] = 0, 1
        named = {"predicted_probability": predicted}
        if self.scale and not self.classes:
            scores = map(self.as_score, (predicted, low, high))
            named |= zip(("predicted_score", "score_low", "score_high"), scores, strict=True)
        columns: dict[str, Array] = {}
        for name, values in (named | {"range_low": low, "range_high": high}).items():
            columns |= by_class(name, values, self.classes)
        return pd.DataFrame(columns).join(marks)

    def as_score(self, probabilities: Array) -> Array:
        low, high = self.scale or (0, 1)
        return np.asarray(low + (high - low) * probabilities)

    def describe_cases(self, cases: Cases, cells: pd.DataFrame, id: str | None) -> pd.DataFrame:
        """Each new case's id if it has one, its number in the file, and its prediction."""
        results = self.predictions(cases)
        results.insert(0, "row", cases.table.row_numbers)
        named = [cases.table.place_of(id)] if id and cases.table.find(id) else []
        return _beside(cells.iloc[:, named], results)

    def _read_and_warn(self, frame: pd.DataFrame) -> Cases:
        cases = self.intake.read(Table.from_frame(frame))
        _warn(self.notes(cases))
        return cases

    def _results(self, cases: Cases) -> tuple[pd.DataFrame, list[str]]:
        predicted = self.predictions(cases)
        points = pd.DataFrame(self.place(cases.X), columns=self.get_feature_names_out())
        # Later columns come after those that were released first, which programs may pick by position.
        first = predicted.filter(regex="^predicted_probability")
        results = pd.concat([first, points, predicted.drop(columns=first.columns)], axis=1)
        return results.iloc[cases.places], self.notes(cases)


def fit_model(run: "Run", callback: Callback | None = None) -> Model:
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
        It carries the run's held-out scores.
    """
    from probml_core.studies.refit import refit  # Only here, so that applying a model does not load it.

    return refit(run, callback)


def _warn(notes: list[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=3)


def _where_known(function: Callable[[Array], Array], X: Array) -> Array:
    results = function(np.nan_to_num(X))
    results[np.isnan(X[:, 0])] = np.nan
    return results


def _beside(frame: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    renamed = frame.rename(columns={name: f"{name} (input)" for name in results})
    return pd.concat([renamed, results.set_axis(frame.index)], axis=1)
