"""A table: named columns, and notes on how they were read."""

import difflib
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import repeat
from typing import Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.embedding.pictures import Pictures
from probml_core.errors import InputError
from probml_core.parallel import MANY_ROWS
from probml_core.tables.column import Column, Treatment, plain_name
from probml_core.tables.embedded import names_pictures
from probml_core.tables.formats.cells import ESCAPE, sample_of, to_cells, to_text, unescaped
from probml_core.tables.formats.merged import JOINT
from probml_core.tables.formats.numerals import Numerals
from probml_core.tables.limits import check_shape
from probml_core.tables.objects import from_objects
from probml_core.tables.vectors import joined_run, parts_of_run
from probml_core.wording import listed, quoted


@dataclass(frozen=True)
class ReadOptions:
    """Settles what a file leaves open. Whatever is None is worked out from the file.

    Parameters
    ----------
    sheet : str
    header_row : int
        Counted from 1.
    separator : str
    decimal : {".", ","}
    encoding : str
        By default UTF-8.
    """

    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"There is no encoding {quoted(self.encoding)}. Use one such as cp1251.") from None


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of equal length, with notes on all that was skipped or changed in reading them.

    `unsaved` has, for a workbook's columns of formulas without stored results, the first such row. `content` is
    the file as it arrived, for a project to keep. A table `is_part` of a file that is read in pieces.
    """

    name: str
    columns: dict[str, Column]
    notes: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    unsaved: Mapping[str, int] = field(default_factory=dict)
    content: bytes = field(default=b"", repr=False)
    is_part: bool = False

    @classmethod
    def from_frame(
        cls,
        frame: pd.DataFrame,
        name: str = "table",
        notes: Sequence[str] = (),
        decimal: str | None = None,
        first_row: int = 1,
    ) -> Self:
        """A table from a data frame. Columns of numbers stay numbers, and ordered categories keep their order."""
        check_shape(*frame.shape)
        rows = frame.set_axis(pd.RangeIndex(first_row, first_row + len(frame)))
        rows.attrs = {}  # They would be copied with every column.
        stored = [from_objects(values) for _, values in rows.items()]
        cells = pd.DataFrame({place: to_cells(values) for place, (values, _) in enumerate(stored)}, copy=False)
        cells.columns = list(map(str, frame.columns))
        if durations := [str(title) for title, dtype in frame.dtypes.items() if dtype.kind == "m"]:
            notes = [*notes, f"Read the durations in {listed(durations)} as seconds."]
        table = cls.from_cells(cells, name, notes, decimal=decimal, points_are_decimal=True)
        held = zip(table.columns.values(), (files for _, files in stored), strict=True)
        table = table.with_columns(replace(own, pictures=Pictures(name, files)) for own, files in held if files)
        labels = dict(frame.attrs.get("value labels", {}))
        for title, dtype in zip(table.columns, frame.dtypes, strict=True):
            if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
                labels[title] = {str(place): str(level) for place, level in enumerate(dtype.categories, 1)}
        return table.with_columns(replace(table[title], labels=own) for title, own in labels.items() if own)

    @classmethod
    def from_cells(
        cls,
        cells: pd.DataFrame,
        name: str,
        notes: Sequence[str] = (),
        *,
        decimal: str | None = None,
        points_are_decimal: bool = False,
    ) -> Self:
        """Interpret the cells. `points_are_decimal` lets 1.234 count as evidence of a decimal point."""
        if cells.empty:
            raise InputError("The table has a header but no rows. Check that the whole file was saved.")
        check_shape(*cells.shape)
        names, renamed = _unique_names(cells.columns)
        every = [unescaped(column) for _, column in cells.items()]
        with ThreadPoolExecutor(4 if len(cells) > MANY_ROWS else 1) as pool:
            samples = list(pool.map(lambda each: Numerals.of(sample_of(each)), every))
            mark = decimal or _decimal_mark(samples, points_are_decimal)
            columns = {each.name: each for each in pool.map(Column.of, names, every, samples, repeat(mark))}
        return cls(name, columns, (*notes, *renamed))

    def with_columns(self, changed: Iterable[Column]) -> Self:
        """A copy with these columns replaced or added, or this very table if none is given."""
        columns = {column.name: column for column in changed}
        return replace(self, columns=self.columns | columns) if columns else self

    def take(self, kept: Array) -> Self:
        """The marked rows, under their own numbers."""
        return (
            self if kept.all() else self.with_columns(own.with_cells(own.cells[kept]) for own in self.columns.values())
        )

    def with_pictures(self, pictures: Pictures, named: Iterable[str] = ()) -> Self:
        """A copy in which these are the pictures of the named columns, and of any whose cells end like a picture's."""
        chosen = {*filter(None, map(self.find, named)), *filter(names_pictures, self.columns.values())}
        lacking = (column for column in chosen if not column.pictures or column.pictures.name != self.name)
        return self.with_columns(replace(column, pictures=pictures, embedded={}) for column in lacking)

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __getitem__(self, name: str) -> Column:
        if column := self.find(name):
            return column
        likely = difflib.get_close_matches(name, self.columns, 3)
        hint = f"Did you mean {listed(likely)}?" if likely else f"Its columns are {listed(self.columns, 12)}."
        raise InputError(f"{quoted(self.name)} has no column {quoted(name)}. {hint}")

    def place_of(self, name: str) -> int:
        return list(self.columns).index(self[name].name)

    def find(self, name: str) -> Column | None:
        """The column of this name, whatever its letter case, and with spaces for underscores or the reverse.

        Under a header of two rows, the lower name is enough. A name such as e0..e383 gives that run as one column.
        """
        found = self.columns.get(name) or self._by_plain_name.get(plain_name(re.sub(ESCAPE, r"\1", name)))
        if not found and name not in self._runs and (parts := parts_of_run(name)) and all(map(self.find, parts)):
            self._runs[name] = joined_run(name, [self[part] for part in parts])
        if not found and (whole := self.columns.get(name.rpartition(".")[0])):
            found = whole.questions.get(name)
        return found or self._runs.get(name)

    def check_saved(self, columns: Iterable[Column]) -> None:
        """Refuse any of these columns whose formulas have no stored results."""
        unsaved = [column.name for column in columns if column.name in self.unsaved]
        if unsaved:
            name = unsaved[0]
            raise InputError(
                f"The formulas in {quoted(name)} have no stored results, first in row {self.unsaved[name]}, as when a "
                f"script wrote the file. Open {quoted(self.name)} in a spreadsheet program, and save it."
            )

    def grouping_columns(self, but: Sequence[str | None] = (), most: int | None = None) -> list[str]:
        """The columns of categories or whole numbers whose values repeat, with at most `most` of them."""
        most = most or int(0.8 * len(self))
        keys = (column for column in self.columns.values() if column.name not in but and not column.has_fractions)
        return [column.name for column in keys if 1 < column.n_distinct <= most]

    def by_column(self, treat: Mapping[str, Treatment]) -> dict[Column, Treatment]:
        """The treatments that name a column of this table."""
        return {column: how for name, how in treat.items() if (column := self.find(name))}

    @cached_property
    def _runs(self) -> dict[str, Column]:
        return {}

    @cached_property
    def _by_plain_name(self) -> dict[str, Column]:
        last_first = list(reversed(self.columns.values()))
        lower_names = {plain_name(column.name.rpartition(JOINT)[2]): column for column in last_first}
        return lower_names | {plain_name(column.name): column for column in last_first}

    @cached_property
    def checksum(self) -> str:
        return f"{zlib.crc32(self.content):08x}"

    @property
    def row_numbers(self) -> pd.Index:
        return next(iter(self.columns.values())).cells.index

    @property
    def row_names(self) -> pd.Series:
        return "row " + pd.Series(self.row_numbers.astype("str"))

    def to_frame(self, n_rows: int | None = None) -> pd.DataFrame:
        """The cells as they were written."""
        return pd.DataFrame({name: to_text(column.cells.iloc[:n_rows]) for name, column in self.columns.items()})


def _unique_names(header: Sequence[str]) -> tuple[list[str], list[str]]:
    names: dict[str, None] = {}
    notes = []
    for place, cell in enumerate(header, 1):
        name = wanted = " ".join(re.sub(ESCAPE, r"\1", cell).split()) or f"column {place}"
        while name in names:
            name = f"{name} ({place})"
        if name != wanted:
            notes.append(f"Two columns are called {quoted(wanted)}. The later one is now {quoted(name)}.")
        names[name] = None
    return list(names), notes


def _decimal_mark(columns: Iterable[Numerals], points_are_decimal: bool) -> str | None:
    """The mark that nearly all telling cells of the table agree on."""
    numeric = [each for each in columns if each.numeric_share >= 0.5]
    evidence = {mark: sum(each.evidence(mark) for each in numeric) for mark in ".,"}
    if points_are_decimal:
        evidence["."] += sum(int(np.count_nonzero(abs(each.by_mark["."]) < abs(each.by_mark[","]))) for each in numeric)
    return next((mark for mark in ".," if evidence[mark] > 0.9 * sum(evidence.values())), None)
