"""What the training rows cover, so that a new row outside it can be marked."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from probml_core.arrays import Array
from probml_core.fitted.predictor import BATCH_ROWS
from probml_core.parallel import in_pieces

# The share of ordinary rows that each of the three checks may mark.
FALSE_ALARMS = 0.005
TAIL_ROWS = 10
MAX_SAMPLED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Envelope:
    """A row is unusual if a number is out of range, if no landmark is near it, or if most of it is blank.

    Attributes
    ----------
    seen, limits : ndarray of shape (n_numeric_columns, 2)
        Each column's lowest and highest training value, and the slightly wider ends of its range.
    landmarks : ndarray of shape (n_landmarks, n_encoded_columns)
        The predictor's.
    most_distant, most_blank : float
        The squared distance to the nearest landmark, and the share of blank columns, that are still ordinary.
    """

    seen: Array
    limits: Array
    landmarks: Array
    most_distant: float
    most_blank: float

    @classmethod
    def fit(cls, X: Array, n_numeric: int, landmarks: Array, blank_shares: Array) -> Self:
        numbers = X[:, :n_numeric]
        seen = np.column_stack([numbers.min(axis=0), numbers.max(axis=0)])
        limits = np.column_stack([-_upper_limits(-numbers, n_numeric), _upper_limits(numbers, n_numeric)])
        limits[seen[:, 0] >= 0, 0] = limits[seen[:, 0] >= 0, 0].clip(min=0)
        # Sizes and counts thin out towards 0 by ratios, so a tenth of the least is far out, however near 0 that is.
        # With more columns than rows, too many would be positive by chance alone.
        for place in np.flatnonzero((seen[:, 0] > 0) & (len(X) > n_numeric)):
            (least,) = np.exp(-_upper_limits(-np.log(numbers[:, [place]]), n_numeric))
            limits[place, 0] = max(limits[place, 0], least)
        most_blank = max(0.5, np.quantile(blank_shares, 1 - FALSE_ALARMS, method="higher"))
        envelope = cls(seen, limits, landmarks, np.inf, float(most_blank))
        sample = X[np.random.default_rng(0).permutation(len(X))[:MAX_SAMPLED_ROWS]]
        distances = envelope.distances(sample, to_others=True)
        return replace(envelope, most_distant=float(np.quantile(distances, 1 - FALSE_ALARMS, method="higher")))

    def out_of_range(self, X: Array) -> Array:
        """For each row and numeric column."""
        numbers = X[:, : len(self.limits)]
        return np.asarray((numbers < self.limits[:, 0]) | (numbers > self.limits[:, 1]))

    def far_out_of_range(self, X: Array) -> Array:
        """By more than the column's whole span."""
        return replace(self, limits=self.limits + np.outer(np.ptp(self.seen, axis=1), [-1, 1])).out_of_range(X)

    def unusual(self, X: Array, blank_shares: Array) -> Array:
        is_distant = self.distances(X) > self.most_distant + 1e-9
        return np.asarray(self.out_of_range(X).any(axis=1) | is_distant | (blank_shares > self.most_blank))

    def distances(self, X: Array, *, to_others: bool = False) -> Array:
        """To the nearest landmark, over all columns alike.

        A training row may be its own landmark, or have pulled a cluster's centre its way, so it asks for the next.
        """
        landmarks = self._standardised(self.landmarks)

        def nearest(rows: slice) -> Array:
            lengths = euclidean_distances(self._standardised(X[rows]), landmarks)
            least = lengths.min(axis=1)
            if not to_others:
                return np.asarray(least)
            following = lengths.min(axis=1, initial=np.inf, where=lengths > least[:, None] + 1e-5)
            return np.asarray(np.minimum(following, lengths.max(axis=1)))

        return np.concatenate(list(in_pieces(nearest, len(X), BATCH_ROWS))) ** 2

    def _standardised(self, X: Array) -> Array:
        """With long tails drawn in, or a few extreme training rows would make room for anything."""
        centre, spreads = self._scale
        return np.asarray(np.arcsinh((X - centre) / spreads))

    @cached_property
    def _scale(self) -> tuple[Array, Array]:
        spreads = self.landmarks.std(axis=0)
        spreads[len(self.limits) :] = 1  # A rare category is no stranger than a common one.
        return self.landmarks.mean(axis=0), np.where(spreads > 1e-12, spreads, np.inf)


def _upper_limits(numbers: Array, n_columns: int) -> Array:
    """Each column's highest value, and some room for its tail.

    A new row passes the highest of n once in n times, and that plus c mean tail lengths e^c times less often. That
    is so for an exponential tail, which on a logarithmic scale a heavy one is too.
    """
    n_rows, some = len(numbers), numbers[:: len(numbers) // MAX_SAMPLED_ROWS + 1]
    count, centre = min(TAIL_ROWS, n_rows - 1), np.median(some, axis=0)
    floors = np.sort(some, axis=0)[-count - 1]
    highest = [np.sort(own[own >= floor])[-count - 1 :] for own, floor in zip(numbers.T, floors, strict=True)]
    top = np.reshape(highest, (-1, count + 1)).T
    spread, span = some.std(axis=0), top[-1] - some.min(axis=0)
    spread = np.where(spread > 0, spread, span) + 1e-12
    top = np.arcsinh((top - centre) / spread)
    room = np.log(max(1, 2 * n_columns / (n_rows * FALSE_ALARMS))) * (top - top[0]).sum(axis=0) / max(count, 1)
    limits = centre + spread * np.sinh(top.max(axis=0) + room)
    return np.asarray(limits + 0.005 * span + 1e-6 * (np.abs(limits) + spread))
