"""GrML: a metric from one share a group."""

from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from probml_core.arrays import Array, Seed
from probml_core.errors import UnusableLabels
from probml_core.fitted.metric import Status
from probml_core.learners import checks
from probml_core.learners.base import Standardiser
from probml_core.learners.checks import Blocks
from probml_core.learners.grouped import GroupedRows, GroupMetric
from probml_core.learners.history import History, IterationCallback
from probml_core.learners.pairs import PairLikelihood, pair_share, pairs_within
from probml_core.learners.solvers import lbfgs
from probml_core.parallel import one_blas_thread

M_STEP_ITERATIONS = 3


class GrML(GroupMetric):
    """Learn a Mahalanobis metric from the share of positives in each group.

    A group's share fixes how many of its pairs have one class, but not which. GrML gives each pair a
    probability p of being alike, and minimises (Eq. 11 of [1], on standardised features)

        Σ over groups of the mean over pairs of [cross-entropy(p, σ(1 − d)) − T · entropy(p)]  +  alpha/2 · ‖M‖²

    with each group's mean p held at its pair share, by turns in M and in p. The paper prints σ(d − 1), which
    would make a row unlike itself.

    Parameters
    ----------
    alpha : float
        Weight of the penalty. The paper's is 1.
    temperature : float
        T. Lower values push each p towards 0 or 1.
    shares : {"exact", "population"}
        Whether a share counts exactly these rows (Eq. 7), or a population from which they are a sample.
        Noisy shares are population shares too.
    shrinkage : float from 0 to 1
        Share of standardised Euclidean distance blended into the result.
    max_pairs : int
        Past about this many pairs, large groups use a fixed sample of theirs, with at least one for each row.
    blocks : sequence of sequences of int, or None
        Positions of columns that are scaled as a whole, such as a text's encoding. Each block keeps its inner
        geometry, and has the variance of one ordinary column.
    max_iter : int
    tol : float
        The fit has converged when the KL divergence between successive p is below this, and the objective
        has fallen by at most 10 · tol · max(1, |objective|).
    callback : callable or None
        Called with each iteration's row of `history_` as a dict. Returning True stops the fit, which keeps
        the best metric so far.
    random_state : int, RandomState or None
        Decides the first p and the sample of pairs.

    References
    ----------
    [1] Huai, Miao, Li, Suo, Su and Zhang. Metric Learning from Probabilistic Labels. KDD 2018.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(400, 3))
    >>> groups = np.arange(400) // 4
    >>> y = (X[:, 1] > 0).reshape(-1, 4).mean(axis=1)[groups]
    >>> int(GrML().fit(X, y, groups=groups).get_mahalanobis_matrix().diagonal().argmax())
    1
    """

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        temperature: float = 1.0,
        shares: str = "exact",
        shrinkage: float = 0.0,
        max_pairs: int = 20_000,
        blocks: Blocks = None,
        max_iter: int = 1000,
        tol: float = 1e-6,
        callback: IterationCallback | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.alpha = alpha
        self.temperature = temperature
        self.shares = shares
        self.shrinkage = shrinkage
        self.max_pairs = max_pairs
        self.blocks = blocks
        self.max_iter = max_iter
        self.tol = tol
        self.callback = callback
        self.random_state = random_state

    @one_blas_thread()
    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn the metric.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,) or (n_rows, n_classes)
            The share of each row's group, or NaN for no label.
        groups : array-like of shape (n_rows,)
            Each row's group.

        Returns
        -------
        self
        """
        self._check_common_parameters()
        checks.check_range("temperature", self.temperature, 1e-6)
        checks.check_range("max_pairs", self.max_pairs, 1, whole=True)
        rows = self._grouped_rows(X, y, groups)
        standardiser = Standardiser(rows.features, self.blocks)
        scaled = standardiser(rows.features)
        rng = check_random_state(self.random_state)
        likelihood = self._likelihood(scaled, rows, rng)
        # Euclidean distance, with the average pair at the threshold. M = 0 would never move.
        start = np.eye(scaled.shape[1]) / np.sqrt(2 * standardiser.total_variance)
        history = History(self.callback)
        ending = self._alternate(likelihood, start, likelihood.random_probabilities(rng), history)
        return self._finish(history, ending, rows.features, standardiser)

    def _likelihood(self, scaled: Array, rows: GroupedRows, rng: np.random.RandomState) -> PairLikelihood:
        first, second = pairs_within(rows.groups, self.max_pairs, rng)
        if first.size == 0:
            raise UnusableLabels(
                f"Each of the {len(rows.shares)} groups has one row, so there is no pair.",
                "Use larger groups, or InML for one probability a row.",
            )
        paired, pair_groups = np.unique(rows.groups[first], return_inverse=True)
        shares = rows.shares[paired]
        sizes = np.bincount(rows.groups)[paired]
        pair_shares = np.where(rows.whole[paired], pair_share(shares, sizes), pair_share(shares))
        return PairLikelihood(
            scaled, first, second, pair_groups, pair_shares, alpha=self.alpha, temperature=self.temperature
        )

    def _alternate(self, likelihood: PairLikelihood, M: Array, P: Array, history: History) -> Status:
        """Algorithm 1. Returns how it ended.

        The two steps zigzag slowly along a valley, so M also carries on in the direction of its last move
        whenever that lowers Eq. 11 further.
        """
        objective = likelihood.objective(M, P)
        if history.record(M, objective, kl_divergence=np.nan):
            return "stopped"
        stepped = M
        streak = 0
        for _ in range(self.max_iter):
            old_stepped, old_P, old_objective = stepped, P, objective
            stepped, ending = lbfgs(partial(likelihood.in_map, P=P), M, max_iter=M_STEP_ITERATIONS, tol=1e-9)
            # A step that never moved would leave P as it is too, and pass for convergence.
            if ending == "stopped" or (ending == "stalled" and stepped is M):
                return ending
            to_beat = likelihood.objective(stepped, P)
            for momentum in (streak / (streak + 3), 0):
                M = stepped + momentum * (stepped - old_stepped)
                P = likelihood.best_probabilities(M)
                objective = likelihood.objective(M, P)
                if objective <= to_beat:
                    break
                streak = 0
            if not np.isfinite(objective):
                return "stalled"
            streak += 1
            divergence = likelihood.divergence(P, old_P)
            if history.record(M, objective, kl_divergence=divergence):
                return "stopped"
            if divergence < self.tol and old_objective - objective <= 10 * self.tol * max(1, abs(objective)):
                return "converged"
        return "max_iter"
