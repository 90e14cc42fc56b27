"""Scores kept as sums by CV group, so that the gap between two metrics can be given an interval."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import truediv
from typing import Any, Self

import numpy as np

from probml_core.arrays import Array
from probml_core.evaluation.rows import Rows
from probml_core.fitted.metric import Metric
from probml_core.learners.agreement import tally_triplets
from probml_core.learners.smoother import KernelSmoother


@dataclass(frozen=True, eq=False)
class Tally:
    """`parts` has a row for each CV group: the metric's sum, the sum without features, and their weight.

    `value` gives the score from a sum and its weight. Each scored thing is counted in the parts of `overlap` rows.
    """

    parts: Array
    value: Callable[[Any, Any], Any] = truediv
    overlap: int = 1

    @classmethod
    def by(cls, cv_groups: Array, columns: Sequence[Any], **fields: Any) -> Self:
        places = np.unique(cv_groups, return_inverse=True)[1]
        return cls(np.column_stack([np.bincount(places, column) for column in columns]), **fields)

    def values(self) -> tuple[float, float]:
        """The metric's score, and that without features."""
        own, uninformed, weight = self.parts.sum(axis=0)
        with np.errstate(invalid="ignore"):
            return float(self.value(own, weight)), float(self.value(uninformed, weight))


def triplet_tally(metric: Metric, train: Rows, test: Rows, triplets: int) -> Tally:
    total, (right,) = tally_triplets(
        [metric], test.X, test.targets.points, budget=triplets, subjects=test.targets.subjects
    )
    return Tally.by(test.targets.cv_groups, (right, total / 2, total), overlap=3)


def share_tally(metric: Metric, train: Rows, test: Rows, triplets: int) -> Tally:
    """One fixed predictor in every space, so that this scores the metric and nothing else."""
    fixed = KernelSmoother.fit(metric, train.X, train.labels, **train.targets.predictor_arguments()).model
    return error_tally(fixed.predict(test.X), train, test)


def error_tally(predictions: Array, train: Rows, test: Rows) -> Tally:
    own, flat = map(test.targets.errors, (predictions, uninformed_predictions(train, test)))
    own_squares, flat_squares = (errors["size"] * errors["residual"] ** 2 for errors in (own, flat))
    return Tally.by(own["cv_group"].to_numpy(), (own_squares, flat_squares, own["size"]), value=root_mean)


def uninformed_predictions(train: Rows, test: Rows) -> Array:
    """The mean label. By time it is the held-out rows' own, as with any drift a lucky guess beats the past's."""
    known = test.targets if test.targets.is_by_time and test.targets.labelled.any() else train.targets
    return np.broadcast_to(known.mean_label, test.labels.shape)


def root_mean(total: Any, weight: Any) -> Any:
    return np.sqrt(total / weight)


ORDERINGS = {"row": triplet_tally, "group": share_tally}
