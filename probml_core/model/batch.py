"""A saved model on a batch of new rows: has the batch drifted, and does the model still do as well?"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.columns.cases import NewCases
from probml_core.errors import InputError
from probml_core.evaluation.calibration import calibration
from probml_core.evaluation.comparison import Comparison
from probml_core.evaluation.neighbours import Lists
from probml_core.evaluation.rows import EncodedTable, Rows
from probml_core.evaluation.scoreboard import EUCLIDEAN, LEARNED, UNINFORMED
from probml_core.evaluation.scores import OF_SINGLE_CASES, SCORES, pair_auc, prediction_scores, uninformed_scores
from probml_core.evaluation.scoring import Scored
from probml_core.evaluation.tally import error_tally, triplet_tally
from probml_core.evaluation.thresholds import Thresholds
from probml_core.fitted.metric import MAPPED
from probml_core.labels.arrays import as_columns
from probml_core.labels.targets import Targets
from probml_core.learners.agreement import SCORED_TRIPLETS
from probml_core.learners.euclidean import Euclidean
from probml_core.model.base import BaseModel
from probml_core.model.batch_labels import holds_totals, read_batch, setup_for
from probml_core.model.drift import Drift
from probml_core.model.label_range import COVERAGE
from probml_core.model.marks import Marks, describe_unusual
from probml_core.tables.dependence import find_dependence
from probml_core.tables.export import records
from probml_core.tables.labels import Label
from probml_core.tables.roles import MIN_LABELLED_ROWS
from probml_core.tables.setup import Setup
from probml_core.tables.sources import LabelsRead
from probml_core.tables.table import Table
from probml_core.tables.totals import as_people
from probml_core.wording import counted, quoted

NOTABLE_DECLINE = 1.5
TITLES = {LEARNED: "This batch", "saved": "When trained", EUCLIDEAN: "Euclidean", UNINFORMED: "No features"}
ABOUT_SCORES = (
    "Euclidean distance and the training rows' mean label (“No features”) are scored on this batch. Outcome and "
    "resemblance rise with the number of rows, so judge those against Euclidean distance."
)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How a batch of new rows stands to a model. What cannot be told is None, and `notes` say why.

    Attributes
    ----------
    n_rows, n_unusual : int
        The cases that could be scored, and those of them that are marked unusual. `noun` is "row" or "precinct".
    drift : Drift
        True if any column has drifted. `drift.columns` names them, and `drift.changes` says how.
    scores : DataFrame
        A row for each score. The columns are learned, saved (held out in training), euclidean and uninformed.
    advice : Comparison
        What the model is good for on this batch.
    calibration : DataFrame
        The mean `predicted` and `observed` label, and the `size`, of up to ten bins.
    coverage : float
        The share of the labels that lie in their row's range, unusual rows aside.
    thresholds : Thresholds
        At the model's own thresholds, if it has any.
    """

    n_rows: int
    n_unusual: int | None
    drift: Drift | None
    notes: tuple[str, ...]
    why_no_scores: str = ""
    label_notes: tuple[str, ...] = ()
    scores: pd.DataFrame | None = None
    advice: Comparison | None = None
    calibration: pd.DataFrame | None = None
    coverage: float | None = None
    thresholds: Thresholds | None = None
    noun: str = "row"

    @property
    def headline(self) -> str:
        return "This model cannot check for drift." if self.drift is None else str(self.drift)

    def score_table(self) -> pd.DataFrame:
        """The scores as text, under the names that users see."""
        assert self.scores is not None
        meaningless = OF_SINGLE_CASES if self.advice and self.advice.targets.is_counted else ()
        table = self.scores.drop(list(meaningless), errors="ignore").rename(
            index=lambda name: SCORES[name].title, columns=TITLES
        )
        return table.map("{:.3f}".format).replace("nan", "").reset_index(names="Score")

    def describe_calibration(self) -> str:
        assert self.calibration is not None
        predicted, observed, sizes = self.calibration[["predicted", "observed", "size"]].to_numpy().T
        gap = np.average(np.abs(predicted - observed), weights=sizes)
        words = (
            f"In {counted(len(sizes), 'bin')}, the mean prediction and the mean label are {gap:.3f} apart on average."
        )
        if self.coverage is None:
            return words
        return f"{words} The {COVERAGE:.0%} ranges hold {self.coverage:.0%} of the labels, unusual rows aside."

    def to_dict(self) -> dict[str, Any]:
        """All of it as plain values, for JSON."""
        scores, drift = self.scores, self.drift
        return {
            "rows": self.n_rows,
            "unusual_rows": self.n_unusual,
            "drifted": None if drift is None else bool(drift),
            "drift": None if drift is None else records(drift.changes),
            "scores": None if scores is None else {name: row.dropna().to_dict() for name, row in scores.iterrows()},
            "advice": self.advice and str(self.advice),
            "calibration": None if self.calibration is None else records(self.calibration),
            "coverage": self.coverage,
            "thresholds": self.thresholds and self.thresholds.to_dict(),
            "notes": [*self.label_notes, *self.notes, *filter(None, [self.why_no_scores])],
        }

    def __str__(self) -> str:
        checked = f"Checked {counted(self.n_rows, self.noun)}. {describe_unusual(self.n_unusual)}"
        parts = [checked.strip(), self.headline]
        parts += [self.drift.in_words().to_string(index=False)] if self.drift else []
        if self.scores is None:
            return "\n\n".join([*parts, self.why_no_scores])
        parts += [str(self.advice), f"{self.score_table().to_string(index=False)}\n{ABOUT_SCORES}"]
        if self.calibration is not None:
            parts.append(f"{self.calibration.round(3).to_string(index=False)}\n{self.describe_calibration()}")
        return "\n\n".join([*parts, *([str(self.thresholds)] if self.thresholds else [])])


def evaluate(
    model: BaseModel,
    table: Table,
    label: str | Label | Setup | None = None,
    second: Table | None = None,
    cases: NewCases | None = None,
) -> Evaluation:
    """`Model.evaluate` for tables read from files. Labels that cannot be read are an error only if they were named.

    `cases` are the table as the model has read it already.
    """
    try:
        arranged, labels = read_batch(model, table, setup := setup_for(model, table, label), second)
    except InputError as error:
        if label or holds_totals(model, table):
            raise
        found = _unlabelled(model, model.marks(cases or model.encoder.read(table)))
        return replace(found, why_no_scores=f"There are no scores. {error}")
    if cases is None or arranged is not table or model.encoder.record:
        cases = replace(model.encoder, record=None).read(arranged)
    marks = model.marks(cases)
    found = _unlabelled(model, marks)
    if labels.targets.is_counted:
        usable = np.flatnonzero(marks.cases.usable)
        people = as_people(marks.cases.features.iloc[usable], labels.targets.take(usable))
        found = replace(found, n_rows=len(people), n_unusual=None, drift=model.drift(people), noun="precinct")
    assert setup is not None
    features, keys = marks.cases.features, setup.keys
    rules = {block.name: block.rules for block in model.encoder.blocks}
    targets, order, related = find_dependence(
        arranged, features, rules, labels.targets, keys, independent=setup.independent
    )
    if related.n_repeated:
        copies = counted(related.n_repeated, "row is", "rows are")
        found = replace(found, notes=(*found.notes, f"{copies} nearly the same as another, and never its neighbour."))
    if related.date:
        by_time = f"Rows that are close in {quoted(related.date)} resemble each other, and never count as neighbours."
        found = replace(found, notes=(*found.notes, by_time))
    return _with_scores(found, model, marks, replace(labels, targets=targets), order)


def _unlabelled(model: BaseModel, marks: Marks) -> Evaluation:
    cases = marks.cases
    cases.check_any_usable()
    n_unusual = int(marks.unusual.sum()) if model.envelope else None
    notes = (*model.notes_on(cases), *filter(None, [model.describe_limits()]))
    return Evaluation(int(cases.usable.sum()), n_unusual, model.drift(cases.features[cases.usable]), notes)


def _with_scores(found: Evaluation, model: BaseModel, marks: Marks, labels: LabelsRead, order: Array) -> Evaluation:
    cases = marks.cases
    rows = Rows(np.arange(len(cases.X)), cases.X, labels.targets, EncodedTable(cases.features, model.encoder))
    rows = rows.take(order[(cases.usable & labels.targets.labelled)[order]])
    if len(rows) < MIN_LABELLED_ROWS:
        few = f"only {counted(len(rows), 'row has', 'rows have')} both a result and a label"
        return replace(found, why_no_scores=f"There are no scores, since {few}. It takes {MIN_LABELLED_ROWS}.")
    if not np.ptp(rows.X, axis=0).any():
        return replace(found, why_no_scores="There are no scores, since all the labelled rows have the same values.")
    notes, predictions = _note_overlap(model, rows.X), None
    if labels.targets.scale and not model.scale:
        notes.append("The model does not record its score's scale, so only the metric is scored, and no prediction.")
    elif model.predictor:
        predictions = model.predictor.predict(rows.X)
    mean_label = rows.targets.mean_label
    if (saved := model.claims.mean_label) is not None and saved.shape == mean_label.shape:
        mean_label = saved
    elif predictions is not None:
        notes.append("The model does not record its mean label, so “No features” is this batch's own.")
    usual = replace(rows, targets=rows.targets.with_labels(np.broadcast_to(mean_label, rows.labels.shape)))
    euclidean = Euclidean(blocks=model.encoder.scaled_together).fit_transform(model.encoder.without_scores(rows.X))
    entries = {
        LEARNED: [[_score(usual, rows, model.place(rows.X), predictions)]],
        EUCLIDEAN: [[_score(usual, rows, euclidean, None)]],
    }
    advice = Comparison(entries, rows.targets, [uninformed_scores(usual, rows)])
    scores = _beside_saved(advice, model)
    found = replace(found, notes=(*found.notes, *notes), label_notes=labels.notes, scores=scores, advice=advice)
    if predictions is None:
        return found
    return replace(
        found,
        notes=(*found.notes, *_note_decline(scores, rows.targets, predictions)),
        calibration=calibration(predictions, rows.targets),
        coverage=_coverage(model, marks, rows, predictions),
        thresholds=Thresholds.of(predictions, rows.targets, like=model.claims.thresholds),
    )


def _score(usual: Rows, rows: Rows, points: Array, predictions: Array | None) -> Scored:
    """The scores that need no training rows. `usual` stands in for those, with their mean label."""
    placed = replace(rows, X=points)
    tallies, scores = Lists(usual, rows).tallies(MAPPED, usual, placed), {"pair_auc": pair_auc(MAPPED, placed)}
    if rows.targets.labels_each_row:
        tallies[rows.targets.ordering] = triplet_tally(MAPPED, usual, placed, SCORED_TRIPLETS)
    if predictions is not None:
        tallies[rows.targets.error] = error_tally(predictions, usual, rows)
        scores |= prediction_scores(predictions, rows)
    return Scored(scores, tallies, predictions)


def _beside_saved(comparison: Comparison, model: BaseModel) -> pd.DataFrame:
    table = comparison.scores.assign(saved=pd.Series(model.claims.scores, dtype=float))
    if model.classes:  # The rarest class here need not be the one that was rarest in training.
        table.loc[table.index.str.startswith("rare_"), "saved"] = np.nan
    return table.reindex(columns=list(TITLES))


def _coverage(model: BaseModel, marks: Marks, rows: Rows, predictions: Array) -> float | None:
    if model.label_range is None or not rows.targets.labels_each_row:
        return None
    (low, high), is_unusual = model.label_range.around(predictions), marks.unusual.iloc[rows.index].to_numpy(bool)
    is_covered = ((low - 1e-9 <= rows.labels) & (rows.labels <= high + 1e-9))[~is_unusual]
    return float(is_covered.mean()) if len(is_covered) >= MIN_LABELLED_ROWS else None


def _note_decline(scores: pd.DataFrame, targets: Targets, predictions: Array) -> list[str]:
    """Labels can move where no column drifts."""
    now, before = scores.reindex([targets.error])[[LEARNED, "saved"]].iloc[0]
    if not now > NOTABLE_DECLINE * before:
        return []
    labels, predicted = (as_columns(targets.by_case(each)).mean(axis=0) for each in (targets.labels, predictions))
    worst = int(np.abs(labels - predicted).argmax()) if targets.class_names else 1
    whose = f" for {quoted(targets.class_names[worst])}" if targets.class_names else ""
    return [
        f"It predicts worse than when it was trained: the error is {now:.3f}, against {before:.3f}. The mean label"
        f"{whose} is {labels[worst]:.2f}, and the mean prediction {predicted[worst]:.2f}."
    ]


def _note_overlap(model: BaseModel, X: Array) -> list[str]:
    if not (count := model.count_seen(X)):
        return []
    same = f"About {counted(count, 'row has', 'rows have')} the same values as a training row"
    return [f"{same}. If those are the same cases, these scores are flattered."]
