"""Who gave which answer about which case."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array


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
    """

    answers: pd.DataFrame
    n_items: int
    ordered: bool = False
    are_people: bool = True
    by_model: bool = False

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
        cells = self.answers["item"].to_numpy(int) * len(self.classes) + self.answers["answer"].cat.codes.to_numpy()
        return np.bincount(cells, minlength=self.n_items * len(self.classes)).reshape(self.n_items, -1)

    @property
    def shares(self) -> Array:
        """The counts as shares of each item's answers, with NaN for an item that has none."""
        totals = self.counts.sum(axis=1, keepdims=True)
        return np.asarray(self.counts / np.where(totals, totals, np.nan))

    def where(self, kept: Array | pd.Series) -> Self:
        """The panel with only these answers."""
        return replace(self, answers=self.answers[np.asarray(kept)])

    def with_answers(self, added: list[tuple[int, str | None, str]]) -> Self:
        """The panel with more answers, each of an item, a rater and one of the classes."""
        both = pd.concat([self.answers, pd.DataFrame(added, columns=self.answers.columns)], ignore_index=True)
        return replace(self, answers=both.astype({"rater": "category", "answer": self.answers["answer"].dtype}))

    def in_order(self, classes: tuple[str, ...]) -> Self:
        answers = self.answers.assign(answer=self.answers["answer"].cat.reorder_categories(list(classes)))
        return replace(self, answers=answers, ordered=True)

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
