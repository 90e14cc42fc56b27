"""Triplet agreement: how often a metric puts the row with the nearer label closer."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from probml_core.arrays import Array
from probml_core.fitted.metric import MAPPED, Mapper, Metric
from probml_core.labels.arrays import as_points, is_known
from probml_core.learners import checks
from probml_core.learners.triplets import MIN_BLOCK_SIZE, Triplets, batches, cut_into_blocks
from probml_core.progress import checkpoint

# Every triplet of up to 200 rows is scored. Larger tables are scored in blocks that hold millions.
SCORED_TRIPLETS = 200**3
MAX_SCORED_ROWS = 50_000


def tally_triplets(
    metrics: Sequence[Metric],
    X: Array,
    labels: Array,
    weights: Array | None = None,
    budget: int = SCORED_TRIPLETS,
    *,
    strict: bool = False,
    subjects: Array | None = None,
) -> tuple[Array, Array]:
    """For each row, how many triplets hold it, and how many of those each metric puts in the right order.

    Equal distances count half, or if `strict` as wrong, which takes half the time. Unlabelled rows are in no
    triplet. `labels` are points, as from `as_points`. Rows that share one of the `subjects` are not compared.
    Returns arrays of shapes (n_rows,) and (n_metrics, n_rows).
    """
    total, wrong = np.zeros(len(X)), np.zeros((len(metrics), len(X)))
    rng = np.random.RandomState(0)
    scored = rng.permutation(np.flatnonzero(is_known(labels)))[:MAX_SCORED_ROWS]
    if len(scored) < 3:
        return total, wrong
    block_size = max(MIN_BLOCK_SIZE, int(np.sqrt(budget / len(scored))))
    blocks = scored[cut_into_blocks(labels[scored], block_size, rng)]
    for rows in batches(blocks):
        checkpoint()
        triplets = Triplets(
            labels[rows],
            None if weights is None else weights[rows],
            subjects=None if subjects is None else subjects[rows],
        )
        all_violated = np.zeros((*rows.shape, rows.shape[1]))
        np.add.at(total, rows, triplets.involvement(all_violated, 1.0))
        for metric, count in zip(metrics, wrong, strict=True):
            distances = np.stack([metric.pairwise_distances(X[block]) for block in rows])
            rounding = 1e-12 * distances.max() or 1.0
            margins = [rounding] if strict else [-rounding, rounding]
            violated = [triplets.involvement(distances, margin) for margin in margins]
            np.add.at(count, rows, np.mean(violated, axis=0))
    return total, total - wrong


def triplet_agreement(metric: Metric, X: Array, labels: Array, weights: Array | None = None) -> float:
    """The share of triplets whose near row is closer than their far row, or NaN if there is no triplet."""
    total, right = tally_triplets([metric], X, labels, weights)
    return float(right.sum() / total.sum()) if total.any() else np.nan


def score_by_triplets(
    learner: Mapper, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, ordered: bool = False
) -> float:
    """Triplet agreement for an estimator's `score`, whose input is not yet checked."""
    mapped = np.asarray(learner.transform(X))
    weights = None if sample_weight is None else checks.check_weights(sample_weight, len(mapped))
    points = as_points(checks.check_probabilities(y, len(mapped), several=True), ordered)
    return triplet_agreement(MAPPED, mapped, points, weights)
