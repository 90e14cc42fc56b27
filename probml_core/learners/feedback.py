"""FeedbackML: correct any learned metric with answers to "are these two alike?"."""

from collections.abc import Callable
from copy import copy
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from probml_core.arrays import Array, Seed, row_hashes
from probml_core.errors import InputError
from probml_core.fitted.metric import Mapper, Metric
from probml_core.learners import checks
from probml_core.learners.answer_likelihood import AnswerLikelihood, View, views_of
from probml_core.learners.decomposition import Decomposition
from probml_core.parallel import one_blas_thread

# How much of the distance the columns can gain together before their priors resist, if they had none of it.
LIFT = 0.15
USUAL_SHARE_ALIKE = 0.2
N_CANDIDATES = 2000


class FeedbackML(BaseEstimator):
    """Reweigh a fitted metric so that it agrees with answers about pairs of rows.

        d = w₀ · rest + Σⱼ wⱼ (uⱼ − u′ⱼ)²          P(alike) = σ(s · (b − log d))

    The learned distance is split into a term for each column and the rest. The weights, b and s are the likeliest
    under a prior that is centred on the learned metric, so no answers means no change. Answers that contradict each
    other on one pair cancel. Experts who go by different columns each get weights of their own, and the metric is
    then the mean of theirs, by their numbers of answers.

    Parameters
    ----------
    learner : estimator
        Already fitted, with `pairwise_distances`. It is neither changed nor cloned.
    columns : array-like of shape (n_features,), optional
        A name for each feature. Those with one name, such as a category's levels, get one weight.
    warm_up : int
        With fewer answers than this, the weights go only that share of the way. One answer can be explained by any
        of several columns, and the likeliest weights stake everything on one.
    random_state : int, RandomState or None
        Decides the rows that set the scale, and the pairs that are considered for asking.

    Attributes
    ----------
    metric_ : metric
        The taught metric, with the learned one's mean distance. Without answers it is the learner itself.
    shares_ : DataFrame
        Each column's own share of the mean distance, `before` and `after`. The remainder is the rest.

    Examples
    --------
    >>> from probml_core import InML
    >>> X = np.random.default_rng(0).normal(size=(200, 4))
    >>> learner, pairs = InML().fit(X, expit(X[:, 0])), np.arange(80).reshape(-1, 2)
    >>> alike = np.abs(X[pairs[:, 0], 2] - X[pairs[:, 1], 2]) < 0.7
    >>> int(FeedbackML(learner).fit(X, pairs, alike).shares_["after"].idxmax())
    2
    """

    def __init__(
        self, learner: Metric, *, columns: ArrayLike | None = None, warm_up: int = 1, random_state: Seed = 0
    ) -> None:
        self.learner = learner
        self.columns = columns
        self.warm_up = warm_up
        self.random_state = random_state

    def __sklearn_clone__(self) -> Self:
        return type(self)(**self.get_params(deep=False))

    @one_blas_thread()
    def fit(self, X: ArrayLike, pairs: ArrayLike, alike: ArrayLike, experts: ArrayLike | None = None) -> Self:
        """Learn from all the answers so far, which may be none.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        pairs : array-like of shape (n_pairs, 2)
            Positions in X.
        alike : array-like of shape (n_pairs,)
            True or 1 for alike, False or 0 for not, and NaN for "can't tell".
        experts : array-like of shape (n_pairs,), optional
            Who gave each answer. Each has a strictness of their own, and weights too if they disagree.

        Returns
        -------
        self
        """
        checks.check_range("warm_up", self.warm_up, 1, whole=True)
        self._X = checks.check_features(self, X, reset=True)
        names = getattr(self, "feature_names_in_", range(self.n_features_in_)) if self.columns is None else self.columns
        rng = check_random_state(self.random_state)
        self._decomposition = Decomposition.of(self.learner, self._X, np.asarray(names), rng)
        self._seed = rng.randint(2**31)
        return self._learn(pairs, alike, experts)

    def with_answers(self, pairs: ArrayLike, alike: ArrayLike, experts: ArrayLike | None = None) -> Self:
        """A copy that is fitted to these answers in place of its own, on the same X. It is quicker than `fit`."""
        check_is_fitted(self)
        return copy(self)._learn(pairs, alike, experts)

    def pairwise_distances(self, A: ArrayLike, B: ArrayLike | None = None) -> Array:
        """The taught d, a squared distance, of shape (n_a, n_b). B is by default A."""
        first = self._checked(A)
        return self.metric_.pairwise_distances(first, None if B is None else self._checked(B))

    def transform(self, X: ArrayLike) -> Array:
        """The rows in the space where squared Euclidean distance is the taught d, if the learner has such a space."""
        features = self._checked(X)
        if not isinstance(self.metric_, Mapper):
            raise InputError(f"{type(self.learner).__name__} gives no coordinates. Use pairwise_distances.")
        return self.metric_.transform(features)

    def predict_alike(self, X: ArrayLike, pairs: ArrayLike, *, taught: bool = True) -> Array:
        """The probability that each pair is called alike.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        pairs : array-like of shape (n_pairs, 2)
        taught : bool
            If not, by the learner's own metric, with only b and s taken from the answers.

        Returns
        -------
        ndarray of shape (n_pairs,)
        """
        features = self._checked(X)
        parts = self._decomposition(features, checks.check_pairs(pairs, features))
        if taught:
            return self._pooled(lambda view: expit(self._model.logits(view.point, parts)[0]))
        point = self._model.likeliest(*self._answers, with_weights=False)
        return np.asarray(expit(self._model.logits(point, parts)[0]))

    @one_blas_thread()
    def next_pairs(self, X: ArrayLike, n_pairs: int = 1) -> Array:
        """The pairs most worth asking about: those whose answer is in doubt, and would tell most of the weights.

        Where the experts disagree, they are for whoever answered last.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        n_pairs : int

        Returns
        -------
        ndarray of shape (n_pairs, 2)
            Positions in X, best first. No pair of rows comes twice, so in a tiny X there may be fewer.
        """
        checks.check_range("n_pairs", n_pairs, 1, whole=True)
        features = self._checked(X)
        rng = np.random.RandomState([self._seed, len(self._asked)])
        pairs = np.unique(np.sort(rng.randint(len(features), size=(N_CANDIDATES + 2 * n_pairs, 2))), axis=0)
        is_new = ~np.isin(_fingerprints(features, pairs), self._asked)
        pairs = pairs[is_new & (features[pairs[:, 0]] != features[pairs[:, 1]]).any(axis=1)]
        view = self._views[-1]
        logits, slopes = self._model.logits(view.point, self._decomposition(features, pairs))
        doubt = expit(logits) * expit(-logits)
        covariance = view.covariance
        chosen: list[int] = []
        for _ in range(min(n_pairs, len(pairs))):
            pulls = slopes @ covariance
            variances = np.sum(pulls * slopes, axis=1)
            worth = doubt * variances
            worth[chosen] = -np.inf
            best = int(worth.argmax())
            chosen.append(best)
            covariance = covariance - np.outer(pulls[best], pulls[best]) * doubt[best] / (1 + worth[best])
        return np.asarray(pairs[chosen])

    def _learn(self, pairs: ArrayLike, alike: ArrayLike, experts: ArrayLike | None) -> Self:
        asked = checks.check_pairs(pairs, self._X)
        said = checks.check_alike(alike, len(asked))
        who, names = pd.factorize(checks.check_experts(experts, len(asked)), use_na_sentinel=False)
        used = _uncontradicted(asked, said)
        parts = self._decomposition
        self._asked = _fingerprints(self._X, asked)
        self._answers = parts(self._X, asked[used]), said[used] == 1, who[used]
        lift = np.append(0, np.full(len(parts.names), LIFT / len(parts.names)))
        threshold = float(np.log(np.quantile(parts.sample @ parts.start, USUAL_SHARE_ALIKE) + 1e-6))
        self._model = AnswerLikelihood(parts.start, lift, threshold, max(1, len(names)))
        self._views = views_of(self._model, *self._answers)
        weights = self._pooled(self._weights)
        if used.sum() < self.warm_up:
            weights = parts.start + used.sum() / self.warm_up * (weights - parts.start)
        self.metric_ = parts.metric(weights) if used.any() else self.learner
        self.shares_ = pd.DataFrame({"before": parts.start[1:], "after": weights[1:]}, parts.names)
        return self

    def _weights(self, view: View) -> Array:
        """A view's weights, scaled to keep the learned metric's mean distance."""
        parts, weights = self._decomposition, self._model.weights(view.point)
        if mean_distance := weights @ parts.means:
            weights /= mean_distance / (parts.start @ parts.means)
        return weights

    def _pooled(self, of_view: Callable[[View], Array]) -> Array:
        counts = [max(1, len(view.alike)) for view in self._views]
        return np.asarray(np.average(list(map(of_view, self._views)), axis=0, weights=np.divide(counts, sum(counts))))

    def _checked(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return checks.check_features(self, X, reset=False)


def _uncontradicted(pairs: Array, alike: Array) -> Array:
    """Which answers are left when each "alike" has cancelled a "not alike" on the same pair."""
    table = pd.DataFrame(np.sort(pairs), columns=["first", "second"]).assign(sign=np.nan_to_num(2 * alike - 1))
    lead = table.groupby(["first", "second"])["sign"].transform("sum") * table["sign"]
    return np.asarray(table.groupby(["first", "second", "sign"]).cumcount(ascending=False) < lead)


def _fingerprints(X: Array, pairs: Array) -> Array:
    """A hash of each pair's values, by which it is known again in another X and in either order."""
    return np.asarray(row_hashes(X[pairs.ravel()]).reshape(-1, 2).sum(axis=1))
