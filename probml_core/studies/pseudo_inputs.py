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
from probml_core.fitted.profile_map import ProfileMap, profile_of
from probml_core.labels.targets import FEWEST_PEOPLE

N_POINTS = 600
# ProfileML's distance rests on its score, which with many labels has more detail than so many points can hold.
MANY_LABELS, N_POINTS_FOR_MANY = 200, 1000
MAX_ROWS = 3000
PEOPLE_A_CLUSTER = 10
# In standard deviations. It keeps the points off the rows where those take only a few values.
LEAST_SCATTER = 0.02
# The imitation is fitted to the rows, and with this weight to the points, which keeps it steady between the rows. The
# smoother's kernel has a cusp at each point, so a point says less of its surroundings.
WEIGHT_FOR_SMOOTHER, WEIGHT_FOR_PROFILE = 0.15, 0.4
# The imitation gives up the finest detail, which tells of single people's labels: at most these shares of the labels'
# variance and of the squared held-out error.
SHARE_OF_VARIANCE, SHARE_OF_ERROR = 0.0005, 0.01


def without_rows(
    predictor: Predictor, X: Array, subjects: Array, variance: float, error: float = np.nan
) -> RowModel | ProfileMap:
    """A predictor that imitates this one on its training rows X. `variance` is their labels', and `error` held out."""
    let_go = np.fmin(SHARE_OF_VARIANCE * variance, SHARE_OF_ERROR * error**2)
    sample = np.random.default_rng(0).permutation(len(X))[:MAX_ROWS]
    X, first = np.unique(X[sample], axis=0, return_index=True)
    is_detailed = isinstance(predictor, ProfileMap) and len(X) > MANY_LABELS
    points = draw_points(X, subjects[sample][first], N_POINTS_FOR_MANY if is_detailed else N_POINTS)
    if isinstance(predictor, RowModel):
        old, new = predictor.basis, replace(predictor.basis, landmarks=points)
        weights, shift = _imitate(
            lambda Z: old.likeness(Z) @ predictor.weights, new.likeness, X, points, WEIGHT_FOR_SMOOTHER, let_go
        )
        return replace(predictor, basis=new, weights=weights, intercept=predictor.intercept + shift)
    assert isinstance(predictor, ProfileMap)
    kernel, anchors = predictor.kernel, predictor.profile(points)
    weights, shift = _imitate(
        lambda U: kernel(U, predictor.anchors) @ predictor.coefficients,
        lambda U: kernel(U, anchors),
        predictor.profile(X),
        anchors,
        WEIGHT_FOR_PROFILE,
        let_go,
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


def draw_points(X: Array, subjects: Array, count: int) -> Array:
    """Points round the centres of clusters of five people or more, scattered as the rows are round those centres."""
    rng, mean, spread = np.random.default_rng(0), X.mean(axis=0), X.std(axis=0)
    U = profile_of(X, mean, 1 / np.where(spread > 0, spread, 1))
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
    scatter = _scatter_like(residuals, len(people), count, rng)
    return np.asarray(mean + spread * np.sinh(rng.choice(centres, count) + scatter))


def _scatter_like(residuals: Array, n_people: int, count: int, rng: np.random.Generator) -> Array:
    """Normal draws with the residuals' covariance.

    With few people for the columns it would span just their rows, so all but its widest axes share one variance.
    """
    (n_rows, width), least = residuals.shape, LEAST_SCATTER**2
    # Mixing the residuals themselves would be quicker, and whoever knows the seed could solve for them.
    draws = rng.standard_normal((count, width))
    if n_people >= 2 * width:
        return np.asarray(draws @ np.linalg.cholesky(residuals.T @ residuals / n_rows + least * np.eye(width)).T)
    _, lengths, axes = np.linalg.svd(residuals, full_matrices=False)
    sizes, axes = lengths**2 / n_rows, axes[: n_people // FEWEST_PEOPLE]
    shared = np.sqrt(least + sizes[len(axes) :].sum() / max(1, width - len(axes)))
    return np.asarray(shared * draws + (draws @ axes.T * (np.sqrt(least + sizes[: len(axes)]) - shared)) @ axes)


def _imitate(
    function: Callable[[Array], Array],
    kernel: Callable[[Array], Array],
    X: Array,
    points: Array,
    weight: float,
    let_go: float,
) -> tuple[Array, Array]:
    """The kernel's weights and an intercept, by least squares on as few principal components as will do."""
    both = np.vstack([X, points])
    weights = np.repeat([1, weight], [len(X), len(points)])
    weights /= weights.sum()
    design, values, roots = kernel(both), function(both), np.sqrt(weights)[:, None]
    mean_design, mean_value = weights @ design, weights @ values
    design, values = roots * (design - mean_design), roots * (values - mean_value).reshape(len(both), -1)
    sizes, axes = np.linalg.eigh(design.T @ design)
    sizes, axes = sizes[sizes > 1e-13 * sizes[-1]], axes[:, sizes > 1e-13 * sizes[-1]]
    pulls = axes.T @ (design.T @ values)
    # The components come smallest first, so this is what is lost by leaving out each and all that are finer.
    is_kept = np.cumsum((pulls**2).sum(axis=1) / sizes) > let_go
    found = (axes[:, is_kept] @ (pulls[is_kept] / sizes[is_kept, None])).reshape(-1, *np.shape(mean_value))
    return found, mean_value - mean_design @ found
