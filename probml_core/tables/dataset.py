"""A table with its roles assigned: features, labels, ids."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.tables.group_labels import RandomGroups
from probml_core.tables.keys import keys_of
from probml_core.tables.labels import Label, Labels, Sources, to_classes
from probml_core.tables.limits import check_shape
from probml_core.tables.screening import repeated_subject, screen
from probml_core.tables.table import Column, Table, Treatment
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
        share a value of `keep_together` stay on one side of every split.
    ignore, keep : column names
        Columns to leave out, and columns to use although screening would leave them out.
    treat : dict
        For a numeric column with other cells: "missing", "number" (5 for `<5`) or "category".
    """

    label: Label
    id: str | None = None
    truth: str | None = None
    truth_positive: tuple[str, ...] = ()
    keep_together: str | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    treat: Mapping[str, Treatment] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Every row of a table, labelled or not.

    `features` holds floats and categories, with gaps. `labels` is each row's probability, or its group's share,
    or NaN. `votes` is the number of raters behind each label. `groups` and `together` are keys.
    """

    table: Table
    second: Table | None
    setup: Setup
    features: pd.DataFrame
    labels: Array
    ids: Array
    votes: Array | None
    groups: Array | None
    population: bool
    truth: Array | None
    together: Array | None
    screened: dict[str, str]
    notes: tuple[str, ...]

    @property
    def origin(self) -> tuple[Table, Table | None, Setup]:
        """Two datasets with an equal origin are the same."""
        return self.table, self.second, self.setup

    @property
    def labelled(self) -> Array:
        return np.asarray(~np.isnan(self.labels))

    def without_labels(self, rows: Array) -> Self:
        truth = None if self.truth is None else np.where(rows, np.nan, self.truth)
        return replace(self, labels=np.where(rows, np.nan, self.labels), truth=truth)

    def left_out(self) -> list[str]:
        """A sentence for each reason why screening kept columns from being features."""
        names = pd.Series(self.screened, dtype="str").drop([*self.features, *self.setup.ignore], errors="ignore")
        return [
            f"Left out {listed(found.index, 8)}{': it' if len(found) == 1 else ', as each'} {reason}."
            for reason, found in names.groupby(names, sort=False)
        ]

    @property
    def has_shares(self) -> bool:
        return self.groups is not None or isinstance(self.setup.label, RandomGroups)

    @property
    def label_name(self) -> str:
        return "Group share" if self.has_shares else "Probability"


def read_labels(table: Table, setup: Setup, second: Table | None = None) -> Labels:
    labels = setup.label.read(Sources(table, second, setup.id, setup.treat))
    known = labels.values[~np.isnan(labels.values)]
    if len(known) < MIN_LABELLED_ROWS:
        raise InputError(
            f"Only {counted(len(known), 'row has', 'rows have')} a label, and at least {MIN_LABELLED_ROWS} are "
            "needed. Choose another label, or add rows."
        )
    if np.ptp(known) == 0:
        raise InputError(
            f"All labels equal {known[0]:g}, so they cannot say which rows are alike. Choose another label."
        )
    notes = list(labels.notes)
    for source in filter(None, (table, second)):
        for column, treatment in source.by_column(setup.treat).items():
            if column.odd.any() and (source is second or column in map(table.find, setup.label.columns)):
                notes.append(column.describe_odd_cells(treatment))
    if setup.truth and labels.truth is None:
        (truth,), note = to_classes([table[setup.truth]], setup.truth_positive)
        return replace(labels, truth=truth, notes=(*notes, note))
    return replace(labels, notes=tuple(notes))


def free_columns(table: Table, setup: Setup) -> list[Column]:
    """The columns without another role."""
    roles = (*setup.label.columns, setup.id, setup.truth, setup.keep_together)
    taken = {table[name] for name in roles if name}
    return [column for column in table.columns.values() if column not in taken]


def build_dataset(table: Table, setup: Setup, second: Table | None = None) -> Dataset:
    labels = read_labels(table, setup, second)
    notes = [*table.notes, *(f"Second table: {note}" for note in (second.notes if second else ())), *labels.notes]
    if unlabelled := int(np.isnan(labels.values).sum()):
        notes.append(f"Kept {counted(unlabelled, 'row')} without a label, for the map and for predictions only.")

    ignored, kept = ({table[name] for name in names} for names in (setup.ignore, setup.keep))
    free = free_columns(table, setup)
    screened = screen(free, labels)
    chosen = [column for column in free if column not in ignored and (column in kept or column.name not in screened)]
    features = _features(table, chosen, setup, notes)

    if not setup.keep_together and labels.groups is None and (subject := repeated_subject(table.columns.values())):
        notes.append(
            f"Some rows share a {quoted(subject)}, and may fall on both sides of the split, which flatters the "
            "verdict. Keep them together (--keep-together on the command line)."
        )
    ids = table[setup.id].text if setup.id else "row " + table.row_numbers.astype("str").to_series()
    if setup.id and len(repeated := ids[ids.duplicated() & (ids != "")].unique()):
        notes.append(f"Some ids repeat: {listed(repeated, 3)}.")
    return Dataset(
        table=table,
        second=second,
        setup=setup,
        features=features,
        labels=labels.values,
        ids=ids.to_numpy(object),
        votes=labels.votes,
        groups=labels.groups,
        population=labels.population,
        truth=labels.truth,
        together=keys_of(table[setup.keep_together]).to_numpy(object) if setup.keep_together else None,
        screened=screened,
        notes=tuple(notes),
    )


def _features(table: Table, columns: list[Column], setup: Setup, notes: list[str]) -> pd.DataFrame:
    if not columns:
        raise InputError("No column is left to be a feature. Choose at least one that describes the rows.")
    treatments = table.by_column(setup.treat)
    features = {}
    for column in columns:
        treatment = treatments.get(column)
        if column.kind == "number" and treatment != "category":
            features[column.name] = column.numbers(treatment)
            if column.odd.any():
                notes.append(column.describe_odd_cells(treatment))
        else:
            features[column.name] = column.categories_with_minus.array
    frame = pd.DataFrame(features)
    levels = frame.select_dtypes("str").nunique()
    remedy = (
        f"That is after encoding, where {quoted(levels.idxmax())} alone has {levels.max():,}." if len(levels) else ""
    )
    check_shape(len(frame), frame.shape[1] - len(levels) + int(levels.sum()), f"{remedy} Leave some columns out.")
    if len(gaps := frame.columns[frame.isna().any()]):
        cells = counted(int(frame.isna().sum().sum()), "missing number")
        notes.append(f"Filled {cells} with the training rows' median, in {listed(gaps)}.")
    return frame
