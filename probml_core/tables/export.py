"""Tables on their way out."""

import codecs
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from probml_core.parallel import in_pieces
from probml_core.tables.formats.numerals import bare_numbers

BATCH_ROWS = 20_000
FORMULA_START = "^(?:[\\s\v\x1c-\x1f\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]*[=+\\-@]|[\t\r])"
SIGNED_NUMBER = r"[+-][0-9.,]+(?:[eE][+-]?[0-9]+)? ?%?"


def to_csv(frame: pd.DataFrame) -> bytes:
    """CSV in which no text can become a spreadsheet formula. The byte-order mark tells Excel it is UTF-8."""
    return codecs.BOM_UTF8 + csv_rows(pd.DataFrame([frame.columns.astype("str")])) + csv_rows(frame)


def csv_rows(frame: pd.DataFrame) -> bytes:
    """The CSV lines, without a header. pandas takes ten times as long, and Arrow's own writer quotes all text."""

    def lines(rows: slice) -> bytes:
        columns = [_written(cells) for _, cells in frame.iloc[rows].items()]
        joined = pc.binary_join_element_wise(*map(pa.array, columns), pa.scalar(",", pa.large_string()))
        # A lone blank cell is quoted, or its row would be an empty line.
        return "".join([(line or '""') + "\r\n" for line in joined.to_pylist()]).encode()

    return b"".join(in_pieces(lines, len(frame), BATCH_ROWS))


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows as dicts for JSON, with None for NaN."""
    return list(frame.astype(object).where(frame.notna(), None).to_dict("records"))


def _written(cells: pd.Series) -> pd.Series:
    if pd.api.types.is_float_dtype(cells):
        text = pd.Series(pa.array(cells, from_pandas=True).cast(pa.large_string()), cells.index, "str").fillna("")
        is_whole = (cells == np.trunc(cells)).fillna(False)
        return _changed(text, is_whole, lambda own: own.str.replace(r"^(-?\d+)$", r"\1.0", regex=True))
    text = cells.astype("str").fillna("")
    if pd.api.types.is_numeric_dtype(cells):
        return text
    numbers = bare_numbers(text, ".")
    if numbers is not None and not (np.isnan(numbers) & (text != "")).any():
        return text
    is_formula = text.str.contains(FORMULA_START) & ~text.str.fullmatch(SIGNED_NUMBER)
    text = _changed(text, is_formula, lambda own: "'" + own)
    return _changed(text, text.str.contains(r'[",\r\n]'), lambda own: '"' + own.str.replace('"', '""') + '"')


def _changed(text: pd.Series, marked: pd.Series, change: Callable[[pd.Series], pd.Series]) -> pd.Series:
    return text.mask(marked, change(text)) if marked.any() else text
