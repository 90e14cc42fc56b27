"""ProfileML's Gaussian process: the evidence for a kernel, and the posterior on a set of anchors."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack
from sklearn.utils import gen_batches

from probml_core.arrays import Array
from probml_core.fitted.profile_map import ProfileKernel, batch_size, bumps
from probml_core.parallel import in_pieces
from probml_core.progress import checkpoint

# The priors' centres, for labels of variance 1: three amplitudes, the fixed noise, and that which votes lower.
USUAL_SIZES = np.array([0.4, 0.3, 0.3, 0.15, 0.15])
# The standard deviation of each logarithm's prior. With more columns than `WIDE`, their own weights keep closer.
SPREAD = 1.0
WIDE = 20
# Each column of a wider block varies so little that a curve in it would be a line, at 14 times the cost.
MAX_CURVED_BLOCK = 12
JITTER = 1e-6
# With more curved columns, the kernel is sought with this many mixtures of each one's bumps, in single precision.
MAX_EXACT_COLUMNS, N_MIXTURES = 200, 4
# Past this many rows, their features are worked out in single precision, which is twice as fast.
MAX_PRECISE_ROWS = 50_000


def even_weights(block_of_column: Array) -> Array:
    """The column weights at the priors' centre, under which the standardised columns have a variance of 1 in all."""
    return np.full(len(block_of_column), 1 / (block_of_column.max() + 1))


class Hyperparameters(NamedTuple):
    """The kernel, and the two parts of a label's noise: one that is fixed, and one that goes as 1 / its votes."""

    kernel: ProfileKernel
    fixed_noise: float
    voting_noise: float

    @classmethod
    def usual(cls, weights: Array) -> "Hyperparameters":
        """The priors' centre, with these column weights."""
        return cls(ProfileKernel(weights, USUAL_SIZES[:3]), *USUAL_SIZES[3:])

    def noise(self, votes: Array) -> Array:
        return np.asarray(JITTER + self.fixed_noise + self.voting_noise / votes)


class NegativeLogPosterior:
    """Minus the log marginal likelihood of standardised labels Y, and minus the log prior, less a constant.

    A point holds logarithms, all 0 at the priors' centre: five sizes, a factor on all weights, and each column's own.
    Columns with one number in `block_of_column` share theirs, which keeps the geometry inside a block.
    """

    def __init__(self, U: Array, Y: Array, votes: Array, block_of_column: Array | None = None) -> None:
        self._U, self._Y, self._votes = U, Y, votes
        self._block_of_column = np.arange(U.shape[1]) if block_of_column is None else block_of_column
        is_straight = np.bincount(self._block_of_column)[self._block_of_column] > MAX_CURVED_BLOCK
        self._straight = 1.0 * is_straight if is_straight.any() else None
        self._bumps = _bumps_to_search_with(U[:, ~is_straight])
        n_weights = self._block_of_column.max() + 1
        own = np.full(n_weights, min(1, np.sqrt(WIDE / n_weights)))
        self._spreads = SPREAD * np.append(np.ones(len(USUAL_SIZES) + 1), own)
        self.start = np.zeros(len(self._spreads))

    def hyperparameters(self, point: Array) -> Hyperparameters:
        factors = np.exp(np.clip(point * self._spreads, -15, 15))
        sizes, shared, own = factors[:5], factors[5], factors[6:]
        amplitudes = sizes[:3] * USUAL_SIZES[:3] / [1, shared, shared]
        weights = shared * own[self._block_of_column] / len(own)
        return Hyperparameters(ProfileKernel(weights, amplitudes, self._straight), *(sizes[3:] * USUAL_SIZES[3:]))

    def __call__(self, point: Array) -> tuple[float, Array]:
        U, Y = self._U, self._Y
        hyperparameters = self.hyperparameters(point)
        kernel = hyperparameters.kernel
        lines = U * np.sqrt(kernel.amplitudes[1] * kernel.weights)
        curves = self._bumps * np.sqrt(kernel.amplitudes[2] * kernel.weights[kernel.curved]).astype(self._bumps.dtype)
        curves = curves.reshape(len(U), -1)
        reach = kernel.reach(U, U)
        decay = kernel.amplitudes[0] * np.exp(-reach)
        matern = (1 + reach) * decay
        covariance = matern + lines @ lines.T + curves @ curves.T + np.diag(hyperparameters.noise(self._votes))
        root, failed = lapack.dpotrf(covariance, lower=True)
        if failed:
            return np.inf, point
        solved = cho_solve((root, True), Y)
        inverse_lower = lapack.dpotri(root, lower=True)[0]
        value = np.sum(Y * solved) / 2 + Y.shape[1] * np.log(root.diagonal()).sum()

        # The slope in each entry of the covariance.
        slopes = (Y.shape[1] * (inverse_lower + np.tril(inverse_lower, -1).T) - solved @ solved.T) / 2
        in_lines, in_curves = np.einsum("ij,ij->j", lines, slopes @ lines), np.zeros(U.shape[1])
        by_bump = np.einsum("ij,ij->j", curves, slopes.astype(curves.dtype) @ curves)
        in_curves[kernel.curved] = by_bump.reshape(self._bumps.shape[1:]).sum(axis=0)
        pulls = slopes * decay
        in_reach = -3 * kernel.weights * (pulls.sum(axis=0) @ U**2 - np.sum(U * (pulls @ U), axis=0))
        in_sizes = [
            np.sum(slopes * matern),
            in_lines.sum(),
            in_curves.sum(),
            hyperparameters.fixed_noise * slopes.trace(),
            hyperparameters.voting_noise * np.sum(slopes.diagonal() / self._votes),
            in_reach.sum(),
        ]
        in_weights = np.bincount(self._block_of_column, in_reach + in_lines + in_curves)
        gradient = np.append(in_sizes, in_weights) * self._spreads
        return float(value + point @ point / 2), gradient + point


def _bumps_to_search_with(U: Array) -> Array:
    """Neighbouring bumps overlap so much that a few mixtures of them hold nearly all of their kernel."""
    if U.shape[1] <= MAX_EXACT_COLUMNS:
        return bumps(U)
    values = bumps(U.astype(np.float32))
    mixtures = np.linalg.eigh(np.sum(values @ values.mT, axis=0)).eigenvectors[:, -N_MIXTURES:]
    return np.asarray(mixtures.T @ values)


@dataclass(frozen=True, eq=False)
class Posterior:
    """f = k(·, anchors) @ coefficients, found in one pass over the rows. It is exact when the anchors are the rows."""

    hyperparameters: Hyperparameters
    anchors: Array
    whitening: Array
    precision: Array
    pull: Array

    @classmethod
    def fit(cls, hyperparameters: Hyperparameters, anchors: Array, U: Array, Y: Array, votes: Array) -> Self:
        values, vectors = np.linalg.eigh(hyperparameters.kernel(anchors, anchors))
        is_precise = len(U) <= MAX_PRECISE_ROWS
        kept = values > (1e-12 if is_precise else 1e-8) * values[-1]
        whitening = vectors[:, kept] / np.sqrt(values[kept])
        prior = cls(hyperparameters, anchors, whitening, np.eye(kept.sum()), np.zeros((kept.sum(), Y.shape[1])))
        return prior.with_rows(U if is_precise else U.astype(np.float32), Y, votes)

    def with_rows(self, U: Array, Y: Array, votes: Array) -> Self:
        """The posterior after these further rows.

        If the work is stopped, it rests on the rows so far, which should therefore come in no telling order.
        """
        kernel = self.kernel
        precision, pull = self.precision.copy(), self.pull.copy()
        anchors, whitening = self.anchors.astype(U.dtype), self.whitening.astype(U.dtype)
        of_anchors = kernel.flat(anchors)

        def sums(rows: slice) -> tuple[Array, Array]:
            flat = kernel.flat(U[rows])
            likeness = kernel.matern(U[rows], anchors)
            likeness += flat @ of_anchors.T
            features = likeness @ whitening
            # What the anchors cannot express of a row counts as more noise in it.
            unexpressed = (kernel.amplitudes[0] + np.vecdot(flat, flat) - np.vecdot(features, features)).clip(min=0)
            trust = 1 / np.sqrt(self.hyperparameters.noise(votes[rows]) + unexpressed)[:, None]
            features *= trust.astype(U.dtype)
            return features.T @ features, features.T @ (Y[rows] * trust).astype(U.dtype)

        for more_precision, more_pull in in_pieces(sums, len(U), 2 * batch_size(U, len(anchors))):
            precision += more_precision
            pull += more_pull
            if checkpoint():
                break
        return replace(self, precision=precision, pull=pull)

    @property
    def kernel(self) -> ProfileKernel:
        return self.hyperparameters.kernel

    @property
    def coefficients(self) -> Array:
        return np.asarray(self.whitening @ cho_solve(cho_factor(self.precision), self.pull))

    def variance(self, U: Array) -> Array:
        """The variance of f at each row, without the labels' noise."""
        parts = []
        for rows in gen_batches(len(U), batch_size(U, len(self.anchors))):
            likeness = self.kernel(U[rows], self.anchors)
            parts.append(self.kernel.diagonal(U[rows]) - np.sum(likeness @ self._explained * likeness, axis=1))
        return np.asarray(np.concatenate(parts).clip(min=0))

    def left_out_residuals(self, U: Array, Y: Array, votes: Array) -> Array:
        """For rows that it was fitted to, how far each label lies from f as fitted without it."""
        features = self.kernel(U, self.anchors) @ self.whitening
        solved = cho_solve(cho_factor(self.precision), features.T).T
        unexpressed = (self.kernel.diagonal(U) - np.vecdot(features, features)).clip(min=0)
        leverages = np.vecdot(features, solved) / (self.hyperparameters.noise(votes) + unexpressed)
        return np.asarray((Y - solved @ self.pull) / (1 - leverages[:, None]).clip(min=JITTER))

    def covariance(self, U: Array) -> Array:
        likeness = self.kernel(U, self.anchors)
        return np.asarray(self.kernel(U, U) - likeness @ self._explained @ likeness.T)

    @cached_property
    def _explained(self) -> Array:
        solved = cho_solve(cho_factor(self.precision), self.whitening.T)
        return np.asarray(self.whitening @ (self.whitening.T - solved))
