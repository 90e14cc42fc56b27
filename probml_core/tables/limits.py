"""How large an input may be."""

from probml_core.errors import InputError

MAX_FILE_BYTES = 200 * 2**20
MAX_UNPACKED_BYTES = 2**30
MAX_ROWS = 2_000_000
# Past this many, a category's rarer levels are pooled.
MAX_LEVELS = 100
MAX_EMBEDDED_ROWS = 200_000
MAX_COLUMNS = 12_000
# For the work that holds a number for each pair of columns.
MAX_SQUARE_COLUMNS = 5_000
MAX_CELLS = 100_000_000
# Python's csv module has the same one.
MAX_CELL_CHARACTERS = 131_072
# Titles, notes and the header, which a count of lines cannot tell from rows.
SPARE_LINES = 100


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"The file is over the limit of {MAX_FILE_BYTES >> 20} MB. Keep fewer rows or columns.")


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError("Unpacked, the file is over the limit of 1 GB. Keep fewer rows or columns.")


def check_cell_length(length: int, row: int) -> None:
    if length > MAX_CELL_CHARACTERS:
        raise InputError(
            f"A cell in row {row} is over the limit of {MAX_CELL_CHARACTERS:,} characters. Shorten it, or leave its "
            "column out."
        )


def most_rows(columns: int) -> int:
    return min(MAX_ROWS, MAX_CELLS // max(1, columns))


def check_shape(rows: int, columns: int, remedy: str = "Keep fewer rows or columns.") -> None:
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"The table is over the limit of {limit:,} {unit}. {remedy}")
