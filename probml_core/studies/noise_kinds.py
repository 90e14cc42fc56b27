"""Seeded ways of adding noise to rows. Each takes rows, a level and a generator, and returns a changed copy."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import stats

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.evaluation.rows import Rows
from probml_core.fitted.predictor import as_probabilities
from probml_core.labels.arrays import by_row
from probml_core.labels.shares import GroupShares, in_random_groups
from probml_core.raters.agreement import agreement
from probml_core.raters.labels import own_panel, relabelled
from probml_core.raters.model import RaterModel
from probml_core.raters.review import accuracies
from probml_core.tables.formats.cells import fold
from probml_core.wording import listed

# The panel that careless raters join, where the table does not say how many voted.
ASSUMED_RATERS = 5


def gaussian(rows: Rows, sigma: float, rng: Generator) -> Rows:
    """Add σ·N(0, 1) to each row's probability, or to each group's share, and clip to [0, 1]."""
    return _relabelled(rows, rows.labels + sigma * _draw_for_labels(rows, rng.standard_normal))


def redraw_votes(rows: Rows, n_votes: float, rng: Generator) -> Rows:
    """The share of positives among n raters of a row, or n polled members of a group, taking its label as true."""
    count = round(n_votes)
    redrawn = _relabelled(rows, _multinomial(count, rows.labels, _draw_for_labels(rows, rng.random)) / count)
    return replace(redrawn, targets=replace(redrawn.targets, votes=None))


def fewer_raters(rows: Rows, count: float, rng: Generator) -> Rows:
    """Keep this many of each row's real answers, or all that it has. Without such, votes are drawn anew."""
    if rows.targets.panel is None:
        return redraw_votes(rows, count, rng)
    panel = own_panel(rows.targets)
    return replace(rows, targets=relabelled(rows.targets, panel.where(panel.turns(rng) < count), rows.X))


def careless_raters(rows: Rows, share: float, rng: Generator) -> Rows:
    """Each vote is replaced by a coin toss with this chance."""
    votes = rows.targets.votes
    raters = np.full(len(rows), ASSUMED_RATERS) if votes is None else np.round(votes).clip(min=1)
    careless = _binomial(raters, np.full(len(rows), share), rng.random(len(rows)))
    names, tosses = rows.targets.class_names, careless.astype(int)
    tossed = rng.multinomial(tosses, np.full(len(names), 1 / len(names))) if names else rng.binomial(tosses, 0.5)
    careless, raters = by_row(careless, rows.labels), by_row(raters, rows.labels)
    return _relabelled(rows, rows.labels + (tossed - careless * rows.labels) / raters)


def without_rater(rows: Rows, share: float, rng: Generator, named: tuple[str, ...]) -> Rows:
    """Leave out this share of one rater's answers."""
    panel, raters = own_panel(rows.targets), {fold(name): name for name in rows.targets.raters}
    if strange := [name for name in named if fold(name) not in raters]:
        raise InputError(f"There is no rater {listed(strange)}. Choose among {listed(raters.values(), 12)}.")
    is_theirs = panel.answers["rater"].isin([raters[fold(name)] for name in named] or rows.targets.raters[:1])
    kept = panel.where(~is_theirs | (rng.random(len(is_theirs)) >= share))
    return replace(rows, targets=relabelled(rows.targets, kept, rows.X))


def best_raters(rows: Rows, count: float, rng: Generator) -> Rows:
    """Keep the raters with the highest accuracy that their number of answers can vouch for."""
    panel = own_panel(rows.targets)
    raters = accuracies(RaterModel().fit(panel.answers), agreement(panel)).sort_values("accuracy", ascending=False)
    best = raters.sort_values(["low", "answers"], ascending=False).index[: round(count)]
    return replace(rows, targets=relabelled(rows.targets, panel.where(panel.answers["rater"].isin(best)), rows.X))


def flip(rows: Rows, share: float, rng: Generator) -> Rows:
    """Turn p into 1 − p in this share of the labelled rows."""
    return _relabelled(rows, np.where(_chosen(rows, share, rng), 1 - rows.labels, rows.labels))


def confusion(rows: Rows, share: float, rng: Generator, classes: tuple[str, ...]) -> Rows:
    """Swap two classes in this share of the rows, or of the groups."""
    names = list(map(fold, rows.targets.class_names))
    if classes and (len(set(map(fold, classes)) & set(names)) != 2 or len(classes) != 2):
        raise InputError(f"Choose two classes to confuse, among {listed(rows.targets.class_names, 12)}.")
    pair = [names.index(fold(name)) for name in classes] or list(np.nanmean(rows.labels, axis=0).argsort()[-2:])
    places = _draw(rows, lambda count: (rng.permutation(count) + 0.5) / count)
    swapped = rows.labels.copy()
    swapped[:, pair] = np.where(places[:, None] < share, swapped[:, pair[::-1]], swapped[:, pair])
    return _relabelled(rows, swapped)


def bias(rows: Rows, shift: float, rng: Generator) -> Rows:
    """Add one amount to every label, and clip."""
    return _relabelled(rows, rows.labels + shift)


def overconfidence(rows: Rows, factor: float, rng: Generator) -> Rows:
    """Multiply the log-odds, which pushes labels towards 0 and 1."""
    if factor == 1:
        return rows
    probabilities = rows.targets.probabilities
    sharper = (probabilities / probabilities.max(axis=1, keepdims=True)) ** factor
    return _relabelled(rows, rows.targets.as_labels(sharper / sharper.sum(axis=1, keepdims=True)))


def underconfidence(rows: Rows, share: float, rng: Generator) -> Rows:
    """Move every label this share of the way to even odds. In log-odds, a label of 0 or 1 could never move."""
    return _relabelled(rows, rows.labels + share * (1 / rows.targets.probabilities.shape[1] - rows.labels))


def rounding(rows: Rows, n_points: float, rng: Generator) -> Rows:
    """Round to a scale of evenly spaced points from 0 to 1."""
    steps = round(n_points) - 1
    return _relabelled(rows, np.round(rows.labels * steps) / steps)


def missing(rows: Rows, share: float, rng: Generator) -> Rows:
    return _relabelled(rows, np.where(by_row(_chosen(rows, share, rng), rows.labels), np.nan, rows.labels))


def aggregate(rows: Rows, size: float, rng: Generator) -> Rows:
    return replace(rows, targets=in_random_groups(rows.targets, round(size), rng))


def laplace(rows: Rows, epsilon: float, rng: Generator) -> Rows:
    """Add Laplace noise of scale 1/ε to each group's count of positives, which makes it ε-private."""
    sizes = pd.Series(rows.targets.cases).groupby(rows.targets.cases).transform("size").to_numpy()
    # Among several classes, one person who changes class moves two counts.
    noise = rows.labels.ndim * _draw_for_labels(rows, lambda shape: rng.laplace(size=shape))
    return _relabelled(rows, rows.labels + noise / (epsilon * by_row(sizes, rows.labels)))


def misfile(rows: Rows, share: float, rng: Generator) -> Rows:
    """File this share of the rows under another group, whose share they then carry."""
    targets = rows.targets
    assert isinstance(targets, GroupShares)
    distinct, shares = np.unique(targets.cases[targets.labelled]), targets.case_labels()
    moved = _chosen(rows, share, rng)
    offsets = rng.integers(1, max(2, len(distinct)), len(rows))
    places = (np.searchsorted(distinct, targets.cases) + offsets) % len(distinct)
    groups = np.where(moved, distinct[places], targets.cases)
    misfiled = targets.regrouped(groups, np.where(by_row(moved, shares), shares[places], rows.labels))
    return replace(rows, targets=replace(misfiled, population=targets.population or bool(moved.any())))


def merge_groups(rows: Rows, factor: float, rng: Generator) -> Rows:
    """Merge this many random groups into one, with their pooled share."""
    assert isinstance(rows.targets, GroupShares)
    labelled = rows.targets.labelled
    distinct, places = np.unique(rows.targets.cases[labelled], return_inverse=True)
    groups = np.full(len(rows), -1)
    groups[labelled] = (rng.permutation(len(distinct)) // round(factor))[places]
    return replace(rows, targets=rows.targets.merged(groups))


def feature_noise(rows: Rows, sigma: float, rng: Generator) -> Rows:
    """Add normal error to every encoded feature, of σ times its standard deviation."""
    return replace(rows, X=rows.X + sigma * rows.X.std(axis=0) * rng.standard_normal(rows.X.shape))


def irrelevant_features(rows: Rows, count: float, rng: Generator) -> Rows:
    return replace(rows, X=np.hstack([rows.X, rng.standard_normal((round(count), len(rows))).T]))


def _draw(rows: Rows, sampler: Callable[[int], Array]) -> Array:
    """One random number for each row, or one for each group that all its rows get."""
    distinct, places = np.unique(rows.targets.cases, return_inverse=True)
    return sampler(len(distinct))[places]


def _draw_for_labels(rows: Rows, sampler: Callable[[tuple[int, ...]], Array]) -> Array:
    """Random numbers in the shape of the labels, equal for the rows of one case."""
    return _draw(rows, lambda count: sampler((count, *rows.labels.shape[1:])))


def _multinomial(n: int, p: Array, uniform: Array) -> Array:
    """Class by class, each from the votes that are left."""
    if p.ndim == 1:
        return _binomial(n, p, uniform)
    counts, rest = np.zeros_like(p), p[:, ::-1].cumsum(axis=1)[:, ::-1]
    for each in range(p.shape[1]):
        chance = (p[:, each] / rest[:, each].clip(min=1e-300)).clip(0, 1)
        counts[:, each] = _binomial(n - counts.sum(axis=1), chance, uniform[:, each])
    return counts


def _binomial(n: Array | int, p: Array, uniform: Array) -> Array:
    """Binomial counts from given uniform draws, so that one seed acts alike at every level of a sweep."""
    return np.asarray(stats.binom.ppf(uniform, n, p))


def _chosen(rows: Rows, share: float, rng: Generator) -> Array:
    labelled = rng.permutation(np.flatnonzero(rows.targets.labelled))
    return np.isin(np.arange(len(rows)), labelled[: round(share * len(labelled))])


def _relabelled(rows: Rows, labels: Array) -> Rows:
    if np.array_equal(labels.clip(0, 1), rows.labels, equal_nan=True):
        return rows
    return replace(rows, targets=rows.targets.with_noisy_labels(as_probabilities(labels)))
