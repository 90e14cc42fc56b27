"""Find the table in a sheet of cells: below any title, above any footnotes, without blank rows."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from probml_core.errors import InputError
from probml_core.tables.formats.cells import is_missing
from probml_core.tables.formats.numerals import Numerals
from probml_core.tables.limits import SPARE_LINES, check_shape
from probml_core.wording import counted, quoted

BARE_TOTAL = r"(?:grand |sub-?|national |overall )?(?:totals?|totaal|totale|sum|summe|gesamt|insgesamt)"
TOTAL = rf"{BARE_TOTAL}(?: .{{1,20}})?:?"
SUMMARY = rf"{TOTAL}|(?:mean|average|median):?"
LESSER_SUMMARY = r"(?:sd|std|stdev|min|max|count|n):?"
# What a survey tool, or Markdown, puts last under the column names.
END_OF_HEADER = r'\{"ImportId".*|-{3,}|:-+:?|-+:'
MAX_EXTRA_HEADERS = 3
_NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,]*(e[+-]?\d+)? ?%?", re.IGNORECASE)


def to_grid(rows: Iterable[Sequence[str]]) -> pd.DataFrame:
    """Stripped cells, indexed by row number from 1. A cell that its row lacks is NaN, and a blank one is ''."""
    stream = iter(rows)
    parts = []
    height = width = 0
    while batch := list(islice(stream, 20_000)):
        height += len(batch)
        width = max(width, *map(len, batch))
        check_shape(height - SPARE_LINES, width)
        padded = [row if len(row) == width else [*row, *[None] * (width - len(row))] for row in batch]
        part = pd.DataFrame(padded, index=range(height - len(batch) + 1, height + 1), dtype="str")
        parts.append(part.apply(lambda cells: cells.str.strip()))
    return pd.concat(parts).astype("str") if parts else pd.DataFrame()


def cut_out_table(
    grid: pd.DataFrame, header_row: int | None, *, is_first: bool = True, is_last: bool = True
) -> tuple[pd.DataFrame, list[str]]:
    """Return the cells under their column names, and notes on what was skipped. The grid may be one of several."""
    filled = _filled(grid)
    counts = pd.Series(filled.to_numpy().sum(axis=1, dtype=np.int16), grid.index)
    if not counts.any():
        raise InputError("The file is empty. Check that it was saved completely.")
    header_row = header_row or _checked_header(grid, counts)
    if not counts.get(header_row, 0):
        raise InputError(f"Row {header_row} is empty, so it cannot be the header. Choose another header row.")
    header, body = grid.loc[header_row], grid.loc[header_row + 1 :]
    used = filled.loc[header_row:].any()
    extra = _extra_headers(body) if is_first else body.index[:0]
    footnotes, notes = _notes_and_totals(body.loc[:, used], counts.loc[header_row + 1 :])
    if not is_last:
        footnotes = _where(body.loc[footnotes, used].iloc[:, 0].str.startswith("#"))
        notes = []
    is_units = len(extra) == 1 and grid.loc[extra[0]].str.len().max() < 12
    skipped = {
        "title row": _where(counts.loc[: header_row - 1] > 0),
        "units row" if is_units else "extra header row": extra,
        "empty row": _where(counts.loc[header_row + 1 :] == 0),
        "repeated header": _equal_to(body, header[filled.loc[header_row]]),
        "note or totals row": footnotes,
    }
    for what, rows in skipped.items():
        if len(rows):
            first = " ".join(grid.loc[rows[0]].dropna()).strip()
            shown = f": {quoted(first)}" if first else ""
            notes.append(f"Skipped {counted(len(rows), what)}, from row {rows[0]}{shown}.")
    if dropped := [row for rows in skipped.values() for row in rows if row > header_row]:
        body = body.drop(set(dropped))
    if not used.all():
        notes.append(f"Skipped {counted(int((~used).sum()), 'empty column')}.")
    notes += _check_widths(header, body, used)
    return body.loc[:, used].fillna("").set_axis(list(header[used].fillna("")), axis=1), notes


def count_filled(grid: pd.DataFrame) -> pd.Series:
    return _filled(grid).sum(axis=1)


def count_numbers(row: pd.Series) -> int:
    return sum(bool(_NUMBER.fullmatch(cell)) for cell in row.dropna())


def find_header(grid: pd.DataFrame, counts: pd.Series) -> int:
    """The first well-filled row, or the one below it when that is fuller and holds no number either."""
    top = counts.iloc[np.flatnonzero(counts)[:SPARE_LINES]]
    rows = top.index[top > top.quantile(0.9, interpolation="lower") / 2]
    header = rows[0]
    for row in rows[1:]:
        # A first column without a name is how pandas and R write their row names.
        n_unnamed = 1 if grid.loc[header].iloc[0] == "" else 0
        if counts[row] <= counts[header] + n_unnamed or count_numbers(grid.loc[row]):
            break
        header = row
    return int(header)


def _filled(grid: pd.DataFrame) -> pd.DataFrame:
    lengths = (pc.binary_length(pa.array(cells)) for _, cells in grid.items())
    filled = np.array([pc.greater(each, 0).fill_null(False) for each in lengths], dtype=bool)
    return pd.DataFrame(filled.reshape(grid.shape[::-1]).T, grid.index, grid.columns, copy=False)


def _where(marked: pd.Series) -> pd.Index:
    return marked.index[np.flatnonzero(marked)]


def _last(marked: pd.Series, count: int) -> pd.Index:
    return marked.index[np.flatnonzero(marked)[-count:]]


def _checked_header(grid: pd.DataFrame, counts: pd.Series) -> int:
    header = find_header(grid, counts)
    if count_numbers(grid.loc[header]) > counts[header] / 2:
        raise InputError(
            f"Row {header} holds numbers where column names should be. Add a header, or if these are the names, "
            "choose it as the header row (`header_row`)."
        )
    return header


def _equal_to(body: pd.DataFrame, names: pd.Series) -> pd.Index:
    likely = _where(body[names.index[0]] == names.iloc[0])
    return _where((body.loc[likely, names.index] == names).all(axis=1)) if len(likely) else likely


def _extra_headers(body: pd.DataFrame) -> pd.Index:
    """Units or questions: first rows without a number, with words over half the numeric columns or only there."""
    top = body.head(20).fillna("")
    rows = [row for _, row in top.head(MAX_EXTRA_HEADERS).iterrows()]
    for count, row in enumerate(rows, 1):
        if (row != "").any() and row[row != ""].str.fullmatch(END_OF_HEADER).all():
            return top.index[:count]
    wordy = list(takewhile(lambda row: not count_numbers(row), rows))
    if not wordy or len(top) == len(wordy):
        return top.index[:0]
    is_numeric = top.iloc[len(wordy) :].map(lambda cell: bool(_NUMBER.fullmatch(cell))).mean() > 0.7

    def is_header(row: pd.Series) -> bool:
        words = ~is_missing(row[is_numeric]) & ~row[is_numeric].str.match("[<>≤≥]")
        has_nothing_else = is_missing(row[~is_numeric]).all()
        if len(words) < 2 or len(top) - len(wordy) < 3:  # With so little to go by, every cell has to be new.
            is_new = (row == "") | ((top == row).sum() == 1)
            if not (words.all() and is_new.all()):
                return False
            return bool(len(words) > 2 or row[is_numeric].str.contains(r" .*\?| .* ").any())
        return bool(words.mean() >= 0.5 or (words.any() and has_nothing_else))

    return top.index[: len(list(takewhile(is_header, wordy)))]


def _notes_and_totals(body: pd.DataFrame, counts: pd.Series) -> tuple[pd.Index, list[str]]:
    """Lone cells that are set apart from the data, and totals or means in the last rows. Also a note on any doubt."""
    first = body.iloc[:, 0]
    is_lone = (counts == 1) & (first != "") & (body.shape[1] > 2)
    lone = first[is_lone]
    data = _last(~is_lone & (counts > 0), 1)
    # A last row with nothing but a one-word id is a row with gaps, or a sign that the file was cut short.
    after_data = lone.index > (data[-1] if len(data) else 0)
    footnotes = _where(lone.str.startswith("#") | after_data & lone.str.contains(" "))
    last = _last(counts > 0, 10 + len(footnotes)).difference(footnotes)[-10:]
    names = [(row, next(filter(None, body.loc[row].dropna()))) for row in reversed(last)]
    summaries = list(takewhile(lambda pair: re.fullmatch(f"{SUMMARY}|{LESSER_SUMMARY}", pair[1], re.I), names))
    notes = []
    # SD is also a state and Max a name, so they count only below a plainer summary. And a "Total" that also stands in
    # other rows is a category, such as a kind of operation.
    while summaries:
        row, name = summaries[-1]
        if re.fullmatch(SUMMARY, name, re.I) and (first == name).sum() <= 1:
            may_be_a_case = re.fullmatch(rf"{BARE_TOTAL} [^\d:(]+", name, re.I) and counts[row] > body.shape[1] / 2
            if not may_be_a_case or _adds_up(body.loc[:row]):
                break
            notes = [f"Kept row {row}, {quoted(name)}, as none of its numbers is the sum of those above."]
        summaries.pop()
    return footnotes.union([row for row, _ in summaries]), notes


def _adds_up(rows: pd.DataFrame) -> bool:
    readings = (values for _, cells in rows.items() for values in Numerals.of(cells.fillna("")).by_mark.values())
    return any(
        np.count_nonzero(np.nan_to_num(values)) > 2 and np.isclose(np.nansum(values[:-1]), values[-1], rtol=0.005)
        for values in readings
    )


def _check_widths(header: pd.Series, body: pd.DataFrame, used: pd.Series) -> list[str]:
    """Refuse rows of the wrong length, and return a note on those that may pass.

    Some tools leave out each row's last empty cells. In just a few rows, lacking cells are a sign of damage.
    """
    width = int(header.notna().sum())
    lacking = body.loc[:, used & header.notna()].isna()
    too_long = _filled(body.iloc[:, width:]).any(axis=1)
    is_short = pd.Series(lacking.to_numpy().any(axis=1), body.index)
    too_short = is_short
    if is_short.any():
        too_short = (lacking & _filled(body).any()[lacking.columns]).any(axis=1)
        too_short &= too_short.sum() < max(3, 0.1 * len(body))
    damaged = _where(too_long | too_short)
    if len(damaged):
        row = damaged[0]
        cause = "A separator may be missing, or an extra one may stand unquoted inside a cell."
        if too_short[row] and row == body.index[-1]:
            cause = "The file seems to be cut short."
        raise InputError(
            f"Row {row} has {counted(body.loc[row].count(), 'cell')} but the header has {width}. "
            f"{cause} Mend that row, or save the file again."
        )
    short = _where(is_short)
    if short.empty:
        return []
    return [
        f"{counted(len(short), 'row ends', 'rows end')} before the header does, first row {short[0]}. The lacking "
        "cells count as blank."
    ]
