import numpy as np
import pandas as pd
import pytest

from probml_core.labels.panel import Panel
from probml_core.raters.agreement import agreement, agreement_of_counts, between_pairs, disagreement

# The worked example of Krippendorff, Computing Krippendorff's Alpha-Reliability (2011).
OBSERVERS = {"A": "123321412...", "B": "1233224125.3", "C": ".3332342251.", "D": "12332441251."}
# That of Wikipedia's article on Fleiss' kappa.
FOURTEEN = [
    *([0, 0, 0, 0, 14], [0, 2, 6, 4, 2], [0, 0, 3, 5, 6], [0, 3, 9, 2, 0], [2, 2, 8, 1, 1]),
    *([7, 7, 0, 0, 0], [3, 2, 6, 3, 0], [2, 5, 3, 2, 2], [6, 5, 2, 1, 0], [0, 2, 2, 3, 7]),
]


@pytest.fixture
def panel():
    rows = [(item, who, mark) for who, marks in OBSERVERS.items() for item, mark in enumerate(marks) if mark != "."]
    answers = pd.DataFrame(rows, columns=["item", "rater", "answer"]).astype(
        {"rater": "category", "answer": "category"}
    )
    return Panel(answers, 12, ordered=True)


def test_published_examples(panel):
    values = agreement(panel)["value"].round(3)
    assert (values["Krippendorff's alpha, ordinal"], values["Krippendorff's alpha, ignoring the order"]) == (
        0.815,
        0.743,
    )
    assert agreement_of_counts(np.array(FOURTEEN)).loc["Fleiss' kappa", "value"] == pytest.approx(0.210, abs=5e-4)


def test_the_interval_covers_the_population_value():
    """Raters who are right with probability a, and otherwise guess, have an alpha of a²."""
    rng, covered = np.random.default_rng(0), []
    for _ in range(100):
        chances = 0.7 * np.eye(3)[rng.integers(3, size=150)] + 0.1
        _, low, high = agreement_of_counts(rng.multinomial(3, chances)).iloc[0]
        covered.append(low < 0.49 < high)
    assert 0.89 <= np.mean(covered) < 1


def test_pairs_and_disputed_items(panel):
    assert between_pairs(panel).set_index(["rater", "other"]).loc[("A", "B")].tolist() == [9, 8 / 9]
    np.testing.assert_allclose(disagreement(panel)[[0, 1, 5, 11]], [0, 1 / 8, 10 / 24, np.nan])
