import numpy as np
import pytest
from scipy import stats

from probml_core.studies import designs, findings
from probml_core.studies.runner import tidy


def made_up_results(gains, score="triplet_agreement"):
    wobble = [-0.001, 0, 0.001]
    return tidy(
        {
            "method": method,
            "level": level,
            "repeat": repeat,
            "held_out": 0.5,
            "labelled_rows": 300 / level,
            score: value,
        }
        for level, gain in gains.items()
        for repeat in range(3)
        for method, value in (("euclidean", 0.5 + repeat / 10), ("inml", 0.5 + repeat / 10 + gain + wobble[repeat]))
    )


def test_gains_are_paired_and_their_interval_allows_for_overlapping_splits():
    inml = findings.summarise(made_up_results({1: 0.1}), "triplet_agreement", "level").set_index("method").loc["inml"]
    assert inml["gain_high"] == pytest.approx(0.1 + stats.t.ppf(0.975, 2) * 0.001 * np.sqrt(1 / 3 + 1))
    errors = findings.summarise(made_up_results({1: 0.1}, "share_error"), "share_error", "level")
    assert errors["gain"].tolist() == pytest.approx([0, -0.1])


@pytest.mark.parametrize(
    ("gains", "words"),
    [
        ({7: 0.1, 3: 0.1, 1: 0}, "down to 3 (raters), but not at 1"),
        ({3: 0.1}, "distance at 3 (raters)."),
        ({7: 0.1, 3: 0.1}, "at every level from 7 to 3"),
        ({7: 0, 3: -0.1}, "never clearly beats"),
        ({7: 0, 3: 0.1}, "only at 3"),
    ],
)
def test_the_answer_in_words(gains, words):
    summary = findings.summarise(made_up_results(gains), "triplet_agreement", "level")
    assert words in findings.describe_sweep(summary, "inml", "raters")


def test_a_budget_spends_the_same_ratings_each_way():
    assert {each.level * each.train_size for each in designs.budget(210, "inml").scenarios} == {210}
    summary = findings.summarise(made_up_results({1: 0.05, 3: 0.1}), "triplet_agreement", "level")
    sentence = findings.describe_budget(summary, "inml")
    assert sentence == "The best use of the ratings is 3 raters for each of about 100 rows. Using 1 is clearly worse."


def test_a_sweep_says_what_each_level_costs_against_the_best():
    def sentence(gains):
        return findings.describe_sweep(
            findings.summarise(made_up_results(gains), "triplet_agreement", "level"), "inml", "raters"
        )

    assert (
        "best at 7 (raters). It is clearly worse at 3. Against the best, 3 costs 4.0 points (95% interval 4.0 to"
        in (sentence({7: 0.1, 3: 0.06}))
    )
    alike = sentence({7: 0.1, 3: 0.1 + 1e-12})
    assert "no clear difference between 7 and 3 (raters). Against the best, 7 costs 0.0" in alike
    assert "does best" not in alike
    assert "-0.0" not in sentence({7: 0.1, 3: 0.1 + 1e-12})
