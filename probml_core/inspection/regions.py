"""Short names for the regions of a map, from the columns or words that set each apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import scale

from probml_core.arrays import Array

MAX_REGIONS, FEWEST_CASES = 6, 15
# In standard deviations. A region that differs by less from the whole map has no name.
LEAST_GAP = 0.3
MAX_CHARACTERS = 28


class Region(NamedTuple):
    name: str
    x: float
    y: float


def name_regions(points: Array, named: pd.DataFrame, captions: Sequence[str]) -> list[Region]:
    """The clearest first, and no name twice. Without columns or words, a region has its middle case's text."""
    count = min(MAX_REGIONS, len(np.unique(points, axis=0)) // FEWEST_CASES)
    if count < 2:
        return []
    clusters = KMeans(count, n_init=1, random_state=0).fit(scale(points))
    if named.empty:
        middles = clusters.transform(scale(points)).argmin(axis=0)
        return [Region(f"‘{captions[at]}’", *points[at]) for at in middles if 0 < len(captions[at]) <= MAX_CHARACTERS]
    centres, regions = pd.DataFrame(points).groupby(clusters.labels_).median().to_numpy(), {}
    gaps = pd.DataFrame(scale(named)).groupby(clusters.labels_).mean().to_numpy()
    is_yes_or_no = named.isin((0, 1)).all().to_numpy()
    strengths, used = np.where(is_yes_or_no, gaps, np.abs(gaps)), set()
    for region, column in zip(*np.unravel_index(np.argsort(-strengths, axis=None), gaps.shape), strict=True):
        name = str(named.columns[column])[:MAX_CHARACTERS]
        name = name if is_yes_or_no[column] else f"{'high' if gaps[region, column] > 0 else 'low'} {name}"
        if strengths[region, column] >= LEAST_GAP and region not in regions and name not in used:
            regions[region] = Region(name, *centres[region])
            used.add(name)
    return list(regions.values())
