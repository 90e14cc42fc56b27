"""One case over several rows: a row for each answer about it, or for each form that was filled in."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.labels.targets import number_keys
from probml_core.tables.column import Column
from probml_core.tables.keys import keys_of
from probml_core.tables.names import ID, NUMBERED, ROW_OF_RECORD, is_named
from probml_core.tables.table import Table
from probml_core.wording import joined, quoted

SAMPLED_RECORDS = 500
MAX_NAMED = 10


@dataclass(frozen=True, eq=False)
class Records:
    """A table's rows, gathered into records by a key. A row without a key is a record by itself.

    `numbers` gives each row's record, counted in the order of their first rows.
    """

    key: Column
    numbers: Array

    @classmethod
    def of(cls, key: Column) -> Self:
        return cls(key, pd.factorize(number_keys(keys_of(key).array))[0])

    def __len__(self) -> int:
        return len(self._sizes)

    @property
    def n_repeated(self) -> int:
        return int(np.count_nonzero(self._sizes > 1))

    def are_spread(self, table: Table) -> bool:
        """Whether the rows of a record fill different columns: some two are in most records, but seldom in one row."""
        repeated = np.flatnonzero(self._sizes > 1)[:SAMPLED_RECORDS]
        if len(repeated) < 3:
            return False
        rows = np.flatnonzero(np.isin(self.numbers, repeated))[: 50 * SAMPLED_RECORDS]
        filled = pd.DataFrame({name: column.is_filled[rows] for name, column in table.columns.items()}, dtype="float32")
        filled = filled.loc[:, filled.min() < 1]
        in_record = filled.groupby(self.numbers[rows]).max()
        records, shared_rows = ((each.T @ each).to_numpy() for each in (in_record, filled))
        if not ((records >= max(3, len(in_record) / 2)) & (shared_rows <= 0.2 * records)).any():
            return False
        # Visits may fill different columns too, but they also measure the same things again.
        measures = [
            each for each in table.columns.values() if each.kind == "number" and not is_named(each, ROW_OF_RECORD)
        ]
        return sum(self.conflicts(each).sum() > self.n_repeated / 2 for each in measures) <= max(1, len(measures) / 3)

    def conflicts(self, column: Column) -> Array:
        """For each record, whether its rows hold different values."""
        is_number = column.kind == "number" and not column.odd.any()
        values = column.values if is_number else column.categories_with_minus.factorize()[0]
        differs = column.is_filled & (values != values[self._source(column)[self.numbers]])
        return np.asarray(np.bincount(self.numbers, differs) > 0)

    def parted(self, marked: Array) -> Self:
        """A copy in which each row of the marked records is a record of its own."""
        own = np.where(marked[self.numbers], -1 - np.arange(len(self.numbers)), self.numbers)
        return type(self)(self.key, pd.factorize(own)[0])

    def join(self, table: Table) -> Table:
        """A row for each record, numbered as its first is, with the first filled cell of each column."""
        numbers = table.row_numbers[self._first]
        return table.with_columns(
            column.with_cells(column.cells.iloc[self._source(column)].set_axis(numbers))
            for column in table.columns.values()
        )

    def name(self, marked: Array) -> str:
        """Name the marked records by their keys and rows."""
        chosen = np.flatnonzero(marked)
        rows = (self.key.text[self.numbers == record] for record in chosen[:MAX_NAMED])
        named = [f"{quoted(own.iloc[0])} (rows {joined(map(str, own.index[:6]))})" for own in rows]
        if len(chosen) > MAX_NAMED:
            named.append(f"{len(chosen) - MAX_NAMED:,} more")
        return joined(named)

    @cached_property
    def _sizes(self) -> Array:
        return np.bincount(self.numbers)

    @cached_property
    def _first(self) -> Array:
        return np.unique(self.numbers, return_index=True)[1]

    def _source(self, column: Column) -> Array:
        """For each record, the first row that fills this column, or else its first row."""
        filled = np.flatnonzero(column.is_filled)
        source = self._first.copy()
        records, first = np.unique(self.numbers[filled], return_index=True)
        source[records] = filled[first]
        return source


def find_spread(table: Table) -> Records | None:
    """The records of an id, or of the first column, if their rows fill different columns."""
    columns = list(table.columns.values())
    if all(column.is_filled.all() for column in columns):
        return None
    keys = [*(column for column in columns if is_named(column, f"{ID}|{NUMBERED}")), columns[0]]
    likely = (key for key in keys if not key.has_fractions and key.repeats and key.n_distinct >= len(table) / 50)
    return next((records for records in map(Records.of, likely) if records.are_spread(table)), None)
