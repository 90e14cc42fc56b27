"""MetricPredictor: a probability for any new row."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from probml_core.arrays import Array
from probml_core.learners import checks
from probml_core.learners.base import LinearMetric
from probml_core.learners.metric import LinearMap
from probml_core.learners.row_model import RowModel
from probml_core.learners.smoother import KernelSmoother

# A low-rank metric lets differences in two features cancel, which suits ranking but hides curvature from a
# predictor. So most of the predictor's distance is the metric's diagonal: its weight for each feature alone.
DIAGONAL_SHARE = 0.8


def fit_row_model(
    learner: Any, X: Array, labels: Array, groups: Array | None = None, weights: Array | None = None
) -> RowModel:
    """The rule that predicts from a fitted learner: its own if it has one, else a kernel smoother in its space."""
    if isinstance(own := getattr(learner, "row_model_", None), RowModel):
        return own
    metric = learner
    if isinstance(learner, LinearMetric):
        M = learner.components_
        diagonal = np.diag(np.linalg.norm(M, axis=0))
        parts = [(M, 1 - DIAGONAL_SHARE), (diagonal, DIAGONAL_SHARE)]
        sample = X[:: -(-len(X) // 5000)]
        stacked = np.vstack(
            [part * np.sqrt(share / ((sample @ part.T).var(axis=0).sum() or 1)) for part, share in parts]
        )
        metric = LinearMap(np.asarray(np.linalg.qr(stacked, mode="r")))
    return KernelSmoother.fit(metric, X, labels, groups, weights).model


class MetricPredictor(MetaEstimatorMixin, RegressorMixin, BaseEstimator):
    """Predict a row's probability from the soft labels of the rows that a learned metric calls alike.

    It is kernel ridge regression on at most 400 training rows, so its cost is linear in the rows. With group
    shares, the mean prediction in each group is fitted to its share. ProportionML predicts with its own model.

    Parameters
    ----------
    learner : estimator
        Any method that gives `pairwise_distances` for new rows. It is cloned before it is fitted.

    Attributes
    ----------
    learner_ : estimator
    row_model_ : RowModel

    Examples
    --------
    >>> from probml_core import InML
    >>> X = np.random.default_rng(0).normal(size=(100, 4))
    >>> y = 1 / (1 + np.exp(-X[:, 2]))
    >>> MetricPredictor(InML()).fit(X, y).predict([[0, 0, 1, 0]]).round(1).tolist()
    [0.7]
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def __init__(self, learner: BaseEstimator) -> None:
        self.learner = learner

    def fit(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Fit the learner and then the predictor. `groups` is used only with a learner from group shares."""
        features = checks.check_features(self, X, reset=True)
        labels = checks.check_probabilities(y, len(features))
        weights = checks.check_weights(sample_weight, len(features))
        codes = checks.check_groups(groups, labels) if has_fit_parameter(self.learner, "groups") else None
        extras = {} if codes is None else {"groups": groups}
        if sample_weight is not None and has_fit_parameter(self.learner, "sample_weight"):
            extras["sample_weight"] = weights
        checks.check_labels_vary(labels[~np.isnan(labels)])
        self.learner_ = clone(self.learner).fit(features, labels, **extras)
        self.row_model_ = fit_row_model(self.learner_, features, labels, codes, weights)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Probabilities of shape (n_rows,)."""
        check_is_fitted(self)
        return self.row_model_.predict(checks.check_features(self, X, reset=False))
