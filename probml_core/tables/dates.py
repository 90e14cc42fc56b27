"""A column of dates as numbers."""

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.tables import names
from probml_core.tables.column import Column
from probml_core.tables.names import is_named

MONTHS = r"\d{4}[-/]\d\d|\d\d?[-/]\d{4}|[a-z]{3,9}[- ]\d{4}"
DAY_FIRST = r"(1[3-9]|2\d|3[01])[-/.]\d\d?[-/.]\d+"
DAY_AND_CLOCK = r"^(.*?)[Tt ,]*(\d\d?:\d\d[\d:.]*(?: ?[AaPp][Mm])?).*$"
UNIX_2001 = 1e9


def holds_times(column: Column) -> bool:
    """Dates, months, or timestamps as numbers."""
    if column.kind == "number":
        return is_named(column, names.TIME) and bool(np.nanmedian(column.values) >= UNIX_2001)
    if column.kind in ("category", "text"):
        cells = column.sample[column.sample != ""].astype("str").str.lower()
        return bool(cells.str.fullmatch(MONTHS).mean() >= 0.8)
    return column.kind == "date"


def as_times(column: Column) -> Array:
    """Numbers that rise with the time, or NaN. The day comes first if some cell shows that. Time zones are ignored."""
    if column.parsed and column.parsed.is_numeric:
        return column.values
    days, clocks = (column.text.str.replace(DAY_AND_CLOCK, part, regex=True) for part in (r"\1", r"\2"))
    has_clock = days != column.text
    since_midnight = _seconds("1970-01-01 " + clocks.where(has_clock, "0:00"), day_first=False)
    days = days.mask(has_clock & (days == ""), "1970-01-01")
    return np.asarray(_seconds(days, day_first=bool(days.str.fullmatch(DAY_FIRST).any())) + since_midnight)


def _seconds(cells: pd.Series, *, day_first: bool) -> Array:
    places, distinct = cells.where(cells.str.contains(r"\d"), "").factorize()
    times = pd.to_datetime(distinct, errors="coerce", format="mixed", dayfirst=day_first, utc=True)
    return np.asarray((times - pd.Timestamp(0, unit="s", tz="UTC")).total_seconds())[places]
