"""Minimisers. They know nothing of triplets or pairs."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from probml_core.arrays import Array
from probml_core.learners.progress import Progress

Objective = Callable[[Array], tuple[float, Array]]

PATIENCE = 50


def lbfgs(
    objective: Objective,
    start: Array,
    *,
    max_iter: int,
    tol: float,
    watch: Callable[[Array, float], bool] | None = None,
) -> tuple[Array, bool]:
    """Minimise over an array of any shape. Returns the last iterate and whether it settled in time.

    `watch` sees the start and each iterate with its value, and stops the search by returning True.
    """
    at_start = objective(start)
    if watch and watch(start, at_start[0]):
        return start, False

    def flat_objective(point: Array) -> tuple[float, Array]:
        is_start = np.array_equal(point, start.ravel())
        value, gradient = at_start if is_start else objective(point.reshape(start.shape))
        return value, gradient.ravel()

    def after_step(intermediate_result: OptimizeResult) -> None:
        if watch and watch(intermediate_result.x.reshape(start.shape), float(intermediate_result.fun)):
            raise StopIteration

    options = {"maxiter": max_iter, "ftol": tol, "gtol": 1e-9}
    found = minimize(flat_objective, start.ravel(), jac=True, method="L-BFGS-B", callback=after_step, options=options)
    # Status 2 is a line search that finds no lower point, which is how the minimum of a hinge looks.
    return found.x.reshape(start.shape), found.status in (0, 2)


def projected_subgradient(objective: Objective, start: Array, *, max_iter: int, tol: float, progress: Progress) -> bool:
    """Minimise over W = MᵀM ⪰ 0, given the value and the sub-gradient in W at M. Returns whether it settled.

    The step grows while the objective falls, and shrinks when it rises. A sub-gradient step may go uphill,
    so progress is judged by the best value over the last `PATIENCE` steps.
    """
    M, step, previous = start, 0.1, np.inf
    best = []
    for _ in range(max_iter + 1):
        value, gradient = objective(M)
        if progress.record(M, value):
            return False
        best.append(progress.best_objective)
        if len(best) > PATIENCE and best[-PATIENCE - 1] - best[-1] <= tol * PATIENCE * best[-1]:
            return True
        step *= 1.1 if value < previous else 0.7
        previous = value
        M = psd_root(M.T @ M - step * gradient, len(start))
    return False


def psd_root(W: Array, rank: int) -> Array:
    """The M with `rank` rows for which MᵀM is the positive semidefinite matrix nearest to symmetric W."""
    values, vectors = np.linalg.eigh(W)
    return np.asarray((vectors * np.sqrt(values.clip(min=0))).T[::-1][:rank])
