"""One column of a table, with what it seems to hold. Each view of it is worked out when it is first needed."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.embedding.hub import Embedder
from probml_core.embedding.pictures import Pictures
from probml_core.errors import InputError
from probml_core.tables.formats.cells import (
    MISSING,
    NOT_KNOWN,
    fold,
    fold_all,
    is_missing,
    is_stored_number,
    sample_of,
    surely_distinct,
    to_text,
)
from probml_core.tables.formats.numerals import Numerals, bare_numbers, number_inside
from probml_core.tables.nested_cells import answer_to, questions_in
from probml_core.wording import counted, listed, quoted

ColumnKind = Literal["number", "category", "date", "text", "empty"]
# What to make of a numeric column's other cells: leave them missing, take the number in them (5 for <5),
# or read the whole column as categories.
Treatment = Literal["missing", "number", "category"]

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = (
    r"(?:\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}:\d\d"
    rf"|\d{{1,2}}[-. ]+{_MONTH}[-., ]+\d{{2,4}}|{_MONTH}[-. ]+\d{{1,2}},? \d{{4}})(?:[t :].*)?"
)


class ParsedNumbers(NamedTuple):
    """A column as numbers, once the decimal mark is chosen. See `Column`."""

    values: Array
    odd: Array
    is_numeric: bool
    unit: str
    decimal: str | None
    ambiguous_cell: str | None

    @classmethod
    def of(cls, cells: pd.Series, table_mark: str | None) -> Self:
        mark = "." if is_stored_number(cells) else table_mark
        values = bare_numbers(cells, mark)
        if values is not None:
            return cls(values, np.zeros(len(values), dtype=bool), not np.isnan(values).all(), "", mark, None)
        numerals = Numerals.of(cells)
        own_mark = max(".,", key=numerals.evidence)
        ambiguous = numerals.ambiguous
        is_settled = is_stored_number(cells) or numerals.evidence(own_mark) > np.count_nonzero(ambiguous)
        mark = own_mark if is_settled else table_mark
        values = numerals.values(mark or own_mark)
        has_signs = numerals.percent is not None and numerals.percent[np.nan_to_num(values) != 0].any()
        return cls(
            values,
            odd=np.isnan(values) & ~numerals.missing,
            is_numeric=numerals.numeric_share >= 0.5,
            unit="%" if has_signs else numerals.unit,
            decimal=mark,
            ambiguous_cell=cells.iloc[ambiguous.argmax()] if mark is None and ambiguous.any() else None,
        )


class Embedded(NamedTuple):
    """Vectors by cell, as half-precision bytes."""

    embedder: Embedder
    vectors: dict[str, bytes]


@dataclass(frozen=True, eq=False)
class Column:
    """`cells` are stripped text or stored numbers, indexed by the row numbers of the file.

    `table_mark` is the decimal mark of the other columns. `parsed` is lacking where the cells are plainly words.
    `labels` has a word for each code, in order, if the file gives them. The cells hold either. `pictures` are those
    that the cells name, and `embedded` has the cells' vectors so far, by the name under which an encoder was chosen.
    A run of columns that is read as one has their names as its `parts`.
    """

    name: str
    cells: pd.Series
    table_mark: str | None = "."
    parsed: ParsedNumbers | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    pictures: Pictures | None = None
    embedded: dict[str, Embedded] = field(default_factory=dict, repr=False)
    parts: tuple[str, ...] = ()

    @classmethod
    def of(cls, name: str, cells: pd.Series, sample: Numerals, table_mark: str | None) -> Self:
        """A column whose slow work is already done, so that threads can share it: parsing numbers or counting words."""
        if may_hold_numbers(sample, len(cells)):
            return cls(name, cells, table_mark, ParsedNumbers.of(cells, table_mark))
        column = cls(name, cells, table_mark)
        _ = column.n_distinct
        return column

    @cached_property
    def text(self) -> pd.Series:
        return to_text(self.cells)

    @cached_property
    def sample(self) -> pd.Series:
        return sample_of(self.cells)

    @cached_property
    def _distinct(self) -> tuple[Array, pd.Series]:
        """Each cell's place among the distinct cells, and the distinct cells themselves."""
        if not is_stored_number(self.cells) and self.sample.is_unique and surely_distinct(self.cells):
            return np.arange(len(self.cells)), self.cells
        codes, distinct = self.cells.factorize(use_na_sentinel=False)
        return codes, pd.Series(distinct)

    @cached_property
    def _numbers(self) -> ParsedNumbers:
        return self.parsed or ParsedNumbers.of(self.cells, self.table_mark)

    @property
    def values(self) -> Array:
        """The cells as numbers, with NaN wherever one is not a plain number."""
        return self._numbers.values

    @property
    def odd(self) -> Array:
        """The filled cells that are not numbers."""
        return self._numbers.odd

    @property
    def unit(self) -> str:
        """What stood after every number, such as "mg" or "%"."""
        return self._numbers.unit

    @property
    def decimal(self) -> str | None:
        """The decimal mark, if the file settles it."""
        return self._numbers.decimal

    @property
    def ambiguous_cell(self) -> str | None:
        return self._numbers.ambiguous_cell

    @cached_property
    def kind(self) -> ColumnKind:
        if self.parsed and self.parsed.is_numeric and "date" not in plain_name(self.name) and self._has_fractions(99):
            return "number"
        sample = to_text(self.sample).str.lower()
        sample = sample[~is_missing(sample)]
        if sample.empty:
            sample = sample_of(self.text[self.is_filled]).str.lower()
        if sample.empty:
            return "empty"
        is_code = sample.str.fullmatch(r"\d+").all() and sample.str.match(r"0\d\d").any()
        if self.may_be_numbers and self._numbers.is_numeric and not is_code:
            is_serial_date = "date" in plain_name(self.name).split() and sample.str.fullmatch(r"\d{5,13}(\.\d+)?").all()
            return "date" if is_serial_date else "number"
        if sample.str.fullmatch(DATE).mean() >= 0.8:
            return "date"
        n_answers = np.count_nonzero(~is_missing(to_text(self._distinct[1])))
        has_many = n_answers > max(20, 0.2 * np.count_nonzero(self.is_filled))
        return "text" if has_many or sample.str.count(" ").mean() >= 6 else "category"

    @cached_property
    def may_be_numbers(self) -> bool:
        return self.parsed is not None or may_hold_numbers(Numerals.of(self.sample), len(self.cells))

    @cached_property
    def has_fractions(self) -> bool:
        return self.kind == "number" and (self._has_fractions(99) or self._has_fractions(None))

    def _has_fractions(self, n_rows: int | None) -> bool:
        return bool((self.values[:n_rows] > np.floor(self.values[:n_rows])).any())

    @cached_property
    def n_distinct(self) -> int:
        distinct = self._distinct[1]
        return int(distinct.count() if is_stored_number(distinct) else (distinct != "").sum())

    @property
    def is_constant(self) -> bool:
        return all((part == self.cells.iloc[0]).fillna(False).all() for part in (self.cells.iloc[:99], self.cells))

    @cached_property
    def is_filled(self) -> Array:
        if self.parsed:
            return np.asarray(~np.isnan(self.values) | self.odd)
        codes, distinct = self._distinct
        return np.asarray(~is_missing(to_text(distinct))[codes])

    @cached_property
    def repeats(self) -> bool:
        """Whether some value stands in more than one row."""
        return self.n_distinct < (self.cells.count() if is_stored_number(self.cells) else (self.cells != "").sum())

    def with_cells(self, cells: pd.Series) -> Self:
        return replace(
            self, cells=cells, table_mark=self.parsed.decimal if self.parsed else self.table_mark, parsed=None
        )

    @property
    def order(self) -> tuple[str, ...]:
        """The order of the categories, if the file gives one."""
        return tuple(self.labels.values()) if self.labels and self.kind != "number" else ()

    @cached_property
    def in_codes(self) -> Self:
        """The column with the file's codes in place of their value labels."""
        if not self.order:
            return self
        codes = {word: code for code, word in self.labels.items()}
        return replace(self.with_cells(self.text.replace(codes)), labels={})

    @cached_property
    def in_words(self) -> Self:
        """The column with the file's value labels in place of their codes."""
        if self.order or not self.labels:
            return self
        return self.with_cells(self.text.replace(dict(self.labels)))

    @cached_property
    def codes(self) -> dict[str, str]:
        """The code of each category that is a value label. There are none if the cells are the codes themselves."""
        codes = {fold(word): code for code, word in self.labels.items()}
        if not codes or set(self.levels) & set(self.labels) - set(codes):
            return {}
        return {level: codes[level] for level in self.levels if level in codes}

    @cached_property
    def with_shared_words(self) -> Self:
        """The column without the codes that tell equal value labels apart, as release 0.2 read it."""
        labels = {code: word.removesuffix(f" ({code})") for code, word in self.labels.items()}
        if labels == self.labels:
            return self
        shared = self.text.replace(dict(zip(self.labels.values(), labels.values(), strict=True)))
        return replace(self.with_cells(shared), labels=labels)

    @cached_property
    def questions(self) -> dict[str, Self]:
        """If each cell answers several questions, a column for each, such as "annotations.T0"."""
        if is_stored_number(self.cells) or not self.cells.iloc[:20].str.startswith("[{").any():
            return {}
        cells, columns = self.text.unique(), {}
        for question in questions_in(cells[:200]):
            answers = self.text.map({cell: answer_to(question, cell) for cell in cells}).astype("str")
            name = f"{self.name}.{question}"
            columns[name] = type(self)(name, answers)
        return columns

    def without(self, marked: Array) -> Self:
        """A copy in which these cells are not known."""
        return self.with_cells(self.text.mask(marked, NOT_KNOWN))

    def numbers(self, treatment: Treatment | None = None) -> Array:
        """The column as floats, with NaN where missing. It refuses to guess."""
        if cell := self.ambiguous_cell:
            raise InputError(
                f"In column {quoted(self.name)}, {quoted(cell)} could mean {re.sub('[.,]', '', cell)} or "
                f"{cell.replace(',', '.')}. Choose the decimal mark (`ReadOptions.decimal`)."
            )
        if not self.odd.any() or treatment == "missing":
            return self.values
        if treatment == "number":
            values = self.values.copy()
            values[self.odd] = number_inside(self.text[self.odd], self.decimal)
            return values
        raise InputError(
            f"{self.describe_odd_cells()} Choose another column, say how to treat such cells "
            "(`treat`), or declare them not known (`missing`)."
        )

    def as_counts(self) -> Self:
        """The column read as counts. They are whole, so the mark in 6,720 can only part the thousands."""
        if not self.ambiguous_cell:
            return self
        return replace(self, table_mark="," if "." in self.ambiguous_cell else ".", parsed=None)

    def describe_odd_cells(self, treatment: Treatment | None = None, cells: pd.Series | None = None) -> str:
        cells = self.text[self.odd] if cells is None else cells
        outcome = ""
        if treatment == "missing":
            outcome = " Such cells are left missing."
        elif treatment == "number":
            lost = cells[np.isnan(number_inside(cells, self.decimal))].unique()
            if len(lost) == cells.nunique():
                outcome = " None holds a number, so they are left missing."
            elif len(lost):
                verb = "is" if len(lost) == 1 else "are"
                outcome = f" The number in each is used, but {listed(lost)} without one {verb} left missing."
            else:
                outcome = " The number in each is used."
        return (
            f"Column {quoted(self.name)} has {counted(len(cells), 'cell that is', 'cells that are')} not a plain "
            f"number, first in row {cells.index[0]}: {listed(cells.unique())}.{outcome}"
        )

    @cached_property
    def categories(self) -> pd.Series:
        """The cells without case or stray spaces, with an empty string for missing."""
        return pd.Series(self._folded.array.take(self._distinct[0]), self.cells.index)

    @property
    def category_numbers(self) -> Array:
        """A number for each cell's category, or NaN."""
        return np.where(self._folded == "", np.nan, self._folded.factorize()[0])[self._distinct[0]]

    @cached_property
    def _folded(self) -> pd.Series:
        folded = fold_all(to_text(self._distinct[1]))
        return folded.mask(folded.isin(MISSING), "")

    @cached_property
    def categories_with_minus(self) -> pd.Series:
        """The categories, with a dash kept as the opposite of a plus and not taken for a gap."""
        codes, distinct = self._distinct
        is_dash = to_text(distinct).isin(("-", "–", "−")).to_numpy()
        return self.categories.mask(is_dash[codes], "-") if is_dash.any() else self.categories

    @cached_property
    def levels(self) -> list[str]:
        """The distinct categories: numbers in order of size, and others in the file's order or the alphabet's."""
        if self.kind == "number":
            in_order = self.categories.iloc[np.argsort(self.values, kind="stable")].unique()
            return [level for level in in_order if level]
        places = {fold(level): place for place, level in enumerate(self.order)}
        return sorted(set(self._folded) - {""}, key=lambda level: (places.get(level, 0), level))

    def as_categorical(self) -> pd.Series:
        """The categories for display: in order, each in its first spelling, with NaN for missing."""
        spelling = self.text.groupby(self.categories).first()
        known = self.categories.mask(self.categories == "").astype(pd.CategoricalDtype(self.levels))
        return known.cat.rename_categories(list(spelling[self.levels])).reset_index(drop=True)


def plain_name(name: str) -> str:
    """A column name as lower-case words, for comparing and for recognising."""
    return fold(name.replace("_", " "))


def may_hold_numbers(sample: Numerals, n_rows: int) -> bool:
    """Whether a column is worth parsing. Only a long one's sample can say no, which spares a million names."""
    return len(sample.missing) == n_rows or sample.numeric_share > 0.1 or bool(sample.missing.mean() > 0.9)
