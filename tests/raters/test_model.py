from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up import dataset_of

from probml_core import RaterModel
from probml_core.errors import InputError
from probml_core.evaluation.split import make_split
from probml_core.labels.panel import Panel
from probml_core.raters.labels import own_panel, recommend
from probml_core.raters.review import SIMULATED_ACCURACIES, Review, simulated_panel
from probml_core.studies.noise import Noise
from probml_core.tables.labels import Raters

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(3, size=600)
X = np.eye(3)[TRUTH] + 0.5 * RNG.normal(size=(600, 3))
PANEL, _ = simulated_panel(np.eye(3)[TRUTH], ("a", "b", "c"))


def test_it_finds_the_raters_accuracies_and_beats_the_majority():
    plain, helped = RaterModel().fit(PANEL.answers), RaterModel().fit(PANEL.answers, X)
    np.testing.assert_allclose(plain.raters_["accuracy"], sorted(SIMULATED_ACCURACIES), atol=0.05)
    found = (PANEL.counts, plain.probabilities_.reindex(range(600)).to_numpy(), helped.probabilities_.to_numpy())
    majority, modelled, with_features = (np.mean(each.argmax(axis=1) == TRUTH) for each in found)
    assert majority < modelled < with_features


def test_the_probabilities_follow_from_the_confusions_by_bayes_rule():
    model = RaterModel(tol=1e-12, max_iter=2000).fit(PANEL.answers)
    prior = (model.probabilities_.sum() + 1) / (len(model.probabilities_) + 3)
    for item, own in list(PANEL.answers.groupby("item"))[:5]:
        joint = prior * np.prod([model.confusions_.loc[rater][said] for _, rater, said in own.to_numpy()], axis=0)
        np.testing.assert_allclose(model.probabilities_.loc[item], joint / joint.sum(), atol=1e-8)


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        (PANEL.answers.drop(columns="rater"), "lacks “rater”"),
        (PANEL.answers.assign(answer="a"), "all the same"),
        (PANEL.answers.assign(item=PANEL.answers["item"] + 1), "“600” is no position"),
    ],
)
def test_bad_answers_name_the_cause(answers, message):
    with pytest.raises(InputError, match=message):
        RaterModel().fit(answers, X)


def test_the_model_is_recommended_only_where_it_predicts_better():
    assert recommend(PANEL, X).prefers_model
    rng = np.random.default_rng(1)
    said = rng.random((400, 9)) < rng.random((400, 1))
    equals = pd.DataFrame(said).stack().rename_axis(["item", "rater"]).rename("answer").reset_index()
    assert not recommend(Panel(equals.astype({"rater": "category", "answer": "category"}), 400)).prefers_model


def test_nothing_is_told_of_a_rater_with_few_answers_or_of_positions():
    is_worst = PANEL.answers["rater"] == "Simulated, 50% right"
    review = Review.of(PANEL.where(~is_worst | (is_worst.cumsum() < 10)))
    assert review.raters["accuracy"].isna().sum() == 1 and "Nothing can be told of 1 rater" in review.caveats[1]
    assert Review.of(replace(PANEL, are_people=False)).raters.empty


@pytest.fixture
def wide():
    columns = PANEL.answers.pivot(index="item", columns="rater", values="answer").reindex(range(600))
    return columns.set_axis([f"r{k}" for k in range(6)], axis=1).join(pd.DataFrame(X).add_prefix("x"))


RATERS = Raters(tuple(f"r{k}" for k in range(6)), ("a",))


def test_the_model_sees_training_rows_alone_and_held_out_labels_stay_votes(wide):
    votes, modelled = (make_split(dataset_of(wide, RATERS, rater_model=is_on)) for is_on in (False, True))
    np.testing.assert_array_equal(modelled.test.labels, votes.test.labels)
    errors = (np.nanmean((split.train.labels - (TRUTH[split.train.index] == 0)) ** 2) for split in (modelled, votes))
    assert next(errors) < next(errors) / 2
    wide.loc[votes.test.index, "r5"] = "a"
    np.testing.assert_array_equal(
        make_split(dataset_of(wide, RATERS, rater_model=True)).train.labels, modelled.train.labels
    )


def test_what_ifs_give_the_labels_of_the_remaining_raters(wide):
    split = make_split(dataset_of(wide, RATERS))
    for noise, left in ((Noise("without_rater", 1, named=("R1",)), "02345"), (Noise("best_raters", 2), "45")):
        expected = dataset_of(wide, replace(RATERS, raters=tuple(f"r{k}" for k in left))).targets.take(
            split.train.index
        )
        targets = noise.apply(split).train.targets
        np.testing.assert_allclose([targets.labels, targets.votes], [expected.labels, expected.votes])
    assert len(own_panel(split.train.targets).answers) == split.train.targets.votes.sum()


def panel_of(said, names):
    frame = pd.DataFrame(said, columns=names).rename_axis(index="item", columns="rater").stack().rename("answer")
    return Panel(frame.reset_index().astype({"rater": "category", "answer": "category"}), len(said))


def test_raters_who_agree_by_chance_get_no_accuracy_and_no_model():
    panel = panel_of(np.random.default_rng(1).choice(list("abc"), (200, 3)), ["x", "y", "z"])
    review = Review.of(panel)
    assert review.raters["accuracy"].isna().all() and "no consensus" in review.caveats[0]
    assert not recommend(panel).prefers_model


def test_confusions_show_only_answers_that_were_given_and_nameless_answers_are_named():
    truth = np.tile(list("abc"), 40)
    panel = panel_of(np.column_stack([truth, truth, np.where(truth == "c", "a", truth)]), ["x", "y", "z"])
    np.testing.assert_allclose(Review.of(panel).confusions.loc["z"], [[1, 0, 0], [0, 1, 0], [1, 0, 0]], atol=0.01)
    answers = panel.answers
    nameless = replace(panel, answers=answers.assign(rater=answers["rater"].mask(answers["item"] < 20)))
    assert "the 60 answers without a name" in Review.of(nameless).caveats[-1]
    assert np.isfinite(recommend(nameless).model)
