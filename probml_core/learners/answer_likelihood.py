"""FeedbackML's model of an answer: P(alike) = σ(s · (b − log d)), with d a weighted sum of a pair's parts."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from probml_core.arrays import Array

# The standard deviations of the priors: of a log weight, of b, of log s, and of an expert's own shift of b.
WEIGHT_SPREAD = 3.5
THRESHOLD_SPREAD = 1.0
SHARPNESS_SPREAD = 0.5
EXPERT_SPREAD = 0.5
USUAL_SHARPNESS = 3.0
# So that one slip of the hand cannot outweigh many good answers.
LAPSE = 0.02
LEAST_DISTANCE = 1e-6
# Each view takes a fit, so in a crowd all but the busiest experts share one.
MAX_VIEWS = 8


@dataclass(frozen=True, eq=False)
class AnswerLikelihood:
    """A point holds a logarithm for each part's weight, then b, log s and each expert's shift. All are 0 at the prior.

    A weight is (start + lift) · eᶿ − lift. It equals `start` at the prior, and with the lift can grow from nothing.
    """

    start: Array
    lift: Array
    threshold: float
    n_experts: int = 1

    @property
    def spreads(self) -> Array:
        """The standard deviation of the prior on each entry of a point."""
        counts = len(self.start), 1, 1, self.n_experts
        return np.repeat([WEIGHT_SPREAD, THRESHOLD_SPREAD, SHARPNESS_SPREAD, EXPERT_SPREAD], counts)

    def weights(self, point: Array) -> Array:
        return np.asarray(self.start + (self.start + self.lift) * np.expm1(point[: len(self.start)])).clip(min=0)

    def logits(self, point: Array, parts: Array, experts: Array | None = None) -> tuple[Array, Array]:
        """Each pair's log-odds of being called alike, and their slopes in the point.

        Without `experts`, they are those of an expert of the usual strictness.
        """
        weights = self.weights(point)
        shift, log_sharpness, *own_shifts = point[len(self.start) :]
        who = np.zeros((len(parts), self.n_experts)) if experts is None else np.eye(self.n_experts)[experts]
        distances = parts @ weights + LEAST_DISTANCE
        sharpness = USUAL_SHARPNESS * np.exp(log_sharpness)
        margins = self.threshold + shift + who @ own_shifts - np.log(distances)
        in_weights = -parts * (weights + self.lift) / distances[:, None]
        return sharpness * margins, sharpness * np.column_stack([in_weights, np.ones(len(parts)), margins, who])

    def loss(self, point: Array, parts: Array, alike: Array, experts: Array) -> tuple[float, Array]:
        """Minus the log posterior, less a constant, and its gradient."""
        logits, slopes = self.logits(point, parts, experts)
        signs = np.where(alike, 1, -1)
        scaled = point / self.spreads
        meant = expit(signs * logits)
        said = LAPSE + (1 - 2 * LAPSE) * meant
        in_logits = -signs * (1 - 2 * LAPSE) * meant * (1 - meant) / said
        return float(scaled @ scaled / 2 - np.log(said).sum()), scaled / self.spreads + in_logits @ slopes

    def likeliest(self, parts: Array, alike: Array, experts: Array, *, with_weights: bool = True) -> Array:
        """The point of the highest posterior. Unless `with_weights`, the weights stay at the prior."""
        n_weights = len(self.start)
        low, high = -5 * self.spreads, 5 * self.spreads
        if with_weights:
            with np.errstate(divide="ignore"):
                at_weight_zero = np.log(self.lift / (self.start + self.lift))
            low[:n_weights] = np.maximum(at_weight_zero, low[:n_weights])
        else:
            low[:n_weights] = high[:n_weights] = 0
        prior = np.zeros(len(self.spreads))
        found = minimize(self.loss, prior, (parts, alike, experts), "L-BFGS-B", jac=True, bounds=np.c_[low, high])
        return np.asarray(found.x)

    def covariance(self, point: Array, parts: Array, experts: Array) -> Array:
        """The point's posterior covariance, by Laplace's approximation with Fisher's information."""
        logits, slopes = self.logits(point, parts, experts)
        information = (slopes.T * expit(logits) * expit(-logits)) @ slopes
        return np.asarray(np.linalg.inv(information + np.diag(self.spreads**-2.0)))


class View(NamedTuple):
    """One idea of what is alike: the answers that share it, and their likeliest point."""

    model: AnswerLikelihood
    parts: Array
    alike: Array
    experts: Array
    point: Array

    @classmethod
    def of(cls, model: AnswerLikelihood, parts: Array, alike: Array, experts: Array) -> Self:
        return cls(model, parts, alike, experts, model.likeliest(parts, alike, experts))

    @property
    def covariance(self) -> Array:
        return self.model.covariance(self.point, self.parts, self.experts)

    @property
    def log_evidence(self) -> float:
        """How likely the answers are over the whole prior, by Laplace's approximation."""
        loss, _ = self.model.loss(self.point, self.parts, self.alike, self.experts)
        return float(np.linalg.slogdet(self.covariance)[1] / 2 - np.log(self.model.spreads).sum() - loss)


def views_of(model: AnswerLikelihood, parts: Array, alike: Array, experts: Array) -> list[View]:
    """One view for all the experts, or one for each if that explains their answers better.

    One set of weights cannot fit experts who go by different columns. It takes one of them for careless, or settles on
    a column that neither looked at. The view that holds the last answer comes last.
    """
    shared = View.of(model, parts, alike, experts)
    if len(np.unique(experts)) < 2:
        return [shared]
    ranks = np.argsort(np.argsort(-np.bincount(experts), kind="stable"))
    owners = ranks[experts].clip(max=MAX_VIEWS - 1)
    members = sorted((np.flatnonzero(owners == owner) for owner in np.unique(owners)), key=np.max)
    apart = [View.of(model, parts[own], alike[own], experts[own]) for own in members]
    return apart if sum(view.log_evidence for view in apart) > shared.log_evidence else [shared]
