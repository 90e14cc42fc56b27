"""Rows that are copies of one case, exactly or nearly.

Copies are pairs that lie very close, or that show as a plateau: some pairs lie fairly close, and few more lie twice as
far apart. A table of a few categories has such pairs by chance, so they count only if the table with its columns
shuffled has far fewer.
"""

from collections.abc import Collection, Mapping
from functools import reduce

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.metrics.pairwise import euclidean_distances

from probml_core.arrays import Array, row_hashes

# Copies that are too rare to show among so many rows are too rare to sway a score.
MAX_SAMPLED_ROWS = 2000
# As shares of the usual distance between two rows, from the smallest to twice the largest that is "nearly the same".
RADII = 0.4 * 2.0 ** np.arange(-12, 0.1, 0.5)
ALWAYS_NEAR = 0.026
PLATEAU = 1.5
OVER_CHANCE = 4
FEW_PAIRS = 15
# Where more of all pairs are equal, they are a common kind of case, or a common label.
MOST_PAIRS = 0.05
N_LINKS = 10
# Where links join more of the distinct rows than this, they run along a curve, and not between copies.
LONGEST_CHAIN = 0.1


def find_repeats(values: Mapping[str, Array], numeric: Collection[str], labels: Array, rows: Array) -> Array | None:
    """A number for each row, which copies share, or None if `rows` show none. Those come in no telling order."""
    sample = rows[:MAX_SAMPLED_ROWS]
    usual = np.sqrt(2 * len(values))

    def points(chosen: Array | slice, *, with_label: bool) -> Array:
        # Another category, or another label, is always too far.
        columns = [
            _standardised(own[chosen], own[sample]) / usual if name in numeric else own[chosen]
            for name, own in values.items()
        ]
        if with_label:
            columns.append(np.unique(row_hashes(labels[chosen]), return_inverse=True)[1])
        return np.column_stack(columns)

    # Where equal features prove nothing, an equal label beside them still does, if labels are seldom equal.
    label_counts = np.unique_counts(row_hashes(labels[sample])).counts
    seldom_equal = label_counts @ (label_counts - 1) <= MOST_PAIRS * len(sample) ** 2
    found = []
    for with_label in (False, True) if seldom_equal else (False,):
        radii = _radii_of_copies(points(sample, with_label=with_label))
        if len(radii) and (copies := _linked(points(slice(None), with_label=with_label), radii)) is not None:
            found.append(copies)
            if np.mean(np.bincount(copies)[copies] > 1) > 0.5:
                break
    return reduce(joined_groups, found) if found else None


def joined_groups(first: Array, second: Array) -> Array:
    """Numbers from 0 that are equal for rows which share either number, directly or through other rows."""
    return np.asarray(_components(first, first.max() + 1 + second)[first]).astype(int)


def _standardised(values: Array, sample: Array) -> Array:
    known = sample[~np.isnan(sample)]
    return np.nan_to_num((values - np.median(known)) / (known.std() or 1)) if len(known) else np.zeros(len(values))


def _radii_of_copies(points: Array) -> Array:
    """The radii within which rows may be copies, the widest first."""
    pairs, radii = _count_pairs(points), RADII[:-2]
    within, within_twice = pairs[:-2], pairs[2:]
    is_near = (radii <= ALWAYS_NEAR) | (within_twice <= PLATEAU * within)
    is_near &= (within > 0) & (within <= MOST_PAIRS * len(points) ** 2)
    if is_near.any():
        by_chance = _count_pairs(np.random.default_rng(0).permuted(points, axis=0))
        is_near &= within >= OVER_CHANCE * by_chance[:-2]
        # A few pairs are often four times as many as one shuffle gives.
        is_near &= (within >= 2 * FEW_PAIRS) | (by_chance[2:] == 0)
    return np.asarray(radii[is_near][::-1])


def _count_pairs(points: Array) -> Array:
    """The ordered pairs of rows within each of `RADII`."""
    squares = euclidean_distances(points, squared=True)
    return np.asarray(np.sort(squares[squares <= RADII[-1] ** 2]).searchsorted(RADII**2, "right") - len(points))


def _linked(points: Array, radii: Array) -> Array | None:
    """A number for each set of rows that are linked within the widest radius that makes no long chain."""
    _, first, places = np.unique(row_hashes(points), return_index=True, return_inverse=True)
    distances, near = KDTree(points[first]).query(points[first], N_LINKS, distance_upper_bound=radii[0])
    for radius in radii:
        sets = _components(np.nonzero(distances <= radius)[0], near[distances <= radius])
        if np.bincount(sets).max() <= max(N_LINKS, LONGEST_CHAIN * len(sets)):
            return np.asarray(sets[places])
    return None


def _components(starts: Array, ends: Array) -> Array:
    size = max(starts.max(), ends.max()) + 1
    links = sparse.coo_array((np.ones(len(starts), bool), (starts, ends)), (size, size))
    return np.asarray(connected_components(links, directed=False)[1])
