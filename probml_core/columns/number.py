"""A column of numbers, as one encoded column with its gaps filled by the median."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.columns.block import Block, Question, yes_and_no
from probml_core.columns.cases import ReadingLog
from probml_core.columns.number_cells import read_numbers
from probml_core.labels.targets import FEWEST_PEOPLE
from probml_core.tables.cell_rules import CellRules
from probml_core.tables.column import Column, plain_name
from probml_core.wording import counted, listed, quoted

# For drift, the rows below each of the first four are counted, and those above each of the last four.
QUANTILES = (0.02, 0.1, 0.25, 0.5, 0.5, 0.75, 0.9, 0.98)
# The share of ordinary rows that may be out of range in any column.
FALSE_ALARMS = 0.005
TAIL_ROWS = 10
MAX_SAMPLED_ROWS = 20_000
# In standard deviations: the gap that fills a bar, and the one from which a number is marked as different.
WIDE_GAP, MARKED_GAP = 3, 0.5
N_USUAL_VALUES = 11


class Extent(NamedTuple):
    """Where the training values end, but for the outermost few, and the wider ends of what is still ordinary."""

    lowest: float
    highest: float
    low_limit: float
    high_limit: float


@dataclass(frozen=True, eq=False, kw_only=True)
class NumberBlock(Block):
    """A column of numbers. Only a model to be saved has the `extent`, and the `cuts` at `QUANTILES`."""

    median: float
    extent: Extent | None = None
    cuts: Array | None = None

    @classmethod
    def fit(cls, name: str, values: pd.Series, rules: CellRules) -> Self:
        numbers = values.to_numpy(float)
        known = numbers[~np.isnan(numbers)]
        return cls(name=name, rules=rules, median=float(np.median(known)) if len(known) else 0.0)

    @property
    def names(self) -> list[str]:
        return [self.name]

    def read(self, column: Column, log: ReadingLog) -> Any:
        return read_numbers(column.in_codes, self.rules, self.median, log)

    def encode(self, values: pd.Series) -> Array:
        numbers = values.to_numpy(float)
        return np.where(np.isnan(numbers), self.median, numbers)[:, None]

    def is_filled_in(self, values: pd.Series) -> Array:
        return np.asarray(values.isna())

    def is_out_of_range(self, values: pd.Series) -> Array:
        if self.extent is None:
            return np.zeros(len(values), bool)
        return np.asarray((values < self.extent.low_limit) | (values > self.extent.high_limit))

    def questions(self, values: pd.Series) -> list[Question]:
        assert self.cuts is not None
        numbers, asked = values.to_numpy(float), []
        numbers = numbers[~np.isnan(numbers)]
        # A value that was stored in single precision is still the same value.
        for cut in self.cuts[:4]:
            asked.append(Question(f"below {cut:.6g}", np.sum(numbers < cut - 1e-6 * abs(cut)), len(numbers)))
        for cut in self.cuts[4:]:
            asked.append(Question(f"above {cut:.6g}", np.sum(numbers > cut + 1e-6 * abs(cut)), len(numbers)))
        return [*asked, Question("blank", len(values) - len(numbers), len(values))]

    @property
    def n_questions(self) -> int:
        return len(QUANTILES) + 1

    def with_counts(self, values: pd.Series, n_people: int) -> Self:
        outermost = min(0.5, FEWEST_PEOPLE / max(1, n_people * values.notna().mean()))
        cuts = values.quantile(np.clip(QUANTILES, outermost, 1 - outermost)).to_numpy()
        cut = replace(self, cuts=np.nan_to_num(cuts))
        return replace(cut, counts=yes_and_no(cut.questions(values)))

    def with_extent(self, X: Array, n_numbers: int, rank: int) -> Self:
        # The ends of a column of yes and no tell of nobody.
        rank = 1 if np.isin(X, (0, 1)).all() else min(rank, (len(X) + 1) // 2)
        lowest, highest = np.partition(X[:, 0], [rank - 1, len(X) - rank])[[rank - 1, -rank]]
        numbers = X[:, 0].clip(lowest, highest)
        low_limit = -_upper_limit(-numbers, n_numbers, rank)
        if lowest >= 0:
            low_limit = max(low_limit, 0)
        # Sizes and counts thin out towards 0 by ratios, so a tenth of the least is far out, however near 0 that is.
        # With more columns than rows, too many would be positive by chance alone.
        if lowest > 0 and len(numbers) > n_numbers:
            low_limit = max(low_limit, np.exp(-_upper_limit(-np.log(numbers), n_numbers, rank)))
        high_limit = _upper_limit(numbers, n_numbers, rank)
        if X.max() > high_limit:
            high_limit = self.median + _power_of_two_above(X.max() - self.median)
        if 0 <= X.min() < low_limit:
            low_limit = _power_of_two_above(X.min()) / 2 if X.min() else 0
        elif X.min() < low_limit:
            low_limit = self.median - _power_of_two_above(self.median - X.min())
        return replace(self, extent=Extent(lowest, highest, low_limit, high_limit))

    def notes_on_range(self, X: Array, column: Column, often: float) -> list[str]:
        if self.extent is None:
            return []
        numbers, (lowest, highest, low_limit, high_limit) = X[:, 0], self.extent
        span = highest - lowest
        is_far = (numbers < low_limit - span) | (numbers > high_limit + span)
        is_past = np.abs(numbers - (lowest + highest) / 2) > 0.505 * span + 1e-6 * abs(highest)
        is_named = is_past if is_past.sum() >= often else is_far
        if not is_named.any():
            return []
        cells = column.text[is_named]
        return [
            f"In {counted(len(cells), 'row')}, first in row {cells.index[0]}, {quoted(self.name)} lies "
            f"{'far ' if is_far.any() else ''}outside the training rows' usual {lowest:g} to {highest:g}: "
            f"{listed(cells.unique(), 3)}. Check the unit."
        ]

    def bare(self) -> Self:
        return replace(self, counts=None, extent=None, cuts=None)

    def spreads(self, X: Array) -> Array:
        return np.asarray(X.std(axis=0))

    def gap(self, first: Array, second: Array, X: Array) -> float:
        return min(1.0, float(abs(first[0] - second[0]) / (WIDE_GAP * (X.std() or 1))))

    def marks(self, case: Array, others: Array, X: Array) -> Array:
        gaps, limit = others[:, 0] - case[0], MARKED_GAP * X.std()
        return np.select([gaps > limit, gaps < -limit], ["▲", "▼"], "")

    def usual_values(self, X: Array) -> tuple[pd.Index, Array]:
        """Steps from the 5th to the 95th percentile, or between the two ends if those are the same."""
        steps = np.unique(np.quantile(X, np.linspace(0.05, 0.95, N_USUAL_VALUES), method="nearest"))
        if len(steps) == 1:
            steps = np.unique([X.min(), X.max()])
        return pd.Index(steps), steps[:, None]

    def stand_in(self, X: Array) -> Array:
        return np.array([self.median])

    @property
    def blank_in_words(self) -> str:
        return f"{self.median:.4g} (filled in)"

    def pair_in_words(self, written: list[str], values: Array, X: Array) -> list[str]:
        used = X[:, 0]
        return [*map(self._as_used, written, values, used), f"{used[1] - used[0]:+.4g}" if np.ptp(used) else "0"]

    def _as_used(self, written: str, value: float, used: float) -> str:
        if used == value:
            return written
        if np.isnan(value):
            return self.blank_in_words if used == self.median else f"{used:.4g} (filled in, with noise)"
        return f"{used:.4g} (with noise, from {written})" if written else f"{used:.4g} (with noise)"

    def summary(self, values: pd.Series, every: pd.Series, *, private: bool) -> dict[str, str | pd.Series]:
        lines: dict[str, str | pd.Series] = {}
        is_few = values.count() < (FEWEST_PEOPLE if private else 2)
        if not private and every.dropna().isin((0, 1)).all():
            lines[f"{self.name}: yes, or 1"] = "too few" if is_few else values == 1
        else:
            lines[f"{self.name}, mean (SD)"] = "too few" if is_few else f"{values.mean():z,.4g} ({values.std():,.3g})"
        if every.hasnans:
            lines[f"{self.name}, missing"] = values.isna()
        return lines

    @property
    def keys(self) -> list[tuple[str, str | None]]:
        return [(plain_name(self.name), None)]

    def stored(self) -> tuple[str, Any]:
        return "medians", self.median

    def stored_figures(self) -> Array:
        """The extent and the cuts, as one row."""
        assert self.extent is not None and self.cuts is not None
        return np.append(self.extent, self.cuts)

    def with_figures(self, stored: Array) -> Self:
        return replace(self, extent=Extent(*stored[:4]), cuts=stored[4:])


def _power_of_two_above(distance: float) -> float:
    """Room for the outermost training value, which tells only its order of magnitude."""
    return float(2.0 ** np.frexp(distance)[1])


def _upper_limit(numbers: Array, n_columns: int, rank: int) -> float:
    """The value of this rank from the top, and room for its tail, so that among so many columns few rows pass any.

    A new row passes the r-th highest of n about r times in n, and that plus c tail lengths e^c times less often. That
    is so for an exponential tail, which on a logarithmic scale a heavy one is too. There, the gap below the k-th
    highest value is on average a tail length over k.
    """
    n_rows, some = len(numbers), numbers[:: len(numbers) // MAX_SAMPLED_ROWS + 1]
    n_top, centre = min(rank + TAIL_ROWS, n_rows), np.median(some)
    top = np.sort(np.partition(numbers, -n_top)[-n_top:])[::-1][rank - 1 :]
    span = top[0] - some.min()
    spread = (some.std() or span) + 1e-12
    top = np.arcsinh((top - centre) / spread)
    tail_length = -np.diff(top) @ np.arange(rank, n_top) / max(n_top - rank, 1)
    room = np.log(max(1, 2 * n_columns * rank / (n_rows * FALSE_ALARMS))) * tail_length
    limit = centre + spread * np.sinh(top[0] + room)
    return float(limit + 0.005 * span + 1e-6 * (abs(limit) + spread))
