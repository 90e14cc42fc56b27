"""Which rows and which raters count."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.tables import names
from probml_core.tables.column import Column
from probml_core.tables.formats.cells import fold, fold_all
from probml_core.tables.keys import keys_of
from probml_core.tables.labels import Answers, Label, Raters
from probml_core.tables.missing_codes import holds
from probml_core.tables.table import Table
from probml_core.wording import counted, joined, listed, quoted

STATUS = r"(.*[ :])?(status|state|answer)"
SET_ASIDE = r"rejected|reject|discarded|cancell?ed|ignore|spam|survey preview|returned|timed.?out|expired"
# For the name of a column of true and false, the value that sets a row aside.
FLAGS = {r"(.* )?(cancell?ed|skipped|rejected|discarded)": ("true", "1"), r"finished": ("false", "0")}


def rows_where(table: Table, conditions: Sequence[str], *, is_batch: bool = False) -> tuple[Table, list[str]]:
    """The rows that meet the conditions on this table's columns, and notes. A batch need not have their values."""
    wanted: dict[tuple[Column, bool], list[str]] = defaultdict(list)
    for condition in conditions:
        if parts := parse_condition(condition, table):
            wanted[parts[:2]].append(parts[2])
    kept, said = np.ones(len(table), bool), []
    for (column, is_equal), values in wanted.items():
        marks = {value: _is(column, value) for value in values}
        if (absent := [value for value in values if not marks[value].any()]) and is_equal and not is_batch:
            raise InputError(
                f"No row has {listed(absent)} in {quoted(column.name)}. Choose among "
                f"{listed(column.levels, 12)} (`where`)."
            )
        if len(absent) < len(values):
            kept &= np.any(list(marks.values()), axis=0) == is_equal
            said.append(f"{quoted(column.name)} is {'' if is_equal else 'not '}{' or '.join(map(quoted, values))}")
    if not kept.any():
        raise InputError(f"There is no row where {joined(said)}. Ask for less (`where`).")
    notes = [f"Kept {kept.sum():,} of {counted(len(table), 'row')}, where {joined(said)}."] if said else []
    return table.take(kept), notes


def parse_condition(condition: str, table: Table) -> tuple[Column, bool, str] | None:
    """The column, whether it is to equal the value, and the value. Either may have an equals sign of its own."""
    for place in (place for place, sign in enumerate(condition) if sign == "="):
        name, value = condition[:place].strip(), condition[place + 1 :].strip()
        if column := table.find(name):
            return column, True, value
        if name.endswith("!") and (column := table.find(name[:-1].strip())):
            return column, False, value
    return None


def check_conditions(conditions: Sequence[str], tables: Sequence[Table]) -> None:
    for condition in conditions:
        if not any(parse_condition(condition, table) for table in tables):
            columns = listed((name for table in tables for name in table.columns), 12)
            raise InputError(
                f"{quoted(condition)} is no COLUMN=VALUE with a column among {columns}. Correct it (`where`)."
            )


def set_aside(table: Table, label: Label) -> dict[str, int]:
    """For each status by which a labelling tool disowns some rows, the condition that leaves them out, and how many."""
    found, own = {}, set(map(table.find, (*label.columns, *label.second_columns)))
    for column in table.columns.values() if isinstance(label, Raters | Answers) else ():
        values = [value for pattern, values in FLAGS.items() if names.is_named(column, pattern) for value in values]
        if names.is_named(column, STATUS) and column.kind == "category":
            values = [level for level in column.levels if names.fits(level, SET_ASIDE)]
        for value in values if column not in own else ():
            if 0 < (marked := (column.categories == value).to_numpy()).sum() < len(table):
                found[f"{column.name}!={column.text[marked].iloc[0]}"] = int(marked.sum())
    return found


def note_set_aside(table: Table, label: Label) -> list[str]:
    return [
        f"{counted(count, 'row is', 'rows are')} marked {quoted(condition.rpartition('!=')[2])}, and still "
        f"{'counts' if count == 1 else 'count'}. To leave such rows out, keep only {quoted(condition, 200)} (`where`)."
        for condition, count in set_aside(table, label).items()
    ]


def raters_in(table: Table, second: Table | None, label: Label) -> list[str]:
    """The names that can be left out. Where each rater has a column, that is any column's."""
    if isinstance(label, Answers) and (column := (second or table).find(label.rater)):
        return list(keys_of(column).dropna().unique())
    return list(table.columns) if isinstance(label, Raters) else []


def among(names: Iterable[str], raters: Iterable[str]) -> tuple[str, ...]:
    """Those of the names that are some rater's."""
    known = set(map(fold, raters))
    return tuple(name for name in names if fold(name) in known)


def _is(column: Column, value: str) -> Array:
    if not value:
        return np.asarray(column.text == "")
    is_code = column.kind == "number" and not column.text.str.match(r"0\d").any()
    is_same = (fold_all(column.text) == fold(value)) | (fold_all(column.in_words.text) == fold(value))
    return np.asarray(is_same | holds(column, [value]) if is_code or column.codes else is_same)
