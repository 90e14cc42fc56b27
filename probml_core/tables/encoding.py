"""Raw columns as a matrix of numbers."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder

from probml_core.arrays import Array


@dataclass(frozen=True)
class Encoding:
    """Numbers first, with gaps filled by the median, then a 0/1 column for each level of each category.

    A missing category is a level of its own, the empty string. An unseen level is 0 in every column, and so
    equally far from all known ones. Only the fitted values are kept, so that they can be saved as JSON.
    """

    medians: dict[str, float]
    levels: dict[str, list[str]]

    @classmethod
    def fit(cls, features: pd.DataFrame) -> Self:
        numbers, categories = features.select_dtypes("number"), features.select_dtypes(exclude="number")
        medians, levels = [], []
        if numbers.shape[1]:
            medians = SimpleImputer(strategy="median", keep_empty_features=True).fit(numbers).statistics_.tolist()
        if categories.shape[1]:
            levels = [found.tolist() for found in OneHotEncoder().fit(categories).categories_]
        return cls(dict(zip(numbers, medians, strict=True)), dict(zip(categories, levels, strict=True)))

    def transform(self, features: pd.DataFrame) -> Array:
        parts = [features[list(self.medians)].fillna(self.medians).to_numpy(dtype=float)]
        if self.levels:
            encoder = OneHotEncoder(categories=list(self.levels.values()), handle_unknown="ignore", sparse_output=False)
            parts.append(encoder.fit_transform(features[list(self.levels)]))
        return np.ascontiguousarray(np.hstack(parts))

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
