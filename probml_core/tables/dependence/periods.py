"""Whether rows that are close in time resemble each other, and if so the period of each."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from probml_core.arrays import Array, distinct
from probml_core.labels.targets import Targets
from probml_core.tables import names
from probml_core.tables.dates import as_seconds, holds_times, order_shown
from probml_core.tables.dependence.clumps import clumping
from probml_core.tables.names import is_named
from probml_core.tables.table import Table

N_PERIODS, FEWEST_PERIODS = 20, 6
ROWS_IN_A_ROW = 4
MAX_TESTED_ROWS, MAX_CATEGORIES = 20_000, 5
FALSE_ALARMS = 0.001
LEAST_CORRELATION = 0.03


def find_periods(
    table: Table, targets: Targets, values: Mapping[str, Array], numeric: Collection[str], rows: Array
) -> tuple[str, Array] | None:
    """The date column and each row's period, numbered from the earliest. A patient or a group stays in one period.

    It takes both a label and a feature that follow the time, since otherwise no metric can tell one by the other.
    """
    for column in filter(holds_times, table.columns.values()):
        if is_named(column, names.BIRTH) or not targets.labelled.any():
            continue
        seconds = as_seconds(column, order_shown(column))
        times = pd.Series(seconds).groupby(targets.cv_groups).transform("median").to_numpy()
        one_of_each = rows[~pd.Series(targets.cv_groups[rows]).duplicated() & ~np.isnan(times[rows])]
        if len(distinct(times[one_of_each])) < FEWEST_PERIODS:
            continue
        tested = one_of_each[:MAX_TESTED_ROWS]
        tested = tested[np.argsort(times[tested], kind="stable")]
        features = [own[tested] if name in numeric else _is_commonest(own[tested]) for name, own in values.items()]
        sides = targets.probabilities[tested], np.column_stack(features)
        # Each level of a category, such as a shop, may be a series of its own.
        series = [np.zeros(len(tested)), *(own[tested] for name, own in values.items() if name not in numeric)]
        if any(all(_follows_time(side, each) for side in sides) for each in series[: 1 + MAX_CATEGORIES]):
            starts = distinct(np.quantile(times[one_of_each], np.arange(N_PERIODS) / N_PERIODS, method="higher"))
            if len(starts) >= FEWEST_PERIODS:
                return column.name, starts[1:].searchsorted(np.nan_to_num(times, nan=-np.inf), "right")
    return None


def _follows_time(values: Array, series: Array) -> bool:
    """Whether any column of these rows, which are in time order, is alike within short runs or within long ones."""
    ranks = pd.DataFrame(values).rank()
    centred = (ranks - ranks.groupby(series).transform("mean")).iloc[np.argsort(series, kind="stable")]
    places = np.arange(len(values))
    for runs in (places // ROWS_IN_A_ROW, places * N_PERIODS // len(values)):
        correlations, p_values = clumping(centred, runs)
        if np.any((correlations >= LEAST_CORRELATION) & (p_values < FALSE_ALARMS / values.shape[1])):
            return True
    return False


def _is_commonest(categories: Array) -> Array:
    found, counts = np.unique_counts(categories)
    return np.asarray(categories == found[counts.argmax()], float)
