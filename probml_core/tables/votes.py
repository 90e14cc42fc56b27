"""Labels that are given after the table was read. Each is one more vote on its row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.labels.arrays import as_columns
from probml_core.labels.panel import Panel
from probml_core.labels.targets import Targets
from probml_core.tables.formats.cells import fold
from probml_core.tables.formats.numerals import TRUTH_WORDS
from probml_core.tables.sources import Labels
from probml_core.wording import listed

PERCENT_STEPS = ("0%", "25%", "50%", "75%", "100%")


class Vote(NamedTuple):
    """`row` is a place in the dataset, and `answer` one that its ballot reads."""

    row: int
    answer: str
    expert: str = ""


@dataclass(frozen=True, eq=False)
class Ballot:
    """The answers that a label takes: `choices` with their probabilities, and any number on its `scale`."""

    choices: dict[str, Array]
    scale: tuple[float, float] | None = None

    @classmethod
    def of(cls, labels: Labels) -> Self:
        targets = labels.targets
        if targets.panel:
            return cls(dict(zip(targets.panel.classes, np.clip(targets.answer_values or [], 0, 1), strict=True)))
        if names := targets.class_names:
            return cls(dict(zip(names, np.eye(len(names)), strict=True)))
        if labels.scale:
            return cls({}, labels.scale)
        steps = labels.steps or (PERCENT_STEPS if targets.weights is None else ("no", "yes"))
        choices = dict(zip(steps, as_columns(np.linspace(0, 1, len(steps))), strict=True))
        return cls(choices, None if labels.steps else (0, 1))

    def read(self, answer: str) -> str | None:
        """As the ballot spells it, or None if it cannot be read."""
        if (choice := {fold(name): name for name in self.choices}.get(fold(answer))) is not None:
            return choice
        return None if np.isnan(self._share(answer)) else answer

    def probabilities(self, votes: Sequence[Vote]) -> Array:
        """Of shape (n_votes, n_classes)."""
        return np.array(
            [
                self.choices[answer] if answer in self.choices else as_columns(np.array([self._share(answer)]))[0]
                for _, answer, _ in votes
            ]
        )

    def describe(self) -> str:
        """As the end of a sentence."""
        if not self.choices:
            return "a number"
        return f"one of {listed(self.choices, 12)}" + ", or a probability" * bool(self.scale)

    def _share(self, answer: str) -> float:
        """A score beyond the table's own range counts as the end of that range."""
        if self.scale is None:
            return np.nan
        text = TRUTH_WORDS.get(fold(answer), answer) if self.choices else answer
        number = float(pd.to_numeric(text.removesuffix("%"), errors="coerce")) / (100 if text.endswith("%") else 1)
        share = (number - self.scale[0]) / (self.scale[1] - self.scale[0])
        is_allowed = 0 <= share <= 1 if self.choices else np.isfinite(share)
        return float(np.clip(share, 0, 1)) if is_allowed else np.nan


def count_votes(targets: Targets) -> Array:
    """Behind each row's label. A label that is no count of votes is one vote."""
    if targets.weights is not None:
        return targets.weights
    return targets.panel.counts.sum(axis=1) if targets.panel else targets.labelled.astype(float)


def with_votes(targets: Targets, ballot: Ballot, votes: Sequence[Vote]) -> Targets:
    rows, had = np.array([vote.row for vote in votes]), count_votes(targets)
    sums, totals = np.nan_to_num(targets.probabilities) * had[:, None], had + np.bincount(rows, minlength=len(had))
    np.add.at(sums, rows, ballot.probabilities(votes))
    probabilities = targets.probabilities.copy()
    probabilities[rows] = sums[rows] / totals[rows, None]
    return replace(
        targets,
        probabilities=probabilities,
        weights=None if targets.weights is None else totals,
        panel=targets.panel and _joined(targets.panel, votes),
    )


def _joined(panel: Panel, votes: Sequence[Vote]) -> Panel:
    added = pd.DataFrame(
        [(row, expert or None, answer) for row, answer, expert in votes], columns=panel.answers.columns
    )
    both = pd.concat([panel.answers, added], ignore_index=True)
    return replace(panel, answers=both.astype({"rater": "category", "answer": panel.answers["answer"].dtype}))
