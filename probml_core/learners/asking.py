"""Which rows' labels would tell a Gaussian process most."""

import numpy as np

from probml_core.arrays import Array
from probml_core.learners import checks
from probml_core.learners.gaussian_process import Hyperparameters, Posterior

# Of a larger pool, a random sample of this size is considered.
MAX_CANDIDATES = 1000
MAX_ASKED = 1000
MAX_ANCHORS = 400


def most_informative_rows(
    posterior: Posterior, U: Array, votes: Array, vote: float, count: int, seed: int = 0
) -> Array:
    """The rows whose next `vote` would most lower f's variance summed over U. Each allows for those before it."""
    checks.check_range("The number of rows to ask about", count, 1, MAX_ASKED, whole=True)
    rows = np.sort(np.random.default_rng(seed).permutation(len(U))[: max(MAX_CANDIDATES, 2 * count)])
    covariance = posterior.covariance(U[rows])
    hyperparameters = posterior.hyperparameters
    # A further vote on a labelled row lowers only the part of its noise that votes can lower.
    with np.errstate(divide="ignore"):
        noise = 1 / (1 / hyperparameters.noise(votes[rows] + vote) - 1 / hyperparameters.noise(votes[rows]))
    chosen: list[int] = []
    for _ in range(min(count, len(rows))):
        totals = covariance.diagonal() + noise
        worth = np.einsum("ij,ij->j", covariance, covariance) / totals
        worth[chosen] = -np.inf
        best = int(worth.argmax())
        chosen.append(best)
        covariance -= np.outer(covariance[best], covariance[best] / totals[best])
    return np.asarray(rows[chosen])


def posterior_given_votes(hyperparameters: Hyperparameters, U: Array, votes: Array) -> Posterior:
    """A posterior with the variance that these votes leave. Its mean is 0.

    How sure f is depends on where the labels are, and not on what they say. Rows without votes tell nothing.
    """
    seen = np.flatnonzero(votes)
    anchors = U[np.random.default_rng(0).permutation(seen)[:MAX_ANCHORS]] if len(seen) else U[:1]
    return Posterior.fit(hyperparameters, anchors, U[seen], np.zeros((len(seen), 1)), votes[seen])
