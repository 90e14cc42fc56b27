"""ProfileML: neighbours that both end alike and look alike."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Literal, NamedTuple, Self, cast, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from probml_core.arrays import Array, Seed, row_hashes
from probml_core.errors import InputError
from probml_core.fitted.metric import FittedMap
from probml_core.fitted.profile_map import ProfileKernel, ProfileMap, profile_of
from probml_core.labels.arrays import gap_map, is_known
from probml_core.learners import checks
from probml_core.learners.agreement import score_by_triplets
from probml_core.learners.asking import most_informative_rows, posterior_given_votes
from probml_core.learners.base import MappedMetric, Standardiser, warn_of_ending
from probml_core.learners.checks import Blocks
from probml_core.learners.floor import best_floor
from probml_core.learners.gaussian_process import Hyperparameters, NegativeLogPosterior, Posterior, even_weights
from probml_core.learners.history import History, IterationCallback
from probml_core.learners.proportion import ProportionML
from probml_core.learners.solvers import lbfgs
from probml_core.learners.transfer import borrow
from probml_core.parallel import MANY_ROWS, in_pieces, one_blas_thread
from probml_core.progress import checkpoint

MAX_ANCHORS = 4096
MAX_CLUSTERED_ROWS = 5000
# `partial_fit` learns the weights anew when a small sample has grown by this factor.
REGROWTH = 1.25


class DistinctRows(NamedTuple):
    """Distinct rows: their features, mean labels with a column for each output, and summed weights."""

    X: Array
    Y: Array
    votes: Array

    @classmethod
    def merging_copies(cls, X: Array, labels: Array, weights: Array) -> "DistinctRows":
        """Merge equal rows, and sort them by hash, so that the order in which they came changes nothing."""
        hashes = np.concatenate(list(in_pieces(lambda rows: row_hashes(X[rows] + 0.0), len(X), MANY_ROWS)))
        _, first, copies = np.unique(hashes, return_index=True, return_inverse=True)
        votes = np.bincount(copies, weights)
        sums = np.column_stack([np.bincount(copies, weights * own) for own in labels.reshape(len(X), -1).T])
        return cls(X[first], sums / votes[:, None], votes)

    def joined(self, other: "DistinctRows") -> "DistinctRows":
        return DistinctRows.merging_copies(*map(np.concatenate, zip(self, other, strict=True)))

    def take(self, rows: Array) -> "DistinctRows":
        return DistinctRows(*(values[rows] for values in self))


class ProfileML(MappedMetric):
    """Learn a distance that is small between rows with a like outcome and a like profile.

        d(x, x′) = (1 − profile) · (f(x) − f(x′))²  +  profile · Σⱼ aⱼ (uⱼ − u′ⱼ)²

    Each term has a mean of 1 over the training pairs. u is the asinh of the standardised columns, and f a Gaussian
    process on u that is fitted to the probabilities. Its kernel has a weight wⱼ for each column, found by marginal
    likelihood, and aⱼ = wⱼ^¼. With several classes, f has an output for each, on one kernel.
    Time and memory are linear in the rows.

    Parameters
    ----------
    profile : float from 0 to 1
        0 is alike in outcome alone, and 1 alike in every column. `at_dial` changes it without a refit.
    n_landmarks : int
        Up to this many distinct rows, f is exact. Beyond, the weights are learned on a sample of this size, and f
        is fitted to all rows on as many cluster centres, and one more for each column of a wide block.
    shares : {"exact", "population"}
        As for `ProportionML`. Used only with `groups`.
    ordered : bool
        Whether y's columns are classes in order, such as ratings, so that neighbouring ones are more alike.
    source : ProfileML, MetricPredictor or None
        Already fitted, to the same columns. f starts from its predictions, as far as they predict the new labels.
    blocks : sequence of sequences of int, or None
        Positions of columns that are scaled as a whole, such as a text's encoding. Each block keeps its inner
        geometry, and has the variance of one ordinary column. Its columns share one weight wⱼ.
    scores : sequence of int, or None
        Positions of columns that are already predictions of the label. They count in f, and not in the profile.
    max_iter : int
    tol : float
        The fit has converged when an iteration lowers the objective by at most tol · max(1, |objective|).
    callback : callable or None
        Called with each iteration's row of `history_` as a dict. Returning True stops the fit, which keeps
        the best weights so far, and fits f to the sample alone.
    random_state : int, RandomState or None
        Decides the sample and the clusters.

    Attributes
    ----------
    column_weights_ : ndarray of shape (n_features,)
        w, in standardised units.
    history_ : DataFrame
        Minus the log posterior of the weights at each iteration, the start being iteration 0.
    n_iter_ : int
    status_ : {"converged", "stopped", "max_iter", "stalled"}

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 4))
    >>> learner = ProfileML().fit(X, np.exp(-X[:, 2] ** 2))
    >>> int(learner.column_weights_.argmax())
    2
    >>> learner.predict([[0, 0, 0, 0], [0, 0, 2, 0]]).round(1).tolist()
    [1.0, 0.0]
    """

    dial = "profile"
    _sample: DistinctRows
    _mean: Array
    _n_learned_from: int

    def __init__(
        self,
        *,
        profile: float = 0.15,
        n_landmarks: int = 400,
        shares: str = "exact",
        ordered: bool = False,
        source: Any = None,
        blocks: Blocks = None,
        scores: Sequence[int] | None = None,
        max_iter: int = 200,
        tol: float = 1e-4,
        callback: IterationCallback | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.profile = profile
        self.n_landmarks = n_landmarks
        self.shares = shares
        self.ordered = ordered
        self.source = source
        self.blocks = blocks
        self.scores = scores
        self.max_iter = max_iter
        self.tol = tol
        self.callback = callback
        self.random_state = random_state

    def __sklearn_clone__(self) -> Self:
        """A clone whose source stays fitted."""
        twin = super(ProfileML, copy(self).set_params(source=None)).__sklearn_clone__()
        return cast(Self, twin.set_params(source=self.source))

    @one_blas_thread()
    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        counts: ArrayLike | None = None,
    ) -> Self:
        """Learn the score, and the weight of each column.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,) or (n_rows, n_classes)
            Each row's probability, or with `groups` its group's share, or NaN for no label.
        sample_weight : array-like of shape (n_rows,), optional
            Such as vote counts. Part of a row's noise goes as 1 / its weight.
        groups : array-like of shape (n_rows,), optional
            Only for shares. The score is then fitted to ProportionML's row probabilities.
        counts : array-like of shape (n_rows,), optional
            With `groups`, how many people each row stands for.

        Returns
        -------
        self
        """
        rows = self._distinct_rows(X, y, counts if sample_weight is None else sample_weight, groups, counts)
        self._n_columns = checks.count_columns(y)
        self._learn(rows)
        warn_of_ending(self)
        return self

    @one_blas_thread()
    def partial_fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from more rows, at a cost that `n_landmarks` bounds, however many came before.

        Until that many distinct rows are seen, f stays exact and the column weights are learned anew now and then.
        From there on, the weights and the landmarks stay as they are. The first call is `fit`.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,) or (n_rows, n_classes)
        sample_weight : array-like of shape (n_rows,), optional

        Returns
        -------
        self
        """
        if not hasattr(self, "row_model_"):
            return self.fit(X, y, sample_weight)
        features, labels, weights = self._checked(X, y, sample_weight, reset=False)
        width = checks.count_columns(labels)
        if width != len(self._mean):
            raise InputError(f"y has {max(2, width)} classes, and had {max(2, len(self._mean))}. Give the same.")
        used = is_known(labels) & (weights > 0)
        if not used.any():
            return self
        new = DistinctRows.merging_copies(features[used], labels[used], weights[used])
        if len(self._sample.X) >= self.n_landmarks:
            self._keep(self._posterior.with_rows(*self._standardised(new)))
            return self
        rows = self._sample.joined(new)
        if len(rows.X) >= min(self.n_landmarks, REGROWTH * self._n_learned_from):
            self._learn(rows)
        else:
            self._sample = rows
            U, Y, votes = self._standardised(rows)
            self._keep(Posterior.fit(self._posterior.hyperparameters, U, U, Y, votes))
        return self

    @one_blas_thread()
    def next_rows(
        self, X_pool: ArrayLike, n_rows: int = 1, votes: ArrayLike | None = None, among: ArrayLike | None = None
    ) -> Array:
        """The rows whose labels would most lower the doubt about the whole pool. Before any fit, a spread of them.

        Parameters
        ----------
        X_pool : array-like of shape (n_pool, n_features)
        n_rows : int
            At most 1,000.
        votes : array-like of shape (n_pool,), optional
            The votes that each row has had already. It is then ranked by what one more would tell.
        among : array-like of positions, optional
            The only rows that may be asked about.

        Returns
        -------
        ndarray of shape (n_rows,)
            Positions in X_pool, best first, and all of them if it has fewer.
        """
        is_fitted = hasattr(self, "row_model_")
        features = checks.check_features(self if is_fitted else ProfileML(), X_pool, reset=not is_fitted)
        had = np.zeros(len(features))
        if votes is not None and np.any(votes):
            had = checks.check_weights(votes, len(features), "votes")
        seed = check_random_state(self.random_state).randint(2**31)
        asked = np.arange(len(features)) if among is None else np.unique(np.arange(len(features))[np.asarray(among)])
        if is_fitted:
            vote = 1.0 if votes is None else 1 / self._usual_votes
            U = self.row_model_.profile(features)
            posterior = self._posterior
        else:
            vote = 1.0
            weights = even_weights(checks.check_blocks(self.blocks, features.shape[1]))
            U = self._unfitted_profile(features)
            posterior = posterior_given_votes(Hyperparameters.usual(weights), U, had)
        return np.asarray(asked[most_informative_rows(posterior, U[asked], had[asked] * vote, vote, n_rows, seed)])

    def _unfitted_profile(self, X: Array) -> Array:
        if self.blocks is None:
            return np.asarray(np.arcsinh(scale(X)))  # Unlike Standardiser, it takes a pool in which nothing varies.
        return profile_of(X, X.mean(axis=0), Standardiser(X, self.blocks).per_unit)

    def _learn(self, rows: DistinctRows) -> None:
        rng = check_random_state(self.random_state)
        standardiser = Standardiser(rows.X, self.blocks)
        self._block_of_column = checks.check_blocks(self.blocks, rows.X.shape[1])
        self._centre, self._per_unit = rows.X.mean(axis=0), standardiser.per_unit
        self._usual_votes = rows.votes.mean()
        self._sample = rows.take(rng.permutation(len(rows.X))[: self.n_landmarks])
        X, Y, votes = self._sample
        self._n_learned_from = len(X)
        U = profile_of(X, self._centre, self._per_unit)
        self._borrowed = borrow(self.source, X, U, Y, votes / self._usual_votes, even_weights(self._block_of_column))
        residuals = self._residuals(rows)
        self._mean = residuals.mean(axis=0)
        self._spread = float(np.sqrt(residuals.var(axis=0).mean())) or 1.0

        objective = NegativeLogPosterior(*self._standardised(self._sample), self._block_of_column)
        history = History(self.callback, path_length=12)
        found, self.status_ = lbfgs(
            objective, objective.start, max_iter=self.max_iter, tol=self.tol, watch=history.record
        )
        self._path = history.path
        self.history_ = pd.DataFrame(history.rows)
        self.n_iter_ = len(history.rows) - 1
        hyperparameters = objective.hyperparameters(found)
        U, Y, votes = self._standardised(self._sample if self.status_ == "stopped" else rows)
        self.column_weights_ = hyperparameters.kernel.weights * standardiser.varying
        anchors = self._anchors(U, hyperparameters.kernel, rng)
        posterior = Posterior.fit(hyperparameters, anchors, U, Y, votes)
        if checkpoint():
            self.status_ = "stopped"
        self._keep(posterior)

    def _keep(self, posterior: Posterior) -> None:
        self._posterior = posterior
        features = self._feature_map(posterior)
        self.row_model_ = replace(features, floor=self._floor(posterior))
        self._scaling = self._unit_scaling(features)

    def _floor(self, posterior: Posterior) -> float:
        U, Y, votes = self._standardised(self._sample)
        labels = self._sample.Y
        left_out = labels - self._spread * posterior.left_out_residuals(U, Y, votes)
        if labels.shape[1] == 1:
            left_out, labels = left_out[:, 0], labels[:, 0]
        return best_floor(left_out, labels, votes)

    @overload
    def predict(self, X: ArrayLike, return_std: Literal[False] = False) -> Array: ...
    @overload
    def predict(self, X: ArrayLike, return_std: Literal[True]) -> tuple[Array, Array]: ...
    def predict(self, X: ArrayLike, return_std: bool = False) -> Array | tuple[Array, Array]:
        """Each row's probability.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        return_std : bool

        Returns
        -------
        probabilities : ndarray of shape (n_rows,) or (n_rows, n_classes)
        std : ndarray of shape (n_rows,)
            Only with `return_std`. It is the doubt about the probability, without a label's own noise. After a fit
            to shares it takes ProportionML's row probabilities for true, and so is too small.
        """
        check_is_fitted(self)
        features = checks.check_features(self, X, reset=False)
        probabilities = checks.like_given(self.row_model_.predict(features), self._n_columns)
        if not return_std:
            return probabilities
        return probabilities, self._spread * np.sqrt(self._posterior.variance(self.row_model_.profile(features)))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Triplet agreement on these rows, as in `InML.score`."""
        return score_by_triplets(self, X, y, sample_weight, self.ordered)

    def at_dial(self, amount: float) -> Self:
        """A fitted copy with this `profile`."""
        checks.check_range("profile", amount, 0, 1)
        return copy(self).set_params(profile=amount)

    def fitted_map(self) -> FittedMap:
        """The metric as plain arrays. M acts on φ(x) = (f(x), u)."""
        check_is_fitted(self)
        return self._blended(self.row_model_, self._scaling)

    def iterates(self) -> dict[int, FittedMap]:
        """The metric at some of the iterations, from the sample of rows alone."""
        U, Y, votes = self._standardised(self._sample)
        objective = NegativeLogPosterior(U, Y, votes, self._block_of_column)
        metrics = {}
        for step, point in self._path.items():
            posterior = Posterior.fit(objective.hyperparameters(point.astype(float)), U, U, Y, votes)
            features = self._feature_map(posterior)
            metrics[step] = self._blended(features, self._unit_scaling(features))
        return metrics

    def _distinct_rows(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        counts: ArrayLike | None,
    ) -> DistinctRows:
        checks.check_range("profile", self.profile, 0, 1)
        checks.check_range("n_landmarks", self.n_landmarks, 10, MAX_ANCHORS, whole=True)
        checks.check_range("max_iter", self.max_iter, 1, whole=True)
        checks.check_range("tol", self.tol, 0)
        features, labels, weights = self._checked(X, y, sample_weight, reset=True)
        used = is_known(labels) & (weights > 0)
        checks.check_labels_vary(labels[used])
        if groups is not None:
            from_shares = ProportionML(shares=self.shares, blocks=self.blocks, random_state=self.random_state)
            labels = from_shares.fit(features, labels, groups, counts).probabilities_
        given = DistinctRows(features, labels, weights)
        return DistinctRows.merging_copies(*(given if used.all() else given.take(used)))

    def _checked(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, *, reset: bool
    ) -> tuple[Array, Array, Array]:
        features = checks.check_features(self, X, reset=reset)
        labels = checks.check_probabilities(y, len(features), several=True)
        return features, labels, checks.check_weights(sample_weight, len(features))

    def _residuals(self, rows: DistinctRows) -> Array:
        """The labels, less what is borrowed from the source."""
        return rows.Y - self._borrowed(rows.X) if self._borrowed else rows.Y

    def _standardised(self, rows: DistinctRows) -> DistinctRows:
        U = profile_of(rows.X, self._centre, self._per_unit)
        Y = (self._residuals(rows) - self._mean) / self._spread
        return DistinctRows(U, Y, rows.votes / self._usual_votes)

    def _anchors(self, U: Array, kernel: ProfileKernel, rng: np.random.RandomState) -> Array:
        # A line in each column of a wide block takes up one anchor.
        count = min(MAX_ANCHORS, self.n_landmarks + (0 if kernel.straight is None else int(kernel.straight.sum())))
        if len(U) <= count:
            return U
        sample = U[rng.permutation(len(U))[: max(MAX_CLUSTERED_ROWS, count)]]
        clusters = KMeans(count, init="random", n_init=1, max_iter=10, random_state=rng)
        return np.asarray(pd.DataFrame(sample).groupby(clusters.fit_predict(sample * np.sqrt(kernel.weights))).mean())

    def _feature_map(self, posterior: Posterior) -> ProfileMap:
        _, fixed_noise, voting_noise = posterior.hyperparameters
        return ProfileMap(
            centre=self._centre,
            per_unit=self._per_unit,
            kernel=posterior.kernel,
            anchors=posterior.anchors,
            coefficients=self._spread * posterior.coefficients,
            intercept=self._mean,
            noise=np.array([fixed_noise, voting_noise]),
            borrowed=self._borrowed,
        )

    def _unit_scaling(self, features: ProfileMap) -> tuple[Array, Array]:
        """The map that gives the score's term, and the factors that give the profile's, a mean of 1 over pairs."""
        scores, profiles = np.split(features(self._sample.X), [len(self._mean)], axis=1)
        of_scores = np.eye(1) if len(self._mean) == 1 else gap_map(len(self._mean), self.ordered)
        relevance = features.kernel.weights**0.25 * (self._per_unit > 0)
        relevance[list(self.scores or ())] = 0
        spread = 2 * (scores @ of_scores.T).var(axis=0).sum() or 1
        return of_scores / np.sqrt(spread), np.sqrt(relevance / (2 * relevance @ profiles.var(axis=0)))

    def _blended(self, features: ProfileMap, scaling: tuple[Array, Array]) -> FittedMap:
        of_scores, of_profiles = scaling
        rows = np.pad(np.sqrt(1 - self.profile) * of_scores, ((0, 0), (0, len(of_profiles))))
        return FittedMap(rows, features, np.sqrt(self.profile) * of_profiles)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
