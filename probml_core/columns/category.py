"""A column of categories, as a 0/1 column for each level."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.columns.block import Block, Question, yes_and_no
from probml_core.columns.cases import ReadingLog
from probml_core.labels.targets import FEWEST_PEOPLE, Targets
from probml_core.tables.cell_rules import CellRules
from probml_core.tables.column import Column, plain_name
from probml_core.tables.limits import MAX_LEVELS
from probml_core.wording import counted, listed, quoted

# No level has a capital letter.
OTHER = "(Other)"
MISSING_LEVEL = "(missing)"
MAX_SUMMARISED_LEVELS = 6


@dataclass(frozen=True, eq=False, kw_only=True)
class CategoryBlock(Block):
    """A missing category is a level of its own, the empty string.

    An unseen level is 0 in every column, and so equally far from all known ones. Rare levels, and the rarer ones past
    `MAX_LEVELS`, are pooled as OTHER, and so are unseen ones.
    """

    levels: list[str]

    @classmethod
    def fit(cls, name: str, values: pd.Series, rules: CellRules) -> Self:
        counts = values.value_counts().sort_index()
        levels = list(counts.index)
        if len(counts) > MAX_LEVELS:
            # Levels as common as the first that does not fit are pooled with it, so that none is chosen by its name.
            levels = [*counts.index[counts > counts.nlargest(MAX_LEVELS).iloc[-1]], OTHER]
        return cls(name=name, rules=CellRules(missing=rules.missing), levels=levels)

    def without_rare(self, values: pd.Series, targets: Targets) -> Self:
        rows = pd.DataFrame({"place": self._places(values), "subject": targets.subjects, "people": targets.people})
        once = rows.drop_duplicates(["place", "subject"])
        people = np.bincount(once["place"], once["people"], len(self.levels))
        is_rare = (people < FEWEST_PEOPLE) & (np.array(self.levels) != "")
        if not is_rare.any():
            return self
        levels = [level for level, rare in zip(self.levels, is_rare, strict=True) if not rare]
        # A pool that is itself rare would be a column about those few people.
        if OTHER not in levels and (people[is_rare].sum() >= FEWEST_PEOPLE or not levels):
            levels.append(OTHER)
        return replace(self, levels=levels)

    @property
    def names(self) -> list[str]:
        return [f"{self.name} = {level or MISSING_LEVEL}" for level in self.levels]

    def read(self, column: Column, log: ReadingLog) -> Any:
        has_codes = set(column.labels) & set(self.levels)
        column = column if has_codes else column.in_words
        own, shared = column.categories_with_minus, column.with_shared_words
        if shared is not column:
            own = own.mask(shared.categories.isin(self.levels), shared.categories)
        return own.array

    def notes_on_unseen(self, values: pd.Series, column: Column, usable: Array) -> list[str]:
        unseen = column.text[self.is_out_of_range(values) & usable]
        if unseen.empty:
            return []
        return [
            f"In {counted(len(unseen), 'row')}, {quoted(self.name)} has a category that the model never saw, or saw "
            f"too rarely: {listed(unseen.replace('', '(blank)').unique())}. It counts as none of the known ones."
        ]

    def encode(self, values: pd.Series) -> Array:
        return np.asarray(self._places(values)[:, None] == np.arange(len(self.levels)))

    def is_filled_in(self, values: pd.Series) -> Array:
        """A blank that training saw is a value like any other."""
        return np.asarray((values == "") & ("" not in self.levels))

    def is_out_of_range(self, values: pd.Series) -> Array:
        return self._places(values) < 0

    def questions(self, values: pd.Series) -> list[Question]:
        *counts, n_unseen = np.bincount(self._places(values) % self.n_questions, minlength=self.n_questions)
        words = [quoted(level) if level else "blank" for level in self.levels]
        asked = [Question(each, count, len(values)) for each, count in zip(words, counts, strict=True)]
        return [*asked, Question("none of the known categories", n_unseen, len(values))]

    @property
    def n_questions(self) -> int:
        return len(self.levels) + 1

    def with_counts(self, values: pd.Series, n_people: int) -> Self:
        return replace(self, counts=yes_and_no(self.questions(values)))

    def bare(self) -> Self:
        return replace(self, counts=None)

    def spreads(self, X: Array) -> Array:
        """A rare category is no stranger than a common one."""
        return np.ones(len(self.levels))

    def gap(self, first: Array, second: Array, X: Array) -> float:
        """Another category counts as half."""
        return min(1.0, float(np.abs(first - second).max()) / 2)

    def marks(self, case: Array, others: Array, X: Array) -> Array:
        return np.where((others != case).any(axis=1), "≠", "")

    def usual_values(self, X: Array) -> tuple[pd.Index, Array]:
        return pd.Index([level or MISSING_LEVEL for level in self.levels]), np.eye(len(self.levels))

    def stand_in(self, X: Array) -> Array:
        return np.asarray(X.mean(axis=0))

    @property
    def blank_in_words(self) -> str:
        return MISSING_LEVEL

    def pair_in_words(self, written: list[str], values: Array, X: Array) -> list[str]:
        cells = [f"{cell} (with noise)" if (own % 1).any() else cell for cell, own in zip(written, X, strict=True)]
        return [*cells, ""]

    def summary(self, values: pd.Series, every: pd.Series, *, private: bool) -> dict[str, str | pd.Series]:
        lines: dict[str, str | pd.Series] = {}
        if private:
            lines[f"{self.name}, number of categories"] = f"{values[values != ''].nunique():,}"
        else:
            levels = every[every != ""].value_counts().index
            lines |= {f"{self.name}: {level}": values == level for level in levels[:MAX_SUMMARISED_LEVELS]}
            if len(others := levels[MAX_SUMMARISED_LEVELS:]):
                lines[f"{self.name}: {len(others):,} others"] = values.isin(others)
        if (every == "").any():
            lines[f"{self.name}, missing"] = values == ""
        return lines

    @property
    def keys(self) -> list[tuple[str, str | None]]:
        return [(plain_name(self.name), level) for level in self.levels]

    def stored(self) -> tuple[str, Any]:
        return "levels", self.levels

    def _places(self, values: pd.Series) -> Array:
        """Each value's place among the levels, or −1."""
        places = pd.Index(self.levels).get_indexer(values)
        return np.where(places < 0, self.levels.index(OTHER), places) if OTHER in self.levels else np.asarray(places)
