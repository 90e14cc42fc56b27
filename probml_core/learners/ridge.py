"""Ridge regression with its penalty chosen by leave-one-out error."""

from typing import NamedTuple

import numpy as np

from probml_core.arrays import Array
from probml_core.fitted.predictor import BATCH_ROWS
from probml_core.parallel import in_pieces


class Ridge(NamedTuple):
    """`error` is the leave-one-out mean squared error, and `left_out` those predictions for the first rows."""

    coefficients: Array
    intercept: Array
    error: float
    left_out: Array


def ridge(X: Array, basis: Array, y: Array, weights: Array, penalties: Array) -> Ridge:
    """What `RidgeCV` gives on the features X @ basis, in a fifth of its time and with no copy of a long X.

    The coefficients are those of X itself. If X is in single precision, so is the choice of the penalty.
    """
    Y = y.reshape(len(y), -1)
    roots = np.sqrt(weights)[:, None]
    centre = np.einsum("i,ij->j", weights, X) / weights.sum()
    mean = weights @ Y / weights.sum()
    Y = (Y - mean) * roots

    def products(rows: slice) -> Array:
        features = (X[rows] - centre) * roots[rows]
        return np.asarray(np.hstack([features.T @ features, features.T @ Y[rows]]))

    gram, pull = np.hsplit(np.asarray(sum(in_pieces(products, len(X), BATCH_ROWS))), [X.shape[1]])
    values, vectors = np.linalg.eigh(basis.T @ gram @ basis)
    basis = basis @ vectors
    inverses = 1 / (values.clip(min=0)[:, None] + penalties)
    solutions = inverses[:, :, None] * (basis.T @ pull)[:, None, :]

    def left_out_residuals(rows: slice) -> Array:
        features = ((X[rows] - centre) * roots[rows]).astype(X.dtype) @ basis.astype(X.dtype)
        leverages = features**2 @ inverses + weights[rows, None] / weights.sum()
        residuals = Y[rows, None] - np.tensordot(features, solutions, 1)
        return np.asarray(residuals / (1 - leverages[:, :, None]))

    def squared_errors(rows: slice) -> Array:
        return np.asarray(np.sum(left_out_residuals(rows) ** 2, axis=(0, 2)))

    errors = np.asarray(sum(in_pieces(squared_errors, len(X), BATCH_ROWS))) / Y.size
    coefficients = basis @ solutions[:, errors.argmin()]
    intercept = mean - centre @ coefficients
    first = slice(BATCH_ROWS)
    left_out = y[first] - (left_out_residuals(first)[:, errors.argmin()] / roots[first]).reshape(y[first].shape)
    shape = y.shape[1:]
    return Ridge(coefficients.reshape(-1, *shape), intercept.reshape(shape)[()], float(errors.min()), left_out)
