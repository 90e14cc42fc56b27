"""Samples of a large table's blocks of rows, each four times the last, which stand for all of them."""

import math
from collections.abc import Iterator

import numpy as np

from probml_core.arrays import Array
from probml_core.learners.base import Standardiser

GROWTH = 4
FIRST_ROWS = 8000
# In standard deviations. A category of under 1% of the rows lies this far out.
RARE_FROM = 10
LEAST_RARE_ROWS = 50


def growing_samples(blocks: Array, X: Array, standardiser: Standardiser) -> Iterator[tuple[Array, Array | None]]:
    """Yield each sample's blocks of positions in X, and their weights. The last, or only, sample is all the blocks.

    Blocks are in random order, so a sample is the first ones. Later ones join it for a column's rare values, and
    count for less, by how much likelier they were to be taken.
    """
    if len(X) > GROWTH * FIRST_ROWS:
        count = math.ceil(FIRST_ROWS / blocks.shape[1])
        reach = _reach_for_rare_values(blocks, X, standardiser)
        while 2 * count < len(blocks):
            among = np.maximum(count, reach)
            taken = np.arange(len(blocks)) < among
            yield blocks[taken], count / among[taken]
            count *= GROWTH
    yield blocks, None


def _reach_for_rare_values(blocks: Array, X: Array, standardiser: Standardiser) -> Array:
    """For each block with a rare value, how many blocks it takes to see enough of those. 0 for the others."""
    reach = np.zeros(len(blocks), int)
    has_rare = standardiser.farthest > RARE_FROM
    if not has_rare.any():
        return reach
    block_of = np.empty(len(X), np.int32)
    block_of[blocks[::-1]] = np.arange(len(blocks))[::-1, None]
    columns = np.flatnonzero(standardiser.varying)[has_rare]
    for column, mean, scale in zip(columns, standardiser.mean[has_rare], standardiser.scale[has_rare], strict=True):
        holding = np.sort(block_of[np.abs(X[:, column] - mean) > RARE_FROM * scale])
        enough = holding[LEAST_RARE_ROWS] if len(holding) > LEAST_RARE_ROWS else len(blocks)
        reach[holding] = np.maximum(reach[holding], enough)
    return reach
