"""An analyst's table, with a row for each precinct, as a row for each precinct and category of people.

The category is the only feature, since nothing in the totals can check a rate that depends on the precinct.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.labels.targets import Targets
from probml_core.tables.column import Column
from probml_core.tables.group_labels import GroupShare, parts_of
from probml_core.tables.keys import keys_of, list_keys
from probml_core.tables.labels import Label, Parties
from probml_core.tables.names import SHARE, fits
from probml_core.tables.parties import MOST_ROWS, totals_among
from probml_core.tables.sources import Sources
from probml_core.tables.table import Table
from probml_core.wording import counted, listed, quoted

PRECINCT, CATEGORY, PEOPLE, NON_VOTERS = "Precinct (ProbML)", "Category of people", "People (ProbML)", "Did not vote"
MORE_VOTES, FEWER_VOTES = "more votes than people", "fewer votes than people"
OTHERS = "Everyone else"
# How far from 1 the sum of rounded shares may be.
ROUNDING = 0.025


class Counted(NamedTuple):
    """`unequal` lists the precincts whose two totals differ, as a join lists its unmatched keys."""

    table: Table
    label: GroupShare
    notes: list[str]
    unequal: pd.DataFrame


def count_rows(sources: Sources, label: Label, people: Sequence[str], total: str | None, non_voters: bool) -> Counted:
    table, share = sources.table, label.share if isinstance(label, GroupShare) and not label.key else label
    if not isinstance(share, Parties):
        raise InputError("Totals by category need a count for each party in the same table. Choose those columns.")
    categories, parties = (_counts(sources, names) for names in (people, share.columns))
    if categories.shape[1] < 2 or set(categories) & set(parties):
        raise InputError("Choose two or more columns for the categories of people, and others for the parties.")
    totals = [table[name].name for name in (*people, *share.columns) if table[name].name not in (*categories, *parties)]
    notes = [f"Left out {listed(totals)}, as a total."] if totals else []
    if not sources.verbatim:
        categories, parties = _as_counts(sources, categories, parties, total, notes)
    names = _names(table, parts_of(label.group) if isinstance(label, GroupShare) else parts_of(sources.id))

    surplus = categories.sum(axis=1, skipna=False) - parties.sum(axis=1, skipna=False)
    has_blank = np.any(
        [np.isnan(sources.counts(name)) for name in (*people, *share.columns) if table[name].name not in totals], axis=0
    )
    # A blank means none only where the totals then add up.
    surplus = surplus.mask(has_blank & ((surplus < -0.5) | ((surplus > 0.5) & (not non_voters))))
    if (as_none := has_blank & surplus.notna()).any():
        notes.append(f"A blank count is taken for 0 in {listed(names[as_none])}.")
    if non_voters:
        parties[NON_VOTERS] = surplus.clip(lower=0)
    is_known, has_people, has_votes = surplus.notna(), categories.sum(axis=1) > 0, parties.sum(axis=1) > 0
    is_used = is_known & has_people & has_votes
    reasons = {
        "a count that is not known": (~is_known, "They are left out."),
        "no people": (is_known & ~has_people, "They are left out."),
        "no votes": (is_known & has_people & ~has_votes, "They are left out of the rates."),
        MORE_VOTES: (is_used & (surplus < -0.5), "There, the parties' shares are applied to the people."),
        FEWER_VOTES: (
            is_used & (surplus > 0.5) & (not non_voters),
            "There, voters are taken to be like all people. Or make non-voters a class (`non_voters`).",
        ),
    }
    for reason, (marked, remedy) in reasons.items():
        if marked.any():
            have = counted(int(marked.sum()), "precinct has", "precincts have")
            notes.append(f"{have} {reason}: {listed(names[marked])}. {remedy}")
    unequal = pd.concat([list_keys(names[marked], f"has {reason}") for reason, (marked, _) in reasons.items()])

    rows, places = np.nonzero((categories.to_numpy() > 0) & surplus.notna().to_numpy()[:, None])
    if not len(rows):
        raise InputError(f"No row counts any people in {listed(categories)}. Choose columns of counts.")
    own = {PRECINCT: names.iloc[rows], PEOPLE: categories.to_numpy()[rows, places], **dict(parties.iloc[rows].items())}
    new = {CATEGORY: categories.columns[places], **own}
    columns = [Column(name, pd.Series(np.asarray(cells)).infer_objects()) for name, cells in new.items()]
    columns[0] = replace(columns[0], labels={str(place): name for place, name in enumerate(categories, 1)})
    rest = (each for each in table.columns.values() if each.name not in (*new, *categories))
    columns += [each.with_cells(each.cells.iloc[rows].reset_index(drop=True)) for each in rest]
    numbers = pd.RangeIndex(1, len(rows) + 1)
    long = {each.name: each.with_cells(each.cells.set_axis(numbers)) for each in columns}
    notes.insert(0, f"Made a row for each precinct and category of people: {len(rows):,} from {len(table):,}.")
    # Of two classes, the last is the one that results speak of.
    first, *others = parties.columns[:: -1 if parties.shape[1] == 2 else 1]
    return Counted(
        replace(table, columns=long),
        GroupShare(PRECINCT, Parties(first, tuple(others)), population=False),
        notes,
        unequal,
    )


def count_scaled(unequal: pd.DataFrame) -> int:
    """How many of the unequal precincts are used all the same, with their parties' shares applied to their people."""
    return int(unequal["reason"].str.endswith((MORE_VOTES, FEWER_VOTES)).sum())


def likely_name(table: Table) -> list[str]:
    """The first column of words that hardly repeat, if there is one."""
    words = (column for column in table.columns.values() if column.kind in ("text", "category"))
    return [column.name for column in words if column.n_distinct >= min(0.9 * len(table), len(table) - 1)][:1]


def as_people(features: pd.DataFrame, targets: Targets) -> pd.DataFrame:
    """Rows that stand for many people, as one for each precinct in those proportions. Others stay as they are."""
    if not targets.is_counted:
        return features
    by_category = np.argsort(features.iloc[:, 0].to_numpy(), kind="stable")
    people, n_precincts = np.cumsum(targets.people[by_category]), len(np.unique(targets.cases))
    return features.iloc[by_category[people.searchsorted(people[-1] * (np.arange(n_precincts) + 0.5) / n_precincts)]]


def _counts(sources: Sources, names: Sequence[str]) -> pd.DataFrame:
    counts = {sources.table[name].name: sources.counts(name, blank_is_none=True) for name in names}
    return pd.DataFrame(counts, sources.table.row_numbers).drop(columns=totals_among(counts, verbatim=sources.verbatim))


def whole_of(amounts: pd.DataFrame) -> int | None:
    """1 or 100 if the columns are shares of that, and None if they are counts."""
    sums = amounts.sum(axis=1)[amounts.sum(axis=1) > 0]
    if (sums <= 1 + ROUNDING).mean() >= MOST_ROWS and (amounts % 1).any(axis=None):
        return 1
    are_named = all(fits(name, SHARE) for name in amounts) and (sums <= 100 * (1 + ROUNDING)).mean() >= MOST_ROWS
    return 100 if are_named or ((sums / 100 - 1).abs() <= ROUNDING).mean() >= MOST_ROWS else None


def _as_counts(
    sources: Sources, categories: pd.DataFrame, parties: pd.DataFrame, total: str | None, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Shares as so many people. What there is to say is added to the notes."""
    whole = whole_of(categories)
    if total and not whole:
        raise InputError(f"{listed(categories)} are counts, and no shares of {quoted(total)}. Name no total (`total`).")
    # Every precinct may have just 100 people, if no column says otherwise.
    numbers = (each.values for each in sources.table.columns.values() if each.kind == "number")
    are_hundreds = not (categories % 1).any(axis=None) and not any(np.nanmedian(each) > 100 for each in numbers)
    if whole and not total and not (are_hundreds and np.ptp(categories.sum(axis=1)) == 0):
        raise InputError(
            f"{listed(categories)} are shares, and not counts of people. Name the column that they are shares of "
            "(`total`)."
        )
    if total and whole:
        shares = categories / whole
        if ((rest := 1 - shares.sum(axis=1, skipna=False)) > ROUNDING).mean() > 1 - MOST_ROWS:
            shares[OTHERS] = rest.clip(lower=0)
            notes.append(f"The shares of people add up to under 100%, so the rest are {quoted(OTHERS)}.")
        categories = _scaled(shares, sources.counts(total))
        notes.append(f"Took {listed(shares.columns.drop(OTHERS, errors='ignore'))} for shares of {quoted(total)}.")
    if whole := whole_of(parties):
        parties = _scaled(parties / whole, categories.sum(axis=1).to_numpy())
    return categories, parties


def _scaled(shares: pd.DataFrame, people: Array) -> pd.DataFrame:
    """Shares that add up to 1 but for rounding are made to."""
    sums = shares.sum(axis=1)
    return shares.mul(people / sums.where((sums - 1).abs() <= ROUNDING, 1), axis=0)


def _names(table: Table, key: Sequence[str]) -> pd.Series:
    """Each row is a precinct of its own, so a name that repeats gets its row's number."""
    rows = "row " + table.row_numbers.to_series().astype("str")
    names = keys_of(*map(table.__getitem__, key)).fillna(rows) if key else rows
    return names.mask(names.duplicated(keep=False), names + ", " + rows)
