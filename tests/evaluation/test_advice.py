import numpy as np
import pandas as pd
import pytest
from made_up import ONE_SPLIT, dataset_of, districts
from planted import planted_rows

from probml_core.evaluation.comparison import Comparison
from probml_core.evaluation.scoring import Scored
from probml_core.evaluation.tally import Tally
from probml_core.labels.targets import Targets
from probml_core.studies.alternative import better_alternative
from probml_core.studies.fitting import Training
from probml_core.studies.noise import Noise
from probml_core.studies.run import Conditions, train
from probml_core.tables.labels import Probability

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def run_on(X, y, method="inml", conditions=None, **parameters):
    frame = pd.DataFrame(X).add_prefix("x")
    dataset = dataset_of(frame.assign(p=y), Probability("p"), keep=tuple(frame))
    return train(dataset, Training(method, parameters, tune=False), conditions)


def test_on_a_plain_score_it_says_that_a_regression_does_as_well_and_what_the_metric_adds():
    run = run_on(*planted_rows(600, noise=0.3), shrinkage=0.2)
    assert run.advice.outcome == "better" and not run.advice.warns_against_predicting
    assert "a plain regression" in run.advice.lines["Plain rivals"]
    assert run.advice.lines["Plain rivals"].endswith("neighbours that look more alike.")
    assert list(run.scores) == ["learned", "euclidean", "uninformed"]
    assert run.all_scores.loc["resemblance", "regression"] < 0.5 < run.scores.loc["resemblance", "learned"]


def test_labels_without_signal_are_good_for_nothing():
    run = run_on(planted_rows(ONE_SPLIT)[0], np.random.default_rng(5).random(ONE_SPLIT))
    assert run.advice.outcome == "unclear" and run.advice.lines["Predicting"].startswith("Do not use it to predict")
    assert better_alternative(run) is None


def test_a_metric_that_loses_a_rare_class_is_warned_against_and_profile_ml_offered():
    X = np.random.default_rng(0).normal(size=(900, 3))
    run = run_on(X, np.where(np.abs(X[:, 1]) > 1.5, 0.9, 0.2 + 0.03 * X[:, 0]).clip(0, 1), "lda", threshold=0.22)
    assert run.advice.headline.startswith("Do not use it to find similar cases")
    assert run.advice.lines["The rarer class"].endswith("For these cases, prefer Euclidean distance.")
    assert "prefer extra trees" in run.advice.lines["Predicting"]
    assert "end clearly more alike" in better_alternative(run).reason


def test_the_rivals_learn_from_the_same_noisy_rows():
    clean, noisy = (
        run_on(*planted_rows(ONE_SPLIT), conditions=Conditions(noise=noise)) for noise in (None, Noise("flip", 0.4))
    )
    assert (noisy.all_scores - clean.all_scores).loc["prediction_error", ["regression", "trees"]].min() > 0.1


def test_shares_are_set_against_a_share_trained_regression():
    run = train(districts(40), Training("proportion", tune=False))
    assert "share-trained regression" in run.advice.lines["Plain rivals"] and "its group's share" in run.basis


def test_a_small_table_is_judged_on_repeated_splits_whatever_the_seed():
    X, y = planted_rows(90, noise=1)
    runs = [run_on(X, y, conditions=Conditions(seed=seed)) for seed in range(2)]
    assert all(run.verdict.cross_validated and run.verdict.n_units == 90 and "9 splits" in run.basis for run in runs)
    assert runs[0].verdict == runs[1].verdict and set(runs[0].split.test.index) != set(runs[1].split.test.index)
    assert run_on(X[::-1], y[::-1]).verdict.gain == pytest.approx(runs[0].verdict.gain, abs=0.02)
    for fold in runs[0].judgement().folds[0]:
        assert len(fold.train) == 60 and not set(fold.train.index) & set(fold.test.index)


@pytest.mark.parametrize("labels", [np.linspace(0, 1, 10), np.arange(12) < 1, np.arange(14) < 2], ids=str)
def test_the_smallest_tables_get_words_and_no_claim(labels):
    run = run_on(planted_rows(len(labels))[0], 1.0 * labels, "profile", Conditions(seed=2))
    assert run.advice.outcome == "unclear" and "nan" not in str(run.advice)


def verdict_on(outcomes, resemblances, spread=0.001):
    """From 100 rows' scores, each given as the learned metric's, Euclidean distance's and any extra trees'."""
    wobble = np.random.default_rng(0).normal(0, spread, (3, 100))

    def scored(side):
        means = {"outcome": outcomes[side], "resemblance": resemblances[side]}
        columns = {name: (mean + wobble[side], np.zeros(100), np.ones(100)) for name, mean in means.items()}
        return [[Scored({}, {name: Tally.by(np.arange(100), own) for name, own in columns.items()}, None)]]

    trees = {"trees": scored(2)} if len(outcomes) > 2 else {}
    return Comparison({"learned": scored(0), "euclidean": scored(1), **trees}, Targets.of(np.zeros(100)))


@pytest.mark.parametrize(
    ("outcomes", "resemblances", "outcome", "words"),
    [
        ((0.48, 0.45), (0.9, 0.98), "better", "Use it"),
        ((0.10, 0.09), (0.9, 0.98), "unclear", "columns tell little of the label"),
        ((0.14, 0.02), (0.9, 0.98), "unclear", "columns tell little of the label"),
        ((0.11, 0.04, 0.14), (0.8, 0.9, 0.1), "unclear", "columns tell little of the label"),
        ((0.11, 0.04, 0.45), (0.8, 0.9, 0.1), "unclear", "clearly more alike by extra trees"),
        ((0.46, 0.45), (0.9, 0.98), "unclear", "too little over Euclidean"),
        ((0.60, 0.45), (0.16, 0.98), "unclear", "look too little like the case"),
        ((0.40, 0.45), (0.9, 0.98), "worse", "Do not use it"),
    ],
)
def test_praise_takes_a_gain_that_matters_and_a_useful_level_of_both_scores(outcomes, resemblances, outcome, words):
    verdict = verdict_on(outcomes, resemblances)
    assert verdict.outcome == outcome and words in verdict.headline


def test_a_close_call_is_part_of_the_headline():
    clear, close = (verdict_on((0.48, 0.45), (0.9, 0.98), spread) for spread in (0.001, 0.15))
    assert close.outcome == "better" and "close call" in close.headline and "close call" not in clear.headline
