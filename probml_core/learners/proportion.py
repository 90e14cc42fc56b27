"""ProportionML: a metric from group shares, by way of a probability for each row."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit, rel_entr
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from probml_core.arrays import Array, Seed
from probml_core.learners import checks
from probml_core.learners.base import Standardiser
from probml_core.learners.grouped import GroupedRows, GroupMetric
from probml_core.learners.metric import LinearMap
from probml_core.learners.progress import Callback, Progress
from probml_core.learners.row_model import KernelBasis, RowModel
from probml_core.learners.shares import averaging, shift_to_shares
from probml_core.learners.solvers import lbfgs
from probml_core.learners.threads import one_blas_thread

N_LANDMARKS = 150
# The variance that the linear and the curved part of the log-odds are each expected to have, at alpha = 1.
PRIOR_VARIANCE = 3.0
DIRECTION_RIDGE = 0.5


class ShareLikelihood:
    """The binomial deviance of the groups' mean probabilities under a ridge logistic model, for each row.

    The parameters are a weight for each column of `design`, and then the intercept.
    """

    def __init__(self, design: Array, groups: Array, shares: Array, alpha: float) -> None:
        self._design, self._shares = design, shares
        self._mean, self._sizes = averaging(groups), np.bincount(groups)
        self._penalty = np.append(np.full(design.shape[1], float(alpha)), 0)

    def logits(self, parameters: Array) -> Array:
        return np.asarray(self._design @ parameters[:-1] + parameters[-1])

    def __call__(self, parameters: Array) -> tuple[float, Array]:
        probabilities, shares = expit(self.logits(parameters)), self._shares
        means = (self._mean @ probabilities).clip(1e-12, 1 - 1e-12)
        loss = self._sizes @ (rel_entr(shares, means) + rel_entr(1 - shares, 1 - means))
        in_means = self._sizes * (means - shares) / (means * (1 - means))
        in_logits = (self._mean.T @ in_means) * probabilities * (1 - probabilities)
        gradient = np.append(in_logits @ self._design, in_logits.sum()) + self._penalty * parameters
        return float(loss + self._penalty @ parameters**2 / 2), gradient


class ProportionML(GroupMetric):
    """Learn a Mahalanobis metric from group shares, by first estimating each row's probability.

    A row's log-odds is a linear function of its standardised features plus a smooth curved one. With qₖ the
    mean probability in group k, of nₖ rows and share πₖ, the weights θ of both parts minimise

        Σₖ nₖ · KL(πₖ ‖ qₖ)  +  alpha/2 · ‖θ‖²

    The metric is the direction in which the log-odds rise, blended with standardised Euclidean distance.
    Unlike GrML, this tells a share of π from 1 − π, and compares rows across groups.

    Parameters
    ----------
    alpha : float
        Weight of the penalty.
    shrinkage : float from 0 to 1
        Share of standardised Euclidean distance in the metric. At 0 it has one direction only.
    shares : {"exact", "population"}
        Whether a share counts exactly these rows, or a population from which they are a sample.
    max_iter : int
    tol : float
        The fit has converged when an iteration lowers the objective by less than this share.
    callback : callable or None
        Called with each iteration's row of `history_` as a dict. Returning True stops the fit, which keeps
        the best metric so far.
    random_state : int, RandomState or None
        Decides the 150 rows on which the curved part is built.

    Attributes
    ----------
    probabilities_ : ndarray of shape (n_rows,)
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
        shrinkage: float = 0.5,
        shares: str = "exact",
        max_iter: int = 1000,
        tol: float = 1e-7,
        callback: Callback | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.alpha = alpha
        self.shrinkage = shrinkage
        self.shares = shares
        self.max_iter = max_iter
        self.tol = tol
        self.callback = callback
        self.random_state = random_state

    @one_blas_thread()
    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit to X of shape (n_rows, n_features), the share y of each row's group, and each row's group."""
        self._check_common_parameters()
        rows = self._grouped_rows(X, y, groups)
        standardiser = Standardiser(rows.features)
        scaled = standardiser(rows.features)
        euclidean = LinearMap(standardiser.to_units(np.eye(scaled.shape[1])))
        basis = KernelBasis.sample(euclidean, rows.features, N_LANDMARKS, 1, check_random_state(self.random_state))

        # Directions in which the rows spread widely are trusted a little more than narrow ones.
        variances, axes = np.linalg.eigh(scaled.T @ scaled / len(scaled))
        variances = variances.clip(min=0)
        to_slopes = axes * variances**0.25
        to_slopes *= np.sqrt(PRIOR_VARIANCE / np.sum(variances**1.5))
        to_weights = basis.whitening()
        curved = np.vstack([kernel @ to_weights for _, kernel in basis.kernels(rows.features)])
        centre, stretch = curved.mean(axis=0), np.sqrt(PRIOR_VARIANCE / (curved.var(axis=0).sum() or 1))
        design = np.hstack([scaled @ to_slopes, (curved - centre) * stretch])
        # The ridge regression of the log-odds on the features, as a linear function of the weights.
        to_direction = (axes / (variances + DIRECTION_RIDGE)) @ axes.T @ (scaled.T @ design / len(scaled))

        likelihood = ShareLikelihood(design, rows.groups, rows.shares, self.alpha)
        progress = Progress(self.callback)
        found, settled = lbfgs(
            likelihood,
            np.append(np.zeros(design.shape[1]), logit(rows.shares[rows.groups].mean())),
            max_iter=self.max_iter,
            tol=self.tol,
            watch=lambda parameters, value: progress.record((to_direction @ parameters[:-1])[None], value),
        )
        linear, bent = found[: scaled.shape[1]], found[scaled.shape[1] : -1] * stretch
        slopes = standardiser.to_units((to_slopes @ linear)[None])[0]
        intercept = found[-1] - centre @ bent - rows.features.mean(axis=0) @ slopes
        self.row_model_ = RowModel(basis, to_weights @ bent, float(intercept), slopes)
        self.probabilities_ = self._row_probabilities(rows, likelihood.logits(found))
        return self._finish(progress, settled, scaled, standardiser)

    def predict_probability(self, X: ArrayLike) -> Array:
        """Each row's probability from its features alone."""
        check_is_fitted(self)
        return self.row_model_.predict(checks.check_features(self, X, reset=False))

    def _row_probabilities(self, rows: GroupedRows, logits: Array) -> Array:
        shifted = shift_to_shares(logits, rows.groups, rows.shares)
        probabilities = np.empty(len(rows.labelled))
        probabilities[rows.labelled] = expit(np.where(rows.whole[rows.groups], shifted, logits))
        if len(rows.unlabelled_features):
            probabilities[~rows.labelled] = self.row_model_.predict(rows.unlabelled_features)
        return probabilities
