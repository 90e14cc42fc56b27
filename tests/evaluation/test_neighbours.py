import numpy as np
import pytest
from made_up import rows_of
from planted import planted_rows
from scipy.spatial.distance import cdist
from scipy.stats import percentileofscore

from probml_core.evaluation.neighbours import Lists
from probml_core.evaluation.scoreboard import Scoreboard
from probml_core.evaluation.scoring import Scored, score
from probml_core.fitted.lookup import RowLookup
from probml_core.fitted.metric import MAPPED, FittedMap

GOOD = FittedMap(np.diag([2.0, 1, 0.3, 0.3, 0.3]))


def tallies(metric, train, test, **options):
    return Lists(train, test, **options).tallies(metric, train, test)


@pytest.mark.parametrize("past", [False, True])
def test_the_scores_are_as_defined(past):
    X, y = planted_rows(90)
    train, test = map(rows_of(X * [1, 9, 1, 1, 1], y**3).take, np.split(np.arange(90), [50]))
    found = {name: tally.values()[0] for name, tally in tallies(GOOD, train, test, past=past).items()}
    gaps, usual, percentiles, rare = [], [], [], []
    for row in range(len(test)):
        others = train if past else test.take(np.arange(len(test)) != row)
        ten = GOOD.pairwise_distances(test.X[[row]], others.X)[0].argsort()[:10]
        plain = cdist(test.X[[row]], others.X, "seuclidean", V=train.X.var(axis=0))[0]
        gaps.append(np.abs(others.labels[ten] - test.labels[row]).mean())
        usual.append(np.abs(others.labels - test.labels[row]).mean())
        percentiles.append(percentileofscore(plain, plain[ten], "mean").mean() / 100)
        rare.append(np.mean(others.labels[ten] > 0.5))
    gaps, usual, is_rare = np.array(gaps), np.array(usual), test.labels > 0.5
    assert found == pytest.approx(
        {
            "outcome": 1 - gaps.mean() / usual.mean(),
            "resemblance": 1 - 2 * np.mean(percentiles),
            "rare_outcome": 1 - gaps[is_rare].mean() / usual[is_rare].mean(),
            "rare_share": np.mean(np.array(rare)[is_rare]),
        }
    )


def test_a_metric_that_ties_everything_scores_as_chance_on_a_sorted_table():
    X, y = planted_rows(400)
    rows = rows_of(X[y.argsort()], np.sort(y))
    found = tallies(FittedMap(np.zeros((1, 5))), rows, rows)
    assert abs(found["outcome"].values()[0]) < 0.15 and abs(found["resemblance"].values()[0]) < 0.15


def test_a_column_that_names_the_group_gains_nothing_from_the_groups_own_rows():
    groups, rng = np.arange(400) // 20, np.random.default_rng(0)
    rows = rows_of(np.eye(20)[groups] + rng.normal(0, 0.01, (400, 20)), rng.random(20)[groups], groups=groups)
    assert abs(tallies(MAPPED, rows, rows)["outcome"].values()[0]) < 0.2


def test_an_embedding_is_held_against_the_original_columns():
    rows = rows_of(*planted_rows(80))
    embedding = RowLookup(rows.X, np.random.default_rng(0).normal(size=(80, 2)))
    assert abs(score(embedding, rows, rows).scores["resemblance"]) < 0.15


def test_recognising_a_patient_gains_nothing_in_the_lists_the_triplets_or_the_pairs():
    patients, rng = np.arange(400) // 10, np.random.default_rng(0)
    X, labels = np.eye(40)[patients] + rng.normal(0, 0.01, (400, 40)), rng.random(40)[patients]
    rows = rows_of(X, labels, subjects=patients, cv_groups=patients, truth=labels.round())
    found = score(MAPPED, rows, rows).scores
    assert abs(found["outcome"]) < 0.1
    assert [found["triplet_agreement"], found["pair_auc"]] == pytest.approx([0.5, 0.5], abs=0.012)


def test_the_interval_covers_the_usual_gain_in_outcome_without_being_wide():
    def gain(seed):
        rows = rows_of(*planted_rows(100, seed, noise=0.7))
        pair = {"learned": GOOD, "euclidean": MAPPED}
        entries = {name: [[Scored({}, tallies(metric, rows, rows), None)]] for name, metric in pair.items()}
        return Scoreboard(entries).gain("outcome", "euclidean")[2:5]

    gains, low, high = np.array([gain(seed) for seed in range(150)]).T
    assert np.mean((low < gains.mean()) & (gains.mean() < high)) > 0.92
    assert np.mean(high - low) < 1.6 * 3.92 * gains.std()
