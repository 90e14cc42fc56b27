"""CSV and its relatives. The head of a file settles its shape, and pyarrow reads the body."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from pyarrow.csv import InvalidRow

from probml_core.errors import InputError
from probml_core.tables import limits
from probml_core.tables.formats.grid import to_grid
from probml_core.wording import quoted

SEPARATORS = ("\t", ";", "|", ",")
PIECE_CHARACTERS = 2**20
HEAD_LINES = 3 * limits.SPARE_LINES
BLOCK_BYTES = 2**24
FENCE = re.compile(rb"^ *(?:```|~~~)[\w ]*$", re.MULTILINE)


def read_delimited(content: bytes, encoding: str | None, separator: str | None) -> tuple[pd.DataFrame, str]:
    """The grid of cells, and the separator. The content has been through `as_utf8`, from this encoding."""
    text = content[:PIECE_CHARACTERS].decode(errors="ignore")
    if control := re.search(r"[\x00-\x08]", text[:100_000]):
        raise not_text(text, control.start(), encoding)
    head = text.split("\n", HEAD_LINES)[:HEAD_LINES]
    separator = separator or max(SEPARATORS, key=lambda each: _usual_width(head, each)[1])
    width = _usual_width(head, separator)[0]
    lines = content.count(b"\n")
    if lines > limits.most_rows(width) and width > 1:  # Some may be blank, or part of a quoted cell.
        lines = min(lines, content.count(separator.encode()) // (width - 1))
    limits.check_shape(lines - 1, width)
    return _split(_well_quoted(_unfenced(content), separator), separator, width), separator


def as_utf8(content: bytes, encoding: str | None) -> bytes:
    """The content in UTF-8, with plain line ends. Most large files are so already, and need no copy."""
    if encoding is None and content.isascii() and b"\r" not in content:
        return content
    source = io.TextIOWrapper(io.BytesIO(content), encoding or "utf-8")
    copy = io.BytesIO()
    try:
        while piece := source.read(PIECE_CHARACTERS):
            copy.write((piece if copy.tell() else piece.removeprefix("\ufeff")).encode())
    except UnicodeDecodeError as error:
        raise not_text(error.object.decode("ascii", "replace"), error.start, encoding) from error
    except UnicodeError as error:
        raise not_text("", 0, encoding) from error
    return copy.getvalue()


def not_text(text: str, place: int, encoding: str | None) -> InputError:
    near = "".join(filter(str.isprintable, text[max(0, place - 15) : place + 15]))
    return InputError(
        f"The file is not a table in {quoted(encoding) if encoding else 'UTF-8'} text"
        f"{f', near {quoted(near)}' if near else ''}. Save it as CSV UTF-8 or xlsx, or name its encoding (`encoding`). "
        "Excel's plain CSV is cp1252 in Western Europe and the Americas, and its Unicode text is utf-16."
    )


def _usual_width(head: list[str], separator: str) -> tuple[int, int]:
    """The number of cells, above one, into which this cuts the most lines, and how many lines those are."""
    widths: Counter[int] = Counter()
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):
        widths.update(len(row) for row in reader if len(row) > 1)
    return widths.most_common(1)[0] if widths else (1, 0)


def _unfenced(content: bytes) -> bytes:
    """What stands inside a Markdown file's first fence, on the same lines. Other files are left as they are."""
    opening = FENCE.search(content, 0, 2000)
    if not opening or content.count(b'"', 0, opening.start()) % 2:
        return content
    closing = FENCE.search(content, opening.end())
    end = closing.start() if closing else len(content)
    return b"\n" * content.count(b"\n", 0, opening.end()) + content[opening.end() : end]


def _well_quoted(content: bytes, separator: str) -> bytes:
    """Rewrite irregular quoting. pyarrow would let an unclosed quote swallow rows, and takes none after a space."""
    between = re.escape(separator)
    cell = rf'(?:"(?:[^"]|"")*"|[^"\n{between}]*)'
    is_regular = rf"\A{cell}(?:[\n{between}]{cell})*\z"
    if b'"' not in content or pc.match_substring_regex(pa.scalar(content, pa.large_binary()), is_regular).as_py():
        return content
    lines = io.TextIOWrapper(io.BytesIO(re.sub(rf'" +(?=[{between}\n]|\Z)'.encode(), b'"', content)), "utf-8")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    tidy = io.StringIO()
    writer = csv.writer(tidy, delimiter=separator, lineterminator="\n")
    line = 1
    try:
        for row in reader:
            writer.writerow(row)
            line = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error) and reader.line_num == line:
            limits.check_cell_length(limits.MAX_CELL_CHARACTERS + 1, line)
        raise InputError(
            f"Line {line} cannot be split into cells. A quotation mark may be unclosed, or the file cut short. Mend "
            "that line, or save the file again."
        ) from error
    return tidy.getvalue().encode()


def _split(content: bytes, separator: str, width: int) -> pd.DataFrame:
    ragged: dict[int, str] = {}

    def set_aside(row: InvalidRow) -> str:
        ragged[row.number] = row.text
        return "skip"

    try:
        body = _read_csv(content, separator, width, set_aside)
    except pa.ArrowInvalid as error:
        raise InputError(
            f"A row is over the limit of {BLOCK_BYTES >> 20} MB, or a cell over that of "
            f"{limits.MAX_CELL_CHARACTERS:,} characters. Shorten it, or leave its column out."
        ) from error
    numbers = pd.RangeIndex(1, len(body) + len(ragged) + 1).delete(np.array(list(ragged), dtype=int) - 1)
    for cells in body.columns:
        if (pc.max(pc.binary_length(cells)).as_py() or 0) > limits.MAX_CELL_CHARACTERS:
            lengths = pc.utf8_length(cells).to_numpy()
            limits.check_cell_length(lengths.max(), numbers[lengths.argmax()])
    grid = pd.DataFrame({place: pd.array(_stripped(cells), "str") for place, cells in enumerate(body)})
    grid.index = numbers
    if not ragged:
        return grid
    rest = to_grid(_cells(text, separator, number) for number, text in ragged.items()).set_axis(list(ragged))
    limits.check_shape(len(grid) + len(rest) - limits.SPARE_LINES, max(width, rest.shape[1]))
    return pd.concat([rest, grid]).astype("str").sort_index()


def _read_csv(content: bytes, separator: str, width: int, set_aside: Callable[[InvalidRow], str]) -> pa.Table:
    """Read on all cores, or failing that on one, since only a single thread knows the number of a ragged row."""
    names = list(map(str, range(width)))

    def read(on_ragged: Callable[[InvalidRow], str] | None, block_size: int) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.py_buffer(content or b"\n"),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=not on_ragged, block_size=block_size),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=b'"' in content,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )

    with suppress(pa.ArrowInvalid):
        return read(None, BLOCK_BYTES // 4)
    return read(set_aside, BLOCK_BYTES)


def _stripped(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells without outer spaces. Most columns have none, and need no copy."""
    # As signed bytes, every kind of space starts with one of 32 or less.
    has_spaces = any(np.frombuffer(chunk.buffers()[2], np.int8).min(initial=33) <= 32 for chunk in cells.chunks)
    return pc.utf8_trim_whitespace(cells) if has_spaces else cells


def _cells(text: str, separator: str, row: int) -> list[str]:
    try:
        return next(csv.reader([text], delimiter=separator))
    except csv.Error:
        limits.check_cell_length(len(text), row)
        raise
