"""How reliable a label is with so many raters: the intraclass correlation, and Spearman and Brown's formula.

It is Shrout and Fleiss's ICC(2, k) for named raters, whose biases count as error, and ICC(1, k) for others.
Unequal numbers of answers are allowed for by Henderson's first method.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.labels.panel import Panel
from probml_core.raters.agreement import MIN_ITEMS
from probml_core.raters.resampling import Resamples
from probml_core.raters.spread import Spread, squared_lengths

USUAL_TARGET = 0.8
PANEL_SIZES = (1, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100)
OTHER_RATERS = 10


@dataclass(frozen=True)
class Reliability:
    """That of one rater's answer, from `low` to `high` for 95%. The table's usual case has `n_raters`."""

    single: float
    low: float
    high: float
    n_raters: int

    @classmethod
    def of(cls, panel: Panel, worth: Array, cv_groups: Array, least_items: int = MIN_ITEMS) -> Self | None:
        """`worth` has a point for each class. It is None if too few cases have two answers, or none differ."""
        items = np.flatnonzero(panel.counts.sum(axis=1) > 1)
        shared = panel.of_items(items)
        points = worth[shared.said]
        if len(items) < least_items or not np.ptp(points, axis=0).any():
            return None
        points = points - points.mean(axis=0)
        spread, resamples = Spread.of(shared.items, points, len(items)), Resamples(cv_groups[items])
        sizes = spread.sizes
        parts = [np.ones(len(items)), sizes, sizes**2, spread.squares, sizes * squared_lengths(spread.means)]
        n_items, n_answers, crowding, within, between = resamples.sums(np.column_stack(parts)).T
        with np.errstate(invalid="ignore", divide="ignore"):
            between = between - squared_lengths(resamples.sums(sizes[:, None] * spread.means)) / n_answers
            of_answers = within / (n_answers - n_items)
            # The same raters' biases are in every case's mean, and so add less to the cases' spread than others would.
            unseen = _shared_by_cases(shared, points, spread) * n_items / n_items[0]
            of_cases = (between - (n_items - 1) * of_answers + unseen) / (n_answers - crowding / n_answers)
            values = of_cases / (of_cases + of_answers)
        low, high = resamples.interval(values).clip(0, 1)
        return cls(float(max(0, values[0])), low, high, int(np.median(sizes)))

    def with_raters(self, count: int) -> float:
        return _of_mean(self.single, count)

    def raters_for(self, target: float) -> tuple[float, float, float]:
        """How many it takes to reach a reliability, and the fewest and the most within the interval."""
        odds = target / (1 - target)
        needed = (odds * (1 - own) / own if own else math.inf for own in (self.single, self.high, self.low))
        best, fewest, most = (max(1, math.ceil(own - 1e-9)) if math.isfinite(own) else own for own in needed)
        return best, fewest, most

    def table(self, target: float = USUAL_TARGET) -> pd.DataFrame:
        """By the number of raters: the `reliability` with its interval, and the `correlation` with ten others' mean."""
        needed = min(self.raters_for(target)[0], PANEL_SIZES[-1])
        most = max(10, 1.5 * self.n_raters, needed)
        counts = pd.Index(sorted({*(each for each in PANEL_SIZES if each <= most), self.n_raters, int(needed)}))
        ends = {"reliability": self.single, "low": self.low, "high": self.high}
        table = pd.DataFrame({name: [_of_mean(own, count) for count in counts] for name, own in ends.items()}, counts)
        correlation = np.sqrt(table["reliability"] * self.with_raters(OTHER_RATERS))
        return table.assign(correlation=correlation, extended=counts > self.n_raters).rename_axis("raters")


def _of_mean(single: float, count: int) -> float:
    return count * single / (1 + (count - 1) * single)


def _shared_by_cases(panel: Panel, points: Array, spread: Spread) -> float:
    """The variance between raters, times the number of other cases with which an answer shares its rater."""
    n_answers = len(points)
    is_nameless = panel.who == len(panel.answers["rater"].cat.categories)
    raters = np.unique(np.where(is_nameless, -1 - np.arange(n_answers), panel.who), return_inverse=True)[1]
    by_rater = Spread.of(raters, points, raters.max() + 1)
    n_items, n_raters, total = len(spread.sizes), len(by_rater.sizes), squared_lengths(points).sum()
    per_item, per_rater = (np.sum(own.sizes**2) / n_answers for own in (spread, by_rater))
    # What each sum of squares is expected to be, in the variances of cases, raters and error.
    expected = [
        [n_answers - per_item, n_items - per_rater, n_items - 1],
        [n_raters - per_item, n_answers - per_rater, n_raters - 1],
        [n_answers - per_item, n_answers - per_rater, n_answers - 1],
    ]
    seen = [total - spread.squares.sum(), total - by_rater.squares.sum(), total]
    of_raters = np.linalg.lstsq(np.array(expected), np.array(seen))[0][1]
    return float(np.clip(of_raters, 0, spread.variance) * (per_rater - 1))
