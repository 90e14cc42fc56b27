"""Scoring a fitted metric on held-out rows. Train, tuning, studies and benchmarks all come here."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from probml_core.arrays import Array
from probml_core.evaluation.neighbours import Lists
from probml_core.evaluation.rows import Rows
from probml_core.evaluation.scores import class_scores, prediction_scores
from probml_core.evaluation.tally import ORDERINGS, Tally, error_tally
from probml_core.fitted.metric import MAPPED, Linear, Mahalanobis, Mapper, Metric
from probml_core.fitted.predictor import Predictor
from probml_core.learners.agreement import SCORED_TRIPLETS
from probml_core.learners.predictor import fit_row_model


class Scored(NamedTuple):
    """Scores by name, the tallies behind some of them, and any predictions for the held-out rows."""

    scores: dict[str, float]
    tallies: dict[str, Tally]
    predictions: Array | None


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A metric, the rows that it learned from, and rows that it never saw the labels of.

    Where those rows hold coordinates in place of features, `originals` are the same rows as they were.
    """

    metric: Metric
    train: Rows
    test: Rows
    originals: tuple[Rows, Rows] | None = None

    def predictor(self) -> Predictor:
        return self._predictor

    @cached_property
    def _predictor(self) -> Predictor:
        return fit_predictor(self.metric, self.train)

    def at_dial(self, amount: float) -> Self:
        assert isinstance(self.metric, Mahalanobis)
        return replace(self, metric=self.metric.at_dial(amount))

    def placed_at(self, of_train: Array, of_test: Array) -> "HeldOut":
        return HeldOut(MAPPED, replace(self.train, X=of_train), replace(self.test, X=of_test), (self.train, self.test))

    def mapped(self) -> "HeldOut":
        """With a curved map applied once, which the scores would otherwise do for every block of rows."""
        if self.originals or isinstance(self.metric, Linear) or not isinstance(self.metric, Mapper):
            return self
        return self.placed_at(*(np.asarray(self.metric.transform(rows.X)) for rows in (self.train, self.test)))

    def lists(self, *, past: bool = False) -> Lists:
        return Lists(*self.originals or (self.train, self.test), past=past)

    def score(self, predictor: Predictor | None = None, triplets: int = SCORED_TRIPLETS) -> Scored:
        """Every score that these rows allow, on about this many triplets. Predictions need the `predictor`."""
        sampled = self if self.originals else replace(self, train=self.train.enough_to_score())
        mapped, kind = sampled.mapped(), self.test.targets
        scored = mapped.metric, mapped.train, mapped.test
        tallies = {kind.ordering: ORDERINGS[kind.case](*scored, triplets), **sampled.lists().tallies(*scored)}
        scores, predictions = class_scores(*scored), None
        if predictor:
            predictions = predictor.predict(self.test.X)
            tallies[kind.error] = error_tally(predictions, self.train, self.test)
            scores |= prediction_scores(predictions, self.test)
        return Scored(scores | {name: tally.values()[0] for name, tally in tallies.items()}, tallies, predictions)


def fit_predictor(metric: Metric, rows: Rows) -> Predictor:
    return fit_row_model(metric, rows.X, rows.labels, **rows.targets.predictor_arguments())
