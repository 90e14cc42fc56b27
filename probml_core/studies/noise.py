"""Seeded ways of spoiling the training data. Held-out labels always stay clean."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.random import Generator

from probml_core.arrays import Array
from probml_core.studies.trial import Rows, Trial

PAPER_LEVELS = {"Weak": 0.05, "Moderate": 0.15, "Strong": 0.30}
ASSUMED_VOTES = 5


def gaussian(rows: Rows, sigma: float, rng: Generator) -> Rows:
    """Add σ·N(0, 1) to each row's probability, or to each group's share, and clip to [0, 1]."""
    return _relabelled(rows, rows.labels + sigma * _draw(rows, rng.standard_normal))


def _draw(rows: Rows, sampler: Callable[[int], Array]) -> Array:
    """One random number for each row, or one for each group that all its rows get."""
    if rows.groups is None:
        return sampler(len(rows))
    distinct, places = np.unique(rows.groups, return_inverse=True)
    return sampler(len(distinct))[places]


def _relabelled(rows: Rows, labels: Array) -> Rows:
    """A share that was changed no longer counts the group's rows, so it is a population share."""
    labels = labels.clip(0, 1)
    changed = not np.array_equal(labels, rows.labels, equal_nan=True)
    return replace(rows, labels=labels, population=rows.population or changed)


@dataclass(frozen=True)
class NoiseKind:
    """`levels` run from mild to severe, and `bounds` are the least and the most that make sense."""

    title: str
    summary: str
    level_name: str
    spoil: Callable[[Rows, float, Generator], Rows]
    applies_to: Literal["rows", "groups", "labels", "features"]
    levels: tuple[float, ...]
    bounds: tuple[float, float]

    def suits(self, *, shares: bool) -> bool:
        return self.applies_to != ("rows" if shares else "groups")


NOISE_KINDS = {
    "gaussian": NoiseKind(
        "Random error",
        "Adds a normal error to each label and clips it to between 0 and 1, as the paper does.",
        "Standard deviation",
        gaussian,
        "labels",
        (0.0, 0.05, 0.15, 0.3, 0.5, 1.0),
        (0.0, 5.0),
    ),
}


@dataclass(frozen=True)
class Noise:
    kind: str
    level: float
    seed: int = 0

    @property
    def changes_features(self) -> bool:
        return NOISE_KINDS[self.kind].applies_to == "features"

    def suits(self, *, shares: bool) -> bool:
        return NOISE_KINDS[self.kind].suits(shares=shares)

    def apply(self, trial: Trial) -> Trial:
        kind = NOISE_KINDS[self.kind]
        return replace(trial, train=kind.spoil(trial.train, self.level, np.random.default_rng([self.seed, 1])))

    def __str__(self) -> str:
        kind = NOISE_KINDS[self.kind]
        return f"{kind.title.lower()}, {kind.level_name.lower()} {self.level:g}"


def label_changes(clean: Rows, noisy: Rows, threshold: float = 0.5) -> pd.DataFrame:
    """Each training label before and after noise, one for each group if they are shares."""
    changes = pd.DataFrame({"before": clean.labels, "after": noisy.labels})
    if clean.groups is not None:
        changes = changes.groupby(clean.groups).mean()
    changes = changes.dropna(subset="before")
    crossed = (changes["before"] > threshold) != (changes["after"] > threshold)
    return changes.assign(crossed=crossed & changes["after"].notna())
