"""Answers as points, and how far apart one case's lie."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from probml_core.arrays import Array
from probml_core.labels.arrays import gap_map
from probml_core.labels.panel import Panel


def class_points(panel: Panel) -> Array:
    """A row for each class: its rating, or for classes without an order a point at distance 1 from all others."""
    return gap_map(len(panel.classes), ordered=False) if panel.scale is None else panel.scale[:, None]


class Spread(NamedTuple):
    """For each item, its number of answers, their mean point, and the sum of their squared gaps from that."""

    sizes: Array
    means: Array
    squares: Array

    @classmethod
    def of(cls, items: Array, points: Array, n_items: int) -> Self:
        sizes = np.bincount(items, minlength=n_items)
        summing = sparse.csr_array((np.ones(len(items)), (items, np.arange(len(items)))), (n_items, len(items)))
        means = summing @ points / sizes.clip(min=1)[:, None]
        return cls(sizes, means, summing @ squared_lengths(points - means[items]))

    @property
    def variance(self) -> float:
        """That of one answer round its case's level, over all cases."""
        return float(self.squares.sum() / max(1, np.sum((self.sizes - 1).clip(min=0))))


def squared_lengths(points: Array) -> Array:
    return np.asarray(np.sum(points**2, axis=-1))
