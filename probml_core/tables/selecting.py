"""Which rows and which raters count."""

import hashlib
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


def rows_where(table: Table, conditions: Sequence[str]) -> tuple[Table, list[str]]:
    """The rows that meet the conditions on this table's columns and values, and notes."""
    wanted: dict[tuple[Column, bool], list[str]] = defaultdict(list)
    for condition in conditions:
        if parts := parse_condition(condition, table):
            wanted[parts[:2]].append(parts[2])
    kept, said = np.ones(len(table), bool), []
    for (column, is_equal), values in wanted.items():
        if (marked := np.any([_is(column, value) for value in values], axis=0)).any():
            kept &= marked == is_equal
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


def check_conditions(conditions: Sequence[str], tables: Sequence[Table]) -> list[str]:
    """Refuse a condition that no row meets, and note one that every row does."""
    notes = []
    for condition in conditions:
        if not (parsed := list(filter(None, (parse_condition(condition, table) for table in tables)))):
            columns = listed((name for table in tables for name in table.columns), 12)
            raise InputError(f"{quoted(condition)} is no COLUMN=VALUE with a column among {columns} (`where`).")
        if not any(_is(column, value).any() for column, _, value in parsed):
            column, is_equal, value = parsed[0]
            lack = f"No row has {quoted(value)} in {quoted(column.name)}, which holds {listed(column.levels, 12)}."
            if is_equal:
                raise InputError(f"{lack} Choose among those (`where`).")
            notes.append(lack)
    return notes


def is_about_answers(condition: str) -> bool:
    """Whether it says which answers are valid, as it will in any later batch, and not which cases are wanted."""
    return names.fits(condition.partition("=")[0].removesuffix("!"), "|".join([STATUS, *FLAGS]))


def set_aside(table: Table, label: Label) -> dict[str, int]:
    """For each status by which a tool disowns some answers, the condition that leaves them out, and how many."""
    if not isinstance(label, Raters | Answers):
        return {}
    own = [column for column in map(table.find, (*label.columns, *label.second_columns)[-1:]) if column]
    has_answer = own[0].is_filled if own and isinstance(label, Answers) else True
    found = {}
    for column in (column for column in table.columns.values() if column not in own):
        for value in _disowning_values(column):
            if 0 < (marked := (column.categories == value).to_numpy() & has_answer).sum() < len(table):
                found[f"{column.name}!={column.text[marked].iloc[0]}"] = int(marked.sum())
    return found


def _disowning_values(column: Column) -> list[str]:
    if names.is_named(column, STATUS) and column.kind == "category":
        return [level for level in column.levels if names.fits(level, SET_ASIDE)]
    return [value for pattern, values in FLAGS.items() if names.is_named(column, pattern) for value in values]


def note_set_aside(table: Table, label: Label) -> list[str]:
    notes = []
    for condition, count in set_aside(table, label).items():
        name, _, value = condition.rpartition("!=")
        notes.append(
            f"{counted(count, 'row is', 'rows are')} marked {quoted(value)} in {quoted(name)}, and not left out. To do "
            f"that, keep only {quoted(condition, 200)} (`where`)."
        )
    return notes


def disguised(rater: str) -> str:
    """What a model file has in place of the name of a rater who was left out."""
    return hashlib.sha256(fold(rater).encode()).hexdigest()[:16]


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
