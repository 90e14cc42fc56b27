"""The plain rivals: a predictor's score taken as a distance, as a statistician would try first."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import RidgeCV
from sklearn.utils.validation import check_is_fitted

from probml_core.arrays import Array, Seed
from probml_core.fitted.metric import distances_after
from probml_core.fitted.predictor import as_probabilities, from_logits
from probml_core.labels.arrays import as_points, is_known
from probml_core.learners import checks
from probml_core.learners.base import Standardiser
from probml_core.learners.checks import Blocks
from probml_core.learners.share_model import ShareLikelihood
from probml_core.learners.shares import averaging
from probml_core.learners.solvers import lbfgs
from probml_core.methods.base import estimator
from probml_core.parallel import N_THREADS, in_pieces, one_blas_thread
from probml_core.progress import checkpoint

N_FOLDS = 3
RIDGE_PENALTIES = np.logspace(-2, 4, 13)
LOGISTIC_PENALTIES = (0.1, 1.0, 10.0, 100.0)
MAX_TUNING_ROWS = 5000
N_TREES = 100
PREDICTED_ROWS = 10_000
CELLS_BETWEEN_CHECKPOINTS = 1_000_000
# Past these, each tree takes a random sample of the rows, and each of its splits a sample of the columns.
MAX_TREE_ROWS, MAX_TREE_COLUMNS = 10_000, 128

Rule = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class Clipped:
    rule: Rule

    def predict(self, X: Array) -> Array:
        return as_probabilities(self.rule(X))


@estimator
class Score(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """d(x, x′) = (f(x) − f(x′))², for a predictor f of the label. A subclass fits f.

    Parameters
    ----------
    ordered : bool
        Whether y's columns are classes in order, such as ratings, so that neighbouring ones are more alike.
    blocks : sequence of sequences of int, or None
        Positions of columns that are scaled as a whole, such as a text's encoding. Each block keeps its inner
        geometry, and has the variance of one ordinary column.
        It changes nothing in trees, which do not depend on scale.
    """

    ordered: bool = False
    blocks: Blocks = None

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the predictor to X, of shape (n_rows, n_features), and the probabilities y, with NaN for no label."""
        return self._fit(X, y, sample_weight, lambda labels: np.arange(len(labels)))

    def transform(self, X: ArrayLike) -> Array:
        """The score, with one column, or several for several classes."""
        check_is_fitted(self)
        scores = self.row_model_.rule(checks.check_features(self, X, reset=False))
        return as_points(scores, self.ordered).reshape(len(scores), -1)

    def pairwise_distances(self, A: ArrayLike, B: ArrayLike | None = None) -> Array:
        return distances_after(self, A, B)

    @one_blas_thread()
    def _fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, cases_of: Rule) -> Self:
        features = checks.check_features(self, X, reset=True)
        checks.check_blocks(self.blocks, features.shape[1])
        labels = checks.check_probabilities(y, len(features), several=True)
        cases, weights = cases_of(labels), checks.check_weights(sample_weight, len(features))
        used = is_known(labels) & (weights > 0)
        checks.check_labels_vary(labels[used])
        self._n_features_out = as_points(labels[:1], self.ordered).size
        self.row_model_ = Clipped(self._learn(Cases.of(features, labels, cases, weights).take(used)))
        return self

    def _learn(self, cases: "Cases") -> Rule:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Cases:
    """Rows, of which those with one number have one label between them."""

    X: Array
    labels: Array
    numbers: Array
    weights: Array

    @classmethod
    def of(cls, X: Array, labels: Array, numbers: Array, weights: Array) -> Self:
        return cls(X, labels, np.unique(numbers, return_inverse=True)[1], weights / weights.mean())

    def take(self, rows: Array) -> Self:
        return self.of(self.X[rows], self.labels[rows], self.numbers[rows], self.weights[rows])

    def means(self, values: Array) -> Array:
        return np.asarray(averaging(self.numbers, self.weights) @ values)

    @property
    def sizes(self) -> Array:
        return np.bincount(self.numbers, self.weights)

    def squared_error(self, rule: Rule) -> float:
        return float(np.sum(self.sizes @ self.means(as_probabilities(rule(self.X)) - self.labels) ** 2))


class Regression(Score):
    """A ridge or a penalised logistic regression, whichever cross-validation on the training rows favours."""

    def _learn(self, cases: Cases) -> Rule:
        standardiser = Standardiser(cases.X, self.blocks)
        cases = Cases(standardiser(cases.X), cases.labels, cases.numbers, cases.weights)
        kinds: list[Callable[[Cases], Rule]] = [
            _ridge,
            *(partial(_logistic, alpha=alpha) for alpha in LOGISTIC_PENALTIES),
        ]
        places = np.random.default_rng(0).permutation(cases.numbers.max() + 1)[cases.numbers]
        is_sampled = places < max(200, MAX_TUNING_ROWS * (places.max() + 1) / len(places))
        few, folds, errors = cases.take(is_sampled), places[is_sampled] % N_FOLDS, np.zeros(len(kinds))
        for fold in range(N_FOLDS if places.max() >= 2 * N_FOLDS else 0):
            seen, unseen = few.take(folds != fold), few.take(folds == fold)
            errors += [unseen.squared_error(fit(seen)) for fit in kinds]
        return partial(_on_standardised, kinds[errors.argmin()](cases), standardiser)


class ShareRegression(Regression):
    """The same, with each group's mean prediction fitted to its share."""

    __metadata_request__fit: ClassVar = {"groups": True}

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, counts: ArrayLike | None = None) -> Self:
        """Fit the predictor to X, of shape (n_rows, n_features), and the share y of each row's group."""
        return self._fit(X, y, counts, partial(checks.check_groups, groups))


@estimator
class ExtraTrees(Score):
    """scikit-learn's extra trees with their usual settings."""

    random_state: Seed = 0

    def _learn(self, cases: Cases) -> Rule:
        sampled = {"bootstrap": True, "max_samples": MAX_TREE_ROWS} if len(cases.X) > MAX_TREE_ROWS else {}
        sampled |= {"n_jobs": N_THREADS} if sampled else {}
        columns = min(cases.X.shape[1], MAX_TREE_COLUMNS)
        trees = ExtraTreesRegressor(max_features=columns, warm_start=True, random_state=self.random_state, **sampled)
        n_batches = N_TREES * min(len(cases.X), MAX_TREE_ROWS) * columns // CELLS_BETWEEN_CHECKPOINTS + 1
        # Else the trees would convert the rows for every batch, and draw each sample by a slow weighted method.
        X, weights = cases.X.astype(np.float32), cases.weights if np.ptp(cases.weights) else None
        for count in np.unique(np.ceil(np.linspace(0, N_TREES, n_batches + 1)[1:])):
            with config_context(skip_parameter_validation=True):
                trees.set_params(n_estimators=int(count)).fit(X, cases.labels, weights)
            if checkpoint():
                break
        return partial(_by_trees, trees.set_params(n_jobs=None))


def _by_trees(trees: ExtraTreesRegressor, X: Array) -> Array:
    """The rows are shared out, since scikit-learn's threads would add up the trees' predictions in any order."""
    return np.concatenate(list(in_pieces(lambda rows: trees.predict(X[rows]), len(X), PREDICTED_ROWS, weight=2)))


def _on_standardised(rule: Rule, standardiser: Standardiser, X: Array) -> Array:
    return rule(standardiser(X))


def _ridge(cases: Cases) -> Rule:
    ridge = RidgeCV(RIDGE_PENALTIES).fit(cases.means(cases.X), cases.means(cases.labels), cases.sizes)
    rule: Rule = ridge.predict
    return rule


def _logistic(cases: Cases, alpha: float) -> Rule:
    likelihood = ShareLikelihood(cases.X, cases.numbers, cases.means(cases.labels).clip(0, 1), alpha, cases.weights)
    start = np.zeros((cases.X.shape[1] + 1, *cases.labels.shape[1:]))
    return partial(_probability, lbfgs(likelihood, start, max_iter=200, tol=1e-5)[0])


def _probability(parameters: Array, X: Array) -> Array:
    return from_logits(X @ parameters[:-1] + parameters[-1])
