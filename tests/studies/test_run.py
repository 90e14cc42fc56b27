from dataclasses import replace
from itertools import count

import numpy as np
import pandas as pd
import pytest
from made_up import changed, when_judging
from planted import group_means, planted_rows
from sklearn import config_context

from probml_core.errors import InputError
from probml_core.methods import METHODS
from probml_core.progress import Stopped, abandoned_when
from probml_core.report import render_report
from probml_core.studies.fitting import Training
from probml_core.studies.noise import Noise
from probml_core.studies.run import Conditions, train


def test_nothing_held_out_and_no_true_class_reaches_the_learner(sample, voters_run):
    dataset, held_out = sample("voters"), voters_run.split.held_out
    features = dataset.features.copy()
    features[held_out] += 5
    labels = np.where(held_out, 1 - dataset.labels, dataset.labels)
    altered = changed(replace(dataset, candidates=features), labels, truth=1 - dataset.targets.truth)
    run = train(altered, voters_run.training, callback=when_judging)
    np.testing.assert_array_equal(run.model.learner.components_, voters_run.model.learner.components_)


@pytest.mark.parametrize(
    ("stage", "words"),
    [("tuning", "neither tuned nor finished"), ("fitting", "not the finished one"), ("judging", "metric is finished")],
)
def test_a_stopped_run_says_where_it_was_stopped(sample, stage, words):
    run = train(sample("concrete"), Training("inml"), callback=lambda progress: progress["stage"] == stage)
    assert run.stopped_in == stage and words in run.warnings[0] and "stopped early" in run.settings
    assert run.model.learner.status_ == ("converged" if stage == "judging" else "stopped")
    assert ("alpha" in run.parameters) == (stage != "tuning")


def test_progress_is_one_record_that_only_moves_forward(sample):
    seen = []
    run = train(sample("concrete"), Training("inml"), callback=seen.append)
    assert all(progress.keys() == {"stage", "done", "iteration", "objective"} for progress in seen)
    assert list(dict.fromkeys(progress["stage"] for progress in seen)) == ["tuning", "fitting", "judging"]
    assert np.diff([progress["done"] for progress in seen]).min() >= 0
    assert seen[-1]["objective"] == run.history["objective"].iloc[-1]


@pytest.mark.parametrize("name", ["inml", "itml", "lmnn", "lowrank", "r2ml", "nca", "mlkr", "xing", "sne"])
def test_a_long_fit_can_be_abandoned_midway(name):
    checkpoints = count()
    with pytest.raises(Stopped), abandoned_when(lambda: next(checkpoints) == 2):
        METHODS[name].build().fit(*planted_rows(noise=1))


def test_the_share_error_is_that_of_the_runs_own_predictor(voters_run):
    test = voters_run.split.test
    means = group_means(voters_run.model.learner.predict_probability(test.X), test.targets.cases)
    learned = voters_run.scores["learned"]
    assert learned["share_error"] == pytest.approx(np.sqrt(np.mean((means - test.labels) ** 2)))
    assert learned["metric_share_error"] == voters_run.verdict.learned != learned["share_error"]


@pytest.mark.parametrize(("name", "method"), [("concrete", "inml"), ("heart", "proportion"), ("concrete", "kpca")])
def test_a_run_and_its_report_are_the_same_when_scikit_learn_gives_data_frames(sample, name, method):
    expected = train(sample(name), Training(method, tune=False))
    with config_context(transform_output="pandas"):
        run = train(sample(name), Training(method, tune=False))
        assert run.verdict.evidence in render_report(run)
    pd.testing.assert_frame_equal(run.scores, expected.scores)


def test_noise_that_spoils_every_label_is_blamed_and_not_the_table(sample):
    with pytest.raises(InputError, match=r"With systematic bias \(shift: 1\).*milder level"):
        train(sample("concrete"), Training("inml"), Conditions(noise=Noise("bias", 1)))
