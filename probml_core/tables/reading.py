"""The one way in for a file."""

import gzip
import io
import re
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import xlrd
from python_calamine import CalamineError

from probml_core.errors import DAMAGE, InputError
from probml_core.tables import limits
from probml_core.tables.formats.cells import UNSAVED
from probml_core.tables.formats.delimited import as_utf8, read_delimited
from probml_core.tables.formats.grid import cut_out_table
from probml_core.tables.formats.json_records import is_json, read_json
from probml_core.tables.formats.parquet import read_parquet
from probml_core.tables.formats.workbook import Workbook, read_sheet
from probml_core.tables.formats.xls import Xls
from probml_core.tables.formats.xlsx import Xlsx
from probml_core.tables.table import ReadOptions, Table
from probml_core.wording import quoted

UNREADABLE = (
    *DAMAGE,
    ArithmeticError,
    AssertionError,
    StopIteration,
    struct.error,
    pa.ArrowException,
    CalamineError,
    xlrd.XLRDError,
    xlrd.compdoc.CompDocError,
)
XLSX, XLS = rb"PK\x03\x04", rb"\xd0\xcf\x11\xe0"


def read_table(path: str | Path, options: ReadOptions | None = None) -> Table:
    """Read a CSV, JSON, JSON Lines, gzipped, Excel, Parquet, SPSS or Stata file. The content tells the format.

    Parameters
    ----------
    path : str or Path
    options : ReadOptions, optional
        Settles what the file leaves open.

    Returns
    -------
    Table
    """
    path = Path(path)
    limits.check_file_size(path.stat().st_size)
    return parse_table(path.read_bytes(), path.name, options)


def parse_table(content: bytes, name: str, options: ReadOptions | None = None) -> Table:
    limits.check_file_size(len(content))
    options = options or ReadOptions()
    form = format_of(content)
    if form is None:
        return replace(_from_text(content, name, options), options=options, content=content)
    try:
        return replace(form.read(content, name, options), options=options, content=content)
    except InputError:
        raise
    except UNREADABLE as error:
        raise InputError(
            f"{quoted(name)} is damaged, cut short, or not really {form.name}. Save or download it again."
        ) from error


def format_of(start: bytes) -> "Format | None":
    """The format of a file that starts with these bytes, or None for text."""
    return next((form for form in FORMATS if re.match(form.signature, start)), None)


def sheet_names(content: bytes) -> list[str]:
    """The names of a workbook's sheets. Anything but a sound workbook has none."""
    if re.match(XLSX + b"|" + XLS, content):
        with suppress(*UNREADABLE):
            return list(_workbook(content).is_visible)
    return []


def _from_text(content: bytes, name: str, options: ReadOptions) -> Table:
    content = as_utf8(content, options.encoding)
    if is_json(content):
        return Table.from_frame(read_json(content.decode()), name, decimal=options.decimal)
    grid, separator = read_delimited(content, options.encoding, options.separator)
    cells, notes = cut_out_table(grid, options.header_row)
    return Table.from_cells(cells, name, notes, decimal=options.decimal, points_are_decimal=separator == ",")


def _from_gzip(content: bytes, name: str, options: ReadOptions) -> Table:
    unpacked = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.MAX_UNPACKED_BYTES + 1)
    limits.check_unpacked_size(len(unpacked))
    return _from_text(unpacked, name, options)


def _workbook(content: bytes) -> Workbook:
    return Xlsx(content) if re.match(XLSX, content) else Xls(content)


def _from_workbook(content: bytes, name: str, options: ReadOptions) -> Table:
    book = _workbook(content)
    cells, notes = read_sheet(book, options.sheet, options.header_row)
    table = Table.from_cells(cells, name, notes, decimal=options.decimal, points_are_decimal=True)
    lacking = {name: column.cells.index[column.cells == UNSAVED] for name, column in table.columns.items()}
    unsaved = {name: int(rows[0]) for name, rows in lacking.items() if len(rows)}
    return replace(table, sheets=tuple(book.is_visible), unsaved=unsaved)


def _from_parquet(content: bytes, name: str, options: ReadOptions) -> Table:
    frame, notes = read_parquet(content)
    return Table.from_frame(frame, name, notes, options.decimal)


def _from_statistical(form: str, content: bytes, name: str, options: ReadOptions) -> Table:
    from probml_core.tables.formats.statistical import read_statistical  # Its libraries are slow to import.

    frame, notes = read_statistical(content, form, options.encoding)
    return Table.from_frame(frame, name, notes, options.decimal)


class Format(NamedTuple):
    name: str
    signature: bytes
    read: Callable[[bytes, str, ReadOptions], Table]


FORMATS = (
    Format("gzip", rb"\x1f\x8b", _from_gzip),
    Format("xlsx", XLSX, _from_workbook),
    Format("a workbook without a password", XLS, _from_workbook),
    Format("Parquet", rb"PAR1\x15", _from_parquet),
    Format("an SPSS file", rb"\$FL[23]", partial(_from_statistical, "sav")),
    Format("a Stata file", rb"<stata_dta>|[h-s][\x01\x02]\x01", partial(_from_statistical, "dta")),
)
