"""Who gave which answer about which case."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array

# Raters confuse neighbouring numbers if their gaps are under this share of those that chance would give.
NEIGHBOURLY = 0.9
# Work on pairs of classes grows with the square of their number.
MAX_POINTS, N_BANDS = 50, 30


@dataclass(frozen=True, eq=False)
class Panel:
    """Single answers.

    Attributes
    ----------
    answers : DataFrame
        A row for each: the `item`, numbered from 0, and the `rater` and the `answer` as categories.
    ordered : bool
        Whether the answers' categories are in order, as ratings are.
    are_people : bool
        If not, a rater is only a position, such as the first reader of each case.
    by_model : bool
        Whether training labels come from `RaterModel`, and not from vote shares.
    ratings : tuple of float
        The number that each class is, if all are numbers.
    is_corrected : bool
        Whether the labels are corrected for each rater's bias.
    """

    answers: pd.DataFrame
    n_items: int
    ordered: bool = False
    are_people: bool = True
    by_model: bool = False
    ratings: tuple[float, ...] = ()
    is_corrected: bool = False

    @property
    def classes(self) -> list[str]:
        return list(self.answers["answer"].cat.categories)

    @cached_property
    def raters(self) -> tuple[str, ...]:
        """The raters' names, the busiest first. Positions are no raters."""
        counts = self.answers["rater"].value_counts()
        return tuple(map(str, counts.index[counts > 0])) if self.are_people else ()

    @cached_property
    def counts(self) -> Array:
        """How often each item got each answer, of shape (n_items, n_classes)."""
        cells = self.items * len(self.classes) + self.said
        return np.bincount(cells, minlength=self.n_items * len(self.classes)).reshape(self.n_items, -1)

    @property
    def shares(self) -> Array:
        """The counts as shares of each item's answers, with NaN for an item that has none."""
        totals = self.counts.sum(axis=1, keepdims=True)
        return np.asarray(self.counts / np.where(totals, totals, np.nan))

    @cached_property
    def scale(self) -> Array | None:
        """Each class's place in the answers' own units, or None if they have no order. Two classes are 0 and 1."""
        if len(self.classes) == 2:
            return np.array([0.0, 1.0])
        return np.array(self.ratings or range(1, len(self.classes) + 1), float) if self.ordered else None

    @property
    def behaves_as_ratings(self) -> bool:
        """Whether the answers are numbers, of which raters mostly confuse neighbouring ones."""
        if len(self.ratings) < 3:
            return False
        gaps, totals = np.abs(np.subtract.outer(self.ratings, self.ratings)), self.counts.sum(axis=0)
        observed, by_chance = self.counts.T.astype(float) @ self.counts, np.outer(totals, totals)
        if not observed[gaps > 0].any():
            return False
        seen, expected = (np.average(gaps[gaps > 0], weights=pairs[gaps > 0]) for pairs in (observed, by_chance))
        return bool(seen < NEIGHBOURLY * expected)

    def in_bands(self) -> Self:
        """A scale of very many points as fewer, with as many answers in each. Other panels stay as they are."""
        if not self.ordered or len(self.classes) <= MAX_POINTS:
            return self
        totals = self.counts.sum(axis=0)
        ranks = (totals.cumsum() - totals / 2) / totals.sum()
        _, lowest, bands = np.unique((ranks * N_BANDS).astype(int), return_index=True, return_inverse=True)
        said = pd.Categorical.from_codes(bands[self.said], [f"from {self.classes[place]}" for place in lowest])
        return replace(self, answers=self.answers.assign(answer=said), ratings=())

    @property
    def items(self) -> Array:
        """Each answer's item."""
        return np.asarray(self.answers["item"].to_numpy(int))

    @property
    def said(self) -> Array:
        """Each answer's place among the classes."""
        return np.asarray(self.answers["answer"].cat.codes.to_numpy(int))

    @property
    def who(self) -> Array:
        """Each answer's rater as a place among the categories. Those without a name share the one after the last."""
        raters = self.answers["rater"].cat
        codes = raters.codes.to_numpy(int)
        return np.where((codes < 0) | (not self.are_people), len(raters.categories), codes)

    def turns(self, rng: np.random.Generator) -> Array:
        """Each answer's place, from 0, in a random order of its item's answers. The file's order has no say."""
        keys = np.empty(len(self.answers))
        keys[np.lexsort((self.said, self.who, self.items))] = rng.random(len(keys))
        return np.asarray(pd.Series(keys).groupby(self.items).rank(method="first").to_numpy(int) - 1)

    def where(self, kept: Array | pd.Series) -> Self:
        """The panel with only these answers."""
        return replace(self, answers=self.answers[np.asarray(kept)])

    def with_answers(self, added: list[tuple[int, str | None, str]]) -> Self:
        """The panel with more answers, each of an item, a rater and a class. Beside people, a position has no name."""
        own = self.answers if self.are_people else self.answers.assign(rater=None)
        both = pd.concat([own, pd.DataFrame(added, columns=own.columns)], ignore_index=True)
        both = both.astype({"rater": "str", "answer": own["answer"].dtype}).astype({"rater": "category"})
        return replace(self, answers=both, are_people=True)

    def in_order(self, classes: tuple[str, ...]) -> Self:
        answers = self.answers.assign(answer=self.answers["answer"].cat.reorder_categories(list(classes)))
        ratings = self.ratings if list(classes) == self.classes else ()
        return replace(self, answers=answers, ordered=True, ratings=ratings)

    def of_items(self, items: Array) -> Self:
        """The panel with only these distinct items, numbered anew."""
        places = pd.Index(items).get_indexer(self.answers["item"])
        return replace(self, answers=self.answers.assign(item=places)[places >= 0], n_items=len(items))

    def in_words(self, items: Array) -> list[str]:
        """Each of these items' own answers."""
        owners, names = self.answers["item"].to_numpy(), self.classes
        asked = np.isin(owners, items)
        said: dict[int, list[str]] = defaultdict(list)
        for code, item in sorted(zip(self.answers["answer"].array.codes[asked], owners[asked], strict=True)):
            said[item].append(str(names[code]))
        return [", ".join(said[item]) for item in items]
