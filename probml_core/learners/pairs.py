"""The pairs inside each group, and GrML's objective over them."""

import numpy as np
from scipy import sparse
from scipy.special import expit, logit, rel_entr, xlogy

from probml_core.arrays import Array
from probml_core.learners.shares import shift_to_shares

THRESHOLD = 1.0  # The paper's b: a pair at this distance is as likely alike as not.


def pair_share(share: Array, size: Array | float | None = None) -> Array:
    """The share of a group's pairs that have one class.

    With a size it is Eq. 7, which holds when the rows are the whole group. Without, the rows are a sample
    from a population with that share. Several classes have a column each.
    """
    unlike = 2 * share * (1 - share) if np.ndim(share) < 2 else 1 - np.sum(share**2, axis=1)
    return np.asarray(np.clip(1 - (unlike if size is None else unlike * size / (size - 1)), 0, 1))


def pairs_within(groups: Array, max_pairs: int, rng: np.random.RandomState) -> tuple[Array, Array]:
    """Both rows of every pair inside each group, or of a fixed sample where there are too many.

    Each group may have an equal part of `max_pairs`, and never fewer than one for each of its rows.
    """
    sizes = np.bincount(groups)
    rows = np.argsort(groups, kind="stable")
    starts = np.cumsum(sizes) - sizes
    allowance = max_pairs // max(1, int(np.sum(sizes > 1)))
    found = [np.empty((2, 0), dtype=int)]
    for size in np.unique(sizes[sizes > 1]):
        members = rows[starts[sizes == size, None] + np.arange(size)]
        reach = max(1, allowance // size)
        if size - 1 <= 2 * reach:
            places = np.stack(np.triu_indices(size, 1))
        else:
            # Seat the rows at random round a table, and pair each with its next few: no pair comes twice.
            members = np.take_along_axis(members, rng.rand(*members.shape).argsort(), axis=1)
            seats = np.repeat(np.arange(size), reach)
            places = np.stack([seats, (seats + np.tile(np.arange(1, reach + 1), size)) % size])
        found.append(np.stack([members[:, places[0]].ravel(), members[:, places[1]].ravel()]))
    first, second = np.hstack(found)
    return first, second


class PairLikelihood:
    """Eq. 11 and its two partial minimisations, with Pr(alike) = σ(b − d).

    Parameters
    ----------
    first, second : arrays of shape (n_pairs,)
        The rows of each pair.
    pair_groups : array of shape (n_pairs,)
        Each pair's group, numbered from 0 with no gaps.
    pair_shares : array of shape (n_groups,)
    """

    def __init__(
        self,
        X: Array,
        first: Array,
        second: Array,
        pair_groups: Array,
        pair_shares: Array,
        *,
        alpha: float,
        temperature: float,
    ) -> None:
        self._X, self._groups, self._shares = X, pair_groups, pair_shares
        self._alpha, self._temperature = alpha, temperature
        identity = sparse.eye_array(len(X), format="csr")
        self._differences = identity[first] - identity[second]
        self._weights = 1 / np.bincount(pair_groups)[pair_groups]
        self._mixed = ((pair_shares > 0) & (pair_shares < 1))[pair_groups]

    def in_map(self, M: Array, P: Array) -> tuple[float, Array]:
        """Eq. 12 and its gradient in M."""
        steps, excess = self._steps(M)
        steps *= (2 * self._weights * (P - expit(-excess)))[:, None]
        return self._loss(M, excess, P), (self._differences.T @ steps).T @ self._X + self._alpha * M

    def objective(self, M: Array, P: Array) -> float:
        """The objective of Eq. 11."""
        negative_entropy = float(self._weights @ (xlogy(P, P) + xlogy(1 - P, 1 - P)))
        return self._loss(M, self._steps(M)[1], P) + self._temperature * negative_entropy

    def best_probabilities(self, M: Array) -> Array:
        """Eq. 15 and 16: p = σ((b − d + λ) / T), with each group's λ set to meet its pair share."""
        logits = -self._steps(M)[1] / self._temperature
        return np.asarray(expit(shift_to_shares(logits, self._groups, self._shares)))

    def random_probabilities(self, rng: np.random.RandomState) -> Array:
        """A random P that meets every group's pair share."""
        logits = logit(rng.uniform(0.25, 0.75, len(self._groups)))
        return np.asarray(expit(shift_to_shares(logits, self._groups, self._shares)))

    def divergence(self, new: Array, old: Array) -> float:
        """The mean Bernoulli KL(new ‖ old) over the pairs of mixed groups."""
        if not self._mixed.any():
            return 0.0
        new, old = (P[self._mixed].clip(1e-15, 1 - 1e-15) for P in (new, old))
        return max(0.0, float(np.mean(rel_entr(new, old) + rel_entr(1 - new, 1 - old))))

    def _steps(self, M: Array) -> tuple[Array, Array]:
        """Each pair's difference in the mapped space, and its d − b."""
        steps = self._differences @ (self._X @ M.T)
        return steps, np.einsum("pr,pr->p", steps, steps) - THRESHOLD

    def _loss(self, M: Array, excess: Array, P: Array) -> float:
        # With s = softplus, p·s(e) + (1 − p)·s(−e) = s(−e) + p·e. As e ≥ −b, exp(−e) cannot overflow.
        return float(self._weights @ (np.log1p(np.exp(-excess)) + P * excess) + self._alpha / 2 * np.sum(M**2))
