"""How alike the rows of one set are, by a one-way analysis of variance."""

import numpy as np
import pandas as pd
from scipy import stats

from probml_core.arrays import Array


def clumping(values: pd.DataFrame, sets: Array) -> tuple[Array, Array]:
    """For each column, the share of its variance that the sets explain (adjusted R²), and its p-value."""
    by_set = values.groupby(sets)
    n_rows, n_sets = values.count(), (by_set.count() > 0).sum()
    within = ((values - by_set.transform("mean")) ** 2).sum() / (n_rows - n_sets)
    between = (values.var() * (n_rows - 1) - within * (n_rows - n_sets)) / (n_sets - 1)
    return np.nan_to_num(1 - within / values.var()), stats.f.sf(between / within, n_sets - 1, n_rows - n_sets)
