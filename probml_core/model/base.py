"""What one fit holds, and what it says of cases that have been read."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.columns.cases import NewCases
from probml_core.columns.encoder import BLOCKS, Encoder
from probml_core.embedding.pictures import Pictures
from probml_core.errors import InputError
from probml_core.fitted.metric import FittedMap, Metric
from probml_core.fitted.predictor import Predictor, SavedPredictor
from probml_core.labels.arrays import by_class
from probml_core.labels.naming import Naming
from probml_core.labels.targets import FEWEST_PEOPLE
from probml_core.model.claims import Claims
from probml_core.model.drift import Drift, find_drift
from probml_core.model.envelope import Envelope
from probml_core.model.forecast import Forecaster
from probml_core.model.label_range import LabelRange
from probml_core.model.marks import Marks
from probml_core.model.overlap import RowSketch, count_copies
from probml_core.model.similar import PastCases
from probml_core.tables.faces import Faces
from probml_core.tables.group_labels import GroupShare, RandomGroups
from probml_core.tables.label_names import naming_of
from probml_core.tables.labels import Answers, NoLabel, Raters, Votes
from probml_core.tables.table import Table
from probml_core.wording import counted

RATED = "It predicts how raters would answer, and not the truth: they can all be wrong."
GROUPED = "It predicts the share in a group of such cases, and not the truth about one case."
RECORDED = "It predicts the label as it was recorded, and not the truth."
OF_A_RUN = "This is a run's model of its training rows, with no ranges or checks. Use `fit_model(run)` for one to keep."
MEANINGS: dict[type, str] = {
    **dict.fromkeys((Votes, Raters, Answers, NoLabel), RATED),
    **dict.fromkeys((GroupShare, RandomGroups), GROUPED),
}


# Not frozen, since a Pipeline sets attributes on its steps.
@dataclass(eq=False, repr=False)
class BaseModel:
    """The parts of a `Model`, all from one plan.

    Attributes
    ----------
    encoder : Encoder
    metric : Metric
        For encoded rows, with any teaching. It is a `FittedMap` if the model can be saved.
    predictor : Predictor or None
        A saved one is centred on made-up points. A metric-only model has none.
    classes : tuple of str
        Empty where there is one probability.
    scale : tuple of float or None
        The scores that the probabilities 0 and 1 stand for.
    learner, parameters, fit_warnings
        While a model is being worked with: the estimator before any teaching, what was given or tuned, and what to
        say of how that went.
    about : dict
        Of a model to be saved: the method, its parameters, the label, the held-out scores, any noise, and warnings.
    label_range, rating_range : LabelRange or None
        How far held-out labels lay from their predictions, and of ordered classes their expected ratings.
    envelope : Envelope or None
        What each new row is checked against, beside each column's own range.
    clumping : float or None
        How many training rows tell as much as one independent row, if a batch can be checked for drift.
    sketch : RowSketch or None
        What tells a batch of training rows. A predictor of release 0.2 or earlier has none, and holds such rows.
    """

    encoder: Encoder
    metric: Metric
    predictor: Predictor | None
    classes: tuple[str, ...] = ()
    scale: tuple[float, float] | None = None
    learner: Any = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    fit_warnings: tuple[str, ...] = ()
    about: dict[str, Any] = field(default_factory=dict)
    label_range: LabelRange | None = None
    rating_range: LabelRange | None = None
    envelope: Envelope | None = None
    clumping: float | None = None
    sketch: RowSketch | None = None

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {counted(len(self.encoder.columns), 'column')}>"

    @cached_property
    def claims(self) -> Claims:
        return Claims.of(self.about)

    @cached_property
    def naming(self) -> Naming:
        return naming_of(self.claims.setup, self.classes, self.scale, {})

    @property
    def forecaster(self) -> Forecaster:
        return Forecaster.of(self.naming, self.label_range, self.rating_range)

    @property
    def fitted_map(self) -> FittedMap:
        if not isinstance(self.metric, FittedMap):
            raise InputError("This metric is no matrix, so it takes no new rows. Choose a linear method or ProfileML.")
        return self.metric

    @property
    def saved_predictor(self) -> SavedPredictor | None:
        if self.predictor is None or isinstance(self.predictor, SavedPredictor):
            return self.predictor
        raise InputError(OF_A_RUN)

    @property
    def components(self) -> Array:
        """M, of shape (n_components, n_features). For a linear method the features are the encoded columns."""
        return self.fitted_map.whole()

    @property
    def coordinate_names(self) -> list[str]:
        return [f"z{axis + 1}" for axis in range(self.fitted_map.n_components)]

    def apply_table(self, table: Table, cases: NewCases | None = None) -> tuple[pd.DataFrame, list[str]]:
        """What `apply` gives, for a table read from a file, with the notes returned. The last may be on drift."""
        cases = cases or self.encoder.read(table)
        scored, notes = self.scored(table, cases)
        if drift := self.drift(cases.features[cases.usable]):
            notes.append(str(drift))
        return scored, notes

    def scored(self, table: Table, cases: NewCases) -> tuple[pd.DataFrame, list[str]]:
        results, notes = self.results(cases)
        return beside(table.to_frame(), results), notes

    def results(self, cases: NewCases) -> tuple[pd.DataFrame, list[str]]:
        """For each given row, its case's prediction, range, marks and coordinates. Also the notes on them."""
        points = pd.DataFrame(self.place(cases.X), columns=self.coordinate_names)
        return self.predictions(cases).join(points).iloc[cases.places], self.notes_on(cases)

    def matches(self, new: NewCases, given: pd.DataFrame, past: PastCases, k: int) -> tuple[pd.DataFrame, list[str]]:
        """What `similar` gives, with the notes on the new cases returned."""
        matches, notes = past.matches(self.describe_cases(new, new.cells(given), past.id), self.place(new.X), k)
        return matches, [*self.notes_on(new), *notes]

    def with_pictures(self, path: str | Path) -> Self:
        """A copy that looks for the pictures which new rows name in this zip or folder."""
        return replace(self, encoder=replace(self.encoder, pictures=Pictures.open(path)))

    def faces(self, table: Table, id: str | None = None) -> Faces:
        shown = self.claims.setup.show if self.claims.setup else ()
        return Faces.of(table, shown, id, self.encoder.holding("text", "words"))

    def past_cases(self, pieces: Iterable[tuple[Table, pd.DataFrame]], id: str | None) -> PastCases:
        return PastCases.read(pieces, self.encoder, self.place, self.faces, id)

    def metric_only(self) -> Self:
        """A copy without the predictor and the checks, which gives coordinates but no probabilities."""
        if not self.can_be_metric_only:
            raise InputError(
                "ProfileML's distance is built on its predictions. Save the whole model, or choose a linear method."
            )
        encoder = self.encoder.with_blocks(block.bare() for block in self.encoder.blocks)
        bare = replace(self, encoder=encoder, predictor=None, envelope=None, clumping=None, sketch=None)
        return replace(bare, label_range=None, rating_range=None)

    @property
    def can_be_metric_only(self) -> bool:
        return self.fitted_map.is_linear

    def describe(self) -> str:
        gives = "a place on the map, but no probability"
        if self.predictor:
            each = f" for each of {len(self.classes)} classes," if self.classes else ""
            gives = f"a probability{each} and a place on the map"
        return f"From {counted(len(self.encoder.columns), 'column')}, this model gives any row {gives}."

    def describe_meaning(self) -> str:
        if self.predictor is None:
            return ""
        if (setup := self.claims.setup) is None:
            return RECORDED
        return GROUPED if setup.people else MEANINGS.get(type(setup.label), RECORDED)

    def describe_limits(self) -> str:
        """What it cannot check, if anything."""
        if self.predictor is None:
            return "This model is a metric only, so it cannot check for drift, unusual rows or numbers out of range."
        if self.learner is not None:
            return OF_A_RUN
        if self.clumping is None:
            return (
                "This model is from an earlier release. It scores as before, but has no ranges or thresholds, cannot "
                "check for drift, and marks rows by the few training rows that it holds. Fit it again to have those."
            )
        if self.label_range is None:
            return "It gives no range, since too few single rows had a label of their own to test it on."
        return ""

    @property
    def holds_rows(self) -> bool:
        return self.predictor is not None and self.sketch is None

    def describe_contents(self) -> str:
        terms = ""
        if self.encoder.holding(*BLOCKS):
            terms = " Of dates it holds the span, and of texts, vectors and pictures the mean and main axes."
        if self.encoder.holding("words"):
            terms += (
                f" Of the text it holds runs of up to five letters that {FEWEST_PEOPLE} or more people's rows have."
            )
        if (predictor := self.saved_predictor) is None:
            return f"It holds no training row, only the column names, their medians and the common categories.{terms}"
        if self.holds_rows:
            rows = counted(len(predictor.landmarks), "training row")
            return f"It holds the feature values of up to {rows}, and weights fitted to their labels."
        return f"It holds no training row, only made-up points with weights, and a summary of each column.{terms}"

    @property
    def n_rows_behind(self) -> int:
        """How many training rows the landmarks stand for, at one each at most."""
        n_landmarks = len(self.saved_predictor.landmarks) if self.saved_predictor else 0
        return min(n_landmarks, self.claims.labelled_rows or n_landmarks)

    def count_seen(self, X: Array) -> int:
        """About how many of these encoded rows have the same values as training rows, as far as that can be told."""
        if self.sketch:
            return self.sketch.count_among(self.encoder.without_scores(X))
        return count_copies(self.saved_predictor.landmarks, X) if self.saved_predictor else 0

    def marks(self, cases: NewCases) -> Marks:
        return Marks(cases, self.encoder, self.envelope)

    def notes_on(self, cases: NewCases) -> list[str]:
        noisy = [f"This model was trained with added noise ({self.claims.noise})."] if self.claims.noise else []
        return [*cases.notes, *noisy, *self.marks(cases).notes(self.n_rows_behind)]

    def drift(self, features: pd.DataFrame) -> Drift | None:
        """How these rows differ from the training rows, or None if this model cannot tell."""
        return None if self.clumping is None else find_drift(self.encoder, self.clumping, features)

    def place(self, X: Array) -> Array:
        """The coordinates of encoded rows."""
        return _where_known(self.fitted_map.transform, X)

    def probabilities(self, X: Array) -> Array:
        """The predictions for encoded rows."""
        assert self.predictor is not None
        return _where_known(self.predictor.predict, X)

    def predictions(self, cases: NewCases) -> pd.DataFrame:
        """Each case's prediction, range and marks. A metric-only model gives only the marks."""
        marks = self.marks(cases).columns()
        if self.predictor is None:
            return marks
        predicted = self.probabilities(cases.X)
        low, high = np.full((2, *predicted.shape), np.nan)
        # The held-out rows say nothing of a row that is unlike them all.
        is_unusual = marks["unusual"].to_numpy(bool, na_value=False)
        if self.label_range:
            low, high = self.label_range.around(predicted)
            low[is_unusual], high[is_unusual] = 0, 1
        named = {"predicted_probability": predicted}
        if self.scale:
            scores = map(self.as_score, (predicted, low, high))
            named |= zip(("predicted_score", "score_low", "score_high"), scores, strict=True)
        columns: dict[str, Array] = {}
        if self.naming.is_unordered:
            columns["likeliest_class"] = self.naming.likeliest(predicted)
        elif self.classes:
            ratings = map(self.naming.at_level, self.forecaster.levels(predicted, is_unusual))
            columns |= zip(("expected_rating", "rating_low", "rating_high"), ratings, strict=True)
        for name, values in (named | {"range_low": low, "range_high": high}).items():
            columns |= by_class(name, values, self.classes)
        return pd.DataFrame(columns).join(marks)

    def as_score(self, probabilities: Array) -> Array:
        low, high = self.scale or (0, 1)
        return np.asarray(low + (high - low) * probabilities)

    def describe_cases(self, cases: NewCases, cells: pd.DataFrame, id: str | None) -> pd.DataFrame:
        """Each new case's id and face if it has those, its number in the file, and its prediction."""
        results = self.predictions(cases)
        results.insert(0, "row", cases.table.row_numbers)
        named = [cases.table.place_of(id)] if id and cases.table.find(id) else []
        named += [cases.table.place_of(name) for name in self.faces(cases.table, id).written(cases.places[:0])]
        return beside(cells.iloc[:, named], results)


def _where_known(function: Callable[[Array], Array], X: Array) -> Array:
    results = function(np.nan_to_num(X))
    results[np.isnan(X[:, 0])] = np.nan
    return results


def beside(frame: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """The rows with their results. A column of theirs that has a result's name is renamed."""
    renamed = frame.rename(columns={name: f"{name} (input)" for name in results})
    return pd.concat([renamed, results.set_axis(frame.index)], axis=1)
