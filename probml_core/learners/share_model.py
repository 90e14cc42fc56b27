"""ProportionML's model of a row's log-odds, and its likelihood given only group shares."""

import numpy as np
from scipy.special import logit, rel_entr

from probml_core.arrays import Array
from probml_core.fitted.predictor import KernelBasis, RowModel, from_logits
from probml_core.labels.arrays import as_columns, by_row
from probml_core.learners.base import Standardiser, scaling
from probml_core.learners.floor import LEAST_FLOOR
from probml_core.learners.shares import averaging
from probml_core.learners.span import RowSpan

N_LANDMARKS = 150
# The variance that the linear and the curved part of the log-odds are each expected to have, at alpha = 1.
PRIOR_VARIANCE = 3.0


class LogOddsFeatures:
    """Linear and kernel features, scaled so that one ridge penalty suits both on any table."""

    def __init__(self, X: Array, standardiser: Standardiser, span: RowSpan, rng: np.random.RandomState) -> None:
        """The `span` is that of the standardised rows."""
        scaled = span.coordinates
        # Directions in which the rows spread widely are trusted a little more than narrow ones.
        variances, axes = np.linalg.eigh(scaled.T @ scaled / len(X))
        self._to_slopes = standardiser.to_units(span.in_columns((axes * variances.clip(min=0) ** 0.25).T)).T
        self._basis = KernelBasis.sample(scaling(standardiser), X, N_LANDMARKS, 1, rng)
        self._to_weights = self._basis.whitening()
        curved = np.vstack([kernel @ self._to_weights for _, kernel in self._basis.kernels(X)])
        self.matrix = np.hstack([X @ self._to_slopes, curved])
        self._centre = self.matrix.mean(axis=0)
        self.matrix -= self._centre
        parts = np.split(self.matrix.var(axis=0), [len(axes)])
        self._stretch = np.concatenate(
            [np.full(len(part), np.sqrt(PRIOR_VARIANCE / (part.sum() or 1))) for part in parts]
        )
        self.matrix *= self._stretch

    def row_model(self, parameters: Array) -> RowModel:
        """The model that gives these parameters' log-odds from a row's original features."""
        weights = parameters[:-1] * by_row(self._stretch, parameters)
        linear, curved = np.split(weights, [self._to_slopes.shape[1]])
        intercept = parameters[-1] - self._centre @ weights
        return RowModel(self._basis, self._to_weights @ curved, intercept, self._to_slopes @ linear, LEAST_FLOOR)


class ShareLikelihood:
    """The deviance of the groups' mean probabilities under a ridge logistic model for each row, or a softmax.

    The parameters are a weight for each column of `design` and then the intercept, with a column for each class if
    there are several. A group counts as the sum of its rows' `weights`, up to `most`.
    """

    def __init__(
        self,
        design: Array,
        groups: Array,
        shares: Array,
        alpha: float,
        weights: Array | None = None,
        most: float = np.inf,
    ) -> None:
        self._design, self._shares = design, shares
        self._mean = averaging(groups, weights)
        self._sizes = np.minimum(np.bincount(groups, weights), most)
        self._penalty = by_row(np.append(np.full(design.shape[1], float(alpha)), 0), shares)

    def flat_start(self, share: Array) -> Array:
        """The parameters that give every row this probability."""
        intercept = logit(share) if self._shares.ndim == 1 else np.log(share + 1e-9)
        return np.concatenate([np.zeros((self._design.shape[1], *np.shape(share))), [intercept]])

    def logits(self, parameters: Array) -> Array:
        return np.asarray(self._design @ parameters[:-1] + parameters[-1])

    def __call__(self, parameters: Array) -> tuple[float, Array]:
        shares = self._shares
        probabilities = from_logits(self.logits(parameters))
        means = (self._mean @ probabilities).clip(1e-12, 1 - 1e-12)
        loss = self._sizes @ rel_entr(as_columns(shares), as_columns(means)).sum(axis=1)
        if shares.ndim == 1:
            in_means = self._sizes * (means - shares) / (means * (1 - means))
            in_logits = (self._mean.T @ in_means) * probabilities * (1 - probabilities)
        else:
            pulls = probabilities * (self._mean.T @ (-self._sizes[:, None] * shares / means))
            in_logits = pulls - probabilities * pulls.sum(axis=1, keepdims=True)
        gradient = np.concatenate([(in_logits.T @ self._design).T, [in_logits.sum(axis=0)]])
        return float(loss + np.sum(self._penalty * parameters**2) / 2), gradient + self._penalty * parameters
