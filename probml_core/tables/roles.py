"""The role of each column, and the cases and labels that follow from those roles."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.embedding.hub import PIXELS, WORDS
from probml_core.errors import InputError
from probml_core.labels.shares import PrecinctTotals
from probml_core.labels.targets import Targets
from probml_core.tables.arranging import Arranged, arrange
from probml_core.tables.classes import in_order, true_classes
from probml_core.tables.column import Column, Treatment
from probml_core.tables.dates import FIRST, DateOrder
from probml_core.tables.dependence.subjects import find_subject, without_placeholders
from probml_core.tables.formats.cells import fold_all
from probml_core.tables.keys import keys_of
from probml_core.tables.kinds import KINDS, Kind, kind_of
from probml_core.tables.labels import Label, NoLabel
from probml_core.tables.sources import LabelsRead, Sources
from probml_core.tables.table import Table
from probml_core.tables.totals import CATEGORY, PEOPLE, count_rows
from probml_core.tables.vectors import run_named
from probml_core.wording import counted, listed, quoted

MIN_LABELLED_ROWS = 10


@dataclass(frozen=True)
class Setup:
    """The role of each column. All others are features, unless screening leaves them out.

    Parameters
    ----------
    label : Label
    id, truth, keep_together : column names
        `truth` is a true class, used for scoring only, with `truth_positive` its positive values. Rows that
        share a value of `keep_together` stay on one side of every split. By default it is any column that names a
        patient or the like.
    ignore, keep : column names
        Columns to leave out, and columns to use although screening would leave them out.
    treat : dict
        For a numeric column with other cells: "missing", "number" (5 for `<5`) or "category".
    missing : tuple of str
        Values that mean "not known", such as "999" or "unsure". "age=999" is for one column.
    all_classes, ordered_classes : bool
        Learn every class of the label, and not one against the rest. Either does that, the second for classes in order.
    class_order : tuple of str
        The ordered classes from lowest to highest, unless they are numbers or the columns stand so.
    rater_model : bool
        Take the training labels from `RaterModel`. Held-out labels stay vote shares.
    rater_positions : bool
        The raters are only positions, such as each case's first reader, and not people.
    people : column names
        The table has a row for each precinct, these count its people by category, and the label is `Parties`.
    non_voters : bool
        With `people`: those who are in no party's count are a class.
    independent : bool
        Do not look for patients, repeated rows or a trend in time, which would otherwise decide the split.
    text, date, vector, picture : column names
        Features of these kinds. A vector is a list in each cell, or a run of columns: "e0..e383", "e0" or "e".
    text_model, picture_model : str, optional
        An encoder's name on Hugging Face, or its folder. The default is downloaded at its first use. "words" and
        "pixels" need no download.
    pictures : str, optional
        The zip or folder with the files that the cells name.
    date_order : {"dmy", "mdy", "ymd"}, optional
        Whether 03/04/2020 has its day or its month first, where no cell shows that.
    show : column names
        Shown with each case, whether they are features or not. By default its text and pictures.
    label_name, other_name : str, optional
        What the label is called, such as "rated malignant", and of two classes the other. By default they are guessed.
        Set-ups that differ in these or in `show` alone are equal, so that no result is stale for them.
    """

    label: Label
    id: str | None = None
    truth: str | None = None
    truth_positive: tuple[str, ...] = ()
    keep_together: str | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    treat: Mapping[str, Treatment] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    all_classes: bool = False
    ordered_classes: bool = False
    class_order: tuple[str, ...] = ()
    rater_model: bool = False
    rater_positions: bool = False
    people: tuple[str, ...] = ()
    non_voters: bool = False
    independent: bool = False
    text: tuple[str, ...] = ()
    date: tuple[str, ...] = ()
    vector: tuple[str, ...] = ()
    picture: tuple[str, ...] = ()
    text_model: str | None = None
    picture_model: str | None = None
    pictures: str | None = None
    date_order: DateOrder | None = None
    show: tuple[str, ...] = field(default=(), compare=False)
    label_name: str | None = field(default=None, compare=False)
    other_name: str | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        for role in (*KINDS, "show"):
            if isinstance(name := getattr(self, role), str):
                object.__setattr__(self, role, (name,))
        for role in ("text_model", "picture_model", "pictures"):
            if (path := getattr(self, role)) is not None:
                object.__setattr__(self, role, str(path))
        if self.date_order not in (None, *FIRST):
            raise InputError(f"The dates' order is {quoted(self.date_order)}. Give dmy, mdy or ymd (`date_order`).")

    @property
    def kinds(self) -> dict[str, Kind]:
        """The columns that are features of another kind than numbers and categories."""
        return {name: kind for kind in KINDS for name in getattr(self, kind)}

    @property
    def shown(self) -> tuple[str, ...]:
        return self.show or (*self.picture, *self.text)

    @property
    def presentation(self) -> dict[str, Any]:
        """The fields that change how results are shown, and no result."""
        return {"show": self.show, "label_name": self.label_name, "other_name": self.other_name}

    def with_kinds(self, kinds: Mapping[str, Kind]) -> "Setup":
        """A copy that has these in place of its own."""
        roles: dict[str, Any] = {kind: tuple(name for name in kinds if kinds[name] == kind) for kind in KINDS}
        return replace(self, **roles)

    @property
    def has_classes(self) -> bool:
        return self.all_classes or self.ordered_classes or bool(self.class_order)

    @property
    def keys(self) -> tuple[str, ...]:
        """The columns that name rows or groups, in which no value means not known."""
        return *self.label.keys, *filter(None, (self.keep_together, self.id))


def arranged(table: Table, setup: Setup, second: Table | None) -> tuple[Arranged, Setup]:
    """The tables with a row for each case, and their set-up with the id and the patient that they turn out to have."""
    table.check_saved(set(table.columns.values()) - set(map(table.find, setup.ignore)))
    if second:
        second.check_saved(filter(None, map(second.find, setup.label.second_columns)))
    tables = arrange(table, second, setup.label, setup.id, setup.missing, setup.keys)
    if setup.people:
        return _counted(tables, setup)
    setup = replace(setup, id=tables.record or setup.id)
    if setup.keep_together or setup.independent:
        return tables, setup
    taken = {tables.table[name] for name in (*setup.label.columns, setup.truth, *setup.keep) if name}
    return tables, replace(setup, keep_together=find_subject(tables.table, setup.id, taken))


def _counted(tables: Arranged, setup: Setup) -> tuple[Arranged, Setup]:
    sources = Sources(tables.table, None, setup.id, setup.treat)
    table, label, notes, unequal = count_rows(sources, setup.label, setup.people, setup.non_voters)
    # Letting the rates depend on the precinct makes them worse, as nothing in the totals can check it.
    unfit = {name: "describes a whole precinct" for name in table.columns if name != CATEGORY}
    ignore = tuple(name for name in setup.ignore if table.find(name))
    long = Arranged(table, None, (*tables.notes, *notes), None, unfit, unequal)
    return long, replace(setup, label=label, id=None, all_classes=True, ignore=ignore, keep=(CATEGORY, *setup.keep))


def read_labels(table: Table, setup: Setup, second: Table | None = None, *, to_learn_from: bool = True) -> LabelsRead:
    is_ordered = setup.ordered_classes or bool(setup.class_order)
    if (all_classes := setup.has_classes) and not setup.label.has_classes:
        raise InputError(
            f"{setup.label.describe()} That is one number, and has no classes. Choose a column for each class, or "
            "raters' answers."
        )
    sources = Sources(table, second, setup.id, setup.treat, all_classes=all_classes, are_counted=bool(setup.people))
    labels = setup.label.read(replace(sources, needs_order=to_learn_from and is_ordered and not setup.class_order))
    if to_learn_from and not isinstance(setup.label, NoLabel):
        _check_enough(labels.targets.labels[labels.targets.labelled])
    notes = list(labels.notes)
    for source in filter(None, (table, second)):
        for column, treatment in source.by_column(setup.treat).items():
            if column.odd.any() and (source is second or column in map(table.find, setup.label.columns)):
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
