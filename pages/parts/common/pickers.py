"""Widgets that pick columns and values of one table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import streamlit as st

from pages.parts.common.class_choice import ClassChoice
from probml_core.tables.answers import answers_in, single_ticks
from probml_core.tables.column import Column
from probml_core.tables.proposal import as_answers, likely_positives
from probml_core.tables.setup import Setup
from probml_core.tables.spellings import spelling_among
from probml_core.tables.table import Table

MAX_ANSWERS = 100


@dataclass(frozen=True)
class Pickers:
    """Each starts from the given value if the table has it. A new `scope` resets them all.

    `raters` is the set-up by which to read raters' answers.
    """

    table: Table
    scope: str
    classes: ClassChoice | None = None
    raters: Setup | None = None

    def wants_all(self, classes: Sequence[str], **how: Any) -> bool:
        return self.classes is not None and self.classes.wants_all(classes, **how)

    def column(self, label: str, value: str | None, likely: Sequence[str] = (), help: str | None = None) -> str:
        names = list(self.table.columns)
        start = next(name for name in (value, *likely, names[-1]) if name in names)
        return st.selectbox(label, names, names.index(start), key=f"{label} {self.scope}", help=help)

    def optional_column(self, label: str, value: str | None, help: str) -> str | None:
        names = [None, *self.table.columns]
        start = names.index(value) if value in names else 0
        return st.selectbox(label, names, start, lambda name: name or "None", key=f"{label} {self.scope}", help=help)

    def columns(self, label: str, values: Sequence[str], help: str | None = None) -> tuple[str, ...]:
        start = [name for name in values if name in self.table.columns]
        return tuple(
            st.multiselect(label, self.table.columns, start, key=f"{label} {self.scope}", help=help, wrap=True)
        )

    def positives(self, label: str, names: Sequence[str], values: Sequence[str]) -> tuple[str, ...]:
        columns = self.answers(names)
        answers = single_ticks(answers_in(columns))[:MAX_ANSWERS]
        values = [spelling_among(answers, value) or value for value in values]
        start = [value for value in values if value in answers] or [
            value for value in likely_positives(columns) if value in answers
        ]
        return tuple(st.multiselect(label, answers, start, key=f"{label} {names} {self.scope}"))

    def answers(self, names: Sequence[str]) -> list[Column]:
        """These columns as a label reads them. Only raters' answers are respelled."""
        columns = [self.table[name] for name in names]
        return as_answers(columns, self.raters.merge, self.raters.missing) if self.raters else columns

    def numbers(self, high: float = float("inf")) -> list[str]:
        """The numeric columns that do not pass `high`, last first, as labels usually come last."""
        columns = reversed(self.table.columns.values())
        return [column.name for column in columns if column.kind == "number" and not (column.values > high).any()]

    def few_valued(self, most: int) -> list[str]:
        return [name for name, column in reversed(self.table.columns.items()) if 1 < column.n_distinct <= most]
