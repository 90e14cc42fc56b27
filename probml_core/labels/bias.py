"""How much higher each rater answers than others do on the same cases, and labels with that taken off.

The model is answer = case's level + rater's level + error, fitted by least squares.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.labels.panel import Panel
from probml_core.labels.targets import Targets

# For the labels, each rater is taken to have given this many more answers without bias, so few answers move little.
PRIOR_ANSWERS = 5.0


class TwoWayFit:
    """Least squares with a level for each item and each rater. The items' levels are solved for, and never held."""

    def __init__(self, items: Array, raters: Array, weights: Array, prior: float = 1e-6) -> None:
        self.items, self.raters, self.weights = items, raters, weights
        self._totals = np.bincount(items, weights).clip(min=1e-300)
        given = sparse.csr_array((weights, (raters, items)))
        links = given @ sparse.diags_array(1 / self._totals) @ given.T
        self._system = sparse.diags_array(given.sum(axis=1) + prior) - links
        # Raters can be compared only if a chain of shared cases links them.
        self.teams = connected_components(links, directed=False)[1]

    def within(self, values: Array) -> Array:
        """Each answer's value, less its item's mean."""
        return np.asarray(values - (np.bincount(self.items, self.weights * values) / self._totals)[self.items])

    def levels(self, values: Array) -> Array:
        return self.solve(np.bincount(self.raters, self.weights * self.within(values))[:, None])[:, 0]

    def solve(self, sums: Array) -> Array:
        """The raters' levels for each column of their summed, weighted gaps from the items' means."""
        diagonal, shape = self._system.diagonal()[:, None], (sums.size, sums.size)
        system = LinearOperator(shape, lambda flat: (self._system @ flat.reshape(sums.shape)).ravel(), dtype=float)
        scaling = LinearOperator(shape, lambda flat: (flat.reshape(sums.shape) / diagonal).ravel(), dtype=float)
        return np.asarray(cg(system, sums.ravel(), rtol=1e-7, M=scaling, maxiter=2000)[0].reshape(sums.shape))


def corrected_shares(panel: Panel) -> Array:
    """Each item's shares once every answer is moved by its rater's bias, and split between the nearest classes."""
    scale, items, raters = panel.scale, panel.items, panel.who
    if scale is None:
        return panel.shares
    values, fit = scale[panel.said], TwoWayFit(items, raters, np.ones(len(items)), PRIOR_ANSWERS)
    levels = pd.Series(fit.levels(values)[raters])
    biases = (levels - levels.groupby(fit.teams[raters]).transform("median")).to_numpy()
    # An answer at the end of the scale cannot move, so the rater's others move further.
    can_move = pd.Series(np.where(biases > 0, values > scale[0], values < scale[-1]))
    moved = values - biases / can_move.groupby(raters).transform("mean").to_numpy().clip(min=0.1)
    places = np.interp(moved, scale, np.arange(len(scale)))
    lower = places.astype(int).clip(max=len(scale) - 2)
    counts = np.zeros(panel.counts.shape)
    np.add.at(counts, (items, lower), lower + 1 - places)
    np.add.at(counts, (items, lower + 1), places - lower)
    return np.where(np.isnan(panel.shares), np.nan, counts / panel.counts.sum(axis=1, keepdims=True).clip(min=1))


def corrected_for_bias(targets: Targets) -> Targets:
    panel = targets.panel
    if panel is None or not panel.are_people or panel.scale is None:
        raise InputError(
            "A bias takes named raters, and ratings or two classes. Say that the classes are in order "
            "(`ordered_classes`), or correct nothing (`correct_bias`)."
        )
    probabilities = corrected_shares(panel) @ np.array(list(targets.choices.values()))
    return replace(targets, probabilities=probabilities.clip(0, 1), panel=replace(panel, is_corrected=True))
