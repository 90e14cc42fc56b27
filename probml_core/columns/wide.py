"""What texts, vectors and pictures share: many encoded columns, of which only the distances mean anything."""

import hashlib
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from probml_core.arrays import Array
from probml_core.columns.block import Block, Load, Question, yes_and_no
from probml_core.labels.targets import FEWEST_PEOPLE
from probml_core.tables.column import plain_name

# Drift is sought in the distance from the middle, and along this many of the widest directions.
N_PROBES = 3
QUANTILES = (0.1, 0.5, 0.9)
OF_DISTANCE = ("the most ordinary", "fairly ordinary", "unlike the training rows")
OF_PROBES = ("at one end of a main theme", "on one side of a main theme", "at one end of a main theme")


@dataclass(frozen=True, eq=False, kw_only=True)
class WideBlock(Block):
    """Only a model to be saved has `probes`: the training rows' middle and widest directions, with `cuts` in those."""

    is_scaled_as_a_whole = True

    probes: Array | None = None
    cuts: Array | None = None

    @property
    @abstractmethod
    def width(self) -> int:
        """The number of its encoded columns, without any scores."""

    @property
    def names(self) -> list[str]:
        places = [f"{self.name} [{place}]" for place in range(self.width)]
        return places + [f"{self.name} [score {place}]" for place in range(self.n_scores)]

    def is_filled_in(self, values: pd.Series) -> Array:
        return np.asarray(values.isna() | (values == ""))

    def is_out_of_range(self, values: pd.Series) -> Array:
        return np.zeros(len(values), bool)

    def questions(self, values: pd.Series) -> list[Question]:
        assert self.cuts is not None
        measures, asked = self._measures(self._of_filled(values)), []
        for place, (own, (low, middle, high)) in enumerate(zip(measures.T, self.cuts, strict=True)):
            counts = np.sum(own < low), np.sum(own < middle), np.sum(own > high)
            words = OF_PROBES if place else OF_DISTANCE
            asked += [Question(each, count, len(own)) for each, count in zip(words, counts, strict=True)]
        return [*asked, Question("blank", len(values) - len(measures), len(values))]

    @property
    def n_questions(self) -> int:
        return (1 + N_PROBES) * len(QUANTILES) + 1

    def with_counts(self, values: pd.Series, n_people: int) -> Self:
        X, probes = self._of_filled(values), np.zeros((1 + N_PROBES, self.width))
        if len(X) >= FEWEST_PEOPLE * len(probes):
            directions = principal_axes(X - X.mean(axis=0), N_PROBES).T
            probes[0], probes[1 : 1 + len(directions)] = X.mean(axis=0), directions
        probed = replace(self, probes=probes)
        cuts = np.nan_to_num(pd.DataFrame(probed._measures(X)).quantile(QUANTILES).T)
        # Common texts lie on a cut exactly, and rounding must not decide their side.
        cut = replace(probed, cuts=cuts + 1e-6 * np.abs(cuts).max() * np.array([-1, -1, 1]))
        return replace(cut, counts=yes_and_no(cut.questions(values)))

    def _of_filled(self, values: pd.Series) -> Array:
        return self.encode(values[~self.is_filled_in(values)])[:, : self.width]

    def _measures(self, X: Array) -> Array:
        assert self.probes is not None
        centred = X - self.probes[0]
        return np.column_stack([np.linalg.norm(centred, axis=1), centred @ self.probes[1:].T])

    def bare(self) -> Self:
        return replace(self, counts=None, probes=None, cuts=None)

    def spreads(self, X: Array) -> Array:
        return np.append(np.full(self.width, self._spread(X)), X[:, self.width :].std(axis=0))

    def _spread(self, X: Array) -> float:
        return float(np.sqrt(X[:, : self.width].var(axis=0).sum()))

    def gap(self, first: Array, second: Array, X: Array) -> float:
        """Two rows at random are half way."""
        return min(1.0, float(np.sum((first - second)[: self.width] ** 2) / (4 * self._spread(X) ** 2 or 1)))

    def marks(self, case: Array, others: Array, X: Array) -> Array:
        return np.full(len(others), "")

    def usual_values(self, X: Array) -> tuple[pd.Index, Array]:
        """No value of it has a name."""
        return pd.Index([]), X[:0]

    def stand_in(self, X: Array) -> Array:
        return np.asarray(X.mean(axis=0))

    @property
    def blank_in_words(self) -> str:
        return "(blank)"

    def pair_in_words(self, written: list[str], values: Array, X: Array) -> list[str]:
        return [*(cell or self.blank_in_words for cell in written), ""]

    def summary(self, values: pd.Series, every: pd.Series, *, private: bool) -> dict[str, str | pd.Series]:
        return {f"{self.name}, given": pd.Series(~self.is_filled_in(values), values.index)}

    @property
    def keys(self) -> list[tuple[str, str | None]]:
        """Fitted axes are this block's alone."""
        fitted = b"".join(values.tobytes() for name, values in self.arrays().items() if name == "axes")
        digest = hashlib.sha256(repr(self.origin).encode() + fitted).hexdigest()
        return [(plain_name(self.name), f"{digest} {place}") for place in range(len(self.names))]

    @property
    @abstractmethod
    def origin(self) -> object:
        """Equal for blocks that can encode each other's values."""

    def arrays(self) -> dict[str, Array]:
        return {} if self.probes is None or self.cuts is None else {"probes": self.probes, "cuts": self.cuts}

    def with_stored_probes(self, load: Load) -> Self:
        probes, cuts = load("probes", 1 + N_PROBES, self.width), load("cuts", 1 + N_PROBES, len(QUANTILES))
        return replace(self, probes=probes, cuts=cuts)


def principal_axes(centred: Any, count: int) -> Array:
    """Of shape (n_columns, count) at most. They are rounded, since a model file holds them."""
    return np.asarray(randomized_svd(centred, count, n_iter=4, random_state=0)[2].T.astype(np.float16), float)


def n_axes(subjects: Array, most: int) -> int:
    """So few that each rests on several people, and together they do not span any one's row."""
    return int(np.clip(len(np.unique(subjects)) // FEWEST_PEOPLE, 1, most))
