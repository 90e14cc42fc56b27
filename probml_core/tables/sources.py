"""What a form of label reads from, and what it gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.labels.arrays import one_hot
from probml_core.labels.panel import Panel
from probml_core.labels.targets import Targets
from probml_core.tables.answers import answers_in, have_an_order, note_undecided, numbered
from probml_core.tables.column import Column, Treatment
from probml_core.tables.table import Table
from probml_core.wording import counted, listed, quoted

MAX_CLASSES = 50


@dataclass(frozen=True, eq=False)
class LabelsRead:
    """What a label form read, with notes on how. `unmatched` lists every key for which a join gave no label."""

    targets: Targets
    notes: tuple[str, ...] = ()
    unmatched: pd.DataFrame | None = None

    @classmethod
    def of_rows(cls, values: Array, *notes: str, **fields: Any) -> "LabelsRead":
        return cls(Targets.of(values, **fields), notes)

    @classmethod
    def of_classes(cls, counts: Array, names: Sequence[str], *notes: str, are_votes: bool = False) -> "LabelsRead":
        """Labels from an amount for each row and class. If they `are_votes`, a row counts as much as its sum."""
        _check_classes(names)
        totals = counts.sum(axis=1)
        shares = counts / np.where(totals > 0, totals, np.nan)[:, None]
        votes = np.nan_to_num(totals) if are_votes else None
        if len(names) > 2:
            return cls.of_rows(shares, *notes, votes=votes, class_names=tuple(names))
        note = f"There are two classes, so the label is the probability of {quoted(names[1])}."
        return cls.of_rows(shares, *notes, note, votes=votes, steps=even_steps(names))

    @classmethod
    def of_panel(cls, panel: Panel, *notes: str) -> "LabelsRead":
        """Labels from single answers, with each answer as a class."""
        names = panel.classes
        check_answers_differ(panel)
        _check_classes(names)
        read = cls.of_classes(panel.counts, names, *notes, *note_undecided(names), are_votes=True)
        # Several classes are in order only if the set-up says so.
        return read.with_fields(panel=replace(panel, ordered=panel.ordered and len(names) == 2))

    @classmethod
    def of_column(cls, column: Column) -> "LabelsRead":
        (numbers,), names = numbered([column])
        _check_classes(names)
        return cls.of_classes(one_hot(numbers, len(names)), names)

    def with_fields(self, **fields: Any) -> "LabelsRead":
        """These labels, with some fields of the targets changed."""
        return replace(self, targets=replace(self.targets, **fields))


def even_steps(names: Sequence[str]) -> dict[str, float]:
    """Answers from the lowest to the highest, spaced evenly from 0 to 1."""
    return dict(zip(names, np.linspace(0, 1, len(names)).tolist(), strict=True))


@dataclass(frozen=True)
class Sources:
    """What a label form may read. A group's share is also given the `groups` of the rows."""

    table: Table
    second: Table | None = None
    id: str | None = None
    treat: Mapping[str, Treatment] = field(default_factory=dict)
    groups: pd.Series | None = None
    all_classes: bool = False
    are_counted: bool = False
    needs_order: bool = False
    keep_answer: Literal["first", "last"] | None = None
    verbatim: bool = False

    def numbers(self, name: str, low: float = -np.inf, high: float = np.inf, remedy: str = "") -> Array:
        return self._within(self.table[name], low, high, remedy)

    def counts(self, name: str, *, blank_is_none: bool = False) -> Array:
        column = self.table[name].as_counts()
        counts = self._within(column, 0, np.inf, "A count cannot be negative. Correct it.")
        return np.where(column.text.isin(("", "-", "–")), 0, counts) if blank_is_none else counts

    def _within(self, column: Column, low: float, high: float, remedy: str) -> Array:
        values = column.numbers(self.table.by_column(self.treat).get(self.table[column.name]))
        is_outside = (values < low) | (values > high)
        if is_outside.any():
            address = cell_address(column, int(is_outside.argmax()))
            raise InputError(f"{address}. {remedy} If it means not known, declare it (`missing`).")
        return values

    def check_order(self, columns: Sequence[Column]) -> None:
        if self.needs_order and not have_an_order(columns):
            answers = listed(answers_in(columns), 12)
            raise InputError(f"The order of {answers} is not known. List them from lowest to highest (`class_order`).")

    def second_table(self, holding: str) -> Table:
        if self.second is None:
            raise InputError(f"This label needs a second table with {holding}. Add that table.")
        return self.second


def check_answers_differ(panel: Panel) -> None:
    if not panel.classes:
        raise InputError("There is no answer to count. Choose other columns, or leave fewer raters and rows out.")
    if len(panel.classes) == 1:
        raise InputError(
            f"Every answer is the same, {quoted(panel.classes[0])}, so alpha is undefined and there is nothing to "
            "learn. Choose other columns, or add cases that get other answers."
        )


def _check_classes(names: Sequence[str]) -> None:
    if not 2 <= len(names) <= MAX_CLASSES:
        raise InputError(
            f"There {'is' if len(names) == 1 else 'are'} {counted(len(names), 'class', 'classes')}: {listed(names)}. "
            f"A label has 2 to {MAX_CLASSES}. Choose other columns, or one class against the rest."
        )


def cell_address(column: Column, row: int) -> str:
    return f"Column {quoted(column.name)} holds {quoted(column.text.iloc[row])} in row {column.text.index[row]}"
