"""A fitted rule that gives any row a probability, held as plain arrays so that it can be saved."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, Self, runtime_checkable

import numpy as np
from scipy.special import expit, softmax

from probml_core.arrays import Array, squared_distances
from probml_core.fitted.metric import FittedMap, Metric
from probml_core.parallel import in_pieces

BATCH_ROWS = 1024


class Predictor(Protocol):
    def predict(self, X: Array) -> Array:
        """Each encoded row's probability."""


@runtime_checkable
class SavedPredictor(Predictor, Protocol):
    @property
    def landmarks(self) -> Array:
        """The points that its kernel is centred on."""

    def arrays(self) -> dict[str, Array]:
        """All that it takes to make it again, by name."""


@dataclass(frozen=True, eq=False)
class KernelBasis:
    """A row's likeness exp(−√(d / bandwidth)) to each of some points, the landmarks."""

    metric: Metric
    landmarks: Array
    bandwidth: float

    @classmethod
    def sample(cls, metric: Metric, X: Array, size: int, width: float, rng: np.random.RandomState) -> Self:
        """Take random rows as landmarks, and `width` times their mean distance as the bandwidth."""
        landmarks = X if len(X) <= size else X[np.sort(rng.permutation(len(X))[:size])]
        mean_distance = float(metric.pairwise_distances(landmarks).mean())
        return cls(metric, landmarks, width * mean_distance or 1.0)

    def likeness(self, X: Array) -> Array:
        exponents = self._lengths(X)
        exponents *= -1 / np.sqrt(self.bandwidth)
        return np.asarray(np.exp(exponents, out=exponents))

    def kernels(self, X: Array) -> Iterator[tuple[slice, Array]]:
        return in_pieces(lambda rows: (rows, self.likeness(X[rows])), len(X), BATCH_ROWS)

    def _lengths(self, X: Array) -> Array:
        if not isinstance(self.metric, FittedMap):
            return np.sqrt(self.metric.pairwise_distances(X, self.landmarks))
        points, landmarks = self.metric.transform(X), self.metric.transform(self.landmarks)
        centre = landmarks.mean(axis=0)
        points -= centre
        landmarks -= centre
        squares, limits = squared_distances(points, landmarks), 1e-4 * np.vecdot(landmarks, landmarks) + 1e-300
        close = np.flatnonzero(squares.min(axis=1) < limits.max())
        rows, near = np.nonzero(squares[close] < limits)
        squares[close[rows], near] = np.sum((points[close[rows]] - landmarks[near]) ** 2, axis=1)
        return np.asarray(np.sqrt(squares, out=squares))

    def whitening(self) -> Array:
        """Turns likenesses into features on which a ridge penalty is the kernel's own norm."""
        values, vectors = np.linalg.eigh(self.likeness(self.landmarks))
        kept = values > 1e-10 * values[-1]
        return np.asarray(vectors[:, kept] / np.sqrt(values[kept]))


@dataclass(frozen=True, eq=False)
class RowModel:
    """A weighted sum of likenesses. With `slopes`, that sum plus a linear term is a log-odds.

    No class gets less than about `floor`. For several classes, the weights and slopes have a column for each,
    and so have the probabilities.
    """

    basis: KernelBasis
    weights: Array
    intercept: float | Array
    slopes: Array | None = None
    floor: float = 0.0

    @property
    def landmarks(self) -> Array:
        return self.basis.landmarks

    def arrays(self) -> dict[str, Array]:
        basis = self.basis
        assert isinstance(basis.metric, FittedMap), "only a linear method's predictor can be saved"
        arrays = {**basis.metric.named("space"), "landmarks": basis.landmarks, "weights": self.weights}
        arrays |= {"bandwidth": np.array([basis.bandwidth]), "intercept": np.atleast_1d(self.intercept)}
        arrays["floor"] = np.array([self.floor])
        return arrays if self.slopes is None else arrays | {"slopes": self.slopes}

    def predict(self, X: Array) -> Array:
        parts = in_pieces(lambda rows: self.basis.likeness(X[rows]) @ self.weights, len(X), BATCH_ROWS)
        sums = np.concatenate(list(parts)) + self.intercept
        return as_probabilities(sums if self.slopes is None else from_logits(sums + X @ self.slopes), self.floor)


def from_logits(logits: Array) -> Array:
    return np.asarray(expit(logits) if logits.ndim == 1 else softmax(logits, axis=1))


def as_probabilities(scores: Array, floor: float = 0.0) -> Array:
    """One for each row, or several that add up to 1."""
    if scores.ndim == 1:
        return scores.clip(floor, 1 - floor)
    positive = scores.clip(min=floor or 1e-12)
    return np.asarray(positive / positive.sum(axis=1, keepdims=True))


@runtime_checkable
class Predicts(Protocol):
    """A fitted learner with a predictor of its own."""

    row_model_: Predictor
