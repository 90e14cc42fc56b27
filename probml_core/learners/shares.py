"""Arithmetic on groups that are numbered from 0 with no gaps."""

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from probml_core.arrays import Array


def averaging(groups: Array, weights: Array | None = None) -> sparse.csr_array:
    """The matrix of shape (n_groups, n_rows) that takes each group's mean."""
    weights = np.ones(len(groups)) if weights is None else weights
    return sparse.csr_array((weights / np.bincount(groups, weights)[groups], (groups, np.arange(len(groups)))))


def shift_to_shares(logits: Array, groups: Array, shares: Array) -> Array:
    """Add one number to each group's logits so that the mean of their probabilities is its share.

    The mean rises with the shift, so all groups are solved at once by Newton's method inside a bracket.
    A share of 0 or 1 has no finite root, and gets infinite logits.
    """
    sizes = np.bincount(groups)
    pure = (shares <= 0) | (shares >= 1)
    target = np.where(pure, 0.5, shares)
    low, high = logit(target) - logits.max(), logit(target) - logits.min()
    shift = logit(target) - np.bincount(groups, logits) / sizes
    for _ in range(200):
        probabilities = expit(logits + shift[groups])
        error = np.bincount(groups, probabilities) / sizes - target
        unsolved = ~pure & (np.abs(error) > 1e-12)
        if not unsolved.any():
            break
        low, high = np.where(error < 0, shift, low), np.where(error > 0, shift, high)
        slope = np.bincount(groups, probabilities * (1 - probabilities)) / sizes
        newton = shift - error / np.maximum(slope, 1e-300)
        stepped = np.where((low < newton) & (newton < high), newton, (low + high) / 2)
        shift = np.where(unsolved, stepped, shift)
    return np.asarray(logits + np.where(pure, logit(shares.clip(0, 1)), shift)[groups])
