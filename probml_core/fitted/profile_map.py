"""ProfileML's feature map φ(x) = (f(x), u(x)), as plain arrays: a curved score f, and a profile u."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import ClassVar

import numpy as np

from probml_core.arrays import Array
from probml_core.fitted.borrowing import Borrowed
from probml_core.fitted.predictor import as_probabilities
from probml_core.parallel import in_pieces

# Bumps at these places multiply out to the kernel exp(−(u − u′)²/2), for any u up to 15 standard deviations.
KNOTS = np.arange(-4.2, 4.3, 0.7)
BUMP_HEIGHT = np.sqrt(0.7 * np.sqrt(2 / np.pi))
BATCH_CELLS = 400_000


def _lengths_between(A: Array, B: Array) -> Array:
    """Euclidean distances in the arrays' own precision.

    scikit-learn's and SciPy's work in double precision, and take 4 to 14 times as long on single.
    """
    squares = A @ B.T
    squares *= -2
    squares += np.einsum("ij,ij->i", A, A)[:, None]
    squares += np.einsum("ij,ij->i", B, B)
    return np.asarray(np.sqrt(np.maximum(squares, 0, out=squares), out=squares))


def bumps(U: Array, out: Array | None = None) -> Array:
    """The radial basis functions' values, of shape (n_rows, n_knots, n_columns)."""
    gaps = np.subtract(U[:, None], KNOTS.astype(U.dtype)[:, None], out=out)
    # Any smaller, and their products would be denormal numbers in single precision, which are very slow.
    squares = np.minimum(np.square(gaps, out=gaps), 36, out=gaps)
    exponents = np.subtract(float(np.log(BUMP_HEIGHT)), squares, out=squares)
    return np.asarray(np.exp(exponents, out=exponents))


@dataclass(frozen=True, eq=False)
class ProfileKernel:
    """Matérn 3/2, linear, and a sum of one-column Gaussian kernels, with these `amplitudes` and one weight a column.

    The columns that are marked `straight` have no Gaussian kernel.
    """

    weights: Array
    amplitudes: Array
    straight: Array | None = None

    def reach(self, A: Array, B: Array) -> Array:
        """√3 times the weighted distance."""
        stretch = np.sqrt(3 * self.weights).astype(A.dtype)
        return _lengths_between(A * stretch, B * stretch)

    def matern(self, A: Array, B: Array) -> Array:
        reach = self.reach(A, B)
        decay = np.subtract(float(np.log(self.amplitudes[0] + 1e-300)), reach)
        reach += 1
        reach *= np.exp(decay, out=decay)
        return reach

    @property
    def curved(self) -> Array | slice:
        return slice(None) if self.straight is None else self.straight == 0

    def flat(self, U: Array) -> Array:
        """Features whose products are the linear and additive parts: 1 + n_knots a curved column, then 1 a straight."""
        sizes = np.sqrt(np.outer(np.repeat(self.amplitudes[1:], [1, len(KNOTS)]), self.weights[self.curved]))
        features = np.empty((len(U), *sizes.shape), U.dtype)
        features[:, 0] = U[:, self.curved]
        bumps(features[:, 0], out=features[:, 1:])
        features *= sizes.astype(U.dtype)
        if self.straight is None:
            return features.reshape(len(U), -1)
        lines = (U * np.sqrt(self.weights * self.amplitudes[1]).astype(U.dtype))[:, self.straight == 1]
        return np.hstack([features.reshape(len(U), -1), lines])

    def __call__(self, A: Array, B: Array) -> Array:
        flat = self.flat(A)
        return np.asarray(self.matern(A, B) + flat @ (flat if B is A else self.flat(B)).T)

    def diagonal(self, U: Array) -> Array:
        return np.asarray(self.amplitudes[0] + np.vecdot(flat := self.flat(U), flat))


def batch_size(U: Array, n_landmarks: int) -> int:
    return int(max(n_landmarks, BATCH_CELLS // (n_landmarks + len(KNOTS) * U.shape[1])))


def profile_of(X: Array, centre: Array, per_unit: Array) -> Array:
    """The profile u: the asinh of the standardised columns, which draws in long tails.

    A constant column has a `per_unit` of 0.
    """
    U = X - centre
    U *= per_unit
    return np.asarray(np.arcsinh(U, out=U))


@dataclass(frozen=True, eq=False)
class ProfileMap:
    """f is `intercept` plus the kernel to the `anchors` times `coefficients`, with a column for each output.

    Any `borrowed` score is added. `noise` is the labels' fixed noise, and that of a label with the usual votes.
    A prediction gives no class less than about `floor`.
    """

    kind: ClassVar[str] = "profile"

    centre: Array
    per_unit: Array
    kernel: ProfileKernel
    anchors: Array
    coefficients: Array
    intercept: Array
    noise: Array | None = None
    borrowed: Borrowed | None = None
    floor: float = 0.0

    def arrays(self) -> dict[str, Array]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        own = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
        kernel = {"column_weights": self.kernel.weights, "amplitudes": self.kernel.amplitudes}
        kernel |= {} if self.kernel.straight is None else {"straight": self.kernel.straight}
        return own | kernel | {"floor": np.array([self.floor])} | (self.borrowed.arrays() if self.borrowed else {})

    @cached_property
    def _slopes(self) -> Array:
        return np.asarray(self.kernel.flat(self.anchors).T @ self.coefficients)

    def __call__(self, X: Array) -> Array:
        U, slopes = self.profile(X), self._slopes

        def score(rows: slice) -> Array:
            # A product by BLAS rounds by a row's place, so two copies of a case would not tie.
            curved = np.einsum("ij,jk->ik", self.kernel.matern(U[rows], self.anchors), self.coefficients)
            return np.asarray(curved + np.einsum("ij,jk->ik", self.kernel.flat(U[rows]), slopes))

        scores = list(in_pieces(score, len(U), batch_size(U, len(self.anchors))))
        start = self.intercept + self.borrowed(X) if self.borrowed else self.intercept
        return np.hstack([(np.vstack(scores) + start).clip(0, 1), U])

    def names(self, columns: list[str]) -> list[str]:
        return [*["score"] * len(self.intercept), *(f"profile of {name}" for name in columns)]

    def profile(self, X: Array) -> Array:
        return profile_of(X, self.centre, self.per_unit)

    def predict(self, X: Array) -> Array:
        """The score is itself a probability, or one for each class."""
        scores = self(X)[:, : len(self.intercept)]
        return as_probabilities(scores[:, 0] if len(self.intercept) == 1 else scores, self.floor)

    @property
    def landmarks(self) -> Array:
        """The anchors in the columns' own units."""
        return np.asarray(self.centre + np.sinh(self.anchors) / np.where(self.per_unit, self.per_unit, np.inf))
