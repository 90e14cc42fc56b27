"""How alike the rows of one set are, by a one-way analysis of variance."""

import numpy as np
import pandas as pd
from scipy import stats

from probml_core.arrays import Array


def clumping(values: Array, sets: Array) -> tuple[Array, Array]:
    """For each column's ranks, the share of their variance that the sets explain (adjusted R²), and its p-value."""
    ranks = pd.DataFrame(values).rank()
    by_set = ranks.groupby(sets)
    n_rows, n_sets = ranks.count(), (by_set.count() > 0).sum()
    within = ((ranks - by_set.transform("mean")) ** 2).sum() / (n_rows - n_sets)
    between = (ranks.var() * (n_rows - 1) - within * (n_rows - n_sets)) / (n_sets - 1)
    return np.asarray(1 - within / ranks.var()), stats.f.sf(between / within, n_sets - 1, n_rows - n_sets)
