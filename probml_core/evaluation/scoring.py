"""Scoring a fitted metric on held-out rows. Train, studies and benchmarks all come here."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from probml_core.arrays import Array
from probml_core.evaluation.neighbours import Lists
from probml_core.evaluation.rows import Rows
from probml_core.evaluation.scores import class_scores, prediction_scores
from probml_core.evaluation.tally import ORDERINGS, Tally, error_tally
from probml_core.fitted.metric import MAPPED, Mapper, Metric
from probml_core.fitted.predictor import Predictor
from probml_core.learners.agreement import SCORED_TRIPLETS


class Scored(NamedTuple):
    """Scores by name, the tallies behind some of them, and any predictions for the held-out rows."""

    scores: dict[str, float]
    tallies: dict[str, Tally]
    predictions: Array | None


def score(
    metric: Metric, train: Rows, test: Rows, predictor: Predictor | None = None, triplets: int = SCORED_TRIPLETS
) -> Scored:
    """Every score that these rows allow, on about this many triplets. Those of predictions need the `predictor`."""
    targets, sampled = test.targets, train.enough_to_score()
    placed = mapped_once(metric, sampled, test)
    tallies = {targets.ordering: ORDERINGS[targets.case](*placed, triplets), **Lists(sampled, test).tallies(*placed)}
    scores, predictions = class_scores(*placed), None
    if predictor:
        predictions = predictor.predict(test.X)
        tallies[targets.error] = error_tally(predictions, train, test)
        scores |= prediction_scores(predictions, test)
    return Scored(scores | {name: tally.values()[0] for name, tally in tallies.items()}, tallies, predictions)


def mapped_once(metric: Metric, train: Rows, test: Rows) -> tuple[Metric, Rows, Rows]:
    """Replace the rows by their coordinates, which a score would otherwise work out for every block of rows."""
    if not isinstance(metric, Mapper):
        return metric, train, test
    placed_train, placed_test = (replace(rows, X=np.asarray(metric.transform(rows.X))) for rows in (train, test))
    return MAPPED, placed_train, placed_test
