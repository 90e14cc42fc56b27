"""Two-dimensional views of a space."""

from dataclasses import dataclass

import numpy as np

from probml_core.arrays import Array


@dataclass(frozen=True, eq=False)
class FlatMap:
    """Rows on a space's two widest axes. `kept` is each axis's share of the mean squared distance."""

    points: Array
    axes: Array
    kept: Array


def flatten(mapped: Array, labels: Array, like: Array | None = None) -> FlatMap:
    """Project mapped rows on their two principal axes.

    An axis has no sign of its own. It gets the sign that agrees with the earlier map `like` of the same rows,
    or else the first rises with the labels and the second has its longer tail upwards.
    """
    centred = mapped - mapped.mean(axis=0)
    variances, vectors = np.linalg.eigh(centred.T @ centred)
    padding = max(0, 2 - len(variances))
    axes = np.pad(vectors[:, ::-1][:, :2], ((0, 0), (0, padding)))
    kept = np.pad(variances[::-1][:2].clip(min=0), (0, padding)) / (variances.sum() or 1)
    points = centred @ axes
    if like is None:
        like = np.column_stack([np.nan_to_num(labels - np.nanmean(labels)), points[:, 1] ** 2])
    signs = np.where(np.sum(points * like, axis=0) < 0, -1, 1)
    return FlatMap(points * signs, axes * signs, kept)
