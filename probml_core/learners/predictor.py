"""MetricPredictor: a probability for any new row."""

import math
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.fitted.metric import FittedMap, Mahalanobis, Metric
from probml_core.fitted.predictor import Predictor, Predicts
from probml_core.labels.arrays import is_known
from probml_core.learners import checks
from probml_core.learners.shares import averaging
from probml_core.learners.smoother import KernelSmoother

# A low-rank metric lets differences in two features cancel, which suits ranking but hides curvature from a
# predictor. So most of the predictor's distance is the metric's diagonal: its weight for each feature alone.
DIAGONAL_SHARE = 0.8
MAX_SAMPLED_ROWS = 5000


def fit_row_model(
    learner: Metric, X: Array, labels: Array, groups: Array | None = None, weights: Array | None = None
) -> Predictor:
    """The rule that predicts from a fitted learner: its own if it has one, else a kernel smoother in its space."""
    if isinstance(learner, Predicts):
        return learner.row_model_
    is_linear = isinstance(learner, Mahalanobis) and (fitted_map := learner.fitted_map()).is_linear
    metric = _for_predicting(fitted_map, X) if is_linear else learner
    return KernelSmoother.fit(metric, X, labels, groups, weights).model


def _for_predicting(metric: FittedMap, X: Array) -> FittedMap:
    """A blend of the metric and its diagonal, each scaled to its share of the mean distance."""
    sample = X[:: math.ceil(len(X) / MAX_SAMPLED_ROWS)]
    of_whole = (1 - DIAGONAL_SHARE) / (metric.transform(sample).var(axis=0).sum() or 1)
    of_diagonal = DIAGONAL_SHARE / (sample.var(axis=0) @ metric.weights or 1)
    diagonal = np.sqrt(of_whole * metric.squared_diagonal + of_diagonal * metric.weights)
    return FittedMap.with_diagonal(np.sqrt(of_whole) * metric.matrix, diagonal)


class MetricPredictor(MetaEstimatorMixin, RegressorMixin, BaseEstimator):
    """Predict a row's probability from the soft labels of the rows that a learned metric calls alike.

    It is kernel ridge regression on at most 400 training rows, so its cost is linear in the rows. With group
    shares, the mean prediction in each group is fitted to its share. ProportionML and ProfileML predict
    with their own models.

    Parameters
    ----------
    learner : estimator
        Any method that gives `pairwise_distances` for new rows. It is cloned before it is fitted.

    Attributes
    ----------
    learner_ : estimator
    row_model_ : Predictor

    Examples
    --------
    >>> from probml_core import InML
    >>> X = np.random.default_rng(0).normal(size=(100, 4))
    >>> y = 1 / (1 + np.exp(-X[:, 2]))
    >>> MetricPredictor(InML()).fit(X, y).predict([[0, 0, 1, 0]]).round(1).tolist()
    [0.7]
    """

    __metadata_request__fit: ClassVar = {"groups": True}
    __metadata_request__score: ClassVar = {"groups": True}

    def __init__(self, learner: BaseEstimator) -> None:
        self.learner = learner

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        counts: ArrayLike | None = None,
    ) -> Self:
        """Fit the learner and then the predictor.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,) or (n_rows, n_classes)
            Each row's probability, or its group's share, or NaN for no label.
        groups : array-like of shape (n_rows,), optional
            Used only with a learner from group shares.
        sample_weight : array-like of shape (n_rows,), optional
        counts : array-like of shape (n_rows,), optional
            How many people each row of a group stands for. For ProportionML and ProfileML.

        Returns
        -------
        self
        """
        features = checks.check_features(self, X, reset=True)
        labels = checks.check_probabilities(y, len(features), several=True)
        self._n_columns = checks.count_columns(y)
        weights = checks.check_weights(sample_weight, len(features))
        codes = checks.check_groups(groups, labels) if self._takes_shares(groups) else None
        extras = {} if codes is None else {"groups": groups}
        if sample_weight is not None and has_fit_parameter(self.learner, "sample_weight"):
            extras["sample_weight"] = weights
        if counts is not None:
            if not has_fit_parameter(self.learner, "counts"):
                raise InputError(f"{type(self.learner).__name__} takes no counts. Use ProportionML.")
            extras["counts"] = counts
        checks.check_labels_vary(labels[is_known(labels)])
        self._fitted_to_shares = codes is not None
        self.learner_ = clone(self.learner).fit(features, labels, **extras)
        self.row_model_ = fit_row_model(self.learner_, features, labels, codes, weights)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Each row's probability.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_classes)
        """
        check_is_fitted(self)
        return checks.like_given(self.row_model_.predict(checks.check_features(self, X, reset=False)), self._n_columns)

    def score(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> float:
        """R² over the labelled rows, or with shares that of each group's mean prediction.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,) or (n_rows, n_classes)
            As in `fit`.
        sample_weight : array-like of shape (n_rows,), optional
        groups : array-like of shape (n_rows,), optional
            Used only with a learner from group shares. Without it, rows with one share are taken for one group,
            unless y is all 0 and 1, which is taken for the rows' true classes.

        Returns
        -------
        float
            1 is perfect, and predicting the mean label gives 0.
        """
        check_is_fitted(self)
        predictions = self.row_model_.predict(checks.check_features(self, X, reset=False))
        labels = checks.check_probabilities(y, len(predictions), several=True)
        weights = checks.check_weights(sample_weight, len(predictions))
        used = is_known(labels) & (weights > 0)
        if not used.any():
            raise InputError("No row has a label, so there is nothing to score. Label some rows.")
        cases = np.unique(self._cases(labels, groups)[used], return_inverse=True)[1]
        mean = averaging(cases, weights[used])
        sizes = np.bincount(cases, weights[used])
        return float(
            r2_score(
                mean @ labels[used], mean @ predictions[used], sample_weight=sizes, multioutput="variance_weighted"
            )
        )

    def _takes_shares(self, groups: ArrayLike | None) -> bool:
        """Whether y holds group shares. For a learner that takes row labels too, that depends on `groups`."""
        takes_rows = has_fit_parameter(self.learner, "sample_weight")
        return has_fit_parameter(self.learner, "groups") and (groups is not None or not takes_rows)

    def _cases(self, labels: Array, groups: ArrayLike | None) -> Array:
        """A key for each row, equal for rows that one label describes together."""
        if self._fitted_to_shares:
            if groups is not None:
                return checks.check_groups(groups, labels)
            if np.nansum(labels % 1):
                return np.unique(np.nan_to_num(labels), axis=0, return_inverse=True)[1]
        return np.arange(len(labels))
