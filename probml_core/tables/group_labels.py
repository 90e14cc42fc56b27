"""The forms that a label for each group can take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from probml_core.errors import InputError
from probml_core.labels.shares import GroupShares, HiddenClasses
from probml_core.labels.targets import number_keys
from probml_core.tables import names
from probml_core.tables.answers import numbered, to_classes
from probml_core.tables.formats.cells import fold
from probml_core.tables.keys import keys_of, list_keys, match_keys
from probml_core.tables.labels import Label, OneColumn
from probml_core.tables.parties import totals_among
from probml_core.tables.sources import MAX_CLASSES, LabelsRead, Sources
from probml_core.wording import counted, listed, quoted

Key = str | tuple[str, ...]


def parts_of(key: Key | None) -> tuple[str, ...]:
    return (key,) if isinstance(key, str) else tuple(key or ())


def as_key(parts: Sequence[str]) -> Key:
    return parts[0] if len(parts) == 1 else tuple(parts)


@dataclass(frozen=True)
class Choice(OneColumn):
    """A group's share from a second table with a row for each group and party.

    `column` holds the counts, and `choice` the parties, of which those in `positive` count. The share is out of the
    column `total`, or by default out of the parties' sum.
    """

    choice: str
    positive: tuple[str, ...] = ()
    total: str | None = None
    flags = ("count", "choice", "positive", "total")
    has_classes = True

    def words(self) -> str:
        out_of = quoted(self.total) if self.total else f"every {quoted(self.choice)}"
        return f"the {quoted(self.column)} for {listed(self.positive)} out of {out_of}"

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, self.choice, *parts_of(self.total)

    def read(self, sources: Sources) -> LabelsRead:
        if sources.groups is None:
            raise InputError("A row for each group and party belongs in a second table (`second`). Add that table.")
        column, chosen = sources.table[self.choice], list(map(fold, self.positive))
        notes: list[str] = []
        if (unknown := [party for party in chosen if party not in column.levels]) or not (
            chosen or sources.all_classes
        ):
            cause = f"{listed(unknown)} never occurs in {quoted(column.name)}." if unknown else "No party is chosen."
            raise InputError(f"{cause} Choose among {listed(column.levels, 12)} (`positive`).")
        counts = pd.Series(sources.counts(self.column, blank_is_none=True), column.cells.index)
        is_counted = self._parties_rows(sources, counts, chosen, notes)
        pairs = pd.DataFrame(
            {"group": sources.groups, "party": column.categories.mask(column.categories == "")}
        ).dropna()
        if len(again := pairs[pairs.duplicated()]):
            group, party = again.iloc[0]
            more = counted(len(again), "row repeats", "rows repeat")
            notes.append(f"{more} a group and party, first {quoted(party)} in {quoted(group)}. They are added up.")
        counts = counts.where(is_counted, 0)
        if sources.all_classes and (not chosen or column.categories[is_counted].nunique() > 2):
            sources.check_order([column])
            (numbers,), parties = numbered([column])
            kept = {place: party for place, party in enumerate(parties) if is_counted[numbers == place].any()}
            own = {party: counts.where(numbers == place, 0) for place, party in kept.items()}
            if counts[np.isnan(numbers)].sum():
                own["(No party)"] = counts.where(np.isnan(numbers), 0)
            sums = pd.DataFrame(own).groupby(sources.groups).transform("sum", skipna=False)
            return LabelsRead.of_classes(sums.to_numpy(), list(sums), *notes)
        votes, totals = (
            own.groupby(sources.groups).transform("sum", skipna=False)
            for own in (counts.where(column.categories.isin(chosen), 0), counts)
        )
        if self.total:
            totals = pd.Series(sources.counts(self.total), counts.index).groupby(sources.groups).transform("max")
        if (votes > totals).any():
            group = sources.groups[votes > totals].iloc[0]
            raise InputError(f"Group {quoted(group)} has more votes than its {quoted(self.total)}. Check the total.")
        return LabelsRead.of_rows((votes / totals.where(totals > 0)).to_numpy(), *notes)

    def _parties_rows(self, sources: Sources, counts: pd.Series, chosen: list[str], notes: list[str]) -> pd.Series:
        """Marks all rows but totals and the like. A row without a party is known by its other words."""
        column = sources.table[self.choice]
        titles, is_blank = column.categories, column.categories == ""
        for other in sources.table.columns.values() if is_blank.any() else ():
            if other.kind in ("category", "text"):
                telling = [
                    level for level in other.categories[is_blank].unique() if names.fits(level, names.NOT_A_PARTY)
                ]
                titles = titles.mask(is_blank & other.categories.isin(telling), other.categories)
        others = [title for title in titles.unique() if title not in chosen and names.fits(title, names.NOT_A_PARTY)]
        wide = counts.groupby([sources.groups, titles.mask(titles.isin(others))]).sum().unstack(fill_value=0)
        if wide.shape[1] <= MAX_CLASSES:
            others += [
                title
                for title in totals_among({name: own.to_numpy() for name, own in wide.items()})
                if title not in chosen
            ]
        if others:
            notes.append(f"Did not count {listed(others)} as a party.")
        if len(nameless := counts[(titles == "") & (counts > 0) & ("" not in others)]):
            rows = counted(len(nameless), "row")
            notes.append(
                f"Counted {rows} without a {quoted(column.name)} as another party, first row {nameless.index[0]}."
            )
        return ~titles.isin(others)


@dataclass(frozen=True)
class GroupShare(Label):
    """One share for each group.

    `share` reads the main table, or with `key` the second table, whose column `key` names the groups. `group` and
    `key` may each be several columns, such as a county and a precinct.
    `population` says whether the rows are only a sample of each group. By default they are taken for
    everyone when each share is a whole number of its group's rows.
    """

    group: Key
    share: OneColumn
    key: Key | None = None
    population: bool | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return *parts_of(self.group), *(() if self.key else self.share.columns)

    @property
    def has_classes(self) -> bool:
        return self.share.has_classes

    @property
    def second_columns(self) -> tuple[str, ...]:
        return (*parts_of(self.key), *self.share.columns) if self.key else ()

    @property
    def keys(self) -> tuple[str, ...]:
        return *parts_of(self.group), *parts_of(self.key)

    def words(self) -> str:
        return f"one share for each {listed(parts_of(self.group))}, from {self.share.words()}"

    def flag_values(self) -> dict[str, Any]:
        aliases = {"probability": "share", "votes": "count"}
        share = {aliases.get(flag, flag): value for flag, value in self.share.flag_values().items()}
        rows_are = {} if self.population is None else {"sample" if self.population else "everyone": True}
        return {"group": self.group, "group-key": self.key, **rows_are, **share}

    def read(self, sources: Sources) -> LabelsRead:
        columns, unmatched = [sources.table[name] for name in parts_of(self.group)], []
        if not columns:
            raise InputError("No group is chosen. Choose the column that names each row's group.")
        if self.key:
            second = sources.second_table("a row for each group")
            groups, keys, notes, lost = match_keys(columns, [second[name] for name in parts_of(self.key)])
            sources, unmatched = replace(sources, table=second, groups=keys), [lost]
            if not isinstance(self.share, Choice) and len(repeated := keys[keys.duplicated()].dropna().unique()):
                notes.append(f"The second table repeats {counted(len(repeated), 'key')}: {listed(repeated)}.")
        else:
            groups = keys = keys_of(*columns)
            notes = []
        for column in columns:
            if len(merged := column.text[groups.notna() & (column.text != keys_of(column))].unique()):
                notes.append(f"Took {listed(merged)} for another spelling of a group that stands earlier in the table.")
        given = self.share.read(sources)
        by_group = pd.DataFrame(given.targets.labels, index=keys.index).groupby(keys)
        lowest, highest = by_group.min(), by_group.max()
        differing = np.argwhere((highest - lowest).to_numpy() > 1e-9)
        if len(differing):
            row, place = differing[0]
            group, low, high = lowest.index[row], lowest.iloc[row, place], highest.iloc[row, place]
            remedy = "Keep one row for it in the second table" if self.key else "Give its rows the same share"
            raise InputError(
                f"Group {quoted(group)} has two shares, {low:.6g} and {high:.6g}. {remedy}, or name every column that "
                "tells groups apart (`group`)."
            )
        unmatched.append(blank := list_keys(groups[groups.isin(lowest.index[lowest[0].isna()])], "has no result"))
        if len(blank):
            lack, rows = counted(len(blank), "group has", "groups have"), counted(int(blank["rows"].sum()), "row")
            notes.append(f"{lack} no result, so {rows} got no label: {listed(blank['key'])}.")
        shares = lowest.reindex(groups).to_numpy(float).reshape(len(groups), *given.targets.labels.shape[1:])
        members = lowest.mul(groups.value_counts(), axis=0)
        is_sample = bool((np.abs(members - members.round()) > 0.06).any(axis=None))
        population = is_sample if self.population is None else self.population
        if is_sample and not population and not sources.are_counted:
            notes.append("Some shares are not a whole number of their group's rows, so these may be only a sample.")
        titles = groups.to_numpy(object)
        targets = GroupShares.of(
            shares,
            cases=number_keys(titles),
            group_names=titles,
            population=population,
            **{name: getattr(given.targets, name) for name in ("class_names", "ordered", "steps", "scale")},
        )
        return LabelsRead(targets, (*notes, *given.notes), pd.concat(unmatched, ignore_index=True))


@dataclass(frozen=True)
class RandomGroups(OneColumn):
    """True classes, hidden in random groups as the paper does. The groups are formed after the split."""

    size: int = 4
    positive: tuple[str, ...] = ()
    flags = ("classes", "group-size", "positive")
    has_classes = True

    def words(self) -> str:
        return f"the share of positives in {quoted(self.column)}, in random groups of {self.size}"

    def read(self, sources: Sources) -> LabelsRead:
        if self.size < 2:
            raise InputError(f"The group size is {self.size}. Use 2 or more.")
        if sources.all_classes:
            sources.check_order([sources.table[self.column]])
            known = LabelsRead.of_column(sources.table[self.column])
            hidden: dict[str, Any] = vars(known.targets) | {"truth": known.targets.row_classes}
            return replace(known, targets=HiddenClasses(**hidden, size=self.size))
        (truth,), note, _ = to_classes([sources.table[self.column]], self.positive)
        return LabelsRead(HiddenClasses.of(truth, truth=truth, size=self.size), (note,))
