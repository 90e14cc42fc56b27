"""Labels that are given after the table was read. Each is one more vote on its row."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.labels.arrays import as_columns
from probml_core.labels.bias import corrected_for_bias
from probml_core.labels.targets import Targets
from probml_core.tables.formats.cells import fold
from probml_core.tables.formats.numerals import TRUTH_WORDS
from probml_core.tables.spellings import spelling_among
from probml_core.wording import listed

PERCENT_STEPS = ("0%", "25%", "50%", "75%", "100%")


class Vote(NamedTuple):
    """`row` is a place in the dataset, and `answer` is spelt as `read_answer` spells it."""

    row: int
    answer: str
    expert: str = ""


def offered_answers(targets: Targets) -> list[str]:
    """The answers that an expert can pick from. A score has none, and takes a number."""
    if targets.choices or targets.scale:
        return list(targets.choices)
    return list(PERCENT_STEPS if targets.votes is None else ("no", "yes"))


def describe_answers(targets: Targets) -> str:
    """What an expert may answer, as the end of a sentence."""
    offered = offered_answers(targets)
    if not offered:
        return "a number"
    one_of = f"one of {listed(offered, 12)}"
    return one_of if targets.choices else f"{one_of}, or a probability"


def read_answer(targets: Targets, answer: str) -> str | None:
    """The answer as the label spells it, or None if the label does not take it."""
    if name := spelling_among(offered_answers(targets), answer):
        return name
    return None if targets.choices or np.isnan(_as_probability(targets, answer)) else answer


def vote_values(targets: Targets, votes: Sequence[Vote]) -> Array:
    """The probabilities that each vote stands for, of shape (n_votes, n_classes)."""
    if choices := targets.choices:
        return np.array([choices[vote.answer] for vote in votes])
    return as_columns(np.array([_as_probability(targets, vote.answer) for vote in votes]))


def count_votes(targets: Targets) -> Array:
    """The votes behind each row's label. A label that is no count of votes is one vote."""
    if targets.votes is not None:
        return targets.votes
    return targets.panel.counts.sum(axis=1) if targets.panel else targets.labelled.astype(float)


def with_votes(targets: Targets, votes: Sequence[Vote]) -> Targets:
    rows, had = np.array([vote.row for vote in votes]), count_votes(targets)
    totals = had + np.bincount(rows, minlength=len(had))
    sums = np.nan_to_num(targets.probabilities) * had[:, None]
    np.add.at(sums, rows, vote_values(targets, votes))
    probabilities = targets.probabilities.copy()
    probabilities[rows] = sums[rows] / totals[rows, None]
    known = {fold(name): name for name in targets.raters}
    added = [(row, known.get(fold(expert), expert) or None, answer) for row, answer, expert in votes]
    targets = replace(
        targets,
        probabilities=probabilities,
        votes=None if targets.votes is None else totals,
        panel=targets.panel and targets.panel.with_answers(added),
    )
    return corrected_for_bias(targets) if targets.panel and targets.panel.is_corrected else targets


def _as_probability(targets: Targets, answer: str) -> float:
    """NaN if it is none. A score beyond the table's own range counts as the end of that range."""
    if targets.scale is None:
        probability = _as_number(TRUTH_WORDS.get(fold(answer), answer))
        return probability if 0 <= probability <= 1 else np.nan
    score = _as_number(answer)
    return float(np.interp(score, targets.scale, (0, 1))) if np.isfinite(score) else np.nan


def _as_number(text: str) -> float:
    number = float(pd.to_numeric(text.removesuffix("%"), errors="coerce"))
    return number / 100 if text.endswith("%") else number
