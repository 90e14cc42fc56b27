"""Merged cells, whose value a workbook stores only in the top left one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from probml_core.tables.formats.grid import count_numbers, find_header
from probml_core.wording import counted

JOINT = " / "


class MergedRange(NamedTuple):
    """The first and last rows and columns of some merged cells, counted from 0."""

    top: int
    left: int
    bottom: int
    right: int


def unmerge(grid: pd.DataFrame, ranges: Sequence[MergedRange], *, join_header: bool) -> tuple[pd.DataFrame, list[str]]:
    """Repeat each value down its range, and join a header of several rows into its last one."""
    height, width = grid.shape
    ranges = [merged for merged in ranges if merged.top < height and merged.left < width]
    if not ranges:
        return grid, []
    cells = grid.to_numpy(object, copy=True)
    ranges = [merged for merged in ranges if cells[merged.top, merged.left]]
    header = find_header(grid, (grid != "").sum(axis=1)) - 1 if ranges else 0
    n_filled = 0
    for top, left, bottom, right in ranges:
        is_title = top < header and left == 0 and right > 0 and np.count_nonzero(cells[top]) == 1
        if bottom > top and not is_title and (right == left or top > header):
            cells[top : bottom + 1, left] = cells[top, left]
            if top > header:
                n_filled += 1
    joined = _join_header(cells, header, ranges) if join_header else []
    notes = []
    if joined:
        notes.append(f"The columns are named from rows {joined[0] + 1} to {joined[-1] + 2} together.")
    if n_filled:
        notes.append(f"Repeated the value of {counted(n_filled, 'merged cell')} in each row that it covers.")
    return pd.DataFrame(cells, grid.index, dtype="str"), notes


def _join_header(cells: np.ndarray, header: int, ranges: Sequence[MergedRange]) -> list[int]:
    """Move each upper row of the header into the next, in place. Returns the rows that were moved."""
    joined: list[int] = []
    for row in range(max(0, header - 2), min(header + 2, len(cells) - 1)):
        if (row <= header or row - 1 in joined) and _heads_next_row(cells, row, ranges):
            _join_with_next_row(cells, row, ranges)
            joined.append(row)
    return joined


def _heads_next_row(cells: np.ndarray, row: int, ranges: Sequence[MergedRange]) -> bool:
    spans = [merged for merged in ranges if merged.bottom == row and merged.right > merged.left]
    is_title = np.count_nonzero(cells[row]) == 1 and cells[row, 0]
    is_tied = any(merged.top <= row < merged.bottom for merged in ranges)
    has_names = any(np.count_nonzero(cells[row + 1, merged.left : merged.right + 1]) > 1 for merged in spans)
    but_years = pd.Series(cells[row + 1], dtype="str").replace(r"^(19|20)\d\d$", "", regex=True)
    return has_names and not is_title and (is_tied or not count_numbers(but_years))


def _join_with_next_row(cells: np.ndarray, row: int, ranges: Sequence[MergedRange]) -> None:
    upper = cells[row].copy()
    for merged in ranges:
        if merged.bottom == row:
            upper[merged.left : merged.right + 1] = upper[merged.left] or cells[merged.top, merged.left]
    for place, (above, below) in enumerate(zip(upper, cells[row + 1], strict=True)):
        is_repeated = not below or above.split(JOINT)[-1] == below
        cells[row + 1, place] = above if is_repeated else JOINT.join(filter(None, (above, below)))
    cells[row] = ""
