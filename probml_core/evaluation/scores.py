"""Scores of a fitted metric, always on held-out rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.utils import gen_batches

from probml_core.arrays import Array
from probml_core.evaluation.rows import Rows
from probml_core.evaluation.tally import uninformed_predictions
from probml_core.fitted.metric import Metric
from probml_core.labels.arrays import as_points, is_known

N_NEIGHBOURS = 5
# Pair and neighbour scores grow with the square of the rows, so larger tables are scored on a fixed sample.
MAX_PAIR_ROWS = 1000
MAX_QUERY_ROWS = 1000
MAX_VOTING_ROWS = 20_000


@dataclass(frozen=True)
class ScoreDefinition:
    title: str
    meaning: str
    higher_is_better: bool = True

    @property
    def name_in_a_sentence(self) -> str:
        return self.title if self.title.startswith(("G-", "Brier")) else self.title[0].lower() + self.title[1:]


# Precinct totals have no single cases, so these mean nothing there.
OF_SINGLE_CASES = ("outcome", "resemblance")
SCORES = {
    "outcome": ScoreDefinition(
        "Outcome", "How much of the usual gap in label is gone among a row's ten nearest. Chance is 0, and the best 1."
    ),
    "resemblance": ScoreDefinition(
        "Resemblance", "How near those ten are over all the columns. Chance is 0, and Euclidean distance the best."
    ),
    "rare_outcome": ScoreDefinition("Outcome, rarer class", "The outcome score for the rows of the rarer class alone."),
    "rare_share": ScoreDefinition(
        "Neighbours in the rarer class", "For such a row, the share of its ten that are so too."
    ),
    "triplet_agreement": ScoreDefinition(
        "Triplet agreement", "Of two rows, how often the one with the nearer label is closer. Chance is 0.5."
    ),
    "prediction_error": ScoreDefinition(
        "Prediction error", "Root mean square gap between predicted probability and label. Lower is better.", False
    ),
    "share_error": ScoreDefinition(
        "Share error", "Root mean square gap between a group's mean prediction and its share. Lower is better.", False
    ),
    "metric_share_error": ScoreDefinition(
        "Share error, same predictor",
        "The share error of one fixed predictor in each space, which judges the metric alone. Lower is better.",
        False,
    ),
    "pair_auc": ScoreDefinition(
        "Pair AUC", "How often a pair of one class is closer than a mixed pair. Chance is 0.5."
    ),
    "knn_accuracy": ScoreDefinition(
        "5-NN accuracy", "How often the five nearest training rows vote for the true class."
    ),
    "g_mean": ScoreDefinition("G-mean", "The geometric mean of that vote's sensitivity for each class."),
    "pair_accuracy": ScoreDefinition(
        "Pair accuracy", "How often calling the closest pairs alike, and the others unlike, is right."
    ),
    "relative_accuracy": ScoreDefinition(
        "Relative accuracy", "Pair accuracy over that of a standard method (LMNN) told the true classes."
    ),
    "accuracy": ScoreDefinition(
        "Accuracy", "Of several classes, how often the one predicted likeliest is the true one."
    ),
    "row_auc": ScoreDefinition(
        "Row AUC", "How often a true positive of a class gets the higher prediction. Chance is 0.5."
    ),
    "brier": ScoreDefinition(
        "Brier score", "Mean squared gap between prediction and true class. Lower is better.", False
    ),
}


def prediction_scores(predictions: Array, test: Rows) -> dict[str, float]:
    """Scores of predicted probabilities, one for each held-out row."""
    errors, truth = test.targets.errors(predictions), test.targets.true_labels
    mean_square = np.average(errors["residual"] ** 2, weights=errors["size"])
    scores = {test.targets.error: float(np.sqrt(mean_square))}
    if (known := is_known(truth)).any():
        truth, predictions = truth[known], predictions[known]
        columns = zip(*(values.reshape(len(values), -1).T for values in (truth, predictions)), strict=True)
        scores["row_auc"] = float(pd.Series([_auc(*pair) for pair in columns]).mean())
        scores["brier"] = float(np.sum(as_points(predictions - truth) ** 2) / len(truth))
        if truth.ndim > 1:
            scores["accuracy"] = float(np.mean(predictions.argmax(axis=1) == truth.argmax(axis=1)))
    return scores


def class_scores(metric: Metric, train: Rows, test: Rows) -> dict[str, float]:
    """Scores of the distances against true classes. Neighbours vote with their true class."""
    voters, queries = _with_truth(train, MAX_VOTING_ROWS), _with_truth(test, MAX_QUERY_ROWS)
    votes, truth = voters.targets.truth, queries.targets.truth
    if len(voters) < N_NEIGHBOURS or len(queries) < 2:
        return {}
    batches = (metric.pairwise_distances(queries.X[rows], voters.X) for rows in gen_batches(len(queries), 500))
    neighbours = np.vstack([nearest(distances, N_NEIGHBOURS) for distances in batches])
    calls = stats.mode(votes[neighbours], axis=1).mode
    recalls = pd.Series(calls == truth).groupby(truth).mean()
    distances, alike = pairs_of(metric, test)
    if not len(distances):
        return {}
    called_alike = distances <= np.quantile(distances, _alike_by_chance(votes))
    return {
        "pair_auc": _auc(alike, -distances),
        "pair_accuracy": float(np.mean(called_alike == alike)),
        "knn_accuracy": float(np.mean(calls == truth)),
        "g_mean": float(recalls.prod() ** (1 / len(recalls))) if len(recalls) > 1 else np.nan,
    }


def pair_auc(metric: Metric, rows: Rows) -> float:
    if not rows.targets.has_truth:
        return np.nan
    distances, alike = pairs_of(metric, rows)
    return _auc(alike, -distances)


def pairs_of(metric: Metric, rows: Rows) -> tuple[Array, Array]:
    """The distance of each pair of subjects' rows with a true class, and whether the two have the same one."""
    rows = _with_truth(rows, MAX_PAIR_ROWS)
    truth, subjects = rows.targets.truth, rows.targets.subjects
    pairs = np.triu(subjects[:, None] != subjects)
    return metric.pairwise_distances(rows.X)[pairs], (truth[:, None] == truth)[pairs]


def uninformed_scores(train: Rows, test: Rows) -> dict[str, float]:
    """What is reached with no features: chance, the training labels' mean, or the majority class."""
    scores = prediction_scores(uninformed_predictions(train, test), test)
    scores["triplet_agreement"] = scores["pair_auc"] = 0.5
    votes = _with_truth(train, MAX_VOTING_ROWS).targets.truth
    truth = _with_truth(test, MAX_QUERY_ROWS).targets.truth
    if len(votes) and len(truth):
        scores |= {"knn_accuracy": float(np.mean(truth == stats.mode(votes).mode)), "g_mean": 0.0}
        scores["pair_accuracy"] = _alike_by_chance(truth)
    return scores


def nearest(distances: Array, count: int) -> Array:
    """The columns of each row's smallest distances, in no particular order."""
    # A view would keep the whole ranking in memory.
    return np.argpartition(distances, count - 1, axis=1)[:, :count].copy()


def _alike_by_chance(classes: Array) -> float:
    return float(np.sum((np.bincount(classes.astype(int)) / len(classes)) ** 2))


def _with_truth(rows: Rows, most: int) -> Rows:
    return rows.take(np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(rows.targets.truth)))[:most])


def _auc(truth: Array, scores: Array) -> float:
    """The area under the ROC curve. On half a million pairs, sorting is ten times as fast as `roc_auc_score`."""
    negatives, positives = np.sort(scores[truth == 0]), np.sort(scores[truth == 1])
    if not len(negatives) or not len(positives):
        return np.nan
    below = sum(np.searchsorted(negatives, positives, side).mean() for side in ("left", "right"))
    return float(below / 2 / len(negatives))
