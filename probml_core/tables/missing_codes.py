"""Values that stand for "not known", such as 999. They are pointed out, and become gaps only once declared."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.tables.column import Column
from probml_core.tables.formats.cells import SAMPLE_ROWS, fold, spell
from probml_core.tables.formats.numerals import Numerals
from probml_core.tables.table import Table
from probml_core.wording import counted, joined, listed, quoted

NINES = r"-?9{2,}(\.9+)?"
CODE = rf"{NINES}|[7-9]|66|-\d|-?9+[5-8]|-?(77+|88+)|-(?P<digit>\d)(?P=digit)+|(?P<same>\d)(?P=same){{3,}}|-?9{{2,}}\d"
MAX_NAMED = 8


def meant_for(column: Column, table: Table, missing: Iterable[str]) -> dict[str, str]:
    """The declarations, each VALUE or COLUMN=VALUE, that apply to this column, with their values."""
    meant = {}
    for declared in missing:
        name, _, value = declared.rpartition("=")
        named = table.find(name)
        if named is None:
            meant[declared] = declared
        elif named is column:
            meant[declared] = value
    return meant


def holds(column: Column, values: Iterable[str]) -> Array:
    """The cells that are one of these values, as text, as a number or as the code behind a value label."""
    folded = pd.Series(list(map(fold, values)), dtype="str")
    if column.kind not in ("number", "category"):
        return np.asarray(column.text.str.lower().isin(folded))
    if worded := [word for word, code in column.codes.items() if code in set(folded)]:
        folded = pd.Series([*folded, *worded], dtype="str")
    is_number = np.isin(column.in_codes.values, Numerals.of(folded).preferring(column.decimal))
    has_words = column.kind == "category" or column.odd.any() or folded.str.contains("[a-z]").any()
    if not has_words:
        return is_number
    return np.asarray(is_number | column.text.isin(_spellings(column, set(folded))).to_numpy())


def declare(table: Table, missing: Sequence[str], keys: Iterable[str]) -> tuple[Table, pd.DataFrame]:
    """The table with gaps for these values, except in `keys`, and how many cells each was in each column."""
    exempt = set(map(table.find, keys))
    changed, found = [], []
    for column in table.columns.values():
        meant = {} if column in exempt else meant_for(column, table, missing)
        if not meant:
            continue
        marks = {declared: holds(column, [value]) for declared, value in meant.items()}
        marked = np.any(list(marks.values()), axis=0)
        if marked.any():
            changed.append(column.without(marked))
            found += [(each, meant[each], column.name, cells.sum()) for each, cells in marks.items() if cells.any()]
    return table.with_columns(changed), pd.DataFrame(found, columns=["declared", "value", "column", "cells"])


def describe_declared(missing: Sequence[str], found: pd.DataFrame) -> list[str]:
    notes = [
        f"Took {quoted(value)} for not known in {counted(int(own['cells'].sum()), 'cell')} of {listed(own['column'])}."
        for value, own in found.groupby("value", sort=False)
    ]
    absent = [declared for declared in missing if declared not in set(found["declared"])]
    if absent:
        notes.append(f"No cell holds {listed(absent)}, declared as not known.")
    return notes


def suspects(column: Column) -> dict[str, int]:
    """The numbers that look like such codes, with their counts: far from the rest, or far more common than any."""
    if column.kind != "number" or column.ambiguous_cell:
        return {}
    sample = pd.Series(column.values[:: len(column.values) // SAMPLE_ROWS + 1]).value_counts()
    codes = set()
    is_spike = len(sample) >= 20 and sample.iloc[0] >= max(3, 2 * sample.iloc[1])
    if is_spike and _is_spelled(sample.index[0], NINES):
        codes.add(sample.index[0])
    top = np.fmax.reduce(column.values)
    if top == 99 and np.count_nonzero(column.values == top) > 1:
        has_values_just_below = (np.abs(column.values - 96.5) < 2).any()
        if not has_values_just_below:
            codes.add(top)
    if _is_spelled(np.fmin.reduce(column.values), CODE) or _is_spelled(top, CODE):
        codes |= _set_apart(np.unique(column.values[~np.isnan(column.values)]))
    return {spell(float(code)): int(np.count_nonzero(column.values == code)) for code in sorted(codes)}


def describe_suspects(columns: Iterable[Column]) -> list[str]:
    named = [
        f"{quoted(code)} in {quoted(column.name)} ({counted(count, 'cell')})"
        for column in columns
        for code, count in suspects(column).items()
    ]
    shown = named[:MAX_NAMED]
    if len(named) > MAX_NAMED:
        shown.append(f"{len(named) - MAX_NAMED:,} more")
    note = f"Some values look like codes for not known: {joined(shown)}. They count as numbers until you declare them"
    return [f"{note} (`missing`)."] if named else []


def _spellings(column: Column, folded: set[str]) -> list[str]:
    return [text for text in column.text.unique() if fold(text) in folded]


def _is_spelled(value: float, pattern: str) -> bool:
    return bool(re.fullmatch(pattern, spell(float(value))))


def _set_apart(distinct: Array) -> set[float]:
    """The codes at either end of the sorted values, as far as a gap parts them from the rest."""
    low, high = 0, len(distinct)
    while high - low > 2 and distinct[low] < 0 and _is_spelled(distinct[low], CODE):
        low += 1
    while high - low > 2 and distinct[high - 1] > 0 and _is_spelled(distinct[high - 1], CODE):
        high -= 1
    least_gap = max(1.5, (distinct[high - 1] - distinct[low]) / 2)
    gaps = np.diff(distinct)
    # A few negatives in a column that has no others need no gap, unless they go on into a scale such as −3 to 3.
    only_negatives = distinct[low] >= 0 and high - low >= 5 and distinct[high - 1] > 2 * min(low, -distinct[0])
    while low and gaps[low - 1] < least_gap and not only_negatives:
        low -= 1
    while high < len(distinct) and gaps[high - 1] < least_gap:
        high += 1
    return {*distinct[:low], *distinct[high:]}
