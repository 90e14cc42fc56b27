"""The plain rivals: a predictor's score taken as a distance, as a statistician would try first."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.linear_model import RidgeCV
from sklearn.tree import ExtraTreeRegressor
from sklearn.utils import check_random_state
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
from probml_core.learners.span import RowSpan
from probml_core.methods.base import estimator
from probml_core.parallel import in_pieces, one_blas_thread
from probml_core.progress import checkpoint

N_FOLDS = 3
RIDGE_PENALTIES = np.logspace(-2, 4, 13)
LOGISTIC_PENALTIES = (0.1, 1.0, 10.0, 100.0)
MAX_TUNING_ROWS = 5000
N_TREES = 100
PREDICTED_ROWS = 10_000
# Past these, each tree takes a random sample of the rows, and each of its splits a sample of the columns.
MAX_TREE_ROWS, MAX_TREE_COLUMNS = 10_000, 128

ScoreFunction = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class ClippedScore:
    """A predictor whose probabilities are a score, brought into their range."""

    score: ScoreFunction

    def predict(self, X: Array) -> Array:
        return as_probabilities(self.score(X))


@estimator
class ScoreDistance(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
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
        scores = self.row_model_.score(checks.check_features(self, X, reset=False))
        return as_points(scores, self.ordered).reshape(len(scores), -1)

    def pairwise_distances(self, A: ArrayLike, B: ArrayLike | None = None) -> Array:
        return distances_after(self, A, B)

    @one_blas_thread()
    def _fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, groups_of: Callable[[Array], Array]
    ) -> Self:
        features = checks.check_features(self, X, reset=True)
        checks.check_blocks(self.blocks, features.shape[1])
        labels = checks.check_probabilities(y, len(features), several=True)
        groups = groups_of(labels)
        weights = checks.check_weights(sample_weight, len(features))
        used = is_known(labels) & (weights > 0)
        checks.check_labels_vary(labels[used])
        self._n_features_out = as_points(labels[:1], self.ordered).size
        rows = LabelledRows.of(features, labels, groups, weights).take(used)
        self.row_model_ = ClippedScore(self._learn(rows))
        return self

    def _learn(self, rows: "LabelledRows") -> ScoreFunction:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class LabelledRows:
    """Rows in groups that are numbered from 0. A group has one label, and is a single row unless that is a share."""

    X: Array
    labels: Array
    groups: Array
    weights: Array

    @classmethod
    def of(cls, X: Array, labels: Array, groups: Array, weights: Array) -> Self:
        return cls(X, labels, np.unique(groups, return_inverse=True)[1], weights / weights.mean())

    def take(self, chosen: Array) -> Self:
        return self.of(self.X[chosen], self.labels[chosen], self.groups[chosen], self.weights[chosen])

    def means(self, values: Array) -> Array:
        return np.asarray(averaging(self.groups, self.weights) @ values)

    @property
    def sizes(self) -> Array:
        return np.bincount(self.groups, self.weights)

    def squared_error(self, score: ScoreFunction) -> float:
        return float(np.sum(self.sizes @ self.means(as_probabilities(score(self.X)) - self.labels) ** 2))


class Regression(ScoreDistance):
    """A ridge or a penalised logistic regression, whichever cross-validation on the training rows favours."""

    def _learn(self, rows: LabelledRows) -> ScoreFunction:
        standardiser = Standardiser(rows.X, self.blocks)
        span = RowSpan(standardiser(rows.X))
        rows = replace(rows, X=span.coordinates)
        candidates: list[Callable[[LabelledRows], ScoreFunction]] = [_ridge]
        candidates += [partial(_logistic, alpha=alpha) for alpha in LOGISTIC_PENALTIES]
        fit_best = candidates[_validation_errors(candidates, rows).argmin()]
        return partial(_on_standardised, fit_best(rows), standardiser, span)


class ShareRegression(Regression):
    """A ridge or a penalised logistic regression, with each group's mean prediction fitted to its share."""

    __metadata_request__fit: ClassVar = {"groups": True}

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, counts: ArrayLike | None = None) -> Self:
        """Fit the predictor to X, of shape (n_rows, n_features), and the share y of each row's group."""
        return self._fit(X, y, counts, partial(checks.check_groups, groups))


@estimator
class ExtraTrees(ScoreDistance):
    """scikit-learn's extra trees with their usual settings."""

    random_state: Seed = 0

    def _learn(self, rows: LabelledRows) -> ScoreFunction:
        # The forest class rewrites the process's warning filters for each tree, which several threads would garble.
        X, columns = rows.X.astype(np.float32), min(rows.X.shape[1], MAX_TREE_COLUMNS)
        weights = rows.weights if np.ptp(rows.weights) else None
        seeds = check_random_state(self.random_state).randint(np.iinfo(np.int32).max, size=N_TREES)

        def grow(place: slice) -> ExtraTreeRegressor:
            tree = ExtraTreeRegressor(max_features=columns, random_state=seeds[place.start])
            with config_context(skip_parameter_validation=True):
                if len(X) <= MAX_TREE_ROWS:
                    return tree.fit(X, rows.labels, weights, check_input=False)
                chances = None if weights is None else weights / weights.sum()
                drawn = np.random.default_rng(tree.random_state).choice(len(X), MAX_TREE_ROWS, p=chances)
                return tree.fit(X[drawn], rows.labels[drawn], check_input=False)

        trees = []
        for tree in in_pieces(grow, N_TREES, 1, weight=len(X) * columns // N_TREES):
            trees.append(tree)
            if checkpoint():
                break
        return partial(_by_trees, trees)


def _validation_errors(candidates: list[Callable[[LabelledRows], ScoreFunction]], rows: LabelledRows) -> Array:
    """Each candidate's cross-validated squared error on a sample of the groups. With too few groups, all are 0."""
    errors = np.zeros(len(candidates))
    n_groups = rows.groups.max() + 1
    if n_groups <= 2 * N_FOLDS:
        return errors
    places = np.random.default_rng(0).permutation(n_groups)[rows.groups]
    is_sampled = places < max(200, MAX_TUNING_ROWS * n_groups / len(places))
    sample = rows.take(is_sampled)
    folds = places[is_sampled] % N_FOLDS
    for fold in range(N_FOLDS):
        training, validation = sample.take(folds != fold), sample.take(folds == fold)
        errors += [validation.squared_error(fit(training)) for fit in candidates]
    return errors


def _by_trees(trees: list[ExtraTreeRegressor], X: Array) -> Array:
    def mean(rows: slice) -> Array:
        part = np.ascontiguousarray(X[rows], np.float32)
        return np.asarray(sum(tree.predict(part, check_input=False) for tree in trees) / len(trees))

    return np.concatenate(list(in_pieces(mean, len(X), PREDICTED_ROWS, weight=2)))


def _on_standardised(score: ScoreFunction, standardiser: Standardiser, span: RowSpan, X: Array) -> Array:
    return score(span.place(standardiser(X)))


def _ridge(rows: LabelledRows) -> ScoreFunction:
    ridge = RidgeCV(RIDGE_PENALTIES).fit(rows.means(rows.X), rows.means(rows.labels), rows.sizes)
    score: ScoreFunction = ridge.predict
    return score


def _logistic(rows: LabelledRows, alpha: float) -> ScoreFunction:
    likelihood = ShareLikelihood(rows.X, rows.groups, rows.means(rows.labels).clip(0, 1), alpha, rows.weights)
    start = np.zeros((rows.X.shape[1] + 1, *rows.labels.shape[1:]))
    return partial(_probability, lbfgs(likelihood, start, max_iter=200, tol=1e-5)[0])


def _probability(parameters: Array, X: Array) -> Array:
    return from_logits(X @ parameters[:-1] + parameters[-1])
