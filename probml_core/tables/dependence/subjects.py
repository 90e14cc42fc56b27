"""The column that says whose row it is, where a patient or the like has several."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from probml_core.tables import names
from probml_core.tables.column import Column
from probml_core.tables.dates import holds_times
from probml_core.tables.dependence.clumps import clumping
from probml_core.tables.formats.cells import is_missing
from probml_core.tables.names import is_named
from probml_core.tables.screening import looks_like_id
from probml_core.tables.table import Table

# The fewest values by how plain the name is. A "subject" may be one of a school's, and a "household" its size.
FEWEST_IF_PLAIN, FEWEST_IF_LIKELY, FEWEST_UNNAMED = 3, 11, 20
MAX_TESTED_ROWS = 5000
# The mean share of the numeric columns' variance that has to lie between the values. A ward's is near 0.
LEAST_LIKENESS = 0.4
PLACEHOLDER = r"0+|-1|9+|unknown|anon\w*|none|other"


def find_subject(table: Table, row_id: str | None, taken: Collection[Column]) -> str | None:
    """A column whose values repeat, and which is named like a patient, is the id, or is a code of rows that look alike.

    Of several, it is the one that keeps most rows together.
    """
    columns = [column for column in table.columns.values() if column not in taken]
    keys = [each for each in columns if _may_be_a_key(each, row_id) and each.repeats and not holds_times(each)]
    numbers = [each for each in columns if each.kind == "number" and each not in keys]
    joined = {}
    for column in keys:
        own = without_placeholders(column.text.mask(column.text == ""))
        sizes = own.value_counts()
        is_plain = column.name == row_id or is_named(column, names.PLAINLY_WHOSE_ROW)
        if (
            (is_plain and len(sizes) >= FEWEST_IF_PLAIN)
            or (is_named(column, names.WHOSE_ROW) and len(sizes) >= FEWEST_IF_LIKELY)
            or _rows_look_alike(own, numbers)
        ):
            joined[column.name] = sizes.sum() - len(sizes)
    return max(filter(joined.get, joined), key=joined.__getitem__, default=None)


def without_placeholders(keys: pd.Series) -> pd.Series:
    """The keys, with NaN for a word such as "unknown" that far more rows have than any patient."""
    sizes = keys.value_counts()
    common = sizes.index[sizes > 5 * sizes.median()].to_series().astype("str")
    return keys.mask(keys.isin(common[is_missing(common) | common.str.fullmatch(PLACEHOLDER, case=False)]))


def _may_be_a_key(column: Column, row_id: str | None) -> bool:
    if column.kind in ("date", "empty") or column.has_fractions:
        return False
    if (
        column.kind == "text"
        or column.name == row_id
        or is_named(column, f"{names.WHOSE_ROW}|{names.NUMBERED}|(.* )?name")
    ):
        return True
    # Species and countries hold like rows too, and are words.
    return looks_like_id(column) or (
        column.kind == "category" and column.sample.astype("str").str.contains(r"\d").mean() > 0.8
    )


def _rows_look_alike(keys: pd.Series, numbers: list[Column]) -> bool:
    codes = keys.factorize(sort=True)[0]
    repeated = np.flatnonzero(np.bincount(codes[codes >= 0]) > 1)
    if len(repeated) < FEWEST_UNNAMED or not numbers:
        return False
    rows = np.isin(codes, repeated[:: max(1, min(len(repeated) // FEWEST_UNNAMED, len(codes) // MAX_TESTED_ROWS))])
    ranks = pd.DataFrame({column.name: column.values[rows] for column in numbers}).rank()
    return bool(clumping(ranks, codes[rows])[0].mean() >= LEAST_LIKENESS)
