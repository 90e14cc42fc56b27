"""Which columns should not be features, and why."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.labels.shares import GroupShares
from probml_core.labels.targets import Targets
from probml_core.tables import names
from probml_core.tables.column import Column
from probml_core.tables.giveaways import find_giveaways, has_telling_place, telling_words
from probml_core.tables.kinds import Kind, kind_of
from probml_core.tables.names import is_named
from probml_core.tables.texts import CommonWords
from probml_core.tables.vectors import as_matrix, lengths_of, read_vectors
from probml_core.wording import listed

UNUSABLE = {"text": "holds ids or codes", "empty": "is empty"}
UNCHOSEN: dict[Kind, str] = {
    "date": "holds dates",
    "text": "holds free text",
    "vector": "holds lists of numbers",
    "picture": "names pictures",
}
REMEDIES = {
    UNCHOSEN["date"]: " To learn from dates, choose them (`date`).",
    UNCHOSEN["text"]: " To learn from text, choose it (`text`).",
    UNCHOSEN["vector"]: " If they describe the case, and are no answers, choose them (`vector`).",
    UNCHOSEN["picture"]: " To learn from pictures, choose them (`picture`).",
}
RECORD_NUMBER = "looks like a record number"
MAX_SCREENED_ROWS = 20_000


def looks_like_id(column: Column) -> bool:
    return _is_plain_id(column) or _is_record_number(column)


@dataclass(frozen=True, eq=False)
class Screening:
    """Reasons to leave columns out, each worded to follow the column's name.

    `unfit` holds those that need no label. The other columns are kept as numbers, so that each split can judge them
    by its own training labels: a text as its common `words`, and a vector as its `places`.
    """

    unfit: dict[str, str]
    values: dict[str, Array]
    numeric: frozenset[str]
    words: dict[str, CommonWords]
    places: dict[str, Array]

    @classmethod
    def of(
        cls,
        columns: list[Column],
        known: Mapping[str, str],
        *,
        has_id: bool,
        kinds: Mapping[str, Kind],
        as_in_0_2: bool = False,
    ) -> Self:
        """`known` holds the reasons that are already found, and `kinds` the columns that were chosen as such."""
        unfit = {}
        for column in columns:
            why = None if column.name in kinds else _why_unfit(column, has_id, as_in_0_2)
            if why := known.get(column.name) or why:
                unfit[column.name] = why
        rest = [column for column in columns if column.name not in unfit]
        plain = [column for column in rest if column.name not in kinds]
        numeric = frozenset(column.name for column in plain if column.kind == "number")
        values = {own.name: own.values if own.name in numeric else own.category_numbers for own in plain}
        words = {own.name: CommonWords.of(own.text, with_pairs=True) for own in rest if kinds.get(own.name) == "text"}
        places = {own.name: _places(own) for own in rest if kinds.get(own.name) == "vector"}
        return cls(unfit, values, numeric, words, places)

    def reasons(self, targets: Targets, rows: Array | None = None) -> dict[str, str]:
        """The reason for each column to leave out, going by the labels of any given rows alone."""
        rows = np.flatnonzero(targets.labelled) if rows is None else rows[targets.labelled[rows]]
        if not len(rows):
            return dict(self.unfit)
        if not isinstance(targets, GroupShares):  # A sample of a group's rows would not add up to its share.
            rows = rows[:: math.ceil(len(rows) / MAX_SCREENED_ROWS)]
        sampled = {name: values[rows] for name, values in self.values.items()}
        chosen, reasons = targets.take(rows), dict(self.unfit)
        for number in range(len(targets.class_names) or 1):
            reasons |= find_giveaways(sampled, self.numeric, chosen.of_class(number))
            for name, words in self.words.items():
                if stated := telling_words(words, rows, chosen.of_class(number)):
                    reasons[name] = f"states the label in so many words ({listed(stated)}), which would give it away"
            for name, places in self.places.items():
                if has_telling_place(places[rows], chosen.of_class(number)):
                    reasons[name] = "has a number that follows the label so closely that it would give it away"
        return reasons


def describe_left_out(reasons: dict[str, str]) -> list[str]:
    """A sentence for each reason."""
    by_name = pd.Series(reasons, dtype="str")
    return [
        f"Left out {listed(found.index, 8)}{': it' if len(found) == 1 else ', as each'} {reason}."
        + REMEDIES.get(str(reason), "")
        for reason, found in by_name.groupby(by_name, sort=False)
    ]


def _places(column: Column) -> Array:
    """The vectors' numbers. Uneven lists are refused when the features are read."""
    vectors = read_vectors(column)[0]
    lengths = lengths_of(vectors)
    vectors[lengths < lengths.max()] = None
    return as_matrix(pd.Series(vectors)).astype(np.float32)


def _why_unfit(column: Column, has_id: bool, as_in_0_2: bool) -> str | None:
    if kind := kind_of(column):
        return UNCHOSEN[kind]
    if column.kind in UNUSABLE:
        return UNUSABLE[column.kind]
    if _is_plain_id(column, in_any_order=not as_in_0_2) or (not as_in_0_2 and is_named(column, "(.* )?hash")):
        return "looks like an id"
    if column.is_constant:
        return "has one value only"
    if is_named(column, f"{names.TRUTH}|{names.VOTES}") or (is_named(column, names.RATER) and column.n_distinct < 12):
        return "is named like a vote or a true class, which would give the label away"
    # Beside a chosen id, such numbers are more likely a measurement, unless their name is plain.
    is_another_id = not has_id or is_named(column, names.RECORD_NUMBER)
    return RECORD_NUMBER if is_another_id and _is_record_number(column) else None


def _is_plain_id(column: Column, *, in_any_order: bool = True) -> bool:
    if column.has_fractions:
        return False
    values = column.values[~np.isnan(column.values)] if column.may_be_numbers else np.empty(0)
    counts_up = len(values) >= 10 and np.ptp(values) == len(values) - 1
    counts_up = counts_up and (np.diff(np.sort(values) if in_any_order else values) == 1).all()
    # A body mass index or a deprivation index repeats its values.
    named = is_named(column, names.ID) and (not is_named(column, ".* index") or column.n_distinct == len(column.cells))
    return bool(counts_up) or named or (is_named(column, names.SUBJECT) and column.n_distinct > 20)


def _is_record_number(column: Column) -> bool:
    """Whole numbers that hardly repeat, and are named so, or leave few numbers out, or are all long alike."""
    if column.kind != "number" or column.has_fractions or len(column.cells) < 10:
        return False
    if column.sample.nunique() < 0.9 * len(column.sample):
        return False
    values = np.unique(column.values[~np.isnan(column.values)])
    if len(values) < 0.9 * len(column.cells) or values[0] < 0:
        return False
    is_dense = len(values) >= 20 and np.ptp(values) < 1.1 * len(values)
    is_long = len(values) >= 20 and values[0] >= 1e7 and int(np.log10(values[0])) == int(np.log10(values[-1]))
    # Prices and populations are as long, but are round or vary in length.
    return is_named(column, names.NUMBERED) or bool(is_dense or (is_long and np.mean(values % 10 == 0) < 0.5))
