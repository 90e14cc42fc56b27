"""The cases whose own label one more vote would improve most, and a replay that puts this to the test."""

from typing import NamedTuple

import numpy as np

from probml_core.arrays import Array
from probml_core.labels.panel import Panel
from probml_core.raters.resampling import mean_and_error
from probml_core.raters.spread import Spread, squared_lengths

# A case's own variance is drawn towards that of all cases, with the weight of this many answers or more.
PRIOR_ANSWERS = 2
MIN_REPLAYED, MAX_REPLAYED, N_ROUNDS = 30, 5000, 20
FIRST_VOTES, SHARE_ASKED = 2, 1 / 3


def vote_gains(spread: Spread, *, has_scale: bool) -> Array:
    """By how much one more vote should lower each label's squared error. A case without any comes first.

    That error has two parts: a case's own variance and, on a scale, the luck that put a mean far from the middle.
    """
    has_votes, n = spread.sizes > 0, spread.sizes.clip(min=1)
    outlying = squared_lengths(spread.means - spread.means[has_votes].mean(axis=0))
    of_cases = max(np.mean((outlying - spread.variance / n)[has_votes]), 0.01 * spread.variance, 1e-12)
    prior = spread.variance / of_cases if has_scale else 0
    variances = (spread.squares + (PRIOR_ANSWERS + prior) * spread.variance) / (n - 1 + PRIOR_ANSWERS + prior)
    errors = variances / (n + prior) + (prior / (n + prior)) ** 2 * outlying
    return np.where(has_votes, ((2 * n + 1) * errors - variances) / (n + 1) ** 2, np.inf)


class Replay(NamedTuple):
    """What votes on the chosen cases did, as a multiple of what as many votes did when they were spread evenly."""

    ratio: float
    low: float
    high: float
    n_cases: int


def replay(panel: Panel, worth: Array, cv_groups: Array, first_votes: int = FIRST_VOTES) -> Replay | None:
    """Show a few real votes on each case, choose where to add the next, and judge by the votes that stayed hidden."""
    rng = np.random.default_rng(0)
    enough = np.flatnonzero(panel.counts.sum(axis=1) >= first_votes + 2)
    if len(chosen := np.sort(rng.permutation(enough)[:MAX_REPLAYED])) < MIN_REPLAYED:
        return None
    panel, falls, extras = panel.of_items(chosen), [], []
    items, points = panel.items, worth[panel.said]
    for _ in range(N_ROUNDS):
        turns = panel.turns(rng)
        before, after, hidden = (
            Spread.of(items[own], points[own], len(chosen))
            for own in (turns < first_votes, turns <= first_votes, turns > first_votes)
        )
        fall = squared_lengths(before.means - hidden.means) - squared_lengths(after.means - hidden.means)
        ranks = np.lexsort(
            (rng.random(len(chosen)), -vote_gains(before, has_scale=panel.scale is not None).round(12))
        ).argsort()
        is_asked = ranks < SHARE_ASKED * len(chosen)
        falls.append(fall)
        extras.append(fall * is_asked / is_asked.mean())
    even, directed = np.mean(falls, axis=0), np.mean(extras, axis=0)
    if even.mean() <= 0:
        return None
    ratio = directed.mean() / even.mean()
    reach = 1.96 * mean_and_error(directed - ratio * even, cv_groups[chosen])[1] / even.mean()
    return Replay(float(ratio), float(ratio - reach), float(ratio + reach), len(chosen))
