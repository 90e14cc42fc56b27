"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import charset_normalizer

from probml_core.errors import InputError
from probml_core.tables.limits import SPARE_LINES, check_shape

SEPARATORS = ("\t", ";", "|", ",")
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
SAMPLE_CHARACTERS = 2**20


def decode(content: bytes, encoding: str | None) -> str:
    match = charset_normalizer.from_bytes(content, cp_isolation=[encoding] if encoding else ENCODINGS).best()
    if match is None or re.search(r"[\x00-\x08]", str(match)[:SAMPLE_CHARACTERS]):
        raise InputError(
            "The file is not a table that can be read. Save it as CSV (UTF-8), xlsx or Parquet, or name its "
            "encoding (--encoding on the command line)."
        )
    return str(match)


def find_separator(text: str) -> str:
    """The separator that cuts the most lines into one number of cells. In a tie, commas are decimal marks."""

    def agreeing_lines(separator: str) -> int:
        sample = io.StringIO(text[:SAMPLE_CHARACTERS], newline=None)
        try:
            rows = list(islice(csv.reader(sample, delimiter=separator, skipinitialspace=True), 3 * SPARE_LINES))
        except csv.Error:
            return 0
        return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)

    return max(SEPARATORS, key=agreeing_lines)


def split_rows(text: str, separator: str) -> Iterator[list[str]]:
    lines = max(text.count("\n"), text.count("\r"))
    check_shape(lines - SPARE_LINES, text.count(separator) // max(1, lines))
    if '" ' in text:
        text = re.sub(rf'" +(?=[{re.escape(separator)}\r\n]|\Z)', '"', text)
    source = io.TextIOWrapper(io.BytesIO(text.encode()), encoding="utf-8", newline=None)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row in reader:
            yield row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"Line {line} cannot be split into cells ({error}). A quotation mark may be unclosed, or the file "
            "cut short. Mend that line, or save the file again."
        ) from error
