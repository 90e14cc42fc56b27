"""Cells as text, so that `007` stays `007` whichever column turns out to be the id."""

import re
import unicodedata
from datetime import timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from probml_core.arrays import Array

_PLACEHOLDERS = ("", "na", "n/a", "n.a.", "nan", "<na>", "null", "\\n", "-", "--", "–", "—", "?", ".")
_ERRORS = ("#n/a", "#null!", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#spill!", "#calc!", "#error!", "#nv")
# Stands in a workbook for a formula without a stored result.
UNSAVED = "#unsaved"
MISSING = (*_PLACEHOLDERS, *_ERRORS, UNSAVED, "missing", "unknown")
# Unlike a blank, it is never taken for no votes.
NOT_KNOWN = "NA"
SAMPLE_ROWS, STRETCHES = 2000, 10
# The apostrophe that our own CSV puts before whatever a spreadsheet would take for a formula.
ESCAPE = r"^'\s*([=+\-@])"
_MISSING = pa.array(MISSING, pa.large_string())
_NEEDLESS_ENDING = re.compile(r"^(\d+)\.0$|^([^\d.]+)\.$")


def fold(text: str) -> str:
    """The form in which names, keys and categories are compared: no case, stray spaces, full stop or trailing `.0`."""
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return _NEEDLESS_ENDING.sub(r"\1\2", folded) if "." in folded else folded


def fold_all(text: pd.Series) -> pd.Series:
    codes, distinct = text.factorize()
    return pd.Series(pd.array([fold(value) for value in distinct], dtype="str").take(codes), index=text.index)


def is_missing(text: pd.Series) -> Array:
    cells = pa.array(text, pa.large_string())
    # No placeholder starts with a digit, which spares most cells of a numeric column the search.
    missing = np.array(pc.or_(pc.less(cells, "0"), pc.greater(cells, ":")))
    missing[missing] = pc.is_in(pc.utf8_lower(cells.filter(missing)), _MISSING).to_numpy(zero_copy_only=False)
    return missing


def surely_distinct(text: pd.Series) -> bool:
    """Whether no two cells share a checksum. For a million ids, this is ten times as quick as counting them."""
    cells = pa.array(text)
    width = 8 * -(-pc.max(pc.binary_length(cells)).as_py() // 8)
    if not 0 < width <= 64:
        return False
    padded = pa.table({"cells": pc.ascii_rpad(cells, width)})["cells"].combine_chunks()
    words = np.frombuffer(padded.buffers()[2], np.uint64, len(text) * width // 8).reshape(len(text), -1)
    sums = np.sort(words @ (np.random.default_rng(0).integers(2**63, size=width // 8, dtype=np.uint64) | 1))
    return bool((sums[1:] != sums[:-1]).all())


def is_stored_number(cells: pd.Series) -> bool:
    return bool(cells.dtype.kind in "iuf")


def sample_of(cells: pd.Series) -> pd.Series:
    """All of a short column, and stretches from the head to the tail of a long one."""
    if len(cells) <= 2 * SAMPLE_ROWS:
        return cells
    length = SAMPLE_ROWS // STRETCHES
    starts = np.linspace(0, len(cells) - length, STRETCHES).astype(int)
    if is_stored_number(cells):
        return cells.iloc[np.add.outer(starts, np.arange(length)).ravel()]
    whole = pa.table({"cells": pa.array(cells)})
    stretches = pa.concat_tables([whole.slice(start, length) for start in starts])
    return pd.Series(stretches["cells"].combine_chunks(), dtype="str")


def spell(value: object) -> str:
    """A stored value among cells of text. A number is written so that no other reading fits: 1.234 as 1.2340."""
    if isinstance(value, timedelta):
        return clock(value.total_seconds())
    if not isinstance(value, float):
        return str(value).removesuffix(" 00:00:00")
    if value.is_integer() and abs(value) < 2**63:
        return str(int(value))
    text = str(value)
    return text + "0" if text[-4:-3] == "." and "e" not in text else text


def clock(seconds: float) -> str:
    """A time in hours, minutes and seconds, which goes on past a day: 30:00:00."""
    minutes, rest = divmod(round(abs(seconds), 6), 60)
    text = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{rest:09.6f}".removesuffix(".000000")
    return f"-{text}" if seconds < 0 else text


def unescaped(cells: pd.Series) -> pd.Series:
    if is_stored_number(cells) or not cells.str.startswith("'").any():
        return cells
    return cells.str.replace(ESCAPE, r"\1", regex=True)


def to_cells(values: pd.Series) -> pd.Series:
    """Numbers as they are, durations in seconds, and anything else as stripped text, blank where missing."""
    if values.dtype.kind == "m":
        return values.dt.total_seconds().astype(float)
    if is_stored_number(values):
        return values
    if values.dtype == object:
        values = values.map(lambda value: spell(value) if isinstance(value, float) else value, "ignore")
    return values.astype("str").fillna("").str.strip()


def to_text(cells: pd.Series) -> pd.Series:
    """Stored numbers written out, whole ones with all their digits."""
    if not is_stored_number(cells):
        return cells
    text = pd.Series(pa.array(cells, from_pandas=True).cast(pa.large_string()), cells.index, "str").fillna("")
    is_long = text.str.contains("e+", regex=False)
    if is_long.any():
        text[is_long] = text[is_long].astype(float).map(spell)
    return text
