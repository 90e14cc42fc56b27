"""An order of the rows that follows from their values, so that sorting a file changes no result."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from probml_core.arrays import Array, row_hashes
from probml_core.labels.targets import Targets
from probml_core.tables.column import Column


def canonical_order(values: Mapping[str, Array], targets: Targets, keys: Sequence[Column]) -> Array:
    """The rows' places, as if shuffled. Labels, and then `keys`, only settle the order of rows with equal `values`."""
    hashes = _hashes(values.values())
    order = np.argsort(hashes)
    ascending = hashes[order]
    earlier_copies = np.arange(len(order)) - ascending.searchsorted(ascending)
    if not earlier_copies.any():
        return order
    votes = targets.people if targets.votes is None else targets.votes
    labels, rest = _hashes(targets.probabilities.T), _hashes([votes, targets.truth])
    order = np.lexsort([*(key.cells.factorize(sort=True)[0] for key in reversed(keys)), rest, labels, hashes])
    # Copies are scattered, so that the first rows are a fair sample.
    return np.asarray(order[np.argsort(pd.util.hash_array(ascending + earlier_copies.astype(np.uint64)))])


def _hashes(columns: Iterable[Array]) -> Array:
    """In single precision, since two readers of one file may differ in the last digit."""
    with np.errstate(over="ignore"):
        return row_hashes(np.nan_to_num(np.array(list(columns), np.float32), nan=np.inf, copy=False).T + 0)
