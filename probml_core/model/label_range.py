"""How far labels lie from a prediction, as seen on held-out rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from probml_core.arrays import Array

COVERAGE = 0.8
IN_WORDS = f"Of the held-out cases with such a prediction, {COVERAGE:.0%} had a label in the likely range."
N_STEPS = 21
MIN_CASES = 10
# Each step's range comes from the cases whose predictions are nearest to it: this share of them, or else this many.
NEAR_SHARE, NEAR_CASES = 0.15, 60


@dataclass(frozen=True, eq=False)
class LabelRange:
    """`reach` has the range's two ends less the prediction, at evenly spaced predictions from 0 to 1."""

    reach: Array

    @classmethod
    def fit(cls, predicted: Array, labels: Array) -> Self | None:
        if len(labels) < MIN_CASES:
            return None
        # Several classes are pooled.
        predicted, labels = predicted.ravel(), labels.ravel()
        count, tails = max(NEAR_CASES, round(NEAR_SHARE * len(labels))), [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2]
        near = (np.argsort(np.abs(predicted - step), kind="stable")[:count] for step in np.linspace(0, 1, N_STEPS))
        return cls(np.array([np.quantile((labels - predicted)[rows], tails, method="weibull") for rows in near]))

    def around(self, predicted: Array) -> tuple[Array, Array]:
        """The low and the high end, which always hold the prediction."""
        below, above = (np.interp(predicted, np.linspace(0, 1, len(self.reach)), ends) for ends in self.reach.T)
        return (predicted + below.clip(max=0)).clip(0, 1), (predicted + above.clip(min=0)).clip(0, 1)
