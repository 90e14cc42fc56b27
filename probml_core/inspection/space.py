"""All the rows of a run in its metric's space and in Euclidean space."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.evaluation.split import Split
from probml_core.fitted.metric import FittedMap
from probml_core.inspection import explain
from probml_core.inspection.maps import FlatMap, axis_titles, coordinates, project_2d, rows_to_plot
from probml_core.inspection.words import readable
from probml_core.learners.euclidean import Euclidean
from probml_core.model.nearest import NeighbourIndex
from probml_core.studies.run import Run

N_NEIGHBOURS = 10


@dataclass(frozen=True, eq=False)
class Space:
    """Rows in the table's order, with their map."""

    mapped: Array
    flat: FlatMap
    titles: tuple[str, str]

    @cached_property
    def past(self) -> NeighbourIndex:
        return NeighbourIndex(self.mapped)

    def neighbours(self, row: int) -> pd.Series:
        """The distances of the nearest other rows, nearest first, indexed by row."""
        (rows,), (distances,) = self.past.nearest(self.mapped[[row]], N_NEIGHBOURS + 1)
        return pd.Series(distances, rows).drop(row, errors="ignore").head(N_NEIGHBOURS)


@dataclass(frozen=True, eq=False)
class Spaces:
    """`X` are the encoded rows, and `features` their φ, if the metric has one."""

    run: Run
    X: Array
    labels: Array
    features: Array | None
    before: Space
    after: Space

    @classmethod
    def of(cls, run: Run, earlier: Self | None = None) -> Self:
        """Axes keep the signs that they had `earlier`, and what a turn of the dial leaves alone is not done again."""
        split = run.split
        earlier = earlier if earlier and earlier.run.split.dataset.table is split.dataset.table else None
        same = earlier if earlier and earlier.run.split is split else None
        X, labels = (same.X, same.labels) if same else (split.all_features(), split.all_labels())
        named = readable(split, X, some := rows_to_plot(len(X), 5000))

        def space(mapped: Array, like: Space | None) -> Space:
            flat = project_2d(mapped, labels, like.flat.points if like else None)
            return Space(mapped, flat, axis_titles(flat, some, named))

        before = (
            same.before if same else space(coordinates(euclidean_of(split), X), earlier.before if earlier else None)
        )
        features = None
        if metric := run.mahalanobis:
            features = same.features if same and same.features is not None else metric.features(X)
            mapped = metric.of_features(features)
        else:
            mapped = coordinates(run.model.metric, X)
        return cls(run, X, labels, features, before, space(np.asarray(mapped), earlier.after if earlier else None))

    @cached_property
    def importance_table(self) -> pd.DataFrame | None:
        run = self.run
        return explain.importances(run.model, run.method, run.split) if run.mahalanobis else None

    @cached_property
    def importances(self) -> pd.Series | None:
        """Each column's share of what was learned, largest first."""
        return None if self.importance_table is None else explain.learned_shares(self.importance_table)


def euclidean_of(split: Split) -> FittedMap:
    return Euclidean(blocks=split.encoder.scaled_together).fit(split.train.labelled().looks).fitted_map()
