"""Made-up points in place of the training rows that a kernel is centred on. This is no differential privacy."""

from collections.abc import Callable
from dataclasses import replace
from warnings import catch_warnings

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from probml_core.arrays import Array
from probml_core.fitted.predictor import Predictor, RowModel
from probml_core.fitted.profile_map import ProfileMap
from probml_core.labels.targets import FEWEST_PEOPLE

N_POINTS = 600
MAX_ROWS = 3000
PEOPLE_A_CLUSTER = 10
# In standard deviations. It keeps the points off the rows where those take only a few values.
LEAST_SCATTER = 0.02
# The imitation is fitted to the rows, and with this weight to the points, which keeps it steady between the rows.
WEIGHT_OF_A_POINT = 0.15
# The share of the labels' variance that the imitation may give up. The finest detail tells of single people's labels.
DETAIL_LET_GO = 0.0005


def without_rows(predictor: Predictor, X: Array, subjects: Array, variance: float) -> RowModel | ProfileMap:
    """A predictor that imitates this one on its training rows X, whose labels have this variance."""
    sample = np.random.default_rng(0).permutation(len(X))[:MAX_ROWS]
    X, first = np.unique(X[sample], axis=0, return_index=True)
    points = draw_points(X, subjects[sample][first])
    if isinstance(predictor, RowModel):
        old, new = predictor.basis, replace(predictor.basis, landmarks=points)
        weights, shift = _imitate(lambda Z: old.likeness(Z) @ predictor.weights, new.likeness, X, points, variance)
        return replace(predictor, basis=new, weights=weights, intercept=predictor.intercept + shift)
    assert isinstance(predictor, ProfileMap)
    kernel, anchors = predictor.kernel, predictor.profile(points)
    weights, shift = _imitate(
        lambda U: kernel(U, predictor.anchors) @ predictor.coefficients,
        lambda U: kernel(U, anchors),
        predictor.profile(X),
        anchors,
        variance,
    )
    return replace(predictor, anchors=anchors, coefficients=weights, intercept=predictor.intercept + shift)


def without_borrowed_rows(predictor: Predictor) -> Predictor:
    """The predictor, without the rows that the models which it started from hold."""
    if not isinstance(predictor, ProfileMap) or predictor.borrowed is None:
        return predictor
    source = without_borrowed_rows(predictor.borrowed.predictor)
    assert isinstance(source, RowModel | ProfileMap)
    rows = source.landmarks
    cleaned = without_rows(source, rows, np.arange(len(rows)), float(source.predict(rows).var(axis=0).sum()))
    return replace(predictor, borrowed=replace(predictor.borrowed, predictor=cleaned))


def draw_points(X: Array, subjects: Array) -> Array:
    """Points round the centres of clusters of five people or more, scattered as the rows are round those centres."""
    rng, mean, spread = np.random.default_rng(0), X.mean(axis=0), X.std(axis=0)
    U = np.arcsinh((X - mean) / np.where(spread > 0, spread, 1))
    # One patient's visits count once.
    person_of = pd.factorize(subjects)[0]
    people = pd.DataFrame(U).groupby(person_of).mean()
    means = KMeans(max(1, len(people) // PEOPLE_A_CLUSTER), init="random", n_init=1, max_iter=10, random_state=0)
    with catch_warnings(action="ignore", category=ConvergenceWarning):
        cluster_of = means.fit_predict(people)
    clusters, sizes = cluster_of[person_of], np.bincount(cluster_of)
    is_kept = sizes[clusters] >= min(FEWEST_PEOPLE, sizes.max())
    centres = pd.DataFrame(U[is_kept]).groupby(clusters[is_kept]).transform("mean").to_numpy()
    residuals = U[is_kept] - centres
    covariance = residuals.T @ residuals / len(residuals) + LEAST_SCATTER**2 * np.eye(len(mean))
    # Mixing the residuals themselves would be quicker, and whoever knows the seed could solve for them.
    scatter = rng.standard_normal((N_POINTS, len(mean))) @ np.linalg.cholesky(covariance).T
    return np.asarray(mean + spread * np.sinh(rng.choice(centres, N_POINTS) + scatter))


def _imitate(
    function: Callable[[Array], Array], kernel: Callable[[Array], Array], X: Array, points: Array, variance: float
) -> tuple[Array, Array]:
    """The kernel's weights and an intercept, by least squares on as few principal components as will do."""
    both = np.vstack([X, points])
    weights = np.repeat([1, WEIGHT_OF_A_POINT], [len(X), len(points)])
    weights /= weights.sum()
    design, values, roots = kernel(both), function(both), np.sqrt(weights)[:, None]
    mean_design, mean_value = weights @ design, weights @ values
    design, values = roots * (design - mean_design), roots * (values - mean_value).reshape(len(both), -1)
    sizes, axes = np.linalg.eigh(design.T @ design)
    sizes, axes = sizes[sizes > 1e-13 * sizes[-1]], axes[:, sizes > 1e-13 * sizes[-1]]
    pulls = axes.T @ (design.T @ values)
    # The components come smallest first, so this is what is lost by leaving out each and all that are finer.
    is_kept = np.cumsum((pulls**2).sum(axis=1) / sizes) > DETAIL_LET_GO * variance
    found = (axes[:, is_kept] @ (pulls[is_kept] / sizes[is_kept, None])).reshape(-1, *np.shape(mean_value))
    return found, mean_value - mean_design @ found
