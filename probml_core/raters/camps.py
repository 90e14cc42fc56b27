"""Two camps or a wide spread: in one case's answers, and among the raters over all cases."""

import numpy as np
from scipy import sparse

from probml_core.arrays import Array
from probml_core.labels.bias import TwoWayFit
from probml_core.labels.panel import Panel
from probml_core.raters.resampling import halves, mean_and_error
from probml_core.raters.spread import Spread, class_points, squared_lengths

TWO_CAMPS, WIDE, DISSENT, CLOSE, PAIR = "two camps", "wide spread", "one dissenter", "close", "one against one"
# A camp has two answers or more, and this share of them.
LEAST_CAMP = 0.2
# The share of a case's variance that lies between its two camps. An even spread has about 0.75.
BETWEEN_CAMPS = 0.85
# As shares of the scale: how far apart camps are, and the standard deviation from which a spread is wide.
CAMPS_APART, WIDE_FROM = 0.4, 0.2
MAX_RATERS, MIN_CASES = 40, 15
# Squared gaps between two camps are this many times those within each, and are larger by this many standard errors.
LEAST_RATIO, LEAST_Z = 1.3, 2.5


def shapes(panel: Panel) -> Array:
    """For each item a word for how its answers differ, which is blank if they do not."""
    counts = panel.counts
    if len(panel.classes) < 2:
        return np.full(len(counts), "")
    sizes, n_classes = counts.sum(axis=1), np.count_nonzero(counts, axis=1)
    if panel.scale is None or len(panel.scale) == 2:
        smaller, larger = np.sort(counts, axis=1)[:, -2:].T
        is_parted, is_close = smaller + larger >= BETWEEN_CAMPS * sizes, larger > (1 - LEAST_CAMP) * sizes
        is_lone = larger == sizes - 1
    else:
        smaller, is_parted, is_close = _best_cut(counts, (panel.scale - panel.scale[0]) / np.ptp(panel.scale))
        is_lone = is_parted & (smaller == 1)
    are_camps = is_parted & (smaller >= np.maximum(2, LEAST_CAMP * sizes))
    conditions = [n_classes < 2, is_parted & (sizes == 2), are_camps, is_lone, is_close]
    return np.select(conditions, ["", PAIR, TWO_CAMPS, DISSENT, CLOSE], WIDE)


def _best_cut(counts: Array, scale: Array) -> tuple[Array, Array, Array]:
    """At the best cut, the smaller side's size and whether the sides lie apart. Also whether all are close."""
    below, sums = counts.cumsum(axis=1)[:, :-1], (counts * scale).cumsum(axis=1)[:, :-1]
    sizes, total = counts.sum(axis=1, keepdims=True).clip(min=1), (counts @ scale)[:, None]
    gaps = (total - sums) / (sizes - below).clip(min=1) - sums / below.clip(min=1)
    between = gaps**2 * below * (sizes - below) / sizes
    best = np.arange(len(counts)), between.argmax(axis=1)
    squares = counts @ scale**2 - total[:, 0] ** 2 / sizes[:, 0]
    is_parted = (between[best] >= BETWEEN_CAMPS * squares) & (gaps[best] >= CAMPS_APART)
    return np.minimum(below, sizes - below)[best], is_parted, squares < WIDE_FROM**2 * (sizes[:, 0] - 1)


def rater_camps(panel: Panel, cv_groups: Array) -> tuple[list[str], ...]:
    """Two groups of the busiest raters who each side together, beyond any bias, or nothing.

    Half of the cases propose the groups. On the other half, each has to agree better within itself than with the other.
    """
    names = np.array(panel.raters[:MAX_RATERS])
    if len(names) < 4:
        return ()
    panel = panel.where(panel.answers["rater"].isin(names))
    items, points = panel.items, class_points(panel)[panel.said]
    raters = panel.answers["rater"].cat.set_categories(names).cat.codes.to_numpy(int)
    if panel.scale is not None:
        points = points - TwoWayFit(items, raters, np.ones(len(items))).levels(points[:, 0])[raters, None]
    is_proposing = halves(cv_groups)[items]
    gaps = points - Spread.of(items, points, panel.n_items).means[items]

    def products(values: Array) -> Array:
        marks = sparse.csr_array((values * is_proposing, (raters, items)))
        return np.asarray((marks @ marks.T).toarray())

    together = sum(map(products, gaps.T)) / (products(np.ones(len(items))) + MIN_CASES) * (1 - np.eye(len(names)))
    is_first = np.linalg.eigh(together)[1][:, -1] > 0
    sides = (~is_proposing & (is_first[raters] == side) for side in (True, False))
    first, second = (Spread.of(items[own], points[own], panel.n_items) for own in sides)
    if _sides_together(first, second, cv_groups) and _sides_together(second, first, cv_groups):
        return tuple(sorted(sorted(map(str, names[is_first == side])) for side in (True, False)))
    return ()


def _sides_together(camp: Spread, others: Spread, cv_groups: Array) -> bool:
    items = np.flatnonzero((camp.sizes > 1) & (others.sizes > 0))
    if len(items) < MIN_CASES:
        return False
    within = 2 * camp.squares[items] / (camp.sizes[items] - 1)
    across = squared_lengths(camp.means - others.means)[items]
    across += sum(own.squares[items] / own.sizes[items] for own in (camp, others))
    gap, error = mean_and_error(across - within, cv_groups[items])
    return bool(gap > LEAST_Z * error and across.mean() > LEAST_RATIO * within.mean())
