"""Raw columns as a matrix of numbers."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.tables.limits import MAX_LEVELS

# No level has a capital letter.
OTHER = "(Other)"


@dataclass(frozen=True)
class Encoding:
    """Numbers first, with gaps filled by the median, then a 0/1 column for each level of each category.

    A missing category is a level of its own, the empty string. An unseen level is 0 in every column, and so
    equally far from all known ones. Past `most_levels`, the rarer levels are pooled as OTHER, and so are unseen
    ones. Only the fitted values are kept, so that they can be saved as JSON.
    """

    medians: dict[str, float]
    levels: dict[str, list[str]]

    @classmethod
    def fit(cls, features: pd.DataFrame, most_levels: int = MAX_LEVELS) -> Self:
        numbers, categories = features.select_dtypes("number"), features.select_dtypes(exclude="number")
        levels = {name: _levels(cells, most_levels) for name, cells in categories.items()}
        return cls({name: float(np.nan_to_num(cells.median())) for name, cells in numbers.items()}, levels)

    def transform(self, features: pd.DataFrame) -> Array:
        X, start = np.zeros((len(features), len(self.names))), len(self.medians)
        X[:, :start] = features[list(self.medians)].fillna(self.medians)
        for name, levels in self.levels.items():
            places = pd.Index(levels).get_indexer(self.pooled(name, features[name]))
            X[places >= 0, start + places[places >= 0]] = 1
            start += len(levels)
        return X

    def pooled(self, name: str, cells: pd.Series) -> pd.Series:
        return cells.where(cells.isin(self.levels[name]), OTHER) if OTHER in self.levels[name] else cells

    def blanks(self, features: pd.DataFrame) -> pd.DataFrame:
        """For each row and column, whether it has to do without a value. A blank level that it knows is a value."""
        unknown = {name: (features[name] == "") & ("" not in levels) for name, levels in self.levels.items()}
        return features[list(self.medians)].isna().join(pd.DataFrame(unknown, features.index))

    @property
    def columns(self) -> list[str]:
        return [*self.medians, *self.levels]

    @property
    def sources(self) -> list[str]:
        """The raw column behind each encoded one."""
        return [*self.medians, *(name for name, levels in self.levels.items() for _ in levels)]

    @property
    def names(self) -> list[str]:
        coded = (f"{name} = {level or '(missing)'}" for name, levels in self.levels.items() for level in levels)
        return [*self.medians, *coded]


def _levels(cells: pd.Series, most: int) -> list[str]:
    counts = cells.value_counts().sort_index()
    if len(counts) <= most:
        return list(counts.index)
    # Levels as common as the first one that does not fit are pooled with it, so that none is chosen by its name.
    return [*counts.index[counts > counts.nlargest(most).iloc[-1]], OTHER]
