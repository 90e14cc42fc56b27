"""Two-dimensional views of a space."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import orthogonal_procrustes
from sklearn.decomposition import KernelPCA
from sklearn.neighbors import KNeighborsRegressor
from sklearn.utils import gen_batches

from probml_core.arrays import Array
from probml_core.fitted.metric import Iterative, Mapper, Metric
from probml_core.learners.span import RowSpan
from probml_core.methods import Method

UNNAMED_AXES = "First axis", "Second axis"


@dataclass(frozen=True, eq=False)
class FlatMap:
    """Rows on a space's two widest axes. `shares` are all its axes' shares of the mean squared distance."""

    points: Array
    axes: Array
    shares: Array
    centre: Array

    def place(self, mapped: Array) -> Array:
        return np.asarray((mapped - self.centre) @ self.axes)

    def describe_share(self) -> str:
        share = min(0.99, self.shares[:2].sum()) if self.shares[2:].sum() > 1e-9 else 1
        return f"Shows {share:.0%} of how cases differ"


def rows_to_plot(n_rows: int, most: int) -> Array:
    """A fixed sample. With the plain seed 0 it would repeat the default split's shuffle, and be all held out."""
    return np.sort(np.random.default_rng([0, 2]).permutation(n_rows)[:most])


def project_2d(mapped: Array, labels: Array, like: Array | None = None) -> FlatMap:
    """Project mapped rows on their two principal axes.

    An axis has no sign of its own. It gets the sign that agrees with the earlier map `like` of the same rows,
    or else the first rises with the labels and the second has its longer tail upwards.
    """
    centred = mapped - mapped.mean(axis=0)
    span = RowSpan(centred)
    variances, vectors = np.linalg.eigh(span.coordinates.T @ span.coordinates)
    padding = max(0, 2 - len(variances))
    axes = np.pad(span.in_columns(vectors[:, ::-1][:, :2].T).T, ((0, 0), (0, padding)))
    shares = np.pad(variances[::-1].clip(min=0), (0, padding)) / (variances.sum() or 1)
    points = centred @ axes
    if like is None:
        labels = labels if labels.ndim == 1 else labels @ np.arange(labels.shape[1])
        like = np.column_stack([np.nan_to_num(labels - np.nanmean(labels)), points[:, 1] ** 2])
    signs = np.where(np.sum(points * like, axis=0) < 0, -1, 1)
    return FlatMap(points * signs, axes * signs, shares, mapped.mean(axis=0))


def coordinates(learner: Metric, X: Array) -> Array:
    """The rows in a learner's space. One that gives only distances is laid out by landmark MDS."""
    if isinstance(learner, Mapper):
        return np.asarray(learner.transform(X))
    landmarks = X[rows_to_plot(len(X), 200)]
    scaling = KernelPCA(5, kernel="precomputed", eigen_solver="dense").fit(-learner.pairwise_distances(landmarks) / 2)
    parts = (-learner.pairwise_distances(X[rows], landmarks) / 2 for rows in gen_batches(len(X), 4096))
    return np.vstack([scaling.transform(part) for part in parts])


def curved_view(method: Method, mapped: Array, rows: Array) -> Array:
    """Some rows of a space laid out by a non-linear embedding, and each of the others beside its nearest of them."""
    laid_out = project_2d(method.build().lay_out(mapped[rows]), mapped[rows, 0]).points
    points = KNeighborsRegressor(1).fit(mapped[rows], laid_out).predict(mapped)
    points[rows] = laid_out
    return np.asarray(points)


def aligned(points: Array, like: Array) -> Array:
    """Turned, mirrored and scaled to lie as near as they can to another map of the same rows."""
    rotation, _ = orthogonal_procrustes(points, like)
    return np.asarray(points @ rotation * (np.linalg.norm(like) / (np.linalg.norm(points) or 1)))


def replay(learner: Iterative, euclidean: Mapper, X: Array, final: Array) -> dict[str, Array]:
    """Maps of the rows X from Euclidean distance through the fit's iterates to `final`."""
    steps = {str(step): metric for step, metric in learner.iterates().items() if 0 < step < learner.n_iter_}
    frames = {"End": final - final.mean(axis=0)}
    for name, metric in reversed({"Start": euclidean, **steps}.items()):
        following = next(reversed(frames.values()))
        frames[name] = aligned(project_2d(coordinates(metric, X), final[:, 0]).points, following)
    return dict(reversed(frames.items()))


def axis_titles(flat: FlatMap, rows: Array, named: pd.DataFrame) -> tuple[str, str]:
    """Each axis by the column or word that goes most with it in these rows."""
    if named.empty:
        return UNNAMED_AXES
    X = named.to_numpy()
    centred, titles = X - X.mean(axis=0), []
    for values in flat.points[rows].T:
        with np.errstate(invalid="ignore", divide="ignore"):
            ties = np.nan_to_num(values @ centred / np.linalg.norm(centred, axis=0))
        name = named.columns[best := int(np.abs(ties).argmax())]
        rising, falling = ("Towards", "Away from") if np.isin(X[:, best], (0, 1)).all() else ("More", "Less")
        words = f"{rising if ties[best] > 0 else falling} {name if len(name) <= 24 else name[:23] + '…'}"
        titles.append(words if ties.any() else "No spread")
    return titles[0], titles[1]


def inside_polygon(points: Array, corners: Array) -> Array:
    """The rows from which a ray to the right crosses the outline an odd number of times."""
    x, y = points.T
    inside = np.zeros(len(points), dtype=bool)
    for (x1, y1), (x2, y2) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        if y1 != y2:
            inside ^= ((y1 > y) != (y2 > y)) & (x < x1 + (y - y1) * (x2 - x1) / (y2 - y1))
    return np.flatnonzero(inside)
