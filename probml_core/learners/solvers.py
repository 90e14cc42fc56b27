"""Minimisers. They know nothing of triplets or pairs."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.fitted.metric import Status
from probml_core.learners.history import History
from probml_core.progress import checkpoint

Objective = Callable[[Array], tuple[float, Array]]

PATIENCE = 50
LBFGS_ENDINGS: dict[int, Status] = {0: "converged", 1: "max_iter", 2: "stalled", 99: "stopped"}


class _NotANumber(Exception):
    """Ends a search that has met a NaN, which L-BFGS-B itself may take for convergence."""


def lbfgs(
    objective: Objective,
    start: Array,
    *,
    max_iter: int,
    tol: float,
    watch: Callable[[Array, float], bool] | None = None,
) -> tuple[Array, Status]:
    """Minimise over an array of any shape. Returns the last good iterate, and how the search ended.

    `watch` sees the start and each iterate with its value, and stops the search by returning True.
    """
    at_start = _at_start(objective, start)
    last_good = start
    if (watch and watch(start, at_start[0])) or checkpoint():
        return start, "stopped"

    def flat_objective(point: Array) -> tuple[float, Array]:
        is_start = np.array_equal(point, start.ravel())
        value, gradient = at_start if is_start else objective(point.reshape(start.shape))
        if np.isnan(value) or np.isnan(gradient).any():
            raise _NotANumber
        return value, gradient.ravel()

    def after_step(intermediate_result: OptimizeResult) -> None:
        nonlocal last_good
        last_good = intermediate_result.x.reshape(start.shape).copy()
        if (watch and watch(last_good, float(intermediate_result.fun))) or checkpoint():
            raise StopIteration

    options = {"maxiter": max_iter, "ftol": tol, "gtol": 1e-9}
    try:
        found = minimize(
            flat_objective, start.ravel(), jac=True, method="L-BFGS-B", callback=after_step, options=options
        )
    except _NotANumber:
        return last_good, "stalled"
    return last_good, LBFGS_ENDINGS[found.status]


def projected_subgradient(objective: Objective, start: Array, *, max_iter: int, tol: float, history: History) -> Status:
    """Minimise over W = MᵀM ⪰ 0, given the value and the sub-gradient in W at M. Returns how the search ended.

    The step grows while the objective falls, and shrinks when it rises. A sub-gradient step may go uphill,
    so progress is judged by the best value over the last `PATIENCE` steps.
    """
    M = start
    step = 0.1
    previous = np.inf
    best: list[float] = []
    for _ in range(max_iter + 1):
        value, gradient = objective(M) if best else _at_start(objective, M)
        if not _is_finite(value, gradient):
            return "stalled"
        if history.record(M, value) or checkpoint():
            return "stopped"
        best.append(history.best_objective)
        if len(best) > PATIENCE and best[-PATIENCE - 1] - best[-1] <= tol * PATIENCE * best[-1]:
            return "converged"
        step *= 1.1 if value < previous else 0.7
        previous = value
        M = psd_root(M.T @ M - step * gradient, len(start))
    return "max_iter"


def psd_root(W: Array, rank: int) -> Array:
    """The M with `rank` rows for which MᵀM is the positive semidefinite matrix nearest to symmetric W."""
    values, vectors = np.linalg.eigh(W)
    return np.asarray((vectors * np.sqrt(values.clip(min=0))).T[::-1][:rank])


def _is_finite(value: float, gradient: Array) -> bool:
    return bool(np.isfinite(value) and np.isfinite(gradient).all())


def _at_start(objective: Objective, start: Array) -> tuple[float, Array]:
    value, gradient = objective(start)
    if not _is_finite(value, gradient):
        raise InputError("The objective overflows before the first step. Use smaller weights or parameters.")
    return value, gradient
