"""InML: a metric from one probability a row."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import check_random_state

from probml_core.arrays import Array, Seed, distinct
from probml_core.errors import InputError, UnusableLabels
from probml_core.fitted.metric import Status
from probml_core.labels.arrays import as_points, is_known
from probml_core.learners import checks
from probml_core.learners.agreement import score_by_triplets
from probml_core.learners.base import IterativeMetric, Standardiser
from probml_core.learners.checks import Blocks
from probml_core.learners.growing import GROWTH, growing_samples
from probml_core.learners.history import History, IterationCallback
from probml_core.learners.solvers import lbfgs, projected_subgradient, psd_root
from probml_core.learners.span import RowSpan, spares_work
from probml_core.learners.triplets import TripletHinge, automatic_block_size, cut_into_blocks
from probml_core.parallel import one_blas_thread

# The trace penalty leaves far fewer, and a square M would make a wide table many times as slow.
MAX_DIRECTIONS = 64
LOSSES = ("linear", "log")
# The share of the objective that fitting to a sample may cost.
SAMPLING_TOLERANCE = 0.001


class TripletSample(NamedTuple):
    """The loss on a sample of `n_rows` of the table, or on all of it."""

    hinge: TripletHinge
    n_rows: int
    is_all: bool


class InML(IterativeMetric):
    """Learn a Mahalanobis metric in which rows with like probabilities lie close.

    For an anchor i, row j is near and row k is far when |cᵢ − cⱼ| < |cᵢ − cₖ|. With R′₁ the triplets whose
    far row has a lower probability than the anchor and R′₂ the rest, InML minimises (Eq. 5 of [1])

        mean over R′₁ of [d(i, j) − d(i, k) + 1]₊  +  the same over R′₂  +  alpha · tr(W),   W ⪰ 0

    on standardised features. Past 32,000 rows it fits to growing samples, until more rows would lower
    the objective by less than about 0.1%. With several classes, the gap between two labels is the distance
    between their vectors, and all triplets are one set that counts twice.

    Parameters
    ----------
    alpha : float
        Weight of the trace penalty. More gives a metric with fewer directions.
    shrinkage : float from 0 to 1
        Share of standardised Euclidean distance blended into the result. Above 0, M has full rank.
    loss : {"linear", "log"}
        The paper's, or the same with log(1 + d) for each d. Then a few distant rows count for less, and more
        triplets come out in the right order, but the problem is no longer convex.
    n_components : int or None
        The most directions that the solver may use. By default 64.
    n_bins : int or None
        Cut [0, 1] into this many equal bins, and use only triplets from three different bins.
    solver : {"lbfgs", "subgradient"}
        L-BFGS on M, or the paper's slower projected sub-gradient descent on W.
    block_size : int or None
        Triplets are formed inside fixed random blocks of at most this many rows. By default up to 200 rows
        are one block, which is the exact objective, and larger tables get blocks of down to 32.
    ordered : bool
        Whether y's columns are classes in order, such as ratings, so that neighbouring ones are more alike.
    blocks : sequence of sequences of int, or None
        Positions of columns that are scaled as a whole, such as a text's encoding. Each block keeps its inner
        geometry, and has the variance of one ordinary column.
    max_iter : int
        For each sample.
    tol : float
        The fit has converged when an iteration lowers the objective by at most tol · max(1, objective). For
        sub-gradient descent, it is when 50 iterations lower the best objective by at most 50 · tol · objective.
    callback : callable or None
        Called with each iteration's row of `history_` as a dict. Returning True stops the fit, which keeps
        the best metric so far.
    random_state : int, RandomState or None
        Decides the blocks of rows.

    References
    ----------
    [1] Huai, Miao, Li, Suo, Su and Zhang. Metric Learning from Probabilistic Labels. KDD 2018.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 4))
    >>> y = 1 / (1 + np.exp(-X[:, 2]))
    >>> int(InML().fit(X, y).get_mahalanobis_matrix().diagonal().argmax())
    2
    """

    def __init__(
        self,
        *,
        alpha: float = 0.01,
        shrinkage: float = 0.0,
        loss: str = "linear",
        n_components: int | None = None,
        n_bins: int | None = None,
        solver: str = "lbfgs",
        block_size: int | None = None,
        ordered: bool = False,
        blocks: Blocks = None,
        max_iter: int = 1000,
        tol: float = 3e-5,
        callback: IterationCallback | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.alpha = alpha
        self.shrinkage = shrinkage
        self.loss = loss
        self.n_components = n_components
        self.n_bins = n_bins
        self.solver = solver
        self.block_size = block_size
        self.ordered = ordered
        self.blocks = blocks
        self.max_iter = max_iter
        self.tol = tol
        self.callback = callback
        self.random_state = random_state

    @one_blas_thread()
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the metric.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,) or (n_rows, n_classes)
            Each row's probability, or NaN for no label.
        sample_weight : array-like of shape (n_rows,), optional
            A triplet counts by the product of its three rows' weights.

        Returns
        -------
        self
        """
        samples, features, standardiser, span = self._prepare(X, y, sample_weight)
        history = History(self.callback)
        ending = self._solve_in_stages(samples, standardiser, history)
        return self._finish(history, ending, features, standardiser, span)

    def largest_alpha(self, X: ArrayLike, y: ArrayLike) -> float:
        """The penalty from which M = 0 is a minimum on these rows. Useful values are fractions of it.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,) or (n_rows, n_classes)
            Each row's probability, or NaN for no label.

        Returns
        -------
        float
        """
        hinge = next(clone(self)._prepare(X, y, None)[0]).hinge
        return float(-np.linalg.eigvalsh(hinge.slope_at_zero())[0])

    def _prepare(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Iterator[TripletSample], Array, Standardiser, RowSpan | None]:
        self._check_parameters()
        features = checks.check_features(self, X, reset=True)
        labels = checks.check_probabilities(y, len(features), several=True)
        weights = checks.check_weights(sample_weight, len(features))
        used = is_known(labels) & (weights > 0)
        if not used.all():
            features, labels, weights = features[used], labels[used], weights[used]
        checks.check_labels_vary(labels)
        standardiser = Standardiser(features, self.blocks)
        span = RowSpan(standardiser(features)) if spares_work(*features.shape) else None
        samples = self._samples(features, as_points(labels, self.ordered), weights, standardiser, span)
        return samples, features, standardiser, span

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Triplet agreement on these rows.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,) or (n_rows, n_classes)
            Each row's probability, or NaN for no label.
        sample_weight : array-like of shape (n_rows,), optional

        Returns
        -------
        float
            0.5 is chance and 1 is perfect. It is NaN if the labels hold no triplet.
        """
        return score_by_triplets(self, X, y, sample_weight, self.ordered)

    def _check_parameters(self) -> None:
        self._check_common_parameters()
        checks.check_choice("loss", self.loss, LOSSES)
        checks.check_choice("solver", self.solver, ("lbfgs", "subgradient"))
        for name, least in {"n_components": 1, "n_bins": 3, "block_size": 3}.items():
            if getattr(self, name) is not None:
                checks.check_range(name, getattr(self, name), least, whole=True)

    def _samples(
        self, X: Array, labels: Array, weights: Array, standardiser: Standardiser, span: RowSpan | None
    ) -> Iterator[TripletSample]:
        if self.n_bins and labels.ndim > 1:
            raise InputError("Bins are for one probability, and there are several classes. Leave n_bins unset.")
        bins = None if self.n_bins is None else np.minimum(labels * self.n_bins + 1e-9, self.n_bins - 1) // 1
        block_size = self.block_size or automatic_block_size(len(X), len(standardiser.scale))
        rng = check_random_state(self.random_state)
        row_blocks = cut_into_blocks(labels if bins is None else bins, block_size, rng)
        logarithmic = self.loss == "log"
        rows, standardise = (span.coordinates, np.asarray) if span else (X, standardiser)
        for taken, emphasis in growing_samples(row_blocks, X, standardiser):
            hinge = TripletHinge(
                rows, labels, taken, weights, bins, emphasis=emphasis, logarithmic=logarithmic, standardise=standardise
            )
            if hinge.totals.any():
                is_all = emphasis is None
                yield TripletSample(hinge, len(X) if is_all else len(distinct(taken)), is_all)
        if hinge.totals.any():
            return
        if bins is not None:
            raise UnusableLabels(
                f"With {self.n_bins} bins the labels fill {len(distinct(bins))}, and a triplet needs three.",
                "Use more bins, or no binning.",
            )
        raise UnusableLabels(f"The {len(labels)} labelled rows hold no triplet.", "Add rows with other labels.")

    def _solve_in_stages(
        self, samples: Iterator[TripletSample], standardiser: Standardiser, history: History
    ) -> Status:
        """Fit to each sample in turn, from the last one's metric, until more rows would gain too little.

        What a sample gains on the last one's metric is about three times what all the rows would gain on its own.
        """
        for stage, (hinge, n_rows, is_all) in enumerate(samples):
            start = self._start(hinge, standardiser)
            before = np.inf
            if stage:
                M = history.best
                before = hinge.in_map(M)[0] + self.alpha * np.sum(M**2)
                # A direction that has shrunk to nothing could never grow back.
                start = psd_root(M.T @ M + 0.01 * (np.sum(M**2) or 1) * start.T @ start, len(start))
            if stage or not is_all:
                history.measure_on(n_rows)
            ending = self._solve(hinge, start, history)
            if ending == "stopped" or before - history.best_objective < (GROWTH - 1) * SAMPLING_TOLERANCE * before:
                break
        return ending

    def _start(self, hinge: TripletHinge, standardiser: Standardiser) -> Array:
        """Euclidean distance, or with a lower rank the directions of steepest descent at 0."""
        rank = min(self.n_components or MAX_DIRECTIONS, hinge.n_features)
        directions = np.eye(hinge.n_features)
        if rank < hinge.n_features:
            directions = np.linalg.eigh(hinge.slope_at_zero()).eigenvectors.T[:rank]
        return np.asarray(directions / np.sqrt(2 * min(rank, standardiser.total_variance)))

    def _solve(self, hinge: TripletHinge, start: Array, history: History) -> Status:
        def in_map(M: Array) -> tuple[float, Array]:
            loss, gradient = hinge.in_map(M)
            return loss + self.alpha * float(np.sum(M**2)), gradient + 2 * self.alpha * M

        def in_metric(M: Array) -> tuple[float, Array]:
            loss, gradient = hinge.in_metric(M)
            return loss + self.alpha * float(np.sum(M**2)), gradient + self.alpha * np.eye(hinge.n_features)

        if self.solver == "subgradient":
            return projected_subgradient(in_metric, start, max_iter=self.max_iter, tol=self.tol, history=history)
        return lbfgs(in_map, start, max_iter=self.max_iter, tol=self.tol, watch=history.record)[1]
