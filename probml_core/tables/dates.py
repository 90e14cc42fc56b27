"""A column of dates as numbers."""

import warnings

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.tables.column import Column


def as_times(column: Column) -> Array:
    """Numbers that rise with the time, or NaN. Of day first and month first, the one that reads more cells counts."""
    if column.parsed and column.parsed.is_numeric:
        return column.values
    places, cells = column.text.factorize(sort=True)
    cells = cells.where(cells.str.contains(r"\d"))
    # pandas warns wherever it has to guess at a format.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        ways = ({"format": "ISO8601"}, {"dayfirst": False}, {"dayfirst": True})
        times = max(
            (pd.to_datetime(cells, errors="coerce", utc=True, **way) for way in ways),
            key=lambda each: each.notna().sum(),
        )
    return np.asarray((times - times.min()).total_seconds())[places]
