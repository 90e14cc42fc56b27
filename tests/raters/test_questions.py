"""Who is off, how many raters are needed, why they disagree, and what to ask next."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up import dataset_of

from probml_core.errors import InputError
from probml_core.evaluation.split import make_split
from probml_core.labels.bias import TwoWayFit
from probml_core.labels.panel import Panel
from probml_core.raters.camps import rater_camps, shapes
from probml_core.raters.reasons import find_reasons
from probml_core.raters.reliability import Reliability
from probml_core.raters.review import Review
from probml_core.raters.tendencies import tendencies
from probml_core.report.raters import next_section, rater_sections, who_section, why_section
from probml_core.studies import designs
from probml_core.studies.noise import Noise
from probml_core.tables.labels import Answers, NoLabel, Probability, Raters, Score
from probml_core.tables.votes import Vote

N = 300
NAMES = tuple("ABCDE")
CASES = np.arange(N)


def ratings(seed, shifts=(0, 0, 0, 0, 0), noise=0.6):
    rng = np.random.default_rng(seed)
    level = rng.normal(size=(N, 1))
    return level[:, 0], (3 + level + shifts + noise * rng.normal(size=(N, len(shifts)))).round().clip(1, 5)


def panel_of(said, **fields):
    answers = pd.DataFrame(said).rename(columns=dict(enumerate(NAMES))).stack().dropna().reset_index()
    answers = answers.set_axis(["item", "rater", "answer"], axis=1).astype({"rater": "category", "answer": "category"})
    return Panel(answers, len(said), **{"ordered": True, "ratings": tuple(answers["answer"].cat.categories)} | fields)


def table_of_ratings(level, said, **columns):
    return pd.DataFrame(said, columns=NAMES[: said.shape[1]]).assign(size=level + np.sin(CASES), **columns)


def test_the_raters_levels_are_those_of_ordinary_least_squares():
    rng = np.random.default_rng(0)
    items, raters, values, weights = CASES % 60, rng.integers(7, size=N), rng.normal(size=N), rng.uniform(0.5, 2, N)
    design = np.hstack([np.eye(7)[raters], np.eye(60)[items]]) * np.sqrt(weights)[:, None]
    expected = np.linalg.lstsq(design, values * np.sqrt(weights))[0][:7]
    levels = TwoWayFit(items, raters, weights).levels(values)
    assert np.allclose(levels - levels[0], expected - expected[0], atol=1e-5)


def test_a_planted_bias_is_found_although_that_rater_sees_the_low_cases_and_others_are_seldom_named():
    found = []
    for seed in range(40):
        level, said = ratings(seed, (0.5, 0, 0, 0, 0))
        said[level > 0.7, 0] = np.nan
        found.append(tendencies(panel_of(said), CASES))
    planted = pd.DataFrame([each.loc["A"] for each in found])
    assert (abs(planted["bias"] - 0.5) < 0.1).mean() >= 0.85 and (planted["finding"] == "rates high").all()
    assert np.mean([(each["finding"].drop("A") != "").any() for each in found]) <= 0.05


@pytest.mark.parametrize("is_cut", [False, True], ids=["ratings", "yes and no"])
def test_bias_is_told_from_carelessness(is_cut):
    for seed in range(5):
        _, said = ratings(seed, (-1.2, -0.5, -0.5, -0.5, -0.5))
        said[:, 1] = np.random.default_rng(seed).integers(1, 6, N)
        found = tendencies(panel_of(1 * (said > 2) if is_cut else said), CASES)
        assert found["finding"].tolist() == ["rates low", "careless", "", "", ""]


def test_among_classes_only_carelessness_is_told_and_of_two_raters_neither_is_named():
    said = np.array([3, 1, 5, 2, 4])[ratings(0, noise=0.3)[1].astype(int) - 1]
    said[:, 4] = np.random.default_rng(0).integers(1, 6, N)
    found = tendencies(panel_of(said, ordered=False), CASES)
    assert found.to_dict("list") == {"finding": ["", "", "", "", "careless"]}
    review = Review.of(panel_of(ratings(0, (0.5, 0))[1]))
    assert not review.raters["finding"].any()
    assert (
        "points higher than “B”" in who_section(review).answer and "nothing tells which" in who_section(review).answer
    )


def test_teams_that_share_no_case_are_not_compared():
    _, said = ratings(1, (0, 0, 0, 1, 1, 1))
    said[:150, :3] = said[150:, 3:] = np.nan
    assert not tendencies(panel_of(said), CASES)["finding"].any()


@pytest.mark.parametrize("label", [Raters(NAMES[:3], mean=True), Raters(NAMES[:3], at_least=4)])
def test_a_corrected_label_no_longer_depends_on_who_saw_the_case(label):
    level, said = ratings(2, (1, 0, 0), noise=0.4)
    fair = dataset_of(table_of_ratings(*ratings(2, (0, 0, 0), noise=0.4)), label).labels
    said[::2, 0] = said[1::2, 1] = np.nan
    plain, corrected = (
        dataset_of(table_of_ratings(level, said), label, correct_bias=on).labels - fair for on in (False, True)
    )
    gap, left = (own[1::2].mean() - own[::2].mean() for own in (plain, corrected))
    assert gap > 0.08 and abs(left) < gap / 4


def test_the_intraclass_correlations_of_shrout_and_fleiss():
    """Psychological Bulletin 1979;86:420-428, Tables 2 and 4."""
    said = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]])
    for are_people, expected in ((False, (0.17, 0.44)), (True, (0.29, 0.62))):
        panel = panel_of(said, are_people=are_people)
        found = Reliability.of(panel, panel.scale[:, None], np.arange(6), least_items=6)
        assert (found.single, found.with_raters(4)) == pytest.approx(expected, abs=0.005)
    assert found.raters_for(0.8)[0] == 10


def test_the_reliability_from_few_uneven_answers_foretells_that_of_more_raters():
    rng = np.random.default_rng(0)
    said = (3 + rng.normal(size=(1500, 1)) + rng.normal(0, 1.2, (1500, 20))).round().clip(1, 5)
    panel = panel_of(np.where(rng.random((1500, 4)) < 0.3, np.nan, said[:, :4]))
    table = Reliability.of(panel, panel.scale[:, None], np.arange(1500)).table()
    for count in (1, 3, 10):
        seen = np.corrcoef(said[:, :count].mean(axis=1), said[:, 10:].mean(axis=1))[0, 1]
        assert table.loc[count, "correlation"] == pytest.approx(seen, abs=0.03)
    assert table["extended"].tolist() == [count > 3 for count in table.index]


def test_a_column_or_a_word_behind_disagreement_is_named_and_one_behind_the_mean_is_not():
    rng = np.random.default_rng(0)
    is_blurred, is_mixed = rng.random((2, N)) < 0.3
    notes = [
        f"the item is {rng.choice(['red', 'big', 'old'])} {'but' if own else 'and'} number {row} works"
        for row, own in enumerate(is_mixed)
    ]

    def reasons(noise):
        frame = table_of_ratings(*ratings(0, noise=noise), view=np.where(is_blurred, "blurred", "sharp"), notes=notes)
        dataset = dataset_of(frame, Raters(NAMES, mean=True), text="notes", text_model="words", independent=True)
        return Review.of_dataset(dataset)

    planted = reasons(0.5 + 0.6 * (is_blurred | is_mixed)[:, None])
    assert {each[:2] for each in planted.reasons} == {("view", "is “blurred”"), ("notes", "has “but”")}
    assert "blurred" not in str(vars(why_section(planted, private=True)))
    assert "no column or word goes with disagreement" in why_section(reasons(0.6)).answer


def test_without_a_cause_none_is_found_in_most_tables():
    datasets = (
        dataset_of(table_of_ratings(*ratings(seed)), Raters(NAMES, mean=True), independent=True) for seed in range(20)
    )
    assert sum(bool(find_reasons(each.targets.panel, each)) for each in datasets) <= 1


def test_two_camps_are_told_from_a_wide_spread():
    said = np.array([[1, 1, 5, 5, 5], [1, 2, 3, 4, 5], [1, 5, 5, 5, 5], [3, 3, 4, 4, 4], [2, 2, 2, 2, 2]])
    assert shapes(panel_of(said)).tolist() == ["two camps", "wide spread", "one dissenter", "close", ""]
    _, said = ratings(0)
    assert rater_camps(panel_of(said), CASES) == ()
    assert rater_camps(panel_of(ratings(0, noise=np.array([1.2, 1.2, 0.4, 0.4, 0.4]))[1]), CASES) == ()
    said[:, [1, 3]] = (said[:, [1, 3]] + np.random.default_rng(1).normal(0, 1.2, (N, 1))).round().clip(1, 5)
    assert rater_camps(panel_of(said), CASES) == (["A", "C", "E"], ["B", "D"])


def test_the_replay_says_whether_choosing_cases_helped():
    is_hard = (CASES % 4 == 0)[:, None]
    assert "did better" in next_section(review := Review.of(panel_of(ratings(0, noise=0.2 + 1.5 * is_hard)[1]))).answer
    assert is_hard[review.next_votes(CASES).index[:30]].mean() > 0.9
    # Where all cases are equally hard, and none is near an end of the scale, no choice can help.
    rng = np.random.default_rng(0)
    alike = Review.of(panel_of((rng.normal(0, 8, (N, 1)) + rng.normal(0, 1, (N, 8))).round()[:, :5]))
    assert "did no better" in next_section(alike).answer
    assert "did worse" in next_section(replace(alike, replay=alike.replay._replace(low=0.2, high=0.9))).answer


def test_fewer_raters_keeps_real_answers_and_no_sweep_asks_for_more_than_there_are():
    level, said = ratings(0)
    dataset = dataset_of(table_of_ratings(level, said), Raters(NAMES, mean=True))
    split = make_split(dataset, 0.3)
    one, every = (Noise("raters", count).apply(split).train for count in (1, 15))
    assert np.isclose(1 + 4 * one.labels[:, None], said[one.index]).any(axis=1).all()
    assert np.allclose(every.labels, split.train.labels) and not np.allclose(one.labels, every.labels)
    assert designs.sweep(dataset, "raters").levels == [5, 3, 2, 1]


@pytest.mark.parametrize("is_long", [False, True])
def test_leaving_a_rater_out_equals_a_file_without_them(is_long):
    level, said = ratings(0)
    frame = table_of_ratings(level, said).assign(E="no idea", case=CASES)
    label, without = Raters(NAMES, mean=True), frame.drop(columns="E")
    if is_long:
        frame, without = (own.melt(["case", "size"], var_name="who") for own in (frame, without))
        label = Answers("case", "who", "value", mean=True)
    left_out = dataset_of(frame, label, without_rater="e")
    plain = dataset_of(without, label if is_long else replace(label, raters=NAMES[:4]))
    assert np.array_equal(left_out.labels, plain.labels) and list(left_out.features) == ["size"]
    assert [each.answer for each in rater_sections(Review.of_dataset(left_out))] == [
        each.answer for each in rater_sections(Review.of_dataset(plain))
    ]
    for names, message in (("F", "no rater “F”"), (NAMES, "Every rater is left out")):
        with pytest.raises(InputError, match=message):
            dataset_of(frame, label, without_rater=names)


@pytest.mark.parametrize(
    ("label", "answers"),
    [
        (NoLabel(), ("no", "yes")),
        (Probability("p"), ("0%", "100%")),
        (Score("A"), ("1", "4.5")),
        (Raters(NAMES, mean=True), ("1", "5")),
    ],
)
def test_experts_who_label_oppositely_are_raters_who_disagree(label, answers):
    dataset = dataset_of(table_of_ratings(*ratings(0), p=CASES / N), label, rater_positions=isinstance(label, Raters))
    votes = [Vote(row, answers[(row + side) % 2], name) for row in range(12) for side, name in enumerate(("Ann", "Bo"))]
    review = Review.of_dataset(dataset.with_votes(votes))
    assert set(review.raters.index) == {"Ann", "Bo"} and review.pairs["agree"].tolist() == [0]
    assert "Ann" in review.disputed(CASES, N).loc[0, "raters"] and all(each.answer for each in rater_sections(review))


def test_one_experts_first_label_and_an_expert_who_is_left_out():
    frame = table_of_ratings(*ratings(0), p=CASES / N)
    review = Review.of_dataset(dataset_of(frame, Probability("p")).with_votes([Vote(0, "100%", "Ann")]))
    assert all(each.answer for each in rater_sections(review)) and review.disputed(CASES, 5).empty
    plain = dataset_of(frame, Raters(NAMES, mean=True), without_rater="E")
    taught = plain.with_votes([Vote(0, "1", "e"), Vote(1, "1", "a")])
    assert set(taught.targets.raters) == set("ABCD") and taught.labels[0] == plain.labels[0]


def test_a_slider_is_reviewed_in_bands_and_an_uneven_scale_in_its_own_units():
    rng = np.random.default_rng(0)
    said = (rng.normal(50, 15, (N, 1)) + rng.normal([8, 0, 0, 0], 5, (N, 4))).round(1)
    review = Review.of(panel_of(said))
    ranks = pd.DataFrame(said).stack().rank().unstack()
    assert review.agreement["value"].iloc[0] == pytest.approx(
        1 - ranks.var(axis=1).mean() / ranks.stack().var(), abs=0.01
    )
    assert review.raters.loc["A", "bias"] == pytest.approx(8, abs=1) and review.raters.shape[1] < 50
    uneven = Review.of(panel_of(np.array([[1, 2, 3, 4], [2, 3, 4, 100]])))
    assert uneven.disputed(CASES, 2)["disagreement"].tolist() == pytest.approx([295 / 6 / 99, 10 / 6 / 99])
