"""How much a group's share can say, and how that fades as groups grow (the paper's section 4.3)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from probml_core.arrays import Array
from probml_core.evaluation.split import Split
from probml_core.labels.arrays import as_columns

ETA = 0.1


def summarise_groups(labels: Array, groups: Array) -> pd.DataFrame:
    """The size and the mean label, `share`, of each group's labelled rows."""
    known = pd.Series(labels).dropna()
    return known.groupby(groups[known.index]).agg(size="size", share="mean")


def groups_of(split: Split, of_class: int = 0) -> pd.DataFrame:
    """`summarise_groups` for the groups on both sides of a split."""
    sides = (rows.targets.of_class(of_class) for rows in (split.train, split.test))
    return pd.concat(summarise_groups(targets.labels, targets.cases) for targets in sides)


def random_groups(n_rows: int, size: int, seed: int = 0) -> Array:
    return np.random.default_rng(seed).permutation(n_rows) // size


def variance_kept(probabilities: Array, groups: Array) -> float:
    """The share of the labels' variance that is left when each row gets its group's mean."""
    known = pd.Series(probabilities).dropna()
    means = known.groupby(groups[known.index]).transform("mean").fillna(known.mean())
    return float(means.var() / known.var())


def is_informative(shares: Array, eta: float = ETA) -> Array:
    return np.asarray(1 - as_columns(shares).max(axis=1) <= eta + 1e-9)


def random_shares(probabilities: Array, size: int, n_groups: int = 4000, seed: int = 0) -> Array:
    """The shares of groups dealt from the rows, again and again. A probability is drawn as a class each time."""
    known, rng = probabilities[~np.isnan(probabilities)], np.random.default_rng(seed)
    per_deal = min(n_groups, len(known) // size)
    deals = [rng.choice(known, (per_deal, size), replace=False) for _ in range(-(-n_groups // per_deal))]
    members = np.vstack(deals)
    return np.asarray((rng.random(members.shape) < members).mean(axis=1))


def share_histogram(shares: Array, size: int) -> pd.DataFrame:
    """How many groups have each possible share, beside the exponential distribution with the same mean."""
    possible = np.arange(size + 1) / size
    edges = np.concatenate([[0], (possible[:-1] + possible[1:]) / 2, [1]])
    measured = np.bincount(np.round(shares * size).astype(int), minlength=size + 1) / len(shares)
    fitted = np.diff(stats.expon.cdf(edges, scale=max(shares.mean(), 1e-9)))
    return pd.DataFrame({"share": possible, "measured": measured, "exponential": fitted})


def binomial_probability(sizes: Array, rate: float, eta: float = ETA) -> Array:
    """The chance that a random group is informative, when each row is positive with this rate."""
    few = np.floor(sizes * eta + 1e-9)
    return np.asarray(stats.binom.cdf(few, sizes, rate) + stats.binom.sf(sizes - few - 1, sizes, rate))


def bernstein_bound(sizes: Array, rate: float, eta: float = ETA) -> Array:
    """Theorem 4.1's bound on that chance, corrected. It says nothing, and is 1, unless η < rate < 1 − η."""
    if not eta < rate < 1 - eta:
        return np.ones(len(sizes))
    tails = (np.exp(-3 * sizes * t**2 / (6 * rate * (1 - rate) + 2 * t)) for t in (rate - eta, 1 - eta - rate))
    return np.asarray(np.minimum(1, sum(tails)))


def informative_in_random_groups(probabilities: Array, sizes: Sequence[int], eta: float = ETA) -> pd.DataFrame:
    possible = [size for size in sizes if size <= np.sum(~np.isnan(probabilities))]
    measured = [is_informative(random_shares(probabilities, size), eta).mean() for size in possible]
    return pd.DataFrame({"size": possible, "informative": measured})


def informative_in_given_groups(groups: pd.DataFrame, eta: float = ETA) -> pd.DataFrame:
    """The share of real groups that are informative, pooled in bands of size that double."""
    marked = groups.assign(informative=is_informative(groups["share"].to_numpy(), eta))
    bands = marked.groupby(np.ceil(np.log2(groups["size"])))
    return bands.agg(size=("size", "median"), informative=("informative", "mean")).reset_index(drop=True)
