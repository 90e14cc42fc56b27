"""ProportionML: a metric from group shares, by way of a probability for each row."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from probml_core.arrays import Array, Seed
from probml_core.fitted.predictor import from_logits
from probml_core.labels.arrays import as_columns, by_row
from probml_core.learners import checks
from probml_core.learners.base import Standardiser
from probml_core.learners.checks import Blocks
from probml_core.learners.grouped import GroupedRows, GroupMetric
from probml_core.learners.history import History, IterationCallback
from probml_core.learners.share_model import LogOddsFeatures, ShareLikelihood
from probml_core.learners.shares import scale_to_shares, shift_to_shares
from probml_core.learners.solvers import lbfgs, psd_root
from probml_core.learners.span import RowSpan
from probml_core.parallel import one_blas_thread

# Keeps directions that are narrow within a class from being stretched on little evidence.
WHITENING_RIDGE = 3.0
# A precinct's thousands of voters share one error of the model, and so are no thousands of trials.
MOST_TRIALS = 30


def separating_map(X: Array, probabilities: Array, counts: Array | float = 1) -> Array:
    """The M that stretches the directions in which unlike pairs spread more than alike ones.

    A pair is alike with probability Σₖ pᵢₖpⱼₖ, over the classes. With S and D the mean scatters of alike and unlike
    pairs, and J the inverse of S/2 plus a ridge, MᵀM is the positive part of J(D − S)J.
    """
    weights = as_columns(probabilities).T.clip(min=1e-12) * counts
    sizes = weights.sum(axis=1)
    means = weights @ X / sizes[:, None]
    spreads = [(X.T * own) @ X / own.sum() - np.outer(mean, mean) for own, mean in zip(weights, means, strict=True)]
    alike = 2 * np.average(spreads, axis=0, weights=sizes**2)
    first, second = np.triu_indices(len(sizes), 1)
    scatters = [
        spreads[k] + spreads[m] + np.outer(means[k] - means[m], means[k] - means[m])
        for k, m in zip(first, second, strict=True)
    ]
    unlike = np.average(scatters, axis=0, weights=sizes[first] * sizes[second])
    J = (1 + WHITENING_RIDGE) * np.linalg.inv(alike / 2 + WHITENING_RIDGE * np.eye(X.shape[1]))
    return psd_root(J @ (unlike - alike) @ J, X.shape[1])


def _meeting_the_shares(logits: Array, rows: GroupedRows, is_plain: bool) -> Array:
    """The rows' probabilities, moved so that those of a whole group average to its share."""
    free = from_logits(logits)
    if not rows.whole.any():
        return free
    if is_plain:
        met = from_logits(shift_to_shares(logits, rows.groups, rows.shares))
    else:
        met = scale_to_shares(as_columns(free), rows.groups, as_columns(rows.shares), rows.counts)
        if free.ndim == 1:
            met = met[:, 1]
    return np.where(by_row(rows.whole[rows.groups], free), met, free)


class ProportionML(GroupMetric):
    """Learn a Mahalanobis metric from group shares, by first estimating each row's probability.

    A row's log-odds is a linear function of its standardised features plus a smooth curved one. With qₖ the
    mean probability in group k, of nₖ rows and share πₖ, the weights θ of both parts minimise

        Σₖ nₖ · KL(πₖ ‖ qₖ)  +  alpha/2 · ‖θ‖²

    The metric then stretches the directions in which pairs that are probably unlike spread more than pairs that
    are probably alike.
    Unlike GrML, this tells a share of π from 1 − π, and compares rows across groups. With several
    classes the log-odds become a softmax. There, and with `counts`, nₖ is at most 30 unless the share is exact.

    Parameters
    ----------
    alpha : float
        Weight of the penalty.
    shrinkage : float from 0 to 1
        Share of standardised Euclidean distance in the metric.
    shares : {"exact", "population"}
        Whether a share counts exactly these rows, or a population from which they are a sample.
    blocks : sequence of sequences of int, or None
        Positions of columns that are scaled as a whole, such as a text's encoding. Each block keeps its inner
        geometry, and has the variance of one ordinary column.
    max_iter : int
    tol : float
        The fit has converged when an iteration lowers the objective by at most tol · max(1, objective).
    callback : callable or None
        Called with each iteration's row of `history_` as a dict. Returning True stops the fit, which keeps
        the best metric so far.
    random_state : int, RandomState or None
        Decides the 150 rows on which the curved part is built.

    Attributes
    ----------
    probabilities_ : ndarray of y's shape
        Each training row's probability. Where a share is exact, its group's probabilities average to it.
    row_model_ : RowModel
        What `predict_probability` applies.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(400, 3))
    >>> groups = np.arange(400) // 8
    >>> y = (X[:, 1] > 0).reshape(-1, 8).mean(axis=1)[groups]
    >>> learner = ProportionML().fit(X, y, groups=groups)
    >>> learner.predict_probability([[0, -1, 0], [0, 1, 0]]).round().tolist()
    [0.0, 1.0]
    """

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        shrinkage: float = 0.25,
        shares: str = "exact",
        blocks: Blocks = None,
        max_iter: int = 1000,
        tol: float = 1e-7,
        callback: IterationCallback | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.alpha = alpha
        self.shrinkage = shrinkage
        self.shares = shares
        self.blocks = blocks
        self.max_iter = max_iter
        self.tol = tol
        self.callback = callback
        self.random_state = random_state

    @one_blas_thread()
    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, counts: ArrayLike | None = None) -> Self:
        """Learn the row probabilities, and from them the metric.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,) or (n_rows, n_classes)
            The share of each row's group, or NaN for no label.
        groups : array-like of shape (n_rows,)
            Each row's group.
        counts : array-like of shape (n_rows,), optional
            How many people each row stands for.

        Returns
        -------
        self
        """
        self._check_common_parameters()
        rows = self._grouped_rows(X, y, groups, counts)
        standardiser = Standardiser(rows.features, self.blocks)
        span = RowSpan(standardiser(rows.features))
        scaled = span.coordinates
        design = LogOddsFeatures(rows.features, standardiser, span, check_random_state(self.random_state))
        is_plain = rows.shares.ndim == 1 and counts is None
        rows_are_trials = counts is None and (is_plain or self.shares == "exact")
        most_trials = np.inf if rows_are_trials else MOST_TRIALS
        likelihood = ShareLikelihood(design.matrix, rows.groups, rows.shares, self.alpha, rows.counts, most_trials)

        history = History(self.callback, path_length=12)
        start = likelihood.flat_start(np.average(rows.shares[rows.groups], axis=0, weights=rows.counts))
        found, ending = lbfgs(likelihood, start, max_iter=self.max_iter, tol=self.tol, watch=history.record)
        probabilities = _meeting_the_shares(likelihood.logits(found), rows, is_plain)
        # The earlier iterates only feed the replay, and shifting each would take most of the fit's time.
        history.path = {
            step: separating_map(scaled, from_logits(likelihood.logits(kept)), rows.counts)
            for step, kept in history.thinned(scaled.shape[1] * rows.features.shape[1])
        }
        history.best = separating_map(scaled, probabilities, rows.counts)

        self.row_model_ = design.row_model(found)
        self._n_columns = checks.count_columns(y)
        every = np.empty((len(rows.labelled), *probabilities.shape[1:]))
        every[rows.labelled] = probabilities
        if not rows.labelled.all():
            every[~rows.labelled] = self.row_model_.predict(rows.unlabelled_features)
        self.probabilities_ = checks.like_given(every, self._n_columns)
        return self._finish(history, ending, rows.features, standardiser, span)

    def predict_probability(self, X: ArrayLike) -> Array:
        """Each row's probability from its features alone.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_classes)
        """
        check_is_fitted(self)
        return checks.like_given(self.row_model_.predict(checks.check_features(self, X, reset=False)), self._n_columns)
