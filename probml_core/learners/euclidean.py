"""The baseline that every learned metric has to beat."""

from typing import Self

from numpy.typing import ArrayLike

from probml_core.learners.base import LinearMetric, Standardiser, scaling
from probml_core.learners.checks import Blocks, check_features


class Euclidean(LinearMetric):
    """Euclidean distance between standardised rows. It ignores the labels.

    Parameters
    ----------
    blocks : sequence of sequences of int, or None
        Positions of columns that are scaled as a whole, such as a text's encoding. Each block keeps its inner
        geometry, and has the variance of one ordinary column.
    """

    def __init__(self, *, blocks: Blocks = None) -> None:
        self.blocks = blocks

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        standardiser = Standardiser(check_features(self, X, reset=True), self.blocks)
        self._map = scaling(standardiser)
        return self
