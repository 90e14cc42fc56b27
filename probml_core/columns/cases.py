"""New cases as a model reads them, and all that there is to say of that."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.tables.column import Column
from probml_core.tables.table import Table
from probml_core.wording import counted, joined, listed, quoted

MAX_NAMED_ROWS = 20


@dataclass(frozen=True, eq=False)
class NewCases:
    """New cases, ready for a model.

    Attributes
    ----------
    table : Table
        A row for each case.
    places : ndarray of shape (n_given_rows,)
        The case that each given row belongs to.
    features : DataFrame of shape (n_cases, n_columns)
        Each block's values, with their gaps.
    X : ndarray of shape (n_cases, n_encoded_columns)
        NaN for a case that is blank, or that has a cell which cannot be read.
    refusal : str
        For a part of a long file in which no row can be read, why not.
    """

    table: Table
    places: Array
    features: pd.DataFrame
    X: Array
    notes: tuple[str, ...]
    refusal: str

    @property
    def usable(self) -> Array:
        return ~np.isnan(self.X[:, 0])

    def cells(self, given: pd.DataFrame) -> pd.DataFrame:
        """Each case's cells: those of the given rows, unless some were joined."""
        return given if len(given) == len(self.table) else self.table.to_frame()

    def check_any_usable(self) -> None:
        if not self.usable.any():
            raise InputError(f"No row of {quoted(self.table.name)} has values that the model can use. Fill some in.")


@dataclass
class ReadingLog:
    """`usable` marks the rows whose every cell could be read so far. `problems` name the others.

    A lone case, such as a typed one, has no row worth naming.
    """

    usable: Array
    is_lone_case: bool = False
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def refuse(self, column: Column, marked: Array, reason: str) -> None:
        if marked.any():
            cells = column.text[marked]
            problem = f"{quoted(column.name)} holds {listed(cells.unique())}. {reason}"
            if self.is_lone_case:
                self.usable &= ~marked
                self.problems.append(problem)
            else:
                self._refuse(marked, cells.index, problem)

    def refuse_each(self, column: Column, problems: Array) -> None:
        """Refuse the cells that have a problem, which is worded to follow the cell."""
        for problem in filter(None, dict.fromkeys(problems)):
            self.refuse(column, problems == problem, f"That {problem}.")

    def refuse_blank(self, marked: Array, row_numbers: pd.Index) -> None:
        marked = marked & self.usable
        if marked.any():
            self._refuse(marked, row_numbers[marked], "all the model's columns are blank there.")

    def _refuse(self, marked: Array, numbers: pd.Index, reason: str) -> None:
        self.usable &= ~marked
        named = list(map(str, numbers[:MAX_NAMED_ROWS]))
        if len(numbers) > MAX_NAMED_ROWS:
            named.append(f"{len(numbers) - MAX_NAMED_ROWS:,} more")
        rows = f"{'row' if len(numbers) == 1 else 'rows'} {joined(named)}"
        self.problems.append(f"{counted(len(numbers), 'row has', 'rows have')} no result ({rows}): {reason}")
