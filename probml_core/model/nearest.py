"""The nearest of some points to others, and how near that is among all their pairs."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn.neighbors import NearestNeighbors

from probml_core.arrays import Array, row_hashes
from probml_core.parallel import in_pieces

MAX_DISTANCES = 100_000_000
SAMPLED_ROWS = 1500
ASKED_AT_ONCE = 1024
# Nothing is close to a case whose nearest lies farther than that of this share of the past cases.
LONELY = 0.99
# More than rounding can add to a distance, as a share of the squared lengths.
ROUNDING = 1e-12
# Two gaps tie if they differ by less than this share of the lengths involved. The explorer's script has it too.
TIE = 1e-13


class NeighbourIndex:
    """Past cases in a metric's space, where squared Euclidean distance is d. A row of NaN is never a match."""

    def __init__(self, points: Array) -> None:
        self._rows = np.flatnonzero(~np.isnan(points).any(axis=1))
        self._points = points if len(self._rows) == len(points) else points[self._rows]
        self._sample = self._points[np.random.default_rng(0).permutation(len(self._rows))[:SAMPLED_ROWS]]
        self._centre = np.median(self._sample, axis=0)
        self._searches: dict[int, tuple[Array, NearestNeighbors]] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def nearest(self, points: Array, count: int) -> tuple[Array, Array]:
        """The rows and their distances, each of shape (n_points, count), nearest first. Ties go to the earlier row."""
        count = min(count, len(self))
        places, distances = self._search(points, count, copies=count)
        return self._rows[places], distances

    def closeness(self, distances: Array) -> Array:
        """The percentage of pairs of past cases that lie farther apart."""
        pairs = self._pair_distances
        if not len(pairs):
            return np.full(np.shape(distances), np.nan)
        return np.asarray(100 * (1 - np.searchsorted(pairs, distances + ROUNDING * pairs[-1], "right") / len(pairs)))

    @cached_property
    def lonely_distance(self) -> float:
        """Copies of a case do not count as its nearest, or in a table of many copies nothing new would be close."""
        asked = self._sample[: max(200, MAX_DISTANCES // len(self))]
        # A few, since rounding may have moved some copies by a hair.
        distances = self._search(asked, 5, copies=1)[1]
        is_other = distances > ROUNDING * self._pair_distances.max(initial=0)
        return float(np.quantile(distances.min(axis=1, initial=np.inf, where=is_other), LONELY, method="higher"))

    @cached_property
    def _pair_distances(self) -> Array:
        return np.sort(pdist(self._sample, "sqeuclidean"))

    @cached_property
    def _earlier_copies(self) -> Array:
        hashes = pd.Series(row_hashes(self._points))
        return np.asarray(hashes.groupby(hashes).cumcount())

    def _search(self, points: Array, count: int, copies: int) -> tuple[Array, Array]:
        """Look among the first `copies` of each point, as the rest would only lengthen a tie."""
        repeats = min(copies, int(self._earlier_copies.max()) + 1)
        if repeats not in self._searches:
            offered = np.flatnonzero(self._earlier_copies < repeats)
            centred = self._points[offered] - self._centre
            self._searches = {repeats: (offered, NearestNeighbors(algorithm="brute").fit(centred))}
        offered, search = self._searches[repeats]
        count = min(count, len(offered))

        def exactly(asked: Array, n_candidates: int) -> tuple[Array, Array]:
            """scikit-learn's distances are rounded and its ties fall any way, so it only names the candidates."""
            n_candidates = min(n_candidates, len(offered))
            places = offered[search.kneighbors(asked - self._centre, n_candidates, return_distance=False)]
            distances = np.column_stack([np.sum((self._points[each] - asked) ** 2, axis=1) for each in places.T])
            order = distances.argsort(axis=1)
            places, distances = (np.take_along_axis(values, order, axis=1) for values in (places, distances))
            ranks = _ranks(distances, asked)
            places = np.take_along_axis(places, np.lexsort((places, ranks)), axis=1)
            rounding = ROUNDING * (np.sum((asked - self._centre) ** 2, axis=1) + distances[:, -1])
            may_tie = (distances[:, -1] - distances[:, count - 1] <= rounding) | (ranks[:, -1] == ranks[:, count - 1])
            if may_tie.any() and n_candidates < len(offered):
                places[may_tie, :count], distances[may_tie, :count] = exactly(asked[may_tie], 4 * n_candidates)
            return places[:, :count], distances[:, :count]

        # scikit-learn has threads of its own.
        found = in_pieces(lambda rows: exactly(points[rows], count + 5), len(points), ASKED_AT_ONCE, weight=0)
        places, distances = zip((np.empty((0, count), int), np.empty((0, count))), *found, strict=True)
        return np.vstack(places), np.vstack(distances)


def _ranks(ascending: Array, asked: Array) -> Array:
    """Ages of 44 and 46 are equally far from 45, but after scaling they differ by a hair, and not on every machine."""
    gaps = np.sqrt(ascending)
    hair = TIE * (np.linalg.norm(asked, axis=1, keepdims=True) + gaps)
    return np.cumsum(np.diff(gaps, prepend=0) > hair, axis=1)
