"""All the rows of a run in its metric's space and in Euclidean space."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.columns.encoder import Encoder
from probml_core.evaluation.split import Split
from probml_core.fitted.metric import FittedMap
from probml_core.inspection import explain
from probml_core.inspection.maps import FlatMap, axis_titles, coordinates, project_2d, rows_to_plot
from probml_core.inspection.regions import Region, name_regions
from probml_core.inspection.words import readable
from probml_core.learners.euclidean import Euclidean
from probml_core.model.nearest import NeighbourIndex
from probml_core.studies.run import Run
from probml_core.tables.faces import Faces
from probml_core.tables.table import Table

N_NEIGHBOURS, N_SHOWN = 10, 5
MAX_NAMED_ROWS, MAX_TRIED_ROWS = 3000, 200


class NamedRows(NamedTuple):
    """Some rows by what a person can name, from which a map's axes and regions get their names."""

    rows: Array
    values: pd.DataFrame
    captions: list[str]

    @classmethod
    def of(
        cls,
        encoder: Encoder,
        table: Table,
        X: Array,
        faces: Faces,
        on_the_map: Array | None = None,
        hidden: Collection[str] = (),
    ) -> Self:
        """`rows` are places among the rows that are on the map, by default all. `hidden` columns name nothing."""
        every = np.arange(len(X)) if on_the_map is None else on_the_map
        own = every[rows := rows_to_plot(len(every), MAX_NAMED_ROWS)]
        texts = [column.text.iloc[own].tolist() for column in faces.columns if not column.pictures]
        return cls(rows, readable(encoder, table, X, own, hidden), texts[0] if texts else [""] * len(rows))


@dataclass(frozen=True, eq=False)
class Space:
    """Rows in the table's order, with their map."""

    mapped: Array
    flat: FlatMap
    titles: tuple[str, str]
    regions: list[Region]

    @classmethod
    def of(cls, mapped: Array, labels: Array, named: NamedRows, like: Array | None = None) -> Self:
        flat = project_2d(mapped, labels, like)
        regions = name_regions(flat.points[named.rows], named.values, named.captions)
        return cls(mapped, flat, axis_titles(flat, named.rows, named.values), regions)

    @cached_property
    def search(self) -> NeighbourIndex:
        return NeighbourIndex(self.mapped)

    def neighbours(self, row: int) -> pd.Series:
        """The distances of the nearest other rows, nearest first, indexed by row."""
        (rows,), (distances,) = self.search.nearest(self.mapped[[row]], N_NEIGHBOURS + 1)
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
        named = NamedRows.of(split.encoder, split.dataset.table, X, split.dataset.faces)

        def space(mapped: Array, like: Space | None) -> Space:
            return Space.of(mapped, labels, named, like.flat.points if like else None)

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

    def most_changed_case(self) -> int:
        """A held-out case whose nearest are most unlike the plain ones. To go by its own label would flatter."""
        held_out = self.run.split.test.labelled().index
        rows = held_out if len(held_out) else np.arange(len(self.X))
        rows = rows[:: max(1, len(rows) // MAX_TRIED_ROWS)]
        learned, plain = (own.search.nearest(own.mapped[rows], N_SHOWN + 1)[0] for own in (self.after, self.before))
        n_new = (learned[:, :, None] != plain[:, None, :]).all(axis=2).sum(axis=1)
        labels = np.nan_to_num(self.labels).reshape(len(self.X), -1)
        shifts = np.abs(labels[learned].mean(axis=1) - labels[plain].mean(axis=1)).max(axis=1)
        return int(rows[np.argmax(n_new / N_SHOWN + 2 * shifts)])


def euclidean_of(split: Split) -> FittedMap:
    return Euclidean(blocks=split.encoder.scaled_together).fit(split.train.labelled().looks).fitted_map()
