"""The numbers that SPSS and Stata show as dates and times. pyreadstat knows only some, and wraps a time at 24 hours."""

import re

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.tables.formats.cells import clock

SPSS_TIME = r"[DM]?TIME"
SPSS_DATE = r"[AEJS]?DATE|YMDHMS|MOYR|QYR|WKYR"
STATA_DATE = r"%-?t?(d)|%-?t([cCwmqh])"
STATA_TIME = r"%-?t[cC][Hh][HhMmSs:.]*$"
SPSS_START, STATA_START = np.datetime64("1582-10-14"), np.datetime64("1960-01")
MONTHS = {"m": 1, "q": 3, "h": 6}
SECONDS_A_DAY = 86_400


def with_dates(numbers: pd.Series, shown: str) -> pd.Series:
    """The column as dates or times, if its display format is one of theirs. A week or a month is its first day."""
    if re.match(SPSS_TIME, shown):
        return numbers.map(clock, "ignore")
    if re.match(STATA_TIME, shown):
        return (numbers.astype(float) / 1000 % SECONDS_A_DAY).map(clock, "ignore")
    if re.match(SPSS_DATE, shown):
        dates = SPSS_START + _steps(np.round(1000 * numbers.to_numpy(float)), "ms")
        dates = dates if re.match("DATETIME|YMDHMS", shown) else dates.astype("M8[D]")
    elif unit := re.match(STATA_DATE, shown):
        dates = _stata_dates(numbers.to_numpy(float), unit[1] or unit[2])
    else:
        return numbers
    return pd.Series(dates.astype("M8[ms]"), numbers.index)


def _stata_dates(counts: Array, unit: str) -> Array:
    if unit in MONTHS:
        return STATA_START + _steps(np.floor(counts) * MONTHS[unit], "M")
    if unit == "w":  # Every year has 52 weeks, of which the last is longer.
        return STATA_START + _steps(counts // 52, "Y") + _steps(counts % 52, "W").astype("m8[D]")
    return STATA_START + _steps(counts, "D" if unit == "d" else "ms")


def _steps(counts: Array, unit: str) -> Array:
    return np.floor(counts).astype(f"m8[{unit}]")
