"""Short checksums of a case's cells, by which an answer knows its case from another with the same id."""

import math
import re
import zlib
from collections.abc import Iterable, Sequence

from probml_core.tables.column import Column, plain_name
from probml_core.tables.formats.cells import fold, is_missing, to_text
from probml_core.tables.table import Table

MAX_COLUMNS = 24
# Four digits for a column's name, and four for its cell. The letter keeps a spreadsheet from reading a number.
CELL = re.compile("([0-9a-f]{4})([0-9a-f]{4})")
FINGERPRINT = f"v(?:{CELL.pattern})*"


def fingerprints(table: Table, names: Sequence[str], rows: Sequence[int]) -> list[str]:
    """Each row's fingerprint, from its filled cells in these columns, or in an even spread of them."""
    names = [part for name in names for part in table[name].parts or [name]]
    columns = [table[name] for name in names[:: math.ceil(len(names) / MAX_COLUMNS) or 1]]
    cells = [[cell and _name_sum(column) + cell for cell in _cell_sums(column, rows)] for column in columns]
    return ["v" + "".join(column[place] for column in cells) for place in range(len(rows))]


def changed_cases(table: Table, cases: Iterable[tuple[int, str]]) -> set[tuple[int, str]]:
    """Those of the rows, each with a fingerprint, that are not the case that it was taken from.

    Only cells that both have are compared, so a column may be added or dropped, and a gap filled.
    """
    expected = {case: dict(CELL.findall(case[1])) for case in set(cases)}
    rows, names = sorted({row for row, _ in expected}), set().union(*expected.values())
    found: dict[str, list[dict[int, str]]] = {}
    for column in table.columns.values():
        if (name := _name_sum(column)) in names:
            found.setdefault(name, []).append(dict(zip(rows, _cell_sums(column, rows), strict=True)))

    def is_same(row: int, cells: dict[str, str]) -> bool:
        shared = cells.keys() & found.keys()
        return bool(shared) and all(any(sums[row] in ("", cells[name]) for sums in found[name]) for name in shared)

    return {case for case, cells in expected.items() if cells and not is_same(case[0], cells)}


def _name_sum(column: Column) -> str:
    return _checksum(plain_name(column.name))


def _cell_sums(column: Column, rows: Sequence[int]) -> list[str]:
    """A checksum for each cell, or nothing for a blank. A number has the same one however it is written."""
    text = to_text(column.cells.iloc[list(rows)])
    numbers = column.values[list(rows)] if column.kind == "number" else [math.nan] * len(rows)
    return [
        "" if is_blank else _checksum(fold(cell) if math.isnan(number) else f"{number:z.6g}")
        for cell, number, is_blank in zip(text, numbers, is_missing(text), strict=True)
    ]


def _checksum(text: str) -> str:
    return f"{zlib.crc32(text.encode()) & 0xFFFF:04x}"
