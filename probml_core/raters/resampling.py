"""Intervals, and halves for choosing and testing, that never part a CV group."""

import numpy as np
from scipy import sparse, stats

from probml_core.arrays import Array

N_RESAMPLES = 1000
# Items are resampled in this many batches at most, which bounds the time.
MAX_BATCHES = 2000
# With fewer CV groups than the first there is no interval, and with fewer than the second a bootstrap's is too narrow.
MIN_GROUPS, MIN_FOR_A_BOOTSTRAP = 5, 50


class Resamples:
    """`batches` has each item's batch. `draws` says how often each batch counts: once in its first row, as given."""

    def __init__(self, cv_groups: Array) -> None:
        rng, groups = np.random.default_rng(0), np.unique(cv_groups, return_inverse=True)[1]
        self.batches = (rng.permutation(groups.max() + 1) % MAX_BATCHES)[groups]
        self.n_batches = count = self.batches.max() + 1
        if count < MIN_FOR_A_BOOTSTRAP:
            resamples = 1 - np.eye(count)
        else:
            resamples = rng.multinomial(count, np.full(count, 1 / count), N_RESAMPLES).astype(float)
        self.draws = np.vstack([np.ones(count), resamples])

    def sums(self, values: Array) -> Array:
        """For each draw, the sum of the items' values."""
        summing = sparse.csr_array((np.ones(len(values)), (self.batches, np.arange(len(values)))))
        return np.asarray(self.draws @ (summing @ values))

    def interval(self, values: Array) -> Array:
        """From a figure for each draw: a bootstrap's percentiles, or with few groups a jackknife's t interval."""
        value, resampled, count = values[0], values[1:], self.n_batches
        if count < MIN_GROUPS:
            return np.full(2, np.nan)
        if count >= MIN_FOR_A_BOOTSTRAP:
            return np.asarray(np.nanpercentile(resampled, [2.5, 97.5]))
        reach = stats.t.ppf(0.975, count - 1) * np.sqrt((count - 1) * resampled.var())
        return np.array([value - reach, value + reach]).clip(-1, 1)


def halves(cv_groups: Array) -> Array:
    """Marks the items of a random half of the CV groups."""
    distinct, groups = np.unique(cv_groups, return_inverse=True)
    return np.asarray(np.random.default_rng(0).permutation(len(distinct))[groups] % 2 == 0)


def mean_and_error(values: Array, cv_groups: Array) -> tuple[float, float]:
    """The mean, and its standard error where the items of a CV group are not independent."""
    sums = np.bincount(np.unique(cv_groups, return_inverse=True)[1], values - values.mean())
    error = np.sqrt(np.sum(sums**2) * len(sums) / (len(sums) - 1)) / len(values) if len(sums) >= MIN_GROUPS else np.inf
    return float(values.mean()), float(error)
