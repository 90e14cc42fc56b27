"""Who is off, and how: a bias is a steady gap from the others on the same cases, and carelessness is scatter."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse, stats

from probml_core.arrays import Array
from probml_core.labels.bias import TwoWayFit
from probml_core.labels.panel import Panel
from probml_core.raters.resampling import MAX_BATCHES, MIN_GROUPS
from probml_core.raters.spread import Spread, class_points, squared_lengths

MIN_SHARED_ANSWERS = 20
# The chance of naming any rater of a panel wrongly, for a bias or for carelessness.
FALSE_ALARMS = 0.05
# A smaller share of the scale is no bias worth a name, and a smaller ratio of variances no carelessness.
LEAST_BIAS, LEAST_RATIO = 0.05, 1.5
# A careless rater strays against their own bias by at least this share of what the typical rater does.
LEAST_AGAINST = 0.75
# The usual raters lie within this many standard errors of the median one.
NEAR_THE_MEDIAN = 4
N_REPLICATES = 200
HIGH, LOW, CARELESS = "rates high", "rates low", "careless"


def tendencies(panel: Panel, cv_groups: Array) -> pd.DataFrame:
    """A row for each named rater, with the `finding`, if there is one.

    Where the answers have a scale, it also has the `bias` with its 95% interval from `bias_low` to `bias_high`, and for
    ratings the `scatter`. All are in the scale's units, and NaN for a rater with few answers on shared cases.
    """
    shared = panel.where(panel.counts.sum(axis=1)[panel.items] > 1)
    names = panel.answers["rater"].cat.categories
    table = pd.DataFrame({"finding": ""}, pd.Index(names, name="rater"))
    if shared.answers.empty:
        return table
    present, raters = np.unique(shared.who, return_inverse=True)
    batches = np.unique(cv_groups, return_inverse=True)[1][shared.items] % MAX_BATCHES
    design = Design(shared.items, raters, batches, present < len(names))
    points = class_points(panel)[shared.said]
    if panel.scale is None:
        figures = pd.DataFrame({"finding": np.where(Scatter.of(design, points).is_wide, CARELESS, "")})
    else:
        figures = _on_a_scale(design, points[:, 0], panel.scale)
    figures = figures[design.is_told & design.is_named].set_axis(names[present[design.is_told & design.is_named]])
    return figures.reindex(table.index).fillna({"finding": ""})


class Design:
    """Who answered what. Raters are numbered without a gap, and those without a name are one."""

    def __init__(self, items: Array, raters: Array, batches: Array, is_named: Array) -> None:
        self.items, self.raters, self.batches, self.is_named = items, raters, batches, is_named
        self.sizes = np.bincount(raters)
        self.n_batches = np.diff(self.by_batch(np.ones(len(items))).indptr)
        self.is_told = (self.sizes >= MIN_SHARED_ANSWERS) & (self.n_batches >= MIN_GROUPS)

    def by_batch(self, values: Array) -> sparse.csr_array:
        return sparse.csr_array((values, (self.raters, self.batches)))

    def means(self, values: Array) -> Array:
        return np.asarray(np.bincount(self.raters, values) / self.sizes)

    def errors(self, values: Array) -> Array:
        """The standard errors of those means."""
        sums = self.by_batch(values - self.means(values)[self.raters])
        return np.asarray(np.sqrt((sums**2).sum(axis=1)) / self.sizes)

    def typical(self, figures: Array) -> float:
        return float(np.median(figures[self.is_told] if self.is_told.any() else figures))

    def quantile(self, tail: float) -> Array:
        return np.asarray(stats.t.isf(tail, (self.n_batches - 1).clip(1, N_REPLICATES)))

    @property
    def tail_for_naming(self) -> float:
        """Bonferroni's share of the false alarms, for each of a rater's tests and tails."""
        return FALSE_ALARMS / 4 / max(1, int(np.sum(self.is_told & self.is_named)))


@dataclass(frozen=True)
class Scatter:
    """Each rater's `own` variance round the cases' levels, and that of the `others` on the same cases.

    It is Grubbs's estimate: the mean squared gap to another rater, less half of that between two others.
    """

    own: Array
    others: Array
    is_wide: Array

    @classmethod
    def of(cls, design: Design, points: Array) -> Self:
        spread = Spread.of(design.items, points, design.items.max() + 1)
        n, squares = spread.sizes[design.items], spread.squares[design.items]
        off = squared_lengths(points - spread.means[design.items])
        to_others = (n * off + squares) / (n - 1)
        among_others = 2 * (squares - off * n / (n - 1)) / (n - 2).clip(min=1)
        # A case with two answers has no pair of others, and the typical rater stands in.
        among_others = np.where(n > 2, among_others, design.typical(design.means(to_others)))
        excess, others = to_others - among_others, design.means(among_others) / 2
        own = (others + design.means(excess)).clip(min=0)
        is_sure = design.means(excess) > design.quantile(design.tail_for_naming) * design.errors(excess)
        return cls(own, others, design.is_told & is_sure & (own > LEAST_RATIO * others))


def _on_a_scale(design: Design, values: Array, scale: Array) -> pd.DataFrame:
    raters = design.raters
    plain = TwoWayFit(design.items, raters, np.ones(len(values)))
    rough = plain.levels(values)
    scatter = Scatter.of(design, (values - rough[raters])[:, None])
    # On a short scale a bias looks like scatter too, but it strays to one side alone.
    against = np.minimum(np.where(rough < design.typical(rough), -1, 1)[raters] * plain.within(values), 0) ** 2
    usual = design.means(plain.within(values - rough[raters]) ** 2) / 2
    is_careless = scatter.is_wide & (design.means(against) > LEAST_AGAINST * design.typical(usual))

    # A rater weighs by their precision, which is drawn towards the typical one, and is at most twice that.
    typical = design.typical(scatter.own) + 1e-3 * np.ptp(scale) ** 2
    variances = (design.sizes * scatter.own + MIN_SHARED_ANSWERS * typical) / (design.sizes + MIN_SHARED_ANSWERS)
    fit = TwoWayFit(design.items, raters, (typical / variances.clip(min=typical / 2))[raters])
    biases, errors, has_reference = _biases(design, fit, values, design.is_told & ~is_careless)
    if len(scale) > 2:
        # An answer at an end can move one way alone, which hides half of a bias there.
        room = 1 - np.isin(values, scale[[0, -1]]).mean() / 2
        biases, errors = biases / room, errors / room

    least = np.maximum(design.quantile(design.tail_for_naming) * errors, LEAST_BIAS * np.ptp(scale))
    is_biased, reach = has_reference & (np.abs(biases) > least), design.quantile(0.025) * errors
    figures = {"finding": np.select([is_careless, is_biased & (biases > 0), is_biased], [CARELESS, HIGH, LOW], "")}
    figures |= {"bias": biases, "bias_low": biases - reach, "bias_high": biases + reach}
    return pd.DataFrame(figures | ({"scatter": np.sqrt(scatter.own)} if len(scale) > 2 else {}))


def _biases(design: Design, fit: TwoWayFit, values: Array, is_sound: Array) -> tuple[Array, Array, Array]:
    """Each rater's level above that of the usual raters, its standard error, and whether any can be called usual.

    The errors come from flipping the signs of whole batches' residuals. The usual raters are those near the median,
    since a mean of all would hand part of one rater's bias to every other.
    """
    levels = fit.levels(values)
    sums = design.by_batch(fit.weights * fit.within(values - levels[design.raters]))
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (sums.shape[1], N_REPLICATES))
    replicates, has_reference = fit.solve(sums @ signs), np.zeros(len(levels), bool)
    for team in np.unique(fit.teams[design.is_told]):
        members = np.flatnonzero(fit.teams == team)
        usual = members[is_sound[members]] if is_sound[members].any() else members
        crowd = members[~design.is_named[members] & (design.sizes[members] > design.sizes[members].sum() / 2)]
        has_reference[members] = len(usual) > 2 or len(crowd) > 0
        if len(crowd):
            usual = crowd
        elif len(usual) > 2:
            errors = (replicates[usual] - replicates[usual].mean(axis=0)).std(axis=1)
            is_near = np.abs(levels[usual] - np.median(levels[usual])) <= NEAR_THE_MEDIAN * errors
            usual = usual[is_near] if is_near.sum() > 1 else usual
        levels[members] -= np.average(levels[usual], weights=design.sizes[usual])
        replicates[members] -= np.average(replicates[usual], axis=0, weights=design.sizes[usual])
    return levels, np.sqrt(np.mean(replicates**2, axis=1)), has_reference
