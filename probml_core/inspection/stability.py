"""How much of a metric survives noise: its neighbours, its importances and its map."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.evaluation.split import Split
from probml_core.inspection.explain import importances, learned_shares
from probml_core.inspection.maps import aligned, coordinates, project_2d, rows_to_plot
from probml_core.methods import METHODS
from probml_core.methods.table import recommended
from probml_core.parallel import one_blas_thread
from probml_core.studies.fitting import fit
from probml_core.studies.study import Scenario, Study
from probml_core.tables.dataset import Dataset

N_NEIGHBOURS = 10
MAX_ROWS = 1000


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A metric at one level of noise, or None for clean, on a fixed sample `rows` of the dataset.

    `kept` counts, for each of those rows, how many of its ten clean neighbours are still among its ten nearest.
    """

    level: float | None
    rows: Array
    points: Array
    kept: Array
    importances: pd.Series | None


def snapshots(dataset: Dataset, study: Study, method: str) -> Iterator[Snapshot]:
    """The clean metric, and then one for each level of a sweep at which a metric can be fitted, on its first split."""
    rows = rows_to_plot(len(dataset.labels), MAX_ROWS)

    @one_blas_thread()
    def measure(name: str, split: Split) -> tuple[Array, Array, pd.Series | None]:
        model = fit(study.plan(name, 0), split.train)
        mapped = coordinates(model.metric, split.all_features()[rows])
        search = NearestNeighbors(n_neighbors=min(N_NEIGHBOURS, len(rows) - 1)).fit(mapped)
        nearest = search.kneighbors(return_distance=False)
        weights = learned_shares(importances(model, METHODS[name], split)) if METHODS[name].can_be_saved else None
        return project_2d(mapped, dataset.labels[rows]).points, nearest, weights

    # Where the noise itself turns probabilities into shares, the clean metric comes from the method for rows.
    suitable = METHODS[method].suits(dataset.targets)
    clean_method = method if suitable else recommended(dataset.targets.case, has_wide_block=dataset.has_wide_block).name
    clean_points, clean_nearest, weights = measure(clean_method, study.split(dataset, Scenario(), 0))
    yield Snapshot(None, rows, clean_points, np.full(len(rows), clean_nearest.shape[1]), weights)
    for scenario in study.scenarios:
        with suppress(InputError):
            points, nearest, weights = measure(method, study.split(dataset, scenario, 0))
            kept = (nearest[:, :, None] == clean_nearest[:, None, :]).sum(axis=(1, 2))
            yield Snapshot(scenario.level, rows, aligned(points, clean_points), kept, weights)
