"""The least probability that a predictor gives any class, so that it calls no answer impossible."""

import numpy as np

from probml_core.arrays import Array
from probml_core.fitted.predictor import as_probabilities
from probml_core.labels.arrays import as_columns

LEAST_FLOOR = 0.0005
# Predictions tie at the floor, so a higher one would spoil their order.
MOST_FLOOR = 0.05
N_TRIED = 16


def best_floor(left_out: Array, labels: Array, weights: Array) -> float:
    """The floor with the lowest log loss, from each label's score by a fit without it.

    It is at least half a label in all of them, up to 0.005, as no fewer can show an answer to be rarer.
    """
    shares = as_columns(labels)
    floors = np.geomspace(
        np.clip(0.5 / len(labels), LEAST_FLOOR, 0.005), min(MOST_FLOOR, 0.5 / shares.shape[1]), N_TRIED
    )
    likelihoods = [
        weights @ np.sum(shares * np.log(as_columns(as_probabilities(left_out, each))), axis=1) for each in floors
    ]
    return float(floors[np.argmax(likelihoods)])
