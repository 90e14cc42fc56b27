"""A long text or Parquet file as several tables, so that its length has no limit."""

import gzip
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path

import pandas as pd
import pyarrow as pa

from probml_core.errors import InputError
from probml_core.tables import limits
from probml_core.tables.formats.delimited import BLOCK_BYTES, not_text, read_delimited
from probml_core.tables.formats.grid import count_filled, cut_out_table, find_header
from probml_core.tables.formats.json_records import is_json
from probml_core.tables.formats.parquet import as_frame, open_parquet
from probml_core.tables.reading import UNREADABLE, format_of, read_table
from probml_core.tables.table import ReadOptions, Table
from probml_core.wording import quoted

PIECE_CHARACTERS = 2**24
PIECE_CELLS = 2_000_000
# As in 5" nails. One that ends a cell cannot be told so, but is taken for one if nothing closes it in so many lines.
STRAY_QUOTE = re.compile(r'"(?<=[^\n,;\t|" ]")(?! *(?:[\n,;\t|"]|$))')
MAX_LINES_IN_A_CELL = 1000


def read_in_pieces(path: Path, options: ReadOptions, most_rows: int, least_columns: int) -> Iterator[Table]:
    """Yield tables of at most about `most_rows`, with the file's row numbers. Other formats are one piece."""
    size = min(PIECE_CHARACTERS, most_rows * least_columns)
    start = b""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(16)
    found = format_of(start)
    form = found.name if found else None
    try:
        if form == "Parquet":
            yield from _of_parquet(path, options, most_rows)
        elif form == "gzip" or (form is None and path.stat().st_size > size):
            open_file = gzip.open if form == "gzip" else open
            with open_file(path, "rt", encoding=options.encoding or "utf-8") as source:
                if is_json(source.read(1000).encode()):
                    yield read_table(path, options)
                else:
                    source.seek(0)
                    yield from _of_text(source, path.name, options, size)
        else:
            yield read_table(path, options)
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise not_text(error.object.decode("ascii", "replace"), error.start, options.encoding) from error
    except UNREADABLE as error:
        if not form:
            raise
        raise InputError(f"{quoted(path.name)} is damaged or cut short. Save or download it again.") from error


def _of_parquet(path: Path, options: ReadOptions, most_rows: int) -> Iterator[Table]:
    with open_parquet(path) as file:
        n_rows = min(most_rows, PIECE_CELLS // max(1, file.metadata.num_columns))
        done = 0
        if file.metadata.num_rows <= n_rows:
            yield read_table(path, options)
            return
        for batch in file.iter_batches(n_rows):
            limits.check_unpacked_size(batch.nbytes)
            frame, notes = as_frame(pa.Table.from_batches([batch]))
            for index in (file.schema_arrow.pandas_metadata or {}).get("index_columns", ()):
                # A named range is stored as its ends alone, and a batch has lost them.
                if isinstance(index, dict) and index["name"] is not None and index["name"] not in frame:
                    frame.insert(0, index["name"], index["start"] + index["step"] * (done + frame.index))
            table = Table.from_frame(frame, path.name, notes, options.decimal, first_row=done + 1)
            yield replace(table, is_part=True)
            done += len(batch)


def _of_text(source: io.TextIOBase, name: str, options: ReadOptions, size: int) -> Iterator[Table]:
    """The pieces of a text file. The first settles the separator, the header and the decimal mark for the others."""
    texts = pairwise(chain(_whole_rows(source, size), [""]))
    text, following = next(texts, ("", ""))
    grid, separator = read_delimited(text.removeprefix("\ufeff").encode(), None, options.separator)
    cells, notes = cut_out_table(grid, options.header_row, is_last=not following)
    first = Table.from_cells(cells, name, notes, decimal=options.decimal, points_are_decimal=separator == ",")
    yield replace(first, is_part=bool(following))
    header = grid.loc[options.header_row or find_header(grid, count_filled(grid))]
    done = int(grid.index[-1])
    mark = next(iter(first.columns.values())).table_mark
    for text, following in texts:
        try:
            more = read_delimited(text.encode(), None, separator)[0]
        except InputError as error:
            raise InputError(f"Counting from row {done + 1:,}: {error}") from error
        grid = pd.concat([header.to_frame(done).T, more.set_axis(more.index + done)]).astype("str")
        cells, notes = cut_out_table(grid, done, is_first=False, is_last=not following)
        done = int(grid.index[-1])
        if len(cells):
            table = Table.from_cells(cells, name, notes, decimal=mark, points_are_decimal=separator == ",")
            yield replace(table, is_part=True)


def _whole_rows(source: io.TextIOBase, size: int) -> Iterator[str]:
    while text := source.read(size):
        parts = [text]
        n_quotes = _count_quotes(text)
        for _ in range(MAX_LINES_IN_A_CELL):
            line = source.readline(BLOCK_BYTES)
            parts.append(line)
            n_quotes += _count_quotes(line)
            if not (n_quotes % 2 and line.endswith("\n")):
                break
        yield "".join(parts)


def _count_quotes(text: str) -> int:
    return text.count('"') - len(STRAY_QUOTE.findall(text))
