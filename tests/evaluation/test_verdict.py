import numpy as np
import pytest
from made_up import changed, districts, rows_of
from planted import planted_rows

from probml_core.evaluation.ordering import Ordering
from probml_core.evaluation.scoreboard import Scoreboard
from probml_core.evaluation.scoring import Scored
from probml_core.evaluation.tally import triplet_tally
from probml_core.fitted.metric import MAPPED, FittedMap
from probml_core.studies.fitting import Training
from probml_core.studies.run import train

GOOD, BAD = FittedMap(np.diag([2.0, 1, 0.5, 0.5, 0.5])), FittedMap(np.diag([0.0, 0, 1, 1, 1]))
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def judge_triplets(metric, other, test):
    tallies = [triplet_tally(each, test, test, 200**3) for each in (metric, other)]
    entries = [[[Scored({}, {"triplet_agreement": tally}, None)]] for tally in tallies]
    return Ordering.of(Scoreboard(dict(zip(("learned", "euclidean"), entries, strict=True))), "triplet_agreement")


def test_outcomes():
    test = rows_of(*planted_rows(80, noise=0.3))
    assert [judge_triplets(metric, MAPPED, test).outcome for metric in (GOOD, BAD, MAPPED)] == [
        "better",
        "worse",
        "unclear",
    ]
    assert "too few" in judge_triplets(GOOD, MAPPED, changed(test, labels=np.zeros(80))).evidence


def test_the_interval_covers_the_true_gain_without_being_wide():
    truth = judge_triplets(GOOD, MAPPED, rows_of(*planted_rows(20_000, seed=999, noise=0.7))).gain
    verdicts = [judge_triplets(GOOD, MAPPED, rows_of(*planted_rows(50, seed, noise=0.7))) for seed in range(150)]
    assert np.mean([each.low < truth < each.high for each in verdicts]) > 0.9
    assert np.mean([each.high - each.low for each in verdicts]) < 1.3 * 3.92 * np.std([each.gain for each in verdicts])


def test_copies_of_one_patient_do_not_narrow_the_interval():
    X, y = planted_rows(40, noise=0.7)
    once = judge_triplets(GOOD, MAPPED, rows_of(X, y))
    copied = judge_triplets(
        GOOD, MAPPED, rows_of(np.tile(X, (4, 1)), np.tile(y, 4), cv_groups=np.tile(np.arange(40), 4))
    )
    assert copied.high - copied.low == pytest.approx(once.high - once.low, rel=0.2)


def test_shares_get_a_verdict_without_true_classes():
    run = train(districts(120, noise_columns=15), Training("proportion"))
    assert (run.verdict.outcome, run.verdict.n_units, run.verdict.cross_validated) == ("better", 36, False)
    assert list(run.scores.index) == ["outcome", "resemblance", "share_error", "metric_share_error"]


def test_few_groups_are_cross_validated_and_warned_of():
    run = train(districts(12), Training("proportion", tune=False))
    assert (run.verdict.n_units, run.verdict.cross_validated) == (12, True)
    assert any("too few groups" in warning for warning in run.warnings)


def test_judging_by_folds_reports_progress_and_can_be_stopped():
    def stop_in_the_second_fold(progress):
        return progress["stage"] == "judging" and progress["done"] > 0.8

    run = train(districts(12), Training("proportion", tune=False), callback=stop_in_the_second_fold)
    assert (run.verdict.n_units, run.verdict.cross_validated, run.model.learner.status_) == (4, False, "converged")
    assert "judging it was stopped early" in run.warnings[0]


def test_shares_without_signal_are_called_so():
    run = train(districts(60, ignore=("income",)), Training("proportion"))
    assert run.verdict.outcome != "better"
    assert any("almost no signal" in warning for warning in run.warnings)


@pytest.mark.parametrize(("low", "is_close"), [(-0.05, False), (-0.005, True), (0.005, True), (0.05, False)])
def test_a_close_call_is_named(low, is_close):
    verdict = Ordering("triplet_agreement", 0.6, 0.55, 0.5, low + 0.05, low, low + 0.1, 50)
    assert ("close call" in verdict.evidence) == is_close
