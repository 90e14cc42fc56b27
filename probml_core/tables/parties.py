"""Telling the parties' counts from a total that was listed among them."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.tables import names
from probml_core.wording import listed, quoted

# A few rows may be mistyped.
MOST_ROWS = 0.9
SAMPLED_ROWS = 200


def totals_among(counts: Mapping[str, Array], *, verbatim: bool = False) -> list[str]:
    """Those that are the sum of the others, or are named a total and nothing else and are at least that sum."""
    named = [name for name in counts if names.fits(name.rpartition(" / ")[2], names.TOTAL)]
    named = [name for name in named if verbatim or names.is_total(name)]
    parts = [name for name in counts if name not in named]
    totals = [name for name in named if parts and _covers(counts[name], _sum(counts, parts))]
    return totals or [name for name in counts if _is_sum_of_others(counts, name)]


def total_of(counts: Mapping[str, Array], party: str, *, verbatim: bool = False) -> tuple[Array, list[str]]:
    """What `party` is a share of: the sum of the counts, or one of them that is a total. Notes come with it."""
    totals = totals_among(counts, verbatim=verbatim)
    if party in totals:
        raise InputError(f"{quoted(party)} is a total, and not a party. Choose a party's column.")
    if totals:
        total = min(totals, key=lambda name: np.nansum(counts[name]))
        note = f"Took {listed(totals)} for a total, and not for a party. The share is out of {quoted(total)}."
        summed = _sum(counts, [name for name in counts if name not in totals])
        return np.where(counts[total] == 0, summed, np.maximum(counts[total], counts[party])), [note]
    others = {name: _sum(counts, [other for other in counts if other != name]) for name in counts}
    larger = [name for name in counts if name != party and len(counts) > 2 and _covers(counts[name], others[name])]
    no_votes = [name for name in larger if names.is_no_party(name)]
    if no_votes:
        note = f"Left out {listed(no_votes)}, which is no party. The share is out of the parties' sum."
        return _sum(counts, [name for name in counts if name not in no_votes]), [note]
    doubtful = [
        name
        for name in counts
        if names.is_no_party(name) or (name in larger and _covers(1.25 * others[name], counts[name]))
    ]
    notes = []
    if doubtful:
        notes.append(f"Counted {listed(doubtful)} as a party. Leave out any column that is none.")
    return _sum(counts, list(counts)), notes


def adding_up(counts: Mapping[str, Array]) -> list[list[str]]:
    """Each run of neighbouring counts, less at most one, that adds up to another. Those with most parts come first."""
    counts = {name: np.nan_to_num(values[:SAMPLED_ROWS]) for name, values in counts.items()}
    order, found = list(counts), {}
    table = np.column_stack(list(counts.values()))
    for start, end in combinations(range(len(order) + 1), 2):
        for skipped in (None, *order[start + 1 : end - 1]):
            parts = [name for name in order[start:end] if name != skipped]
            sums = _sum(counts, parts)
            is_equal = (table == sums[:, None])[sums > 0]
            for name in np.array(order)[is_equal.sum(axis=0) >= max(2, MOST_ROWS * len(is_equal))]:
                if len(parts) > 1 and name not in parts:
                    found[tuple(parts)] = name
    plain = [list(parts) for parts in found if not set(parts) & set(found.values())]
    return sorted(plain, key=len, reverse=True)


def _sum(counts: Mapping[str, Array], chosen: list[str]) -> Array:
    return np.asarray(np.sum([counts[name] for name in chosen], axis=0))


def _covers(total: Array, parts: Array) -> bool:
    known = (total > 0) & (parts >= 0)
    return bool(known.any() and np.mean(total[known] >= 0.99 * parts[known]) >= MOST_ROWS)


def _is_sum_of_others(counts: Mapping[str, Array], name: str) -> bool:
    others = _sum(counts, [other for other in counts if other != name])
    known = (counts[name] > 0) & (others >= 0)
    agrees = np.isclose(counts[name][known], others[known], rtol=0.005)
    return bool(len(counts) > 2 and len(agrees) > 2 and agrees.mean() >= MOST_ROWS)
