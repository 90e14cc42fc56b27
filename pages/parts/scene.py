"""What the Explore page knows about the current metric, worked out once, and what the visitor has picked."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from pages.parts.workspace import Workspace
from probml_core.arrays import Array
from probml_core.studies.explain import neighbours
from probml_core.studies.maps import FlatMap, coordinates, flatten
from probml_core.studies.run import Run

MAX_LISTED_COLUMNS = 60


@dataclass(frozen=True, eq=False)
class Scene:
    """Arrays for every row, in the table's order."""

    run: Run
    X: Array
    labels: Array
    mapped: Array
    before: FlatMap
    after: FlatMap
    _neighbours: dict[int, tuple[pd.Series, pd.Series]] = field(default_factory=dict)

    @classmethod
    def of(cls, space: Workspace, run: Run) -> "Scene":
        def build() -> "Scene":
            earlier: Scene | None = space.last("scene")
            like: tuple[Array | None, Array | None] = (None, None)
            if earlier and earlier.run.trial.dataset.table is run.trial.dataset.table:
                like = earlier.before.points, earlier.after.points
            X, labels = run.trial.for_all_rows("X"), run.trial.for_all_rows("labels")
            mapped = coordinates(run.learner, X)
            return cls(
                run,
                X,
                labels,
                mapped,
                flatten(run.euclidean.transform(X), labels, like[0]),
                flatten(mapped, labels, like[1]),
            )

        return space.remember("scene", run, build)

    def neighbours_of(self, row: int) -> tuple[pd.Series, pd.Series]:
        """Under the learned metric, and under Euclidean distance."""
        if row not in self._neighbours:
            run = self.run
            self._neighbours[row] = neighbours(run.learner, self.X, row), neighbours(run.euclidean, self.X, row)
        return self._neighbours[row]

    def listing(self, rows: Array, every_column: bool = False) -> pd.DataFrame:
        """Rows with their id and label, in the original columns and units."""
        dataset = self.run.trial.dataset
        names = list(dataset.table.columns if every_column else dataset.features.columns[:MAX_LISTED_COLUMNS])
        cells = {name: dataset.table[name].text.array[rows] for name in names}
        # No column's name ends in a space, so these two are never taken.
        return pd.DataFrame({"Id ": dataset.ids[rows], f"{dataset.label_name} ": self.labels[rows].round(3), **cells})


@dataclass
class Picks:
    """A changed figure drops its selection, so the chosen rows are kept here."""

    row: int
    region: Array = field(default_factory=lambda: np.empty(0, int))

    @classmethod
    def of(cls, space: Workspace, scene: Scene) -> Self:
        # Until the visitor picks one, show a row from the high end of the map.
        example = int(np.argsort(scene.after.points[:, 0])[int(0.9 * len(scene.X))])
        return space.remember("picks", scene.run.trial.dataset.table, lambda: cls(example))
