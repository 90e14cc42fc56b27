"""Labels as arrays: of shape (n_rows,) for one probability, and (n_rows, n_classes) for three classes or more."""

import numpy as np
from scipy.spatial.distance import cdist

from probml_core.arrays import Array


def is_known(labels: Array) -> Array:
    return np.asarray(~np.isnan(labels if labels.ndim == 1 else labels[:, 0]))


def as_columns(labels: Array) -> Array:
    """With a column for each class. One probability is that of the last."""
    return np.stack([1 - labels, labels]).T if labels.ndim == 1 else labels


def one_class(labels: Array, number: int) -> Array:
    """That class of several, or the one probability."""
    return labels if labels.ndim == 1 else labels[:, number]


def by_row(values: Array, like: Array) -> Array:
    """One value for each row, shaped to act on these labels."""
    return values if like.ndim == 1 else values[:, None]


def one_hot(classes: Array, n_classes: int) -> Array:
    """From numbers of classes, with NaN for none."""
    return np.where(np.isnan(classes)[:, None], np.nan, classes[:, None] == np.arange(n_classes))


def gap_map(n_classes: int, ordered: bool) -> Array:
    """The matrix after which Euclidean distance is the gap between labels. The largest gap is 1.

    Ordered classes are compared by their cumulative distributions, so that 1 is nearer to 2 than to 5.
    """
    if ordered:
        return np.asarray(np.tri(n_classes - 1, n_classes) / np.sqrt(n_classes - 1))
    return np.asarray(np.eye(n_classes) / np.sqrt(2))


def as_points(labels: Array, ordered: bool = False) -> Array:
    return labels if labels.ndim == 1 else labels @ gap_map(labels.shape[1], ordered).T


def gaps_between(first: Array, second: Array) -> Array:
    """Of shape (n_first, n_second), from points."""
    return np.abs(first[:, None] - second) if first.ndim == 1 else cdist(first, second).round(7)
