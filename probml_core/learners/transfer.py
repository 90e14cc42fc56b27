"""How far to trust an earlier model on new labels."""

from dataclasses import replace
from typing import Any

import numpy as np

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.fitted.borrowing import Borrowed
from probml_core.learners.gaussian_process import Hyperparameters

# The standard deviation of a slope's prior. Both sides are probabilities, so a source that hardly varies adds little.
SLOPE_SPREAD = 0.7


def borrow(source: Any, X: Array, U: Array, Y: Array, votes: Array, column_weights: Array) -> Borrowed | None:
    """Regress the labels on the source's predictions, beside what a Gaussian process on U could learn by itself."""
    if source is None:
        return None
    borrowed = source if isinstance(source, Borrowed) else _on_the_same_columns(source, X.shape[1])
    scores = borrowed.predictions(X)
    scores, centred = scores - scores.mean(axis=0), Y - Y.mean(axis=0)
    usual = Hyperparameters.usual(column_weights)
    covariance = centred.var(axis=0).mean() * (usual.kernel(U, U) + np.diag(usual.noise(votes)))
    weighed = np.linalg.solve(covariance, scores).T
    slopes = np.linalg.solve(weighed @ scores + np.eye(len(weighed)) / SLOPE_SPREAD**2, weighed @ centred)
    return replace(borrowed, slopes=slopes)


def _on_the_same_columns(source: Any, width: int) -> Borrowed:
    if not hasattr(source, "row_model_"):
        raise InputError("source is not a fitted ProfileML or MetricPredictor. Fit it first.")
    if source.n_features_in_ != width:
        raise InputError(f"source was fitted to {source.n_features_in_} columns, and X has {width}. Give the same.")
    return Borrowed(source.row_model_, np.eye(width), np.zeros(width))
