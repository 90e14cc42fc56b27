"""Which rows are not independent, so that no split may part them: a patient's, copies of a case, or a period's."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.labels.shares import GroupShares
from probml_core.labels.targets import Targets, number_keys
from probml_core.tables.cell_rules import CellRules
from probml_core.tables.dependence.order import canonical_order
from probml_core.tables.dependence.periods import find_periods
from probml_core.tables.dependence.projections import with_projections
from probml_core.tables.dependence.repeats import LONGEST_CHAIN, find_repeats, joined_groups
from probml_core.tables.table import Table
from probml_core.wording import counted, quoted

# Most tables have a few rows that are nearly the same, and the split's own description is enough for those.
NOTABLE_SHARE = 0.05
OPT_OUT = "If the rows are independent all the same, say so (`independent`)."


@dataclass(frozen=True)
class Dependence:
    """What was found, beside any keep-together column.

    Attributes
    ----------
    n_repeated : int
        How many rows are the same as another, or nearly, beside those of their own patient.
    date : str or None
        The column by which rows are held out, if those that are close in time resemble each other.
    """

    n_repeated: int = 0
    date: str | None = None

    def __bool__(self) -> bool:
        return bool(self.n_repeated or self.date)

    def notes(self, n_rows: int) -> list[str]:
        notes = []
        if self.n_repeated >= NOTABLE_SHARE * n_rows:
            rows = counted(self.n_repeated, "row")
            notes.append(f"{rows} are the same as another, or nearly, and stay on one side of the split with it.")
        if self.date:
            notes.append(
                f"Rows that are close in {quoted(self.date)} resemble each other, so they are held out by time."
            )
        return notes


def find_dependence(
    table: Table,
    features: pd.DataFrame,
    rules: Mapping[str, CellRules],
    targets: Targets,
    keys: Iterable[str],
    *,
    independent: bool,
) -> tuple[Targets, Array, Dependence]:
    """The targets with their CV groups, the rows' canonical order, and what was found to tie rows together.

    `keys` name the columns of groups and patients, the first of which counts most where rows are otherwise equal.
    """
    features = with_projections(features, rules)
    numeric = {name for name, own in features.items() if pd.api.types.is_numeric_dtype(own)}
    values = {
        name: own.to_numpy(float) if name in numeric else 1.0 * own.factorize(sort=True)[0]
        for name, own in features.items()
    }
    order, found = canonical_order(values, targets, list(filter(None, map(table.find, keys)))), Dependence()
    if independent:
        return targets.numbered_in(order), order, found
    rows = order[targets.labelled[order]] if targets.labelled.any() else order
    one_of_each = rows[~pd.Series(targets.subjects[rows]).duplicated()]
    if isinstance(targets, GroupShares):
        # One person in each of two groups may well be alike, so no copies are looked for.
        targets = _with_shared_patients(targets)
    elif (copies := find_repeats(values, numeric, targets.probabilities, one_of_each)) is not None:
        targets, found = _with_copies(targets, copies)
    if in_time := find_periods(table, targets, values, numeric, rows):
        date, periods = in_time
        targets, found = replace(targets, cv_groups=periods, is_by_time=True), replace(found, date=date)
    return targets.numbered_in(order), order, found


def _with_copies(targets: Targets, copies: Array) -> tuple[Targets, Dependence]:
    """Copies join their subjects, unless those hold them already, or a few links would make one of most subjects."""
    joined = joined_groups(targets.subjects, copies)
    before, after, of_copies = (np.unique_counts(each).counts for each in (targets.subjects, joined, copies))
    if len(after) == len(before) or after.max() > max(before.max(), of_copies.max(), LONGEST_CHAIN * len(joined)):
        return targets, Dependence()
    is_repeated = pd.Series(targets.subjects).groupby(copies).transform("nunique") > 1
    return targets.kept_together(joined), Dependence(n_repeated=int(is_repeated.sum()))


def _with_shared_patients(targets: GroupShares) -> GroupShares:
    """Groups that share a patient are held out together, unless that would make one of many groups."""
    joined = joined_groups(number_keys(np.where(targets.labelled, targets.cv_groups, np.nan)), targets.subjects)
    before, after = (np.unique_counts(each[targets.labelled]).counts for each in (targets.cv_groups, joined))
    is_chain = after.max(initial=0) > max(before.max(initial=0), LONGEST_CHAIN * after.sum())
    return targets if is_chain or len(after) == len(before) else replace(targets, cv_groups=joined)
