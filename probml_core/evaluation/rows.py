"""Some rows of a dataset, as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, PredefinedSplit

from probml_core.arrays import Array, distinct
from probml_core.columns.encoder import Encoder
from probml_core.labels.targets import Targets

MIN_SAMPLED_CV_GROUPS = 60
MAX_SCORED_ROWS, SAMPLED_ROWS = 50_000, 20_000


@dataclass(frozen=True, eq=False)
class EncodedTable:
    """The features of all a dataset's rows, and one split's encoder.

    `X` is kept where the encoder alone would not give it again: with noise, or with scores that were cross-fitted.
    """

    features: pd.DataFrame
    encoder: Encoder
    X: Array | None = None

    def encoded(self) -> Array:
        return self.encoder.encode(self.features) if self.X is None else self.X


@dataclass(frozen=True, eq=False)
class Rows:
    """Encoded features and their targets. `index` gives each row's place in the `table` that they are from."""

    index: Array
    X: Array
    targets: Targets
    table: EncodedTable

    def __len__(self) -> int:
        return len(self.index)

    @property
    def encoder(self) -> Encoder:
        return self.table.encoder

    @property
    def labels(self) -> Array:
        return self.targets.labels

    @property
    def looks(self) -> Array:
        """X without any scores that were learned from the labels."""
        return self.encoder.without_scores(self.X)

    def take(self, chosen: Array) -> Self:
        return replace(self, index=self.index[chosen], X=self.X[chosen], targets=self.targets.take(chosen))

    def joined(self, other: Self, *, hiding_its_labels: bool = False) -> Self:
        targets = self.targets.padded(len(other)) if hiding_its_labels else self.targets.joined(other.targets)
        return replace(self, index=np.append(self.index, other.index), X=np.vstack([self.X, other.X]), targets=targets)

    def in_table_order(self) -> Self:
        return self.take(np.argsort(self.index))

    def labelled(self) -> Self:
        labelled = self.targets.labelled
        return self if labelled.all() else self.take(labelled)

    def at_most(self, count: int, seed: int) -> Self:
        """These rows, or if there are more than `count`, about that many labelled ones in whole patients or groups."""
        if len(self) <= count:
            return self
        rows = self.labelled()
        units = rows.targets.cv_groups
        if rows.targets.is_by_time:
            units = rows.targets.subjects if rows.targets.labels_each_row else rows.targets.cases
        order = np.random.default_rng(seed).permutation(distinct(units))
        wanted = max(MIN_SAMPLED_CV_GROUPS, len(order) * count // len(rows))
        return rows.take(np.isin(units, order[:wanted]))

    def enough_to_score(self) -> Self:
        """These rows, or a sample of very many."""
        return self if len(self) <= MAX_SCORED_ROWS else self.at_most(SAMPLED_ROWS, 0)


def fold_indices(targets: Targets, n_folds: int, seed: int) -> Iterator[tuple[Array, Array]]:
    """Each fold's training and held-out rows, in whole CV groups. Periods are held out in one stretch."""
    cv_groups, every = targets.cv_groups, distinct(targets.cv_groups)
    n_folds = min(n_folds, len(every))
    if targets.is_by_time:
        return PredefinedSplit(every.searchsorted(cv_groups) * n_folds // len(every)).split()
    return GroupKFold(n_folds, shuffle=True, random_state=seed).split(cv_groups, groups=cv_groups)
