"""What the two kinds of Excel workbook share: choosing a sheet, and finding its table."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import pandas as pd

from probml_core.errors import InputError
from probml_core.tables.formats.cells import UNSAVED, fold
from probml_core.tables.formats.grid import cut_out_table
from probml_core.tables.formats.merged import MergedRange, unmerge
from probml_core.wording import listed, quoted


class Sheet(NamedTuple):
    grid: pd.DataFrame
    merged: Sequence[MergedRange]


class Workbook(Protocol):
    @property
    def is_visible(self) -> Mapping[str, bool]:
        """Whether each sheet is visible, by its name."""

    def sheet(self, name: str) -> Sheet: ...


def read_sheet(book: Workbook, wanted: str | None, header_row: int | None) -> tuple[pd.DataFrame, list[str]]:
    """The cells under their column names, and notes. By default from the first sheet that looks like a table."""
    name, sheet = _likeliest(book) if wanted is None else _named(book, wanted)
    others = [other for other in book.is_visible if other != name]
    notes = [f"Read sheet {quoted(name)}, and not {listed(others)}."] if others else []
    grid, merges = unmerge(sheet.grid, sheet.merged, join_header=header_row is None)
    try:
        cells, skipped = cut_out_table(grid, header_row)
    except InputError as error:
        raise InputError(f"Sheet {quoted(name)}: {error}") from error
    if len(cells) and (cells.iloc[-1] == UNSAVED).any() and cells.iloc[-1].isin(("", UNSAVED)).all():
        skipped.append(f"Skipped row {cells.index[-1]}, which holds only formulas.")
        cells = cells.iloc[:-1]
    return cells, [*notes, *merges, *skipped]


def _named(book: Workbook, wanted: str) -> tuple[str, Sheet]:
    for name in book.is_visible:
        if fold(name) == fold(wanted):
            return name, book.sheet(name)
    raise InputError(f"The workbook has no sheet {quoted(wanted)}. Its sheets are {listed(book.is_visible, 12)}.")


def _likeliest(book: Workbook) -> tuple[str, Sheet]:
    """The first visible sheet with a long table, or else with any table, or else the first."""
    visible = [name for name, is_visible in book.is_visible.items() if is_visible]
    small = []
    for name in visible or book.is_visible:
        sheet = book.sheet(name)
        full_rows = ((sheet.grid.head(30) != "").sum(axis=1) > 1).sum()
        if full_rows >= 10:
            return name, sheet
        small.append((full_rows > 1, name, sheet))
    _, name, sheet = max(small, key=lambda found: found[0])
    return name, sheet
