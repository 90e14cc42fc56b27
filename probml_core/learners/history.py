"""The record of a fit as it runs."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.wording import joined

IterationCallback = Callable[[dict[str, float]], bool | None]
# A wide table keeps fewer of its iterates.
PATH_NUMBERS = 520_000


class History:
    """Keeps each iteration's figures, the best map so far and a thinned path, and asks the callback."""

    def __init__(self, callback: IterationCallback | None = None, path_length: int = 40) -> None:
        self.rows: list[dict[str, float]] = []
        self.path: dict[int, Array] = {}
        self.best = np.empty((0, 0))
        self.best_objective = np.inf
        self._callback = callback
        self._sample: dict[str, float] = {}
        self._path_length = path_length
        self._stride = 1

    def measure_on(self, n_rows: int) -> None:
        """Start on another sample of rows, whose objectives cannot be compared with the earlier ones."""
        self._sample = {"n_rows": n_rows}
        self.best_objective = np.inf

    def record(self, M: Array, objective: float, **figures: float) -> bool:
        """Note one iterate, the start being iteration 0. Returns whether the callback stopped the fit."""
        iteration = len(self.rows)
        self.rows.append({"iteration": iteration, "objective": objective, **figures, **self._sample})
        if objective <= self.best_objective:
            self.best, self.best_objective = M.copy(), objective
        if iteration % self._stride == 0:
            self.path[iteration] = M.astype(np.float32)
        if len(self.path) > self._path_length:
            self._stride *= 2
            self.path = {step: kept for step, kept in self.path.items() if step % self._stride == 0}
        return bool(self._callback and self._callback(dict(self.rows[-1])))

    def thinned(self, size: int) -> list[tuple[int, Array]]:
        """The evenly spaced steps of the path that are worth keeping as maps of `size` numbers each."""
        stride = min(len(self.path), math.ceil(len(self.path) * size / PATH_NUMBERS))
        return list(self.path.items())[stride // 2 :: stride]


def describe_samples(history: pd.DataFrame) -> str:
    """Say on how many rows each stage of a fit was measured. The text is empty for a fit to all the rows."""
    if "n_rows" not in history:
        return ""
    starts = history.groupby("n_rows", sort=False)["iteration"].min()
    stages = joined(f"on {n_rows:,.0f} rows from iteration {start:.0f}" for n_rows, start in starts.items())
    return f"The objective is measured {stages}. The sample grows until more rows would hardly change the metric."
