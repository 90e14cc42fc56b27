"""Scores of the list that people read: do a row's ten nearest end alike, and do they look alike?"""

from typing import Any

import numpy as np
from sklearn.metrics.pairwise import euclidean_distances

from probml_core.arrays import Array
from probml_core.evaluation.rows import Rows
from probml_core.evaluation.scores import nearest
from probml_core.evaluation.tally import Tally
from probml_core.fitted.metric import Metric
from probml_core.labels.arrays import gaps_between, is_known
from probml_core.learners.base import Standardiser

N_LISTED = 10
MAX_ROWS = 1000


class Lists:
    """Held-out rows, each with the rows that could be on its list: other held-out ones, or with `past` training ones.

    Rows that share a label or a patient are never each other's neighbours.
    """

    def __init__(self, train: Rows, test: Rows, *, past: bool = False) -> None:
        self._past, self._asking = past, _sample(test)
        self._offered = _sample(train) if past else self._asking
        asking, offered = test.take(self._asking), (train if past else test).take(self._offered)
        self._cv_groups, standardiser = (
            asking.targets.cv_groups,
            Standardiser(train.labelled().looks, train.encoder.scaled_together),
        )
        self._allowed = asking.targets.may_be_neighbours(offered.targets)
        fewest_candidates = self._allowed.sum(axis=1).min() if len(asking) else 0
        self._length = min(N_LISTED, fewest_candidates // 2)
        if not self._length:
            return
        plain = euclidean_distances(standardiser(asking.X), standardiser(offered.X)).round(6)
        choices = self._allowed.sum(axis=1, keepdims=True)
        self._plain, self._choices = np.where(self._allowed, plain, np.inf), choices
        self._ascending = np.sort(self._plain, axis=1)
        self._gaps = gaps_between(asking.targets.outcomes, offered.targets.outcomes)
        both = np.concatenate([train.targets.row_classes, test.targets.row_classes])
        counts = np.bincount(both[~np.isnan(both)].astype(int), minlength=2)
        rarer = min(
            reversed(np.flatnonzero(counts) if test.targets.class_names else [0, 1]),
            key=lambda each: counts[each],
            default=0,
        )
        self._is_rare, self._offers_rare = (
            asking.targets.row_classes[:, None] == rarer,
            offered.targets.row_classes == rarer,
        )
        self._usual_gap, self._usual_rarity = (
            np.sum(values * self._allowed, axis=1, keepdims=True) / choices
            for values in (self._gaps, self._offers_rare)
        )

    def tallies(self, metric: Metric, train: Rows, test: Rows) -> dict[str, Tally]:
        """`train` and `test` are the same rows again, as the metric takes them. Too few rows give no tally."""
        return self.tallies_by(self.distances(metric, train, test).copy()) if self else {}

    def __len__(self) -> int:
        """How many rows each list has."""
        return int(self._length)

    def distances(self, metric: Metric, train: Rows, test: Rows) -> Array:
        return metric.pairwise_distances(test.X[self._asking], (train if self._past else test).X[self._offered])

    def tallies_by(self, distances: Array) -> dict[str, Tally]:
        """The distances are overwritten."""
        distances[~self._allowed] = np.inf
        listed = nearest(distances, self._length)
        narrowing = self._usual_gap - np.take_along_axis(self._gaps, listed, axis=1)
        return {
            "outcome": self._tally(listed, narrowing, 0, self._usual_gap),
            "resemblance": self._tally(listed, 1 - 2 * self._percentiles(listed), 0, 1),
            "rare_outcome": self._tally(listed, narrowing, 0, self._usual_gap, self._is_rare),
            "rare_share": self._tally(listed, self._offers_rare[listed], self._usual_rarity, 1, self._is_rare),
        }

    def _percentiles(self, listed: Array) -> Array:
        """The rank of each listed row's plain distance among all that are allowed, from 0 to 1. Ties count half."""
        pairs = zip(self._ascending, np.take_along_axis(self._plain, listed, axis=1), strict=True)
        places = [row.searchsorted(own) + row.searchsorted(own, "right") for row, own in pairs]
        return np.asarray(np.divide(places, 2 * self._choices))

    def _tally(self, listed: Array, own: Any, by_chance: Any, weight: Any, counted: Any = True) -> Tally:
        """A pair counts for both its rows, since a label sways every list that it is on."""
        pairs = [np.broadcast_to(each * counted, listed.shape) for each in (own, by_chance, weight)]
        if self._past:
            return Tally.by(self._cv_groups, [each.sum(axis=1) for each in pairs])
        sums = [each.sum(axis=1) + np.bincount(listed.ravel(), each.ravel(), len(listed)) for each in pairs]
        return Tally.by(self._cv_groups, sums, overlap=2)


def _sample(rows: Rows) -> Array:
    """Shuffled, so that equal distances are not settled by the table's order, which may follow the label."""
    return np.random.default_rng(0).permutation(np.flatnonzero(is_known(rows.targets.outcomes)))[:MAX_ROWS]
