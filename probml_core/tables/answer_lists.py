"""Several raters' answers in one cell, as a row for each."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.tables import names
from probml_core.tables.column import Column
from probml_core.tables.labels import PLACE, Answers
from probml_core.tables.limits import check_shape
from probml_core.tables.nested_cells import is_nested, items_in
from probml_core.tables.sources import cell_address
from probml_core.tables.table import Table
from probml_core.wording import counted, quoted

SAMPLED_CELLS = 500
TOO_MANY = "That is with a row for each answer in a list. Keep fewer cases."


def holds_answer_lists(column: Column) -> bool:
    """Whether a cell has several raters' answers. One rater's ticks never repeat, and seldom are stored numbers."""
    if column.kind == "number" and not column.odd.any():
        return False
    cells = column.text[column.is_filled].drop_duplicates().head(SAMPLED_CELLS)
    lists = [items for items in map(items_in, cells) if len(items) > 1]
    if any(len(set(filter(None, items))) < len(list(filter(None, items))) for items in lists):
        return True
    items = pd.to_numeric(pd.Series(list(chain(*lists)), dtype="str"), errors="coerce")
    return bool(lists and all(map(is_nested, cells)) and items.notna().all())


def holds_brackets(column: Column) -> bool:
    cells = column.text[column.is_filled].head(20) if column.kind in ("text", "category") else ()
    return bool(len(cells)) and all(map(is_nested, cells))


def listed_answers(column: Column) -> Table:
    """The items of a column's lists, beside the place of each one's row."""
    lists = _lists(column)
    places = pd.Series(np.repeat(np.arange(len(lists)), _lengths(lists)))
    check_shape(len(places), 2, TOO_MANY)
    return Table(column.name, {PLACE: Column(PLACE, places), column.name: _items(column, lists)})


def in_step_with(lists: Column, columns: Collection[Column]) -> list[Column]:
    """The other columns whose lists are as long as this one's, in the first rows."""
    lengths = _lengths(_lists(lists, 50))
    others = (each for each in columns if each is not lists and holds_brackets(each))
    return [each for each in others if np.array_equal(_lengths(_lists(each, 50)), lengths)]


def listed_raters(answers: Column, columns: Collection[Column]) -> Column | None:
    """The column that lists who gave these listed answers, if there is one."""
    named = [each for each in columns if names.is_named(each, f"(.* )?({names.WHO_ANSWERED})s?( id)?")]
    return next(iter(in_step_with(answers, named)), None)


def a_row_for_each_answer(table: Table, label: Answers, features: Sequence[str] = ()) -> Table:
    """If the raters are a list in each row, so are their answers. Every list that is as long is spread with them."""
    rater, answer = table[label.rater], table[label.answer]
    if not holds_brackets(rater):
        return table
    candidates = [each for each in table.columns.values() if each not in map(table.find, (label.item, *features))]
    lists = {each: _lists(each) for each in (rater, answer, *in_step_with(rater, candidates))}
    lengths = _lengths(lists[rater])
    if (is_uneven := (_lengths(lists[answer]) != lengths) & answer.is_filled).any():
        row = int(is_uneven.argmax())
        raise InputError(
            f"{cell_address(answer, row)}, beside {counted(lengths[row], 'name')} in {quoted(rater.name)}. Give one "
            "answer for each rater."
        )
    # A case without answers keeps a row.
    sizes = lengths.clip(min=1)
    check_shape(sizes.sum(), len(table.columns), TOO_MANY)
    rows, numbers = np.repeat(np.arange(len(table)), sizes), pd.RangeIndex(1, sizes.sum() + 1)
    columns = []
    for column in table.columns.values():
        if column in lists:
            fitting = [own if len(own) == size else [""] * size for own, size in zip(lists[column], sizes, strict=True)]
            spread = _items(column, fitting)
        else:
            spread = column.with_cells(column.cells.iloc[rows])
        columns.append(spread.with_cells(spread.cells.set_axis(numbers)))
    note = f"Made a row for each answer in {quoted(answer.name)}: {len(rows):,} from {len(table):,}."
    return replace(table.with_columns(columns), notes=(*table.notes, note))


def _lists(column: Column, n_rows: int | None = None) -> list[list[str]]:
    cells = column.text.where(column.is_filled, "").iloc[:n_rows]
    items = {cell: items_in(cell) for cell in cells.unique()}
    if shortened := [cell for cell, own in items.items() if "..." in own and is_nested(cell) and len(own) == 7]:
        address = cell_address(column, cells.tolist().index(shortened[0]))
        raise InputError(f"{address}, which was shortened when it was printed. Save the whole lists, by `.tolist()`.")
    return [items[cell] for cell in cells]


def _lengths(lists: Sequence[Sequence[str]]) -> Array:
    return np.array(list(map(len, lists)), int)


def _items(column: Column, lists: Sequence[Sequence[str]]) -> Column:
    return Column(column.name, pd.Series(list(chain(*lists)), dtype="str"))
