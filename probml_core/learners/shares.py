"""Arithmetic on groups that are numbered from 0 with no gaps."""

import numpy as np
from scipy import sparse
from scipy.optimize.elementwise import find_root
from scipy.special import expit, logit

from probml_core.arrays import Array

MAX_SCALINGS = 2000


def averaging(groups: Array, weights: Array | None = None) -> sparse.csr_array:
    """The matrix of shape (n_groups, n_rows) that takes each group's mean."""
    weights = np.ones(len(groups)) if weights is None else weights
    return sparse.csr_array((weights / np.bincount(groups, weights)[groups], (groups, np.arange(len(groups)))))


def shift_to_shares(logits: Array, groups: Array, shares: Array) -> Array:
    """Add one number to each group's logits so that the mean of their probabilities is its share.

    The mean rises with the shift, so all groups are solved at once, each inside a bracket.
    A share of 0 or 1 has no finite root, and gets infinite logits.
    """
    sizes = np.bincount(groups)
    shifts = logit(shares.clip(0, 1))
    mixed = np.flatnonzero(np.isfinite(shifts))

    def excess(shift: Array, unsolved: Array) -> Array:
        shifts[unsolved] = shift
        means = np.bincount(groups, expit(logits + shifts[groups])) / sizes
        return np.asarray(means - shares)[unsolved]

    bracket = shifts[mixed] - logits.max() - 1, shifts[mixed] - logits.min() + 1
    shifts[mixed] = find_root(excess, bracket, args=(mixed,), tolerances={"fatol": 1e-12}).x
    return np.asarray(logits + shifts[groups])


def scale_to_shares(probabilities: Array, groups: Array, shares: Array, counts: Array) -> Array:
    """Scale each group's classes, and then each row, in turn, until the groups' weighted means are their shares.

    This is iterative proportional fitting. `probabilities` and `shares` have a column for each class.
    """
    mean = averaging(groups, counts)
    scaled = probabilities.clip(min=1e-9)
    for _ in range(MAX_SCALINGS):
        means = mean @ scaled
        if np.abs(means - shares).max() < 1e-9:
            break
        scaled *= np.divide(shares, means, out=np.zeros_like(shares), where=means > 0)[groups]
        scaled /= scaled.sum(axis=1, keepdims=True)
    return scaled
