"""Labels as arrays: of shape (n_rows,) for one probability, and (n_rows, n_classes) for three classes or more."""

import numpy as np
from scipy.spatial.distance import cdist

from probml_core.arrays import Array


def is_known(labels: Array) -> Array:
    return np.asarray(~np.isnan(np.atleast_2d(labels.T)[0]))


def as_columns(labels: Array) -> Array:
    """The labels with a column for each class. One probability is that of the last."""
    return np.stack([1 - labels, labels]).T if labels.ndim == 1 else labels


def by_class(name: str, labels: Array, classes: tuple[str, ...]) -> dict[str, Array]:
    """The named columns of a download: one for each class, or the one probability."""
    return {f"{name} {each}": labels[:, place] for place, each in enumerate(classes)} or {name: labels}


def one_class(labels: Array, number: int) -> Array:
    """That class of several, or the one probability."""
    return labels if labels.ndim == 1 else labels[:, number]


def by_row(values: Array, like: Array) -> Array:
    """One value for each row, shaped to act on these labels."""
    return np.expand_dims(values, tuple(range(1, like.ndim)))


def one_hot(classes: Array, n_classes: int) -> Array:
    """An indicator column for each class, from numbers of classes with NaN for none."""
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
    """The gap between each of some labels and each of others, all given as points."""
    return np.asarray(cdist(first.reshape(len(first), -1), second.reshape(len(second), -1)))
