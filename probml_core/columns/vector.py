"""A column of vectors, such as embeddings, with their distances as they are."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.columns.block import Load, needed
from probml_core.columns.cases import ReadingLog
from probml_core.columns.wide import WideBlock, n_axes, principal_axes
from probml_core.labels.targets import FEWEST_PEOPLE
from probml_core.tables.cell_rules import CellRules
from probml_core.tables.column import Column
from probml_core.tables.limits import MAX_COLUMNS
from probml_core.tables.vectors import lengths_of, read_vectors, stacked
from probml_core.wording import counted

# Longer vectors are cut to their principal axes, of which there are at most `MAX_AXES`.
MAX_WIDTH, MAX_AXES = 512, 384
MAX_SAMPLED_ROWS = 10_000


@dataclass(frozen=True, eq=False, kw_only=True)
class VectorBlock(WideBlock):
    """A blank is `centre`, the training rows' mean."""

    centre: Array
    axes: Array | None = None

    @classmethod
    def fit(cls, name: str, values: pd.Series, rules: CellRules, subjects: Array) -> Self:
        known = values.notna().to_numpy()
        vectors, subjects = stacked(values[known].iloc[:MAX_SAMPLED_ROWS], rules.length), subjects[known]
        is_anyones = len(np.unique(subjects)) < FEWEST_PEOPLE
        centre = np.zeros(rules.length) if is_anyones else vectors.mean(axis=0)
        axes = None
        if rules.length > MAX_WIDTH:
            axes = (
                np.eye(rules.length, 1) if is_anyones else principal_axes(vectors - centre, n_axes(subjects, MAX_AXES))
            )
        return cls(name=name, rules=rules, centre=centre, axes=axes)

    @property
    def width(self) -> int:
        return len(self.centre) if self.axes is None else int(self.axes.shape[1])

    @property
    def origin(self) -> object:
        return self.rules.embedder and self.rules.embedder.digest, len(self.centre)

    def read(self, column: Column, log: ReadingLog) -> Any:
        vectors, problems = read_vectors(column)
        is_uneven = ~np.isin(lengths_of(vectors), (0, len(self.centre)))
        problems[is_uneven] = f"is not {counted(len(self.centre), 'number')} long, as the training rows' lists were"
        log.refuse_each(column, problems)
        vectors[is_uneven] = None
        return vectors

    def encode(self, values: pd.Series) -> Array:
        known = values.notna().to_numpy()
        vectors = np.tile(self.centre, (len(values), 1))
        vectors[known] = stacked(values[known], len(self.centre))
        return vectors if self.axes is None else np.asarray((vectors - self.centre) @ self.axes)

    def stored(self) -> tuple[str, Any]:
        return "others", {"length": len(self.centre), "width": self.width}

    def arrays(self) -> dict[str, Array]:
        return {"centre": self.centre} | ({} if self.axes is None else {"axes": self.axes}) | super().arrays()

    @classmethod
    def restored(cls, name: str, rules: CellRules, described: dict[str, Any], load: Load) -> Self:
        length, width = min(described["length"], MAX_COLUMNS), min(described["width"], MAX_WIDTH)
        centre, axes = needed(load("centre", length)), load("axes", length, width)
        return cls(name=name, rules=rules, centre=centre, axes=axes).with_stored_probes(load)
