"""A column of dates as numbers."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.tables import names
from probml_core.tables.column import Column
from probml_core.tables.names import is_named

# Whether 03/04/2020 has its day or its month first, or 21-04-30 its year.
DateOrder = Literal["dmy", "mdy", "ymd"]
FIRST: dict[DateOrder, str] = {"dmy": "day", "mdy": "month", "ymd": "year"}
DAY = 86_400
MONTHS = r"\d{4}[-/]\d\d|\d\d?[-/]\d{4}|[a-z]{3,9}[- ]\d{4}"
MONTH_NAME = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
THREE_NUMBERS = r"^\D*(\d{1,4})([^\da-z]+)(\d\d?)[^\da-z]+(\d{1,4})\D*$"
_HALF = r" ?[ap]\.?m\.?"
_ZONE = r"(?: ?(?:z|utc|gmt|[cew]et|[a-z]{1,2}[sd]t)\b)?(?: ?[+-]\d\d:?(?:\d\d)?)?"
AROUND_A_CLOCK = rf"^(?:(.*?)[^\d:])??(\d\d?(?:[:h]\d\d(?::\d\d)?(?:{_HALF})?|{_HALF}))(?:[.,]\d+)?{_ZONE}(.*)$"
# A year of two digits is the last one before this.
PIVOT = pd.Timestamp("2040-01-01", tz="UTC")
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
    places, days = _days_and_clocks(column)[0].factorize()
    first, mark, second, _ = _three_numbers(days)
    first, second = first.astype(float), second.astype(float)
    # Nobody writes the month first with full stops, unless a cell shows it.
    has_stops, differ = mark.str.startswith("."), first.notna() & (first != second)
    conditions = [(first > 31) | ((first > 12) & (second > 12)), first > 12, second > 12, has_stops, differ]
    return np.asarray(np.select(conditions, ["", "dmy", "mdy", ".", "?"], "")[places])


def order_shown(column: Column) -> DateOrder | None:
    """The order that most cells show, if any does."""
    if may_start_with_the_year(column):
        return "ymd" if (_three_numbers(_days_and_clocks(column)[0].unique())[0].astype(float) > 31).any() else None
    orders = orders_of(column)
    n_day_first, n_month_first = (np.count_nonzero(orders == order) for order in ("dmy", "mdy"))
    if n_month_first > n_day_first:
        return "mdy"
    return "dmy" if n_day_first or "." in orders else None


def may_start_with_the_year(column: Column) -> bool:
    """Whether all cells are such as 21-04-30, and end in what runs through a month's days."""
    first, _, second, last = _three_numbers(_days_and_clocks(column)[0].unique())
    are_short = (first.dropna().str.len() == 2).all() and (second.dropna().astype(int) <= 12).all()
    days = last.dropna().astype(int)
    return bool(are_short and days.between(1, 31).all() and len(days) and days.max() - days.min() >= 20)


def open_cells(column: Column) -> Array:
    """The cells that cannot be read until the user says their order."""
    if order_shown(column):
        return np.zeros(len(column.cells), bool)
    return column.is_filled if may_start_with_the_year(column) else np.asarray(orders_of(column) == "?")


def as_seconds(column: Column, order: DateOrder | None) -> Array:
    """Seconds since 1970 by the clock as it is written, whatever its time zone, or NaN."""
    days, clocks = _days_and_clocks(column)
    places, distinct = days.mask((days == "") & (clocks != ""), "1970-01-01").factorize()
    clocks = clocks.str.replace("h", ":").str.replace(".", "").replace("", "0:00")
    seconds = _of_days(pd.Series(distinct, dtype="str"), order)[places] + _parsed("1970-01-01 " + clocks)
    is_number = column.text.str.fullmatch(r"\d{5,}([.,]\d+)?").to_numpy()
    seconds[is_number] = _of_numbers(column.text[is_number].str.replace(",", ".").to_numpy(float))
    return np.asarray(seconds)


def _of_days(days: pd.Series, order: DateOrder | None) -> Array:
    """Three numbers are put in order here, since the library would guess it cell by cell."""
    first, mark, second, last = _three_numbers(days)
    size = first.astype(float)
    is_year_first = (first.str.len() == 4) | ((order == "ymd") & (last.str.len() <= 2))
    is_day_first = (order == "dmy") | (size > 12) | (mark.str.startswith(".") & (order is None))
    year = last.mask(is_year_first, first)
    month, day = first.mask(is_year_first | is_day_first, second), second.mask(is_day_first, first)
    in_order = year.mask(year.str.len() == 2, "20" + year) + "-" + month + "-" + day.mask(is_year_first, last)
    # A cell without a year, such as “3 May”, would be given today's or the year 1.
    is_worded = days.str.contains(MONTH_NAME) & days.str.contains(r"\d{4}|\d\D+\d\d")
    others = days.where(is_worded | days.str.fullmatch(rf"{MONTHS}|\d{{4}}"), "")
    times = pd.to_datetime(in_order, errors="coerce", format="%Y-%m-%d", utc=True)
    times = times.where(first.notna(), pd.to_datetime(others, errors="coerce", format="mixed", utc=True))
    is_too_late = (times >= PIVOT) & ~days.str.contains(r"\d{4}")
    return _since_1970(times.mask(is_too_late, times - pd.DateOffset(years=100)))


def _of_numbers(numbers: Array) -> Array:
    """20200304 with any clock after it, a spreadsheet's count of days, or Unix time in seconds or finer."""
    n_digits = np.floor(np.log10(numbers.clip(min=1))) + 1
    padded = numbers * 10 ** (14 - n_digits)
    is_digits = np.isin(n_digits, (8, 12, 14)) & (padded >= 18e12) & (padded < 22e12)
    of_digits = _parsed(pd.Series(np.where(is_digits, padded, 0).astype(int), dtype="str"), "%Y%m%d%H%M%S")
    unix = numbers / 1000 ** np.floor(np.log10(np.maximum(numbers / 1e8, 1)) / 3)
    conditions = [numbers < 1e5, ~np.isnan(of_digits), numbers >= 1e8]
    return np.select(conditions, [(numbers - SPREADSHEET_1970) * DAY, of_digits, unix], np.nan)


def _days_and_clocks(column: Column) -> tuple[pd.Series, pd.Series]:
    cells = column.text.str.lower()
    days = cells.str.replace(AROUND_A_CLOCK, r"\1 \3", regex=True)
    return days.str.strip(" ,-"), cells.str.replace(AROUND_A_CLOCK, r"\2", regex=True).where(days != cells, "")


def _three_numbers(days: Iterable[str]) -> list[pd.Series]:
    """The first number, the mark after it, and the other two."""
    return [own for _, own in pd.Series(days, dtype="str").str.extract(THREE_NUMBERS).items()]


def _parsed(cells: pd.Series, form: str = "mixed") -> Array:
    places, distinct = cells.factorize()
    return np.asarray(_since_1970(pd.Series(pd.to_datetime(distinct, errors="coerce", format=form, utc=True)))[places])


def _since_1970(times: pd.Series) -> Array:
    return np.asarray((times - pd.Timestamp(0, unit="s", tz="UTC")).dt.total_seconds())
