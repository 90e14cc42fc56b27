"""The baseline that every learned metric has to beat."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from probml_core.learners.base import LinearMetric, Standardiser
from probml_core.learners.checks import check_features


class Euclidean(LinearMetric):
    """Euclidean distance between standardised rows. It ignores the labels."""

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        standardiser = Standardiser(check_features(self, X, reset=True))
        self.components_ = standardiser.to_units(np.eye(len(standardiser.scale)))
        return self
