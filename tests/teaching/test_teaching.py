from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up import dataset_of, quick_model, when_judging
from scipy.special import expit

from probml_core import FeedbackML
from probml_core.errors import InputError
from probml_core.evaluation.scoring import score
from probml_core.evaluation.split import make_split
from probml_core.model import fit_model
from probml_core.model_file import from_bytes, to_bytes
from probml_core.report import render_report
from probml_core.studies.fitting import Training
from probml_core.studies.run import carry_out, train
from probml_core.tables.labels import NoLabel, Probability
from probml_core.tables.votes import Vote
from probml_core.teaching.answers import Pair
from probml_core.teaching.cases import CaseChooser
from probml_core.teaching.change import before_and_after
from probml_core.teaching.course import AnswerByAnswer
from probml_core.teaching.pairs import PairTeacher, describe_experts, describe_shift
from probml_core.teaching.source import Source


def frame_of(n_rows, seed=0):
    frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(n_rows, 4)), columns=list("abcd"))
    return frame.assign(p=expit(2 * np.sin(2 * frame["a"]) + frame["b"] * frame["d"]))


@pytest.fixture(scope="module")
def run():
    return train(dataset_of(frame_of(150), Probability("p")), Training("inml", tune=False))


def dialogue(run, column, expert="", count=15):
    teacher, values, pairs = PairTeacher(run.model.learner, run.split.train), run.split.dataset.features[column], ()
    for _ in range(count):
        first, second = teacher.next_pair(pairs)
        pairs += (Pair(first, second, bool(abs(values[first] - values[second]) < 0.5), expert),)
    return pairs


def test_the_taught_metric_is_saved_and_the_predictions_stay(run):
    pairs, frame = dialogue(run, "c"), frame_of(150)
    assert not run.split.held_out[[pair[:2] for pair in pairs]].any()
    assert describe_shift(PairTeacher(run.model.learner, run.split.train).shares(pairs)).startswith("“c”")
    plain, taught = fit_model(run), from_bytes(to_bytes(fit_model(run.taught(pairs))))
    weights = np.sum(taught.components**2, axis=0)
    assert weights[2] > 0.5 * weights.sum() and taught.about["taught_pairs"] == 15
    assert plain.apply(frame)["predicted_probability"].equals(taught.apply(frame)["predicted_probability"])


@pytest.mark.parametrize("said", [(), (None,), (True, False)])
def test_no_answer_that_counts_means_no_change(run, said):
    taught = run.taught(tuple(Pair(0, 1, alike) for alike in said))
    np.testing.assert_array_equal(taught.model.components, run.model.components)


def test_each_answer_is_predicted_from_those_before_it(run):
    pairs, X = dialogue(run, "c", count=6), run.split.all_features()
    places, said = [pair[:2] for pair in pairs], [pair.alike for pair in pairs]
    chance = FeedbackML(run.model.learner).fit(X, places[:5], said[:5]).predict_alike(X, places[5:])[0]
    assert PairTeacher(run.model.learner, run.split.train).forecasts(pairs)[5, 0] == pytest.approx(
        chance if said[5] else 1 - chance
    )


def test_a_taught_run_is_scored_on_the_rows_that_no_answer_is_about():
    dataset = dataset_of(frame_of(600), Probability("p"))
    run = train(dataset, Training("inml", tune=False))
    test = run.split.test
    pairs = dialogue(run, "c") + tuple(Pair(*test.index[[place, place + 1]], True) for place in range(10))
    taught = run.taught(pairs)
    for name, metric in {"learned": taught.model.metric, "untaught": run.model.metric}.items():
        expected = score(metric, run.split.train, test.take(np.arange(11, len(test))), run.predictor).scores
        assert taught.all_scores[name].to_dict() == pytest.approx(expected)
    assert "Worse" in before_and_after(taught.advice)["Change"].tolist()
    direct = carry_out(taught.plan, dataset)
    pd.testing.assert_frame_equal(direct.all_scores, taught.all_scores)


def test_answers_about_every_row_leave_no_verdict_but_the_ranges(run):
    taught = run.taught([Pair(row, row + 1, row % 4 == 0) for row in range(0, 150, 2)])
    model = from_bytes(to_bytes(fit_model(taught)))
    assert taught.all_scores.empty and taught.advice.outcome == "unclear" and model.about["scores"] == {}
    assert model.about["advice"].startswith("It has no verdict") and "It has no verdict" in render_report(taught)
    np.testing.assert_array_equal(model.label_range.reach, fit_model(run).label_range.reach)


def test_experts_are_told_apart_and_pooled(run):
    teacher, pairs = (
        PairTeacher(run.model.learner, run.split.train),
        dialogue(run, "c", "Ann") + dialogue(run, "d", "Bo"),
    )
    words = describe_experts(teacher.shares_by_expert(pairs), pairs)
    assert words == "“Ann” gives “c” more weight, and “Bo” gives “d” more weight."
    first, second, said, experts = zip(*pairs, strict=True)
    pooled = FeedbackML(run.model.learner).fit(run.split.all_features(), np.c_[first, second], said, experts)
    np.testing.assert_allclose(teacher.shares(pairs), pooled.shares_)


def test_a_course_gives_the_same_however_the_answers_came():
    def course():
        return AnswerByAnswer(
            (), lambda state, seen, known: (*state, seen[known:]), lambda state, new: [(len(state), 0)] * len(new)
        )

    answers, singly = tuple(range(100)), course()
    for count in (*range(101), 50, 99):
        singly.after(answers[:count])
    singly.after((*answers[:97], -1, -2))
    assert singly.after(answers) == course().after(answers) and sum(singly.after(answers)[0], ()) == answers


def test_the_first_cases_are_a_spread_and_labels_then_get_predicted():
    rng = np.random.default_rng(0)
    cluster = np.repeat(range(4), [70, 20, 20, 10])
    corners = 4 * np.column_stack([cluster % 2, cluster // 2]) + rng.normal(0, 0.2, (120, 2))
    chooser, votes = CaseChooser(dataset_of(pd.DataFrame(corners, columns=["a", "b"]), NoLabel()), 0.3, 0), ()
    for _ in range(14):
        (row,) = chooser.next_rows(votes, chooser.pool(votes, labelled=False))
        votes += (Vote(row, ("no", "yes")[cluster[row] % 2]),)
    assert set(cluster[[vote.row for vote in votes[:4]]]) == {0, 1, 2, 3} and len(set(votes)) == 14
    own, flat = np.nanmean(chooser.forecasts(votes), axis=0)
    assert own < flat / 2


def test_labels_lower_the_held_out_error_and_held_out_rows_are_never_asked_about():
    frame = frame_of(200)
    dataset = dataset_of(frame.assign(p=frame["p"][:60]), Probability("p"))
    chooser, held_out = CaseChooser(dataset, 0.5, 0), make_split(dataset, 0.5).held_out
    assert not any(held_out[chooser.pool((), labelled=kind)].any() for kind in (True, False))
    rows = chooser.next_rows((), chooser.pool((), labelled=False), 60)
    scores = chooser.held_out(tuple(Vote(row, str(frame["p"][row])) for row in rows)).set_index("Score")
    assert rows.min() >= 60 and scores.loc["Prediction error", "Change"] == "Better"


@pytest.fixture(scope="module")
def earlier():
    frame = frame_of(200, seed=1).rename(columns=str.upper).assign(gone=np.arange(200) % 7)
    return quick_model(dataset_of(frame.iloc[:, ::-1], Probability("P")), Training("profile", tune=False))


def test_starting_from_a_model_helps_is_judged_and_is_saved(earlier):
    dataset = dataset_of(frame_of(50), Probability("p"))
    run = train(dataset, Training("profile", tune=False, source=Source("old", earlier)))
    errors = run.all_scores.loc["prediction_error"]
    assert errors["learned"] < 0.7 * errors["afresh"] and "helped" in run.advice.lines["The earlier model"]
    assert errors["afresh"] == train(dataset, Training("profile", tune=False)).scores.loc["prediction_error", "learned"]
    assert any("also uses “gone”" in warning for warning in run.warnings) and "source" not in run.parameters
    model = fit_model(run)
    chained = quick_model(dataset, Training("profile", tune=False, source=Source("last", model)))
    for each in (model, chained):
        pd.testing.assert_frame_equal(from_bytes(to_bytes(each)).apply(frame_of(9, 2)), each.apply(frame_of(9, 2)))


def test_a_linear_model_as_the_source_and_one_that_saw_the_held_out_rows():
    run = train(dataset_of(frame_of(300), Probability("p")), Training("inml", tune=False), callback=when_judging)
    training = Training("profile", tune=False, source=Source("old", fit_model(run)))
    started = train(run.split.dataset, training, callback=when_judging)
    assert any("rows with the same values as held-out ones" in warning for warning in started.warnings)
    model = fit_model(started)
    pd.testing.assert_frame_equal(from_bytes(to_bytes(model)).apply(frame_of(9)), model.apply(frame_of(9)))


def test_a_source_that_cannot_serve(earlier, run):
    dataset, training = run.split.dataset, Training("profile", source=Source("old", earlier))
    for words, data, changed in (
        ("shares no column", dataset_of(frame_of(40).add_prefix("x"), Probability("xp")), {}),
        ("cannot start from", dataset, {"method": "inml"}),
        ("metric only", dataset, {"source": Source("old", fit_model(run).metric_only())}),
    ):
        with pytest.raises(InputError, match=words):
            train(data, replace(training, **changed))
    shifted = make_split(dataset_of(frame_of(40).eval("a = a * 10 + 100"), Probability("p")))
    assert "“A” lies far" in training.source.warnings(shifted)[-1]
