"""Matching ids and group keys. They are text: `007` is not `07`, and `NA` is not missing."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import pandas as pd

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.tables.column import Column, plain_name
from probml_core.tables.formats.cells import fold_all
from probml_core.tables.formats.grid import TOTAL
from probml_core.tables.formats.merged import JOINT
from probml_core.tables.names import GROUP, PARTY, is_named
from probml_core.tables.table import Table
from probml_core.wording import counted, listed


class Match(NamedTuple):
    """The keys of both tables in one spelling, NaN where blank. An `offered` key without a partner is NaN too.

    `unmatched` lists every key without a partner: the `key`, the `reason`, and its number of `rows`.
    """

    wanted: pd.Series
    offered: pd.Series
    notes: list[str]
    unmatched: pd.DataFrame


def keys_of(*parts: Column) -> pd.Series:
    """Each cell as the first spelling of its key, since case and stray spaces do not make another key."""
    return _combined(
        [part.text.groupby(fold_all(part.text)).transform("first").mask(part.text == "") for part in parts]
    )


def list_keys(keys: pd.Series, reason: str) -> pd.DataFrame:
    rows = keys.value_counts(sort=False)
    return pd.DataFrame({"key": rows.index, "reason": reason, "rows": rows.to_numpy()})


def match_keys(wanted: Sequence[Column], offered: Sequence[Column]) -> Match:
    """Match the main table's keys with a second table's. A key may have several columns."""
    our_names, their_names = (listed(column.name for column in side) for side in (wanted, offered))
    if len(wanted) != len(offered):
        raise InputError(f"The key is {our_names}, but in the second table {their_names}. Choose as many in each.")
    if any(_share_codes(*pair) for pair in zip(wanted, offered, strict=True)):
        wanted, offered = ([column.in_codes for column in side] for side in (wanted, offered))
    parts, padded = zip(*map(_respelled, wanted, offered), strict=True)
    ours, theirs = keys_of(*wanted), _combined(parts)
    is_found = theirs.isin(ours.dropna().unique())
    if not is_found.any():
        raise InputError(
            f"No key in {our_names} ({listed(ours.dropna().unique(), 3)}) is found in the second table's "
            f"{their_names} ({listed(theirs.dropna().unique(), 3)}). Choose columns with the same keys."
        )
    lost = ours[~ours.isin(theirs[is_found].unique())].dropna()
    spare = theirs[~is_found].dropna()
    is_total = spare.str.fullmatch(f"(?:.*{JOINT})?{TOTAL}(?:{JOINT}.*)?|.*\\b(?:sub)?total", case=False)
    lacking, unused = lost.drop_duplicates(), spare[~is_total].drop_duplicates()
    notes = [
        f"Matched {listed(pair[:1])} with the second table's {listed(pair[1:])}, and so on." for pair in padded if pair
    ]
    if len(lacking):
        rows = counted(len(lost), "row")
        notes.append(
            f"The second table lacks {counted(len(lacking), 'key')}, so {rows} got no label: {listed(lacking)}."
        )
    if is_total.any():
        notes.append(f"Left out the second table's totals: {listed(spare[is_total].unique())}.")
    if len(unused):
        notes.append(f"No row matches {counted(len(unused), 'key')} of the second table: {listed(unused)}.")
    if set(_unpadded(lacking)) & set(_unpadded(unused)):
        notes.append(
            "Some unmatched keys differ only in leading zeros, which a spreadsheet may have dropped. If they are "
            "the same keys, write them alike in both files."
        )
    unmatched = [list_keys(lost, "not in the second table"), list_keys(spare[~is_total], "only in the second table")]
    return Match(ours, theirs.where(is_found), notes, pd.concat(unmatched, ignore_index=True))


def shared_keys(table: Table, second: Table) -> tuple[list[Column], list[Column]]:
    """The pair of columns whose values overlap most, and any others of one name that tell more groups apart."""

    def candidates(source: Table) -> dict[Column, set[str]]:
        every = list(source.columns.values())
        whole = [column for column in every if not column.has_fractions and not is_named(column, PARTY)]
        return {
            each: set(_unpadded(pd.Series([*each.levels, *each.labels], dtype="str"))) for each in (whole or every)[:60]
        }

    ours, theirs = candidates(table), candidates(second)

    def overlap(pair: tuple[Column, Column]) -> float:
        left, right = ours[pair[0]], theirs[pair[1]]
        score = len(left & right) ** 2 / max(1, len(left | right))
        return 2 * score if _are_namesakes(*pair) else score

    every_pair = [(left, right) for left in ours for right in theirs]
    best_ours, best_theirs = max(every_pair, key=overlap)
    if not best_ours.repeats:
        return [best_ours], [best_theirs]
    pairs = [(best_ours, best_theirs)]
    for left, right in every_pair:
        chosen = [pair[1] for pair in pairs]
        is_alike = _are_namesakes(left, right) or (is_named(left, GROUP) and is_named(right, GROUP))
        is_new = all(left is not pair[0] for pair in pairs) and len(ours[left] & theirs[right]) > len(ours[left]) / 2
        if is_alike and is_new and keys_of(*chosen, right).nunique() > keys_of(*chosen).nunique():
            pairs.append((left, right))
    pairs.sort(key=every_pair.index)
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def _are_namesakes(first: Column, second: Column) -> bool:
    return plain_name(first.name) == plain_name(second.name)


def _share_codes(first: Column, second: Column) -> bool:
    """Whether one has value labels, and the other does not use their words."""
    return bool(first.order or second.order) and not set(first.levels) & set(second.levels)


def _combined(parts: Sequence[pd.Series]) -> pd.Series:
    return reduce(lambda key, part: key + JOINT + part, parts)


def _unpadded(keys: pd.Series) -> pd.Series:
    return keys.str.replace(r"^0+(\d+)$", r"\1", regex=True)


def _respelled(wanted: Column, offered: Column) -> tuple[pd.Series, tuple[str, ...]]:
    """The offered keys as the main table spells them, and an example if leading zeros had to be ignored.

    That is done only where one side has none at all, as after a spreadsheet, and no two keys become one.
    """
    distinct = keys_of(wanted).dropna().drop_duplicates()
    keys = keys_of(offered)
    ours, theirs = fold_all(distinct), fold_all(offered.text)
    exact = theirs.map(dict(zip(ours, distinct, strict=True)))
    bare_ours, bare_theirs = _unpadded(ours), _unpadded(theirs)
    one_has_no_zeros = ours.equals(bare_ours) or theirs.equals(bare_theirs)
    if one_has_no_zeros and ours.nunique() == bare_ours.nunique() and theirs.nunique() == bare_theirs.nunique():
        loose = bare_theirs.map(dict(zip(bare_ours, distinct, strict=True)))
        gained = loose[exact.isna()].dropna()
        if len(gained):
            return loose.astype("str").fillna(keys), (gained.iloc[0], keys[gained.index[0]])
    return exact.astype("str").fillna(keys), ()


def find_id(ids: Array, typed: str) -> int | None:
    """The first row with this id, whatever the case. Part of an id finds nothing."""
    text = pd.Series(ids, dtype="str")
    wanted = typed.strip()
    matches = (text == wanted, text.str.lower() == wanted.lower())
    return next((int(found.argmax()) for found in matches if found.any()), None)


def ids_containing(ids: Array, typed: str) -> list[str]:
    text = pd.Series(ids, dtype="str")
    return list(text[text.str.lower().str.contains(typed.strip().lower(), regex=False)].unique())
