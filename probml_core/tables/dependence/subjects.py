"""The column that says whose row it is, where a patient or the like has several."""

from collections.abc import Collection

import numpy as np

from probml_core.tables import names
from probml_core.tables.column import Column
from probml_core.tables.dependence.clumps import clumping
from probml_core.tables.names import is_named
from probml_core.tables.screening import looks_like_id
from probml_core.tables.table import Table

FEWEST_NAMED, FEWEST_UNNAMED = 6, 20
MAX_TESTED_ROWS = 5000
# The mean share of the numeric columns' variance that has to lie between the values. A ward's is near 0.
LEAST_LIKENESS = 0.4


def find_subject(table: Table, row_id: str | None, taken: Collection[Column]) -> str | None:
    """A column whose values repeat, and which is named like a patient, is the id, or holds rows that look alike."""
    columns = [column for column in table.columns.values() if column not in taken]
    keys = [each for each in columns if each.kind in ("category", "text") or _may_be_a_key(each, row_id)]
    keys = [each for each in keys if each.n_distinct >= FEWEST_NAMED and each.repeats]
    for column in keys:
        if is_named(column, names.WHOSE_ROW):
            return column.name
    numbers = [each for each in columns if each.kind == "number" and each not in keys]
    for column in keys:
        if column.n_distinct >= FEWEST_UNNAMED and (column.name == row_id or _rows_look_alike(column, numbers)):
            return column.name
    return None


def _may_be_a_key(column: Column, row_id: str | None) -> bool:
    if column.kind != "number" or column.has_fractions:
        return False
    return column.name == row_id or is_named(column, names.WHOSE_ROW) or looks_like_id(column)


def _rows_look_alike(key: Column, numbers: list[Column]) -> bool:
    codes = key.category_numbers
    sizes = np.bincount(codes[~np.isnan(codes)].astype(int))
    repeated = np.flatnonzero(sizes > 1)
    if len(repeated) < FEWEST_UNNAMED or not numbers:
        return False
    rows = np.isin(codes, repeated[:: max(1, min(len(repeated) // FEWEST_UNNAMED, len(codes) // MAX_TESTED_ROWS))])
    likeness, _ = clumping(np.column_stack([column.values[rows] for column in numbers]), codes[rows])
    return bool(np.nan_to_num(likeness).mean() >= LEAST_LIKENESS)
