"""Keeping a set-up when its table is replaced, for all the columns that still exist."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from probml_core.tables.group_labels import GroupShare, parts_of
from probml_core.tables.labels import Answers, Label, Parties, Raters
from probml_core.tables.proposal import propose_setup
from probml_core.tables.selecting import among, parse_condition, raters_in
from probml_core.tables.setup import Setup
from probml_core.tables.table import Table


class Earlier(NamedTuple):
    """A set-up, and the names in the table that it was for."""

    columns: frozenset[str]
    has_second: bool
    setup: Setup

    @classmethod
    def of(cls, table: Table, second: Table | None, setup: Setup) -> Self:
        return cls(frozenset(table.columns), second is not None, setup)


class Edit(NamedTuple):
    """A set-up that the user made, for a sample or for a file of their own."""

    sample: str | None
    earlier: Earlier


def is_version_of(table: Table, earlier: Table, setup: Setup) -> bool:
    """Whether a table has much the same columns as an earlier one, and those by which that joined a second table."""
    keys = _present(earlier, filter(None, [setup.id]) if isinstance(setup.label, Answers) else setup.label.keys)
    return _has_most(table, earlier.columns) and all(map(table.find, keys))


def carried_over(earlier: Sequence[Earlier], table: Table, second: Table | None) -> Setup:
    """The last earlier set-up for much the same columns, adapted to this table. What none settles is proposed."""
    proposed = propose_setup(table, second)
    alike = [each for each in reversed(earlier) if _has_most(table, each.columns)]
    if not alike:
        return proposed
    fitting = (each.setup for each in alike if each.has_second == (second is not None))
    labelled = next((each for each in fitting if _carried_label(each.label, proposed.label, table, second)), proposed)
    known, _, setup = alike[0]
    label = _carried_label(labelled.label, proposed.label, table, second) or proposed.label

    def role(name: str) -> str | None:
        """The column for a role. One that was there before and was not chosen is not proposed again."""
        still_there = _present(table, [getattr(setup, name) or ""])
        if still_there:
            return still_there[0]
        guess: str | None = getattr(proposed, name)
        is_needed = name == "id" and isinstance(label, Answers)
        return guess if is_needed or guess not in known else None

    treat = {name: how for name, how in setup.treat.items() if table.find(name) or (second and second.find(name))}
    new_kinds = {name: kind for name, kind in proposed.kinds.items() if not known & {name, *table[name].parts}}
    for kind in ("text", "picture"):
        if kind in new_kinds.values() and not getattr(setup, kind):
            setup = replace(setup, **{f"{kind}_model": getattr(proposed, f"{kind}_model")})
    return replace(
        setup.with_kinds(new_kinds | {name: kind for name, kind in setup.kinds.items() if table.find(name)}),
        # The next file may come from a computer that writes dates the other way.
        date_order=None,
        show=_present(table, setup.show),
        label=label,
        label_name=setup.label_name if label == setup.label else None,
        other_name=setup.other_name if label == setup.label else None,
        all_classes=labelled.all_classes,
        ordered_classes=labelled.ordered_classes,
        class_order=labelled.class_order,
        rater_model=labelled.rater_model,
        correct_bias=labelled.correct_bias,
        without_rater=among(labelled.without_rater, raters_in(table, second, label)),
        merge=labelled.merge,
        keep_answer=labelled.keep_answer,
        where=tuple(
            each for each in setup.where if any(parse_condition(each, own) for own in (table, second or table))
        ),
        verbatim=False,
        people=_present(table, labelled.people),
        total=next(iter(_present(table, [labelled.total or ""])), None),
        non_voters=labelled.non_voters,
        id=role("id"),
        truth=role("truth"),
        keep_together=role("keep_together"),
        # That one file's rows are independent says nothing of the next one's.
        independent=False,
        ignore=_present(table, setup.ignore),
        keep=_present(table, setup.keep),
        treat=dict(proposed.treat) | treat,
    )


def _has_most(table: Table, names: Collection[str]) -> bool:
    return 2 * len(_present(table, names)) >= len(names)


def _present(table: Table, names: Iterable[str]) -> tuple[str, ...]:
    return tuple(column.name for column in map(table.find, names) if column)


def _carried_label(label: Label, proposed: Label, table: Table, second: Table | None) -> Label | None:
    """The label without the raters and parties that have gone, or None if a column that it needs has gone."""
    other = second or table
    if isinstance(label, Raters):
        label = replace(label, raters=_present(table, label.raters) or label.raters)
    if isinstance(label, GroupShare) and isinstance(label.share, Parties):
        share = label.share
        label = replace(label, share=replace(share, others=_present(other, share.others) or share.others))
    if isinstance(label, GroupShare) and isinstance(proposed, GroupShare) and bool(label.key) == bool(proposed.key):
        has_keys = all(map(table.find, parts_of(label.group))) and all(map(other.find, parts_of(label.key)))
        if not has_keys:
            label = replace(label, group=proposed.group, key=proposed.key)
    is_complete = all(map(table.find, label.columns)) and all(map(other.find, label.second_columns))
    return label if is_complete else None
