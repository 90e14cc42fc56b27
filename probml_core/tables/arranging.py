"""From the tables as they were read to a row for each case: select, tidy, and join."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from probml_core.errors import InputError
from probml_core.tables import names
from probml_core.tables.answer_lists import (
    a_row_for_each_answer,
    holds_answer_lists,
    holds_brackets,
    listed_answers,
    listed_raters,
)
from probml_core.tables.answers import off_the_scale
from probml_core.tables.column import Column
from probml_core.tables.formats.cells import fold
from probml_core.tables.keys import keys_of
from probml_core.tables.labels import PLACE, Answers, Label, ListedAnswers, Raters
from probml_core.tables.missing_codes import declare, describe_declared
from probml_core.tables.records import Records
from probml_core.tables.selecting import check_conditions, disguised, note_set_aside, raters_in, rows_where
from probml_core.tables.setup import Setup
from probml_core.tables.spellings import note_near_spellings, respelled
from probml_core.tables.table import Table
from probml_core.wording import counted, listed, quoted

# If a column differs within more than this share of the records, it describes their rows.
MOST_CONFLICTS = 0.25
NOTHING_TICKED = "nothing ticked"
ROUNDED = r"\d(?:[.,]\d{1,13})?[Ee]\+[1-9]\d"


@dataclass(frozen=True, eq=False)
class Arranged:
    """Tables, and their set-up as it has turned out.

    `record` is the column by which rows were joined. `unfit` says why some columns cannot describe a record.
    `unequal` lists any precincts whose totals do not agree.
    """

    table: Table
    second: Table | None
    setup: Setup
    notes: tuple[str, ...] = ()
    record: str | None = None
    unfit: dict[str, str] = field(default_factory=dict)
    unequal: pd.DataFrame | None = None

    @property
    def answers(self) -> Table:
        """The table that has the raters' answers."""
        return self.second if self.second and self.setup.label.second_columns else self.table

    @property
    def answer_columns(self) -> list[Column]:
        label = self.setup.label
        names = (label.answer,) if isinstance(label, Answers) else label.raters if isinstance(label, Raters) else ()
        return [self.answers[name] for name in names]

    def with_answers(self, answers: Table, *notes: str) -> Self:
        changed = replace(self, table=answers) if self.answers is self.table else replace(self, second=answers)
        return changed.with_notes(*notes)

    def with_notes(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))


def arrange(table: Table, second: Table | None, setup: Setup, *, is_batch: bool = False) -> Arranged:
    """A later batch need not have the columns, values and raters that the set-up leaves out."""
    tables = selected(Arranged(table, second, setup), is_batch=is_batch)
    if not setup.verbatim:
        _check_keys(tables)
    tables = tidied(tables)
    label = tables.setup.label
    if isinstance(label, Answers) and tables.second is None:
        return _join_answers(tables, label)
    if setup.id and tables.table[setup.id].repeats and not isinstance(label, ListedAnswers):
        records = Records.of(tables.table[setup.id])
        if records.are_spread(tables.table):
            return _join_forms(tables, records, label)
    return tables


def selected(tables: Arranged, *, is_batch: bool = False) -> Arranged:
    """The rows and the raters that count."""
    if not tables.setup.verbatim:
        tables = _with_listed_raters(tables)
    setup = tables.setup
    if isinstance(setup.label, Answers) and not setup.verbatim:
        tables = tables.with_answers(a_row_for_each_answer(tables.answers, setup.label, setup.vector))
    if not is_batch:
        tables = tables.with_notes(*check_conditions(setup.where, list(filter(None, (tables.table, tables.second)))))
    tables = _without_raters(tables, is_batch=is_batch)
    table, notes = rows_where(tables.table, setup.where)
    second, more = rows_where(tables.second, setup.where) if tables.second else (None, [])
    tables = replace(tables, table=table, second=second).with_notes(*notes, *(f"Second table: {own}" for own in more))
    return tables.with_notes(*note_set_aside(tables.answers, setup.label))


def _with_listed_raters(tables: Arranged) -> Arranged:
    """A list of answers beside a list of their raters is a row for each answer, given the case's id."""
    setup, label, table = tables.setup, tables.setup.label, tables.table
    if not isinstance(label, Raters) or len(label.raters) != 1 or not holds_brackets(lists := table[label.raters[0]]):
        return tables
    if not (raters := listed_raters(lists, table.columns.values())):
        return tables
    if not setup.id:
        return tables.with_notes(f"To use the raters in {quoted(raters.name)}, choose the cases' id (`id`).")
    answers = Answers(setup.id, raters.name, lists.name, label.positive, label.at_least, label.mean)
    return replace(tables, second=None, setup=replace(setup, label=answers))


def tidied(tables: Arranged) -> Arranged:
    """Each answer in a cell of its own and in one spelling, and gaps for what is not known."""
    if tables.setup.verbatim:
        tables = replace(tables, table=_with_shared_words(tables.table))
    elif tables.answer_columns:
        tables = _with_plain_answers(tables)
    setup, second = tables.setup, tables.second
    table, found = declare(tables.table, setup.missing, setup.keys)
    if second:
        second, more = declare(second, setup.missing, (*setup.keys, PLACE))
        found = pd.concat([found, more])
    tables = replace(tables, table=table, second=second).with_notes(*describe_declared(setup.missing, found))
    label, columns = setup.label, tables.answer_columns
    is_scale = isinstance(label, Raters | Answers) and (
        label.mean or label.at_least is not None or setup.ordered_classes
    )
    if is_scale and not setup.verbatim and (none := off_the_scale(columns)):
        blanked = (column.without(column.categories.isin(none).to_numpy()) for column in columns)
        tables = tables.with_answers(tables.answers.with_columns(blanked), f"Took {listed(none)} for no rating.")
    return tables.with_notes(*note_near_spellings(tables.answer_columns))


def _with_plain_answers(tables: Arranged) -> Arranged:
    setup, label, (first, *others) = tables.setup, tables.setup.label, tables.answer_columns
    if first.questions:
        raise InputError(f"{quoted(first.name)} answers several questions. Choose one: {listed(first.questions, 12)}.")
    if isinstance(label, Raters) and not others and holds_answer_lists(first):
        setup = replace(setup, label=ListedAnswers(**vars(label)), rater_positions=True)
        tables = replace(tables, second=listed_answers(first), setup=setup)
    columns = tables.answer_columns
    if isinstance(label, Answers) and (is_empty := first.text == "[]").any():
        columns = [first.with_cells(first.text.mask(is_empty, NOTHING_TICKED))]
    columns, notes = respelled(columns, setup.merge)
    return tables.with_answers(tables.answers.with_columns(columns), *notes)


def _with_shared_words(table: Table) -> Table:
    return table.with_columns(column.with_shared_words for column in table.columns.values() if column.labels)


def _without_raters(tables: Arranged, *, is_batch: bool) -> Arranged:
    setup, label = tables.setup, tables.setup.label
    if not setup.without_rater:
        return tables
    if not isinstance(label, Raters | Answers):
        raise InputError("Only a label of single answers has raters to leave out. Leave none out (`without_rater`).")
    if isinstance(label, Raters):
        raters = [tables.table[name].name for name in label.raters]
        found = {name: column.name for name in setup.without_rater if (column := tables.table.find(name))}
    else:
        raters = raters_in(tables.table, tables.second, label)
        spellings = {spelt(name): name for name in raters for spelt in (fold, disguised)}
        found = {name: spellings[fold(name)] for name in setup.without_rater if fold(name) in spellings}
    if (strange := [name for name in setup.without_rater if name not in found]) and not is_batch:
        raise InputError(f"There is no rater {listed(strange)}. Choose among {listed(raters, 12)} (`without_rater`).")
    left_out = tuple(dict.fromkeys(found.values()))
    if not (others := tuple(name for name in raters if name not in left_out)):
        raise InputError("Every rater is left out. Keep at least one (`without_rater`).")
    if among_raters := [name for name in left_out if name in raters]:
        tables = tables.with_notes(f"Left out the answers of {listed(among_raters, 12)}.")
    if unlisted := [name for name in left_out if name not in raters]:
        tables = tables.with_notes(f"{listed(unlisted)} is not among the raters, and is no feature either.")
    if isinstance(label, Raters):
        return replace(tables, setup=replace(setup, label=replace(label, raters=others), without_rater=left_out))
    answers = tables.answers
    blanked = answers[label.answer].without(keys_of(answers[label.rater]).isin(left_out).to_numpy())
    return replace(tables.with_answers(answers.with_columns([blanked])), setup=replace(setup, without_rater=left_out))


def _check_keys(tables: Arranged) -> None:
    """Refuse a rater who is there twice, and keys that a spreadsheet has made alike."""
    columns = tables.answer_columns
    if twice := [column.name for column, count in Counter(columns).items() if count > 1]:
        namesakes = [
            name for name in tables.answers.columns if re.fullmatch(rf"{re.escape(twice[0])}( \(\d+\))*", name)
        ]
        remedy = f"The columns of that name are now {listed(namesakes, 12)}. " if len(namesakes) > 1 else ""
        raise InputError(f"{quoted(twice[0])} is given as a rater twice. {remedy}Name each rater's own column once.")
    for table in filter(None, (tables.table, tables.second)):
        for key in filter(None, map(table.find, tables.setup.keys)):
            if key.repeats and len(rounded := key.text[key.text.str.fullmatch(ROUNDED)]):
                raise InputError(
                    f"A spreadsheet has rounded the ids in {quoted(key.name)}, such as {quoted(rounded.iloc[0])} in "
                    f"row {rounded.index[0]}, so different ones may look alike. Use the original export, or import "
                    "that column as text."
                )


def _join_answers(plain: Arranged, label: Answers) -> Arranged:
    """The answers become a second table."""
    table = plain.table
    if len({table[name] for name in label.second_columns}) < 3:
        raise InputError("The item, the rater and the answer are three different columns. Choose one for each.")
    has_item = (table[label.item].text != "").to_numpy()
    if has_item.any() and not plain.setup.verbatim:
        if n_lost := int(np.sum(table[label.answer].is_filled & ~has_item)):
            plain = plain.with_notes(f"Left out {counted(n_lost, 'answer')} with no item in {quoted(label.item)}.")
        table = table.take(has_item)
    item, rater, answer = (table[name] for name in label.second_columns)
    answers = Table(table.name, {column.name: column for column in (item, rater, answer)})
    rest = {name: column for name, column in table.columns.items() if column not in (rater, answer)}
    return _join(replace(plain, table=replace(table, columns=rest), second=answers), Records.of(item))


def _join_forms(plain: Arranged, records: Records, label: Label) -> Arranged:
    for column in map(plain.table.__getitem__, label.columns):
        if (conflicts := records.conflicts(column)).sum() > MOST_CONFLICTS * records.n_repeated + 2:
            note = (
                f"The rows of one {quoted(records.key.name)} fill different columns, but were not joined, since they "
                f"differ in {quoted(column.name)}: {records.name(conflicts)}. To join them, keep one label for each."
            )
            return plain.with_notes(note)
    return _join(plain, records, label.columns)


def _join(plain: Arranged, records: Records, labels: Sequence[str] = ()) -> Arranged:
    table, key, unfit = records.join(plain.table), quoted(records.key.name), {}
    notes = [f"Joined {counted(len(plain.table), 'row')} into {len(table):,}, one for each {key}."]
    for name, column in plain.table.columns.items():
        conflicts = records.conflicts(column)
        if column not in map(plain.table.find, labels):
            if conflicts.sum() > MOST_CONFLICTS * records.n_repeated:
                unfit[name] = f"differs between the rows of one {key}"
            elif names.is_named(column, names.ROW_OF_RECORD):
                unfit[name] = f"only tells apart the rows of one {key}"
        if conflicts.any() and name not in unfit and column is not records.key:
            table = table.with_columns([table[name].without(conflicts)])
            notes.append(f"Rows conflict in {quoted(name)}, which is left not known for {records.name(conflicts)}.")
    return replace(plain.with_notes(*notes), table=table, record=records.key.name, unfit=unfit)
