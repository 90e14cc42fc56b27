"""The cases and the labels that follow from a set-up."""

from dataclasses import replace

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.embedding.hub import PIXELS, WORDS
from probml_core.errors import InputError
from probml_core.labels.bias import corrected_for_bias
from probml_core.labels.shares import PrecinctTotals
from probml_core.labels.targets import Targets
from probml_core.tables.arranging import Arranged, arrange
from probml_core.tables.classes import in_order, true_classes
from probml_core.tables.column import Column
from probml_core.tables.dependence.subjects import find_subject, without_placeholders
from probml_core.tables.formats.cells import fold_all
from probml_core.tables.keys import keys_of
from probml_core.tables.kinds import KINDS, Kind, kind_of
from probml_core.tables.labels import NoLabel, Raters
from probml_core.tables.setup import Setup
from probml_core.tables.sources import LabelsRead, Sources, check_answers_differ
from probml_core.tables.table import Table
from probml_core.tables.totals import CATEGORY, PEOPLE, count_rows
from probml_core.tables.vectors import run_named
from probml_core.wording import counted, listed, quoted

MIN_LABELLED_ROWS = 10


def arranged(table: Table, setup: Setup, second: Table | None, *, is_batch: bool = False) -> Arranged:
    """The tables with a row for each case, and their set-up with the id and the patient that they turn out to have."""
    table.check_saved(set(table.columns.values()) - set(map(table.find, setup.ignore)))
    if second:
        second.check_saved(filter(None, map(second.find, setup.label.second_columns)))
    tables = arrange(table, second, setup, is_batch=is_batch)
    if setup.people:
        return _counted(tables)
    setup = replace(tables.setup, id=tables.record or setup.id)
    if not (setup.keep_together or setup.independent):
        taken = {tables.table[name] for name in (*setup.label.columns, setup.truth, *setup.keep) if name}
        setup = replace(setup, keep_together=find_subject(tables.table, setup.id, taken))
    return replace(tables, setup=setup)


def _counted(tables: Arranged) -> Arranged:
    setup = tables.setup
    sources = Sources(tables.table, None, setup.id, setup.treat, verbatim=setup.verbatim)
    table, label, notes, unequal = count_rows(sources, setup.label, setup.people, setup.total, setup.non_voters)
    # Letting the rates depend on the precinct makes them worse, as nothing in the totals can check it.
    unfit = {name: "describes a whole precinct" for name in table.columns if name != CATEGORY}
    ignore = tuple(name for name in setup.ignore if table.find(name))
    setup = replace(setup, label=label, id=None, all_classes=True, ignore=ignore, keep=(CATEGORY, *setup.keep))
    return Arranged(table, None, setup, (*tables.notes, *notes), None, unfit, unequal)


def read_labels(tables: Arranged, *, to_learn_from: bool = True) -> LabelsRead:
    table, second, setup = tables.table, tables.second, tables.setup
    is_ordered = setup.ordered_classes or bool(setup.class_order)
    if (all_classes := setup.has_classes) and not setup.label.has_classes:
        raise InputError(
            f"{setup.label.describe()} That is one number, and has no classes. Choose a column for each class, or "
            "raters' answers."
        )
    sources = Sources(
        table,
        second,
        setup.id,
        setup.treat,
        all_classes=all_classes,
        are_counted=bool(setup.people),
        needs_order=to_learn_from and is_ordered and not setup.class_order,
        keep_answer=setup.keep_answer,
        verbatim=setup.verbatim,
    )
    labels = setup.label.read(sources)
    if to_learn_from and not isinstance(setup.label, NoLabel):
        if labels.targets.panel:
            check_answers_differ(labels.targets.panel)
        _check_enough(labels.targets.labels[labels.targets.labelled])
    notes, targets_are_answers = list(labels.notes), labels.targets.panel is not None
    for source in filter(None, (table, second)):
        for column, treatment in source.by_column(setup.treat).items():
            if (
                column.odd.any()
                and not targets_are_answers
                and (source is second or column in map(table.find, setup.label.columns))
            ):
                notes.append(column.describe_odd_cells(treatment))
    targets = labels.targets
    if is_ordered:
        targets = in_order(targets, setup.class_order)
    if is_ordered and targets.ordered:
        notes.append(f"From lowest to highest, the classes are {listed(targets.class_names, 12)}.")
    if setup.truth and not targets.has_truth:
        truth, truth_notes = true_classes(table[setup.truth], targets.class_names, setup.truth_positive)
        targets = replace(targets, truth=truth)
        notes += truth_notes
    if setup.people:
        targets = PrecinctTotals(**vars(replace(targets, people=table[PEOPLE].values)))
    if targets.panel:
        targets = replace(
            targets, panel=replace(targets.panel, are_people=not setup.rater_positions, by_model=setup.rater_model)
        )
    if setup.rater_model and not (targets.panel and targets.panel.are_people):
        raise InputError("The raters' model needs single answers from raters who are people. Use the vote shares.")
    if setup.correct_bias:
        targets = corrected_for_bias(targets)
    if setup.keep_together:
        keys = keys_of(table[setup.keep_together])
        keys = keys if setup.independent else without_placeholders(keys)
        targets = targets.kept_together(keys.to_numpy(object))
    return replace(labels, targets=targets, notes=tuple(notes))


def _check_enough(known: Array) -> None:
    if len(known) < MIN_LABELLED_ROWS:
        raise InputError(
            f"Only {counted(len(known), 'row has', 'rows have')} a label, and at least {MIN_LABELLED_ROWS} are "
            "needed. Choose another label, add rows, or start with no label (`NoLabel`)."
        )
    if not np.ptp(known, axis=0).any():
        same = f"equal {known[0]:g}" if known.ndim == 1 else "are the same"
        raise InputError(f"All labels {same}, so they cannot say which rows are alike. Choose another label.")


def stable_keys(table: Table, setup: Setup, targets: Targets) -> Array:
    """For each row, a text that it keeps as the table grows: its group, keep-together value, id or row number."""
    keys = pd.Series(targets.case_names(np.full(len(table), None)), dtype="str")
    for name in filter(None, (setup.keep_together, setup.id)):
        keys = keys.fillna(keys_of(table[name]).reset_index(drop=True))
    return np.asarray(fold_all(keys.fillna(table.row_names)).to_numpy(object))


def free_columns(table: Table, setup: Setup) -> list[Column]:
    """The columns without another role."""
    roles = (*setup.label.columns, setup.id, setup.truth, setup.keep_together, setup.people and PEOPLE)
    if isinstance(setup.label, Raters):
        roles += setup.without_rater
    named = [table[name] for name in setup.kinds]
    # A sentence or a picture may name its row too, or keep together the rows that share it.
    keys = setup.id, setup.keep_together
    taken = {table[name] for name in roles if name and not (name in keys and table[name] in named)}
    runs = {table[part]: column for column in named for part in column.parts}
    return list(dict.fromkeys(runs.get(column, column) for column in table.columns.values() if column not in taken))


def with_kinds_settled(table: Table, setup: Setup) -> Setup:
    """The set-up with each kind's columns named as the table has them. One that is to be kept gets its own kind."""
    treated = table.by_column(setup.treat)
    kept = (column for column in map(table.find, setup.keep) if column and treated.get(column) != "category")
    kinds = {column.name: kind for column in kept if (kind := kind_of(column))}
    named: dict[str, Kind] = {}
    for kind in KINDS:
        for name in getattr(setup, kind):
            column = table[run_named(name, table.columns) if kind == "vector" else name]
            if named.setdefault(column.name, kind) != kind:
                raise InputError(f"{quoted(name)} is given as both {named[column.name]} and {kind}. Choose one.")
    if "text" in kinds.values() and not setup.text:
        setup = replace(setup, text_model=setup.text_model or WORDS)
    if "picture" in kinds.values() and not setup.picture:
        setup = replace(setup, picture_model=setup.picture_model or PIXELS.name)
    settled = setup.with_kinds(kinds | named)
    if taken := [name for name in named if table[name] not in free_columns(table, settled)]:
        raise InputError(f"{quoted(taken[0])} has another role, such as the label, and so cannot be a feature too.")
    return settled
