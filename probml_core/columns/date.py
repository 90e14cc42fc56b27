"""A column of dates, as their season, weekday, time of day and trend, as far as the training rows differ in those."""

import calendar
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.columns.block import Block, Load, Question, needed, yes_and_no
from probml_core.columns.cases import ReadingLog
from probml_core.labels.targets import FEWEST_PEOPLE
from probml_core.tables.cell_rules import CellRules
from probml_core.tables.column import Column, plain_name
from probml_core.tables.dates import DAY, FIRST, as_seconds, orders_of
from probml_core.wording import counted, listed, quoted

YEAR, WEEK = 365.2425 * DAY, 7 * DAY
# 1970 began on a Thursday.
MONDAY = 4 * DAY
# What a high value of each encoded column means.
FACETS = {
    "season": ("near mid-January", "near mid-April", *(f"in {month}" for month in calendar.month_name[1:])),
    "weekday": ("at the weekend", "near Monday", "near Wednesday"),
    "time of day": ("near midnight", "near 6:00"),
    "trend": ("later",),
}
TIMES_OF_DAY = {"night": 3, "morning": 9, "afternoon": 15, "evening": 21}


@dataclass(frozen=True, eq=False, kw_only=True)
class DateBlock(Block):
    """Each facet has a variance of about 1. Past `first` and `last`, which are in seconds, the trend stays as it is.

    A blank is `usual`, the training rows' mean.
    """

    is_scaled_as_a_whole = True

    facets: tuple[str, ...]
    first: float
    last: float
    usual: Array

    @classmethod
    def fit(cls, name: str, values: pd.Series, rules: CellRules, subjects: Array) -> Self:
        seconds = values.dropna().to_numpy() if values.notna().any() else np.zeros(1)
        # The outermost dates are single people's.
        own = np.sort(values.groupby(subjects).median().dropna()) if values.notna().any() else seconds
        rank = min(FEWEST_PEOPLE, (len(own) + 1) // 2)
        first, last = np.floor(own[rank - 1] / DAY) * DAY, np.ceil(own[-rank] / DAY) * DAY
        days = pd.to_datetime(np.unique(seconds // DAY), unit="D")
        are_months = days.is_month_start.all() or days.is_month_end.all()
        has = {
            "season": last - first >= YEAR / 2 and days.month.nunique() > 1,
            "weekday": last - first >= 2 * WEEK and days.day_of_week.nunique() > 1 and not are_months,
            "time of day": np.ptp(seconds % DAY) > 3600,
            "trend": last - first > DAY,
        }
        facets = tuple(facet for facet in FACETS if has[facet]) or ("trend",)
        block = cls(name=name, rules=rules, facets=facets, first=first, last=last, usual=np.empty(0))
        return replace(block, usual=block._of_seconds(seconds).mean(axis=0).round(2))

    @property
    def names(self) -> list[str]:
        return [f"{self.name} {meaning}" for facet in self.facets for meaning in FACETS[facet]]

    def read(self, column: Column, log: ReadingLog) -> Any:
        order, orders = self.rules.date_order, orders_of(column)
        seconds = as_seconds(column, order)
        if order:
            is_unsettled = (orders != order) & np.isin(orders, ("dmy", "mdy"))
            if order == "ymd":
                is_unsettled = (orders != "") & column.text.str.contains(r"\d{4}").to_numpy()
            reason = f"The training dates had the {FIRST[order]} first."
        else:
            is_unsettled, reason = orders == "?", "That may have its day or its month first."
        log.refuse(column, is_unsettled, f"{reason} Write it as 2020-03-04.")
        log.refuse(column, np.isnan(seconds) & column.is_filled & ~is_unsettled, "Write a date, as 2020-03-04.")
        return np.where(is_unsettled, np.nan, seconds)

    def notes_on_unseen(self, values: pd.Series, column: Column, usable: Array) -> list[str]:
        far = column.text[self.is_out_of_range(values) & usable]
        if far.empty:
            return []
        return [
            f"In {counted(len(far), 'row')}, {quoted(self.name)} lies far from the training rows' dates: "
            f"{listed(far.unique(), 3)}. No trend is carried on past those."
        ]

    def encode(self, values: pd.Series) -> Array:
        seconds = values.to_numpy(float)
        return np.where(np.isnan(seconds)[:, None], self.usual, self._of_seconds(np.nan_to_num(seconds)))

    def _of_seconds(self, seconds: Array, facets: tuple[str, ...] = ()) -> Array:
        def circle(turns: Array) -> list[Array]:
            return [np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)]

        weekday = (seconds - MONDAY) % WEEK // DAY
        month = seconds.astype("datetime64[s]").astype("datetime64[M]").astype(int) % 12
        share = (seconds.clip(self.first, self.last) - self.first) / (self.last - self.first or 1)
        columns = {
            # The circle keeps December near January, and the months allow a season that starts sharply.
            "season": [0.7 * own for own in (*circle((seconds - 14 * DAY) / YEAR), *np.eye(12)[:, month])],
            "weekday": [1.5 * (weekday >= 5), *(0.75 * own for own in circle(weekday / 7))],
            "time of day": circle(seconds % DAY / DAY),
            "trend": [np.sqrt(12) * (share - 0.5)],
        }
        return np.column_stack([own for facet in facets or self.facets for own in columns[facet]])

    def is_filled_in(self, values: pd.Series) -> Array:
        return np.asarray(values.isna())

    def is_out_of_range(self, values: pd.Series) -> Array:
        """New cases are nearly always later than the training rows, so it takes as long again, and a year."""
        room = max(self.last - self.first, YEAR) if "trend" in self.facets else np.inf
        return np.asarray((values < self.first - room) | (values > self.last + room))

    def questions(self, values: pd.Series) -> list[Question]:
        """A batch is of its own time and season, which is no drift."""
        n_known = int(values.count())
        return [
            Question("far from the training dates", int(self.is_out_of_range(values).sum()), n_known),
            Question("blank", len(values) - n_known, len(values)),
        ]

    @property
    def n_questions(self) -> int:
        return 2

    def with_counts(self, values: pd.Series, n_people: int) -> Self:
        return replace(self, counts=yes_and_no(self.questions(values)))

    def bare(self) -> Self:
        return replace(self, counts=None)

    def spreads(self, X: Array) -> Array:
        return np.full(X.shape[1], np.sqrt(len(self.facets)))

    def gap(self, first: Array, second: Array, X: Array) -> float:
        return min(1.0, float(np.linalg.norm(first - second) / np.sqrt(len(self.facets)) / 3))

    def marks(self, case: Array, others: Array, X: Array) -> Array:
        return np.where(np.sum((others - case) ** 2, axis=1) > len(self.facets), "≠", "")

    def usual_values(self, X: Array) -> tuple[pd.Index, Array]:
        """Each facet by itself, with the others at their means."""
        sweeps: dict[str, dict[str, float]] = {
            "season": {calendar.month_name[month + 1]: (month + 0.5) * YEAR / 12 for month in range(12)},
            "weekday": {calendar.day_name[day]: MONDAY + day * DAY for day in range(7)},
            "time of day": {name: 3600.0 * hour for name, hour in TIMES_OF_DAY.items()},
            "trend": {"the earliest": self.first, "the latest": self.last},
        }
        facet_of = np.repeat(self.facets, [len(FACETS[facet]) for facet in self.facets])
        settings = []
        for facet in self.facets:
            own = np.tile(self.usual, (len(sweeps[facet]), 1))
            own[:, facet_of == facet] = self._of_seconds(np.array(list(sweeps[facet].values())), (facet,))
            settings.append(own)
        return pd.Index([name for facet in self.facets for name in sweeps[facet]]), np.vstack(settings)

    def stand_in(self, X: Array) -> Array:
        return self.usual

    @property
    def blank_in_words(self) -> str:
        return "(no date)"

    def pair_in_words(self, written: list[str], values: Array, X: Array) -> list[str]:
        days = (values[1] - values[0]) / DAY
        return [*(cell or self.blank_in_words for cell in written), "" if np.isnan(days) else f"{days:+z,.0f} days"]

    def summary(self, values: pd.Series, every: pd.Series, *, private: bool) -> dict[str, str | pd.Series]:
        lines: dict[str, str | pd.Series] = {}
        if "trend" in self.facets:
            is_few = values.count() < (2 * FEWEST_PEOPLE if private else 1)
            quartiles = pd.to_datetime(values.quantile([0.25, 0.75]), unit="s").dt.strftime("%Y-%m")
            lines[f"{self.name}, middle half"] = "too few" if is_few else " to ".join(quartiles)
        if every.hasnans:
            lines[f"{self.name}, missing"] = values.isna()
        return lines

    @property
    def keys(self) -> list[tuple[str, str | None]]:
        meanings = [meaning for facet in self.facets for meaning in FACETS[facet]]
        return [
            (plain_name(self.name), f"{own} {self.first} {self.last}" if own == "later" else own) for own in meanings
        ]

    def stored(self) -> tuple[str, Any]:
        return "others", {"facets": self.facets, "first": self.first, "last": self.last}

    def arrays(self) -> dict[str, Array]:
        return {"usual": self.usual}

    @classmethod
    def restored(cls, name: str, rules: CellRules, described: dict[str, Any], load: Load) -> Self:
        facets, (first, last) = (
            tuple(described["facets"]),
            np.asarray_chkfinite([described["first"], described["last"]], float),
        )
        usual = needed(load("usual", sum(len(FACETS[facet]) for facet in facets)))
        return cls(name=name, rules=rules, facets=facets, first=first, last=last, usual=usual)
