"""Rows that are copies of one case, exactly or nearly.

Copies are pairs that lie very close, or that show as a plateau: some pairs lie fairly close, and few more lie twice as
far apart. A table of a few categories has such pairs by chance, so they count only if the table with its columns
shuffled has far fewer.
"""

from collections.abc import Collection, Mapping
from functools import reduce

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.neighbors import NearestNeighbors

from probml_core.arrays import Array, distinct, row_hashes
from probml_core.tables.dependence.clumps import clumping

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
FEW_VALUES, FEWEST_MEASURES, LIKE_LABELS = 10, 2, 0.5
N_LINKS = 10
MOST_BLANKS, MAX_ROWS_WITH_BLANKS = 0.4, 10_000
# Where links join more of the distinct rows than this, they run along a curve, and not between copies.
LONGEST_CHAIN = 0.1


def find_repeats(values: Mapping[str, Array], numeric: Collection[str], labels: Array, rows: Array) -> Array | None:
    """A number for each row, which copies share, or None if `rows` show none. Those come in no telling order."""
    sample = rows[:MAX_SAMPLED_ROWS]
    found = [_copies(values, numeric, sample)]
    # Copies may be told apart by a visit's number or an eye. Then it takes like labels too.
    measured = {
        name: own for name, own in values.items() if name in numeric and len(distinct(own[sample])) > FEW_VALUES
    }
    if FEWEST_MEASURES <= len(measured) < len(values):
        copies = _copies(measured, numeric, sample)
        if copies is not None and clumping(pd.DataFrame(labels[sample]), copies[sample])[0].max() >= LIKE_LABELS:
            found.append(copies)
    # Where equal features prove nothing, an equal label beside them still does, if labels are seldom equal.
    _, label_numbers = np.unique(row_hashes(labels), return_inverse=True)
    counts = np.bincount(label_numbers[sample])
    is_settled = found[0] is not None and np.mean(np.bincount(found[0])[found[0]] > 1) > 0.5
    if not is_settled and counts @ (counts - 1) <= MOST_PAIRS * len(sample) ** 2:
        found.append(_copies({**values, "": label_numbers}, numeric, sample))
    every = [each for each in found if each is not None]
    return reduce(joined_groups, every) if every else None


def joined_groups(first: Array, second: Array) -> Array:
    """Numbers from 0 that are equal for rows which share either number, directly or through other rows."""
    return np.asarray(_components(first, first.max() + 1 + second)[first]).astype(int)


def _copies(values: Mapping[str, Array], numeric: Collection[str], sample: Array) -> Array | None:
    usual = np.sqrt(2 * len(values))

    def points(rows: Array | slice) -> Array:
        """Another category is always too far."""
        scaled = {
            name: _standardised(own[rows], own[sample]) / usual for name, own in values.items() if name in numeric
        }
        return np.column_stack([scaled.get(name, own[rows]) for name, own in values.items()])

    radii = _radii_of_copies(np.nan_to_num(points(sample)))
    return _linked(points(slice(None)), radii) if len(radii) else None


def _standardised(values: Array, sample: Array) -> Array:
    known = sample[~np.isnan(sample)]
    if not len(known):
        return np.zeros(len(values))
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(((values - np.median(known)) / (known.std() or 1)).clip(-1e3, 1e3))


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
    distances, near = _nearest(points[first], radii[0])
    for radius in radii:
        sets = _components(np.nonzero(distances <= radius)[0], near[distances <= radius])
        if np.bincount(sets).max() <= max(N_LINKS, LONGEST_CHAIN * len(sets)):
            return np.asarray(sets[places])
    return None


def _nearest(points: Array, radius: float) -> tuple[Array, Array]:
    """Each row's nearest rows, by distance and place. A few blanks are passed over, and many count as the median."""
    filled, blank_shares = np.nan_to_num(points), np.isnan(points).mean(axis=1, keepdims=True)
    points = np.where(blank_shares <= MOST_BLANKS, points, filled)
    if np.isnan(points).any() and N_LINKS <= len(points) <= MAX_ROWS_WITH_BLANKS:
        distances, near = NearestNeighbors(n_neighbors=N_LINKS, metric="nan_euclidean").fit(points).kneighbors(points)
    else:
        distances, near = KDTree(filled).query(filled, N_LINKS, distance_upper_bound=radius)
    return distances, near


def _components(starts: Array, ends: Array) -> Array:
    size = max(starts.max(), ends.max()) + 1
    links = sparse.coo_array((np.ones(len(starts), bool), (starts, ends)), (size, size))
    return np.asarray(connected_components(links, directed=False)[1])
