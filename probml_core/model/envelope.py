"""What the training rows cover as wholes, so that a new row whose values do not go together can be marked."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from probml_core.arrays import Array, squared_distances
from probml_core.columns.encoder import Encoder
from probml_core.fitted.predictor import BATCH_ROWS
from probml_core.parallel import in_pieces

# The share of ordinary rows that each of the two checks may mark.
FALSE_ALARMS = 0.005
MAX_SAMPLED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Envelope:
    """A row lies outside it if no landmark is near, or if most of the row is blank.

    Attributes
    ----------
    landmarks : ndarray of shape (n_landmarks, n_encoded_columns)
        The predictor's.
    spreads : ndarray of shape (n_encoded_columns,)
        The unit in which each column's differences are measured.
    most_distant, most_blank : float
        The squared distance to the nearest landmark, and the share of blank columns, that are still ordinary.
    """

    landmarks: Array
    spreads: Array
    most_distant: float
    most_blank: float

    @classmethod
    def around(cls, landmarks: Array, encoder: Encoder, most_distant: float, most_blank: float) -> Self:
        spreads = encoder.by_column(lambda block, own: block.spreads(own), landmarks)
        return cls(landmarks, np.where(spreads > 1e-12, spreads, np.inf), most_distant, most_blank)

    @classmethod
    def fit(cls, X: Array, blank_shares: Array, landmarks: Array, encoder: Encoder) -> Self:
        """Learn the envelope from the training rows."""
        most_blank = max(0.5, float(np.quantile(blank_shares, 1 - FALSE_ALARMS, method="higher")))
        envelope = cls.around(landmarks, encoder, np.inf, most_blank)
        sample = np.random.default_rng(0).permutation(len(X))[:MAX_SAMPLED_ROWS]
        distances = envelope._to_next_nearest(X[sample])
        return replace(envelope, most_distant=float(np.quantile(distances, 1 - FALSE_ALARMS, method="higher")))

    def excludes(self, X: Array, blank_shares: Array) -> Array:
        return np.asarray((self.distances(X) > self.most_distant + 1e-9) | (blank_shares > self.most_blank))

    def distances(self, X: Array) -> Array:
        """Each row's squared distance to the nearest landmark, over all columns alike."""
        return _for_each_row(lambda rows: self._squares(X[rows]).min(axis=1), len(X)).clip(min=0)

    def _to_next_nearest(self, X: Array) -> Array:
        """Each training row's squared distance to its second landmark, since it may have drawn the first its way."""

        def next_nearest(rows: slice) -> Array:
            lengths = np.sqrt(self._squares(X[rows]).clip(min=0))
            is_other = lengths > lengths.min(axis=1, keepdims=True) + 1e-5
            return np.asarray(np.minimum(lengths.min(axis=1, initial=np.inf, where=is_other), lengths.max(axis=1)))

        return _for_each_row(next_nearest, len(X)) ** 2

    def _squares(self, X: Array) -> Array:
        return squared_distances(self._standardised(X), self._points)

    @cached_property
    def _points(self) -> Array:
        return self._standardised(self.landmarks)

    def _standardised(self, X: Array) -> Array:
        """The rows with long tails drawn in, or a few extreme training rows would make room for anything."""
        return np.asarray(np.arcsinh((X - self.landmarks.mean(axis=0)) / self.spreads))


def _for_each_row(work: Callable[[slice], Array], n_rows: int) -> Array:
    return np.concatenate(list(in_pieces(work, n_rows, BATCH_ROWS)))
