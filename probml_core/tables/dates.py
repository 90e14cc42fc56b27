"""A column of dates as numbers."""

from typing import Literal

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.tables import names
from probml_core.tables.column import Column
from probml_core.tables.names import is_named

# Whether 03/04/2020 has its day or its month first.
DateOrder = Literal["dmy", "mdy"]
DAY = 86_400
MONTHS = r"\d{4}[-/]\d\d|\d\d?[-/]\d{4}|[a-z]{3,9}[- ]\d{4}"
YEAR_LAST = r"^(\d\d?)([-/.])(\d\d?)[-/.](\d\d|\d{4})$"
DAY_AND_CLOCK = r"^(.*?)[Tt ,]*(\d\d?:\d\d[\d:.]*(?: ?[AaPp][Mm])?).*$"
UNIX_2001 = 1e9
SPREADSHEET_1970 = 25_569


def holds_times(column: Column) -> bool:
    """Dates, months, or timestamps as numbers."""
    if column.kind == "number":
        return is_named(column, names.TIME) and bool(np.nanmedian(column.values) >= UNIX_2001)
    if column.kind in ("category", "text"):
        cells = column.sample[column.sample != ""].astype("str").str.lower()
        return bool(cells.str.fullmatch(MONTHS).mean() >= 0.8)
    return column.kind == "date"


def orders_of(column: Column) -> Array:
    """For each cell, the order that it must have, or "?" if that would matter and it could have either."""
    places, days = _days(column).factorize()
    first, mark, second, _ = (own for _, own in pd.Series(days, dtype="str").str.extract(YEAR_LAST).items())
    first, second = first.astype(float), second.astype(float)
    # Nobody writes the month first with full stops, unless a cell shows it.
    conditions = [(first > 12) & (second > 12), first > 12, second > 12, mark == ".", first.notna() & (first != second)]
    return np.asarray(np.select(conditions, ["", "dmy", "mdy", ".", "?"], "")[places])


def order_shown(column: Column) -> DateOrder | None:
    """The order that most cells show, if any does."""
    orders = orders_of(column)
    n_day_first, n_month_first = (np.count_nonzero(orders == order) for order in ("dmy", "mdy"))
    if n_month_first > n_day_first:
        return "mdy"
    return "dmy" if n_day_first or "." in orders else None


def as_seconds(column: Column, order: DateOrder | None) -> Array:
    """Seconds since 1970 by the clock as it is written, whatever its time zone, or NaN."""
    days = _days(column)
    has_clock = days != column.text
    clocks = column.text.str.replace(DAY_AND_CLOCK, r"\2", regex=True).where(has_clock, "0:00")
    day_first = days.str.replace(YEAR_LAST, r"\3/\1/\4", regex=True)
    days = day_first if order == "dmy" else days.mask(days.str.contains(".", regex=False) & (not order), day_first)
    seconds = _parsed(days.mask(has_clock & (days == ""), "1970-01-01")) + _parsed("1970-01-01 " + clocks)
    is_number = column.text.str.fullmatch(r"\d{5,}([.,]\d+)?").to_numpy()
    seconds[is_number] = _of_numbers(column.text[is_number].str.replace(",", ".").to_numpy(float))
    return np.asarray(seconds)


def _of_numbers(numbers: Array) -> Array:
    """20200304, a spreadsheet's count of days, or Unix time in seconds, milliseconds or finer."""
    is_digits = (numbers > 1e7) & (numbers < 3e7)
    of_digits = _parsed(pd.Series(np.where(is_digits, numbers, 0).astype(int), dtype="str"))
    unix = numbers / 1000 ** np.floor(np.log10(np.maximum(numbers / 1e8, 1)) / 3)
    conditions = [numbers < 1e5, is_digits, numbers >= 1e8]
    return np.select(conditions, [(numbers - SPREADSHEET_1970) * DAY, of_digits, unix], np.nan)


def _days(column: Column) -> pd.Series:
    return column.text.str.replace(DAY_AND_CLOCK, r"\1", regex=True)


def _parsed(cells: pd.Series) -> Array:
    """A cell without a year, such as “3 May”, would be given today's or the year 1."""
    places, distinct = cells.where(cells.str.contains(r"\d{4}|\d\D+\w+\D+\d\d"), "").factorize()
    times = pd.to_datetime(distinct, errors="coerce", format="mixed", utc=True)
    return np.asarray((times - pd.Timestamp(0, unit="s", tz="UTC")).total_seconds())[places]
