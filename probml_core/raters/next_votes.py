"""The cases whose own label one more vote would improve most, and a replay that puts this to the test."""

from typing import NamedTuple

import numpy as np

from probml_core.arrays import Array
from probml_core.labels.panel import Panel
from probml_core.raters.resampling import halves, mean_and_error
from probml_core.raters.spread import Spread, squared_lengths

# A case's own variance is drawn towards that of all cases, with the weight of this many answers or more.
PRIOR_ANSWERS = 2
MIN_REPLAYED, MAX_REPLAYED, N_ROUNDS = 30, 5000, 20
FIRST_VOTES, SHARE_ASKED = 2, 1 / 3


def vote_gains(spread: Spread, *, allows_for_luck: bool) -> Array:
    """By how much one more vote should lower each label's squared error. A case without any comes first.

    That error has two parts: a case's own variance, and the luck that put a mean far from the middle. With the
    first alone, disputed cases come first. The second helps where raters agree little, and a few can agree by chance.
    """
    has_votes, n = spread.sizes > 0, spread.sizes.clip(min=1)
    outlying = squared_lengths(spread.means - spread.means[has_votes].mean(axis=0))
    of_cases = max(np.mean((outlying - spread.variance / n)[has_votes]), 0.01 * spread.variance, 1e-12)
    prior = spread.variance / of_cases if allows_for_luck else 0
    variances = (spread.squares + (PRIOR_ANSWERS + prior) * spread.variance) / (n - 1 + PRIOR_ANSWERS + prior)
    errors = variances / (n + prior) + (prior / (n + prior)) ** 2 * outlying
    return np.where(has_votes, ((2 * n + 1) * errors - variances) / (n + 1) ** 2, np.inf)


class Replay(NamedTuple):
    """What votes on the chosen cases did, as a multiple of what as many votes did when they were spread evenly.

    `allows_for_luck` says which of the two ways of choosing did better.
    """

    ratio: float
    low: float
    high: float
    n_cases: int
    allows_for_luck: bool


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
        falls.append(fall)
        ties = rng.random(len(chosen))
        gains = [vote_gains(before, allows_for_luck=way).round(12) for way in (False, True)]
        is_asked = np.array([np.lexsort((ties, -own)).argsort() < SHARE_ASKED * len(chosen) for own in gains])
        extras.append(fall * is_asked / is_asked.mean())
    even, by_way = np.mean(falls, axis=0), np.mean(extras, axis=0)
    if even.mean() <= 0:
        return None
    # Each half of the cases is judged in the way that did better on the other half.
    is_first = halves(cv_groups[chosen])
    best_on_first, best_on_second = (by_way[:, half].sum(axis=1).argmax() for half in (is_first, ~is_first))
    directed = np.where(is_first, by_way[best_on_second], by_way[best_on_first])
    ratio = directed.mean() / even.mean()
    reach = 1.96 * mean_and_error(directed - ratio * even, cv_groups[chosen])[1] / even.mean()
    allows_for_luck = bool(by_way.sum(axis=1).argmax())
    return Replay(float(ratio), float(ratio - reach), float(ratio + reach), len(chosen), allows_for_luck)
