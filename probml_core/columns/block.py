"""What every kind of column has to do."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import pandas as pd

from probml_core.arrays import Array
from probml_core.columns.cases import ReadingLog
from probml_core.labels.targets import Targets
from probml_core.tables.cell_rules import CellRules
from probml_core.tables.column import Column

# Gives a stored array of this name and shape, or None.
Load = Callable[..., Array | None]


class Question(NamedTuple):
    """Something that a row's value may be, in words, and for how many of the rows asked it is so."""

    values: str
    yes: int
    total: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Block(ABC):
    """One column of the table, and the encoded columns that stand for it.

    In its methods, `values` are that column as it is read, with its gaps, and X holds the block's own encoded columns.

    Attributes
    ----------
    counts : ndarray of shape (n_questions, 2), or None
        How many training rows answer yes and no to each of its `questions`. Only a model to be saved has them.
    """

    # Whether learners scale its encoded columns together, which keeps their geometry, and not one by one.
    is_scaled_as_a_whole: ClassVar[bool] = False

    name: str
    rules: CellRules = field(default_factory=CellRules)
    counts: Array | None = None

    # Reading and encoding

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The names of its encoded columns."""

    @abstractmethod
    def read(self, column: Column, log: ReadingLog) -> Any:
        """The values of new rows. Each cell is read by itself, so that no row's result depends on another row."""

    def notes_on_unseen(self, values: pd.Series, column: Column, usable: Array) -> list[str]:
        """What to say of usable new rows whose value it cannot encode as itself."""
        return []

    @abstractmethod
    def encode(self, values: pd.Series) -> Array:
        """X, of shape (n_rows, n_encoded_columns)."""

    @property
    def n_scores(self) -> int:
        """How many of its encoded columns, the last, are learned from the labels."""
        return 0

    def scored(self, values: pd.Series, targets: Targets) -> tuple[Self, Array] | None:
        """If it learns scores, a copy that has, and these training rows' X, each scored without its own label."""
        return None

    @abstractmethod
    def is_filled_in(self, values: pd.Series) -> Array:
        """For each row, whether it has to do without a value."""

    # Comparing new rows with the training rows

    @abstractmethod
    def is_out_of_range(self, values: pd.Series) -> Array:
        """For each row, whether training had no such value."""

    @abstractmethod
    def questions(self, values: pd.Series) -> list[Question]:
        """The counts by which drift is found."""

    @property
    @abstractmethod
    def n_questions(self) -> int: ...

    @abstractmethod
    def with_counts(self, values: pd.Series, n_people: int) -> Self:
        """A copy that holds the `counts` of these training values, which are of so many people."""

    def with_extent(self, X: Array, n_numbers: int, rank: int) -> Self:
        """A copy that knows how far these training rows reach, going by the value of this rank from either end."""
        return self

    def without_rare(self, values: pd.Series, targets: Targets) -> Self:
        """A copy that names no value which only a few of these training rows' people have."""
        return self

    def notes_on_range(self, X: Array, column: Column, often: float) -> list[str]:
        """What to say if new values look like mistakes. Being past the training rows in `often` rows is one sign."""
        return []

    @abstractmethod
    def bare(self) -> Self:
        """A copy that holds only what it takes to read and encode."""

    # Comparing and showing cases

    @abstractmethod
    def spreads(self, X: Array) -> Array:
        """For each encoded column, a usual difference between two rows."""

    @abstractmethod
    def gap(self, first: Array, second: Array, X: Array) -> float:
        """How far two encoded rows differ, from 0 to 1."""

    @abstractmethod
    def marks(self, case: Array, others: Array, X: Array) -> Array:
        """For each of some encoded rows, a sign if it differs clearly from the case, or an empty string."""

    @abstractmethod
    def usual_values(self, X: Array) -> tuple[pd.Index, Array]:
        """Some values that span the training rows, as they are shown and as they are encoded."""

    @abstractmethod
    def stand_in(self, X: Array) -> Array:
        """The encoded row to use where a table lacks this column altogether."""

    @property
    @abstractmethod
    def blank_in_words(self) -> str:
        """What is shown for a blank cell."""

    @abstractmethod
    def pair_in_words(self, written: list[str], values: Array, X: Array) -> list[str]:
        """Two rows' cells as the distance used them, and then their difference, if that is a number."""

    @abstractmethod
    def summary(self, values: pd.Series, every: pd.Series, *, private: bool) -> dict[str, str | pd.Series]:
        """The lines of a table that describes `every` row's values: each a text, or the rows to be counted."""

    # Saving

    @property
    @abstractmethod
    def keys(self) -> list[tuple[str, str | None]]:
        """For each encoded column, what another model's has to equal to be the same."""

    @abstractmethod
    def stored(self) -> tuple[str, Any]:
        """The part of a model file's `encoding` that lists this kind of block, and what stands under its name there."""

    def arrays(self) -> dict[str, Array]:
        """Whatever else a model file has to hold of it."""
        return {}


def needed(loaded: Array | None) -> Array:
    if loaded is None:
        raise ValueError("the file lacks an array of a block")
    return loaded


def yes_and_no(questions: list[Question]) -> Array:
    """The answers as a block's `counts`."""
    return pd.DataFrame([(yes, total - yes) for _, yes, total in questions]).to_numpy(float)
