"""The forms that a label for each row can take. Each turns its columns into probabilities."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.labels.panel import Panel
from probml_core.tables.answers import VoteValues, list_answers, numbered, once_each, own_order, ratings_in, to_votes
from probml_core.tables.classes import every_party, in_order
from probml_core.tables.column import Column
from probml_core.tables.formats.cells import fold
from probml_core.tables.keys import keys_of, match_keys
from probml_core.tables.parties import total_of
from probml_core.tables.sources import LabelsRead, Sources, cell_address, even_steps
from probml_core.tables.spellings import respelled
from probml_core.wording import listed, quoted

# The column that says to which row each item of a list belongs.
PLACE = "Row (ProbML)"


class Label(ABC):
    """A form of label. `flags` names the command line's flag for each field, in the order of the fields."""

    flags: ClassVar[tuple[str, ...]] = ()
    second_table_flag: ClassVar[str] = "group-table"

    @property
    def has_classes(self) -> bool:
        """Whether it can give all its classes, and not just one number."""
        return False

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]:
        """The columns of the main table that the label uses, which are never features."""

    @property
    def second_columns(self) -> tuple[str, ...]:
        """The columns of the second table that the label uses."""
        return ()

    @property
    def answer_columns(self) -> tuple[str, ...]:
        """The columns of the main table of which any one is filled where a row has its own label."""
        return ()

    @property
    def keys(self) -> tuple[str, ...]:
        """The columns of either table that say what a row belongs to."""
        return ()

    @abstractmethod
    def read(self, sources: Sources) -> LabelsRead: ...

    def words(self) -> str:
        """What the label is, as the end of a sentence."""
        return f"the column {listed(self.columns)}"

    def describe(self) -> str:
        return f"The label is {self.words()}."

    def flag_values(self) -> dict[str, Any]:
        return dict(zip(self.flags, vars(self).values(), strict=True))


@dataclass(frozen=True)
class OneColumn(Label):
    column: str

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def answer_columns(self) -> tuple[str, ...]:
        return (self.column,)


@dataclass(frozen=True)
class Probability(OneColumn):
    """A column of probabilities from 0 to 1, or written with percent signs."""

    flags = ("probability",)

    def read(self, sources: Sources) -> LabelsRead:
        remedy = (
            "That is not between 0 and 1. Correct it, or read the column as a percentage (`Percentage`) or a score."
        )
        return LabelsRead.of_rows(sources.numbers(self.column, 0, 1, remedy))


@dataclass(frozen=True)
class Percentage(OneColumn):
    """A column of percentages from 0 to 100, with or without percent signs."""

    flags = ("percent",)

    def read(self, sources: Sources) -> LabelsRead:
        column = sources.table[self.column]
        # Excel stores a cell that shows 45% as 0.45, so a column that never passes 1 is already a share.
        is_share = column.unit == "%" or not (column.values > 1).any()
        full = 1 if is_share else 100
        remedy = "That is not between 0% and 100%. Correct it, or read the column as a score."
        note = f"No value in {quoted(column.name)} is above 1, so 0.45 is read as 45%."
        notes = (note,) if is_share and column.unit != "%" else ()
        return LabelsRead.of_rows(sources.numbers(self.column, 0, full, remedy) / full, *notes)


@dataclass(frozen=True)
class Score(OneColumn):
    """Any number. The lowest becomes 0 and the highest 1."""

    flags = ("score",)

    def words(self) -> str:
        return f"{quoted(self.column)}, scaled from 0 to 1"

    def read(self, sources: Sources) -> LabelsRead:
        scores = pd.Series(sources.numbers(self.column))
        low, high = float(scores.min()), float(scores.max())
        return LabelsRead.of_rows(((scores - low) / (high - low or 1)).to_numpy(), scale=(low, high))


@dataclass(frozen=True)
class OrderedClass(OneColumn):
    """Classes from lowest to highest, spaced evenly from 0 to 1. Numbers, or a file's own order, need no `order`."""

    order: tuple[str, ...] = ()
    flags = ("ordered", "order")
    has_classes = True

    def words(self) -> str:
        return f"{quoted(self.column)}, scaled from 0 to 1"

    def read(self, sources: Sources) -> LabelsRead:
        column = sources.table[self.column]
        if not (self.order or sources.verbatim):
            (column,), _ = respelled([column], {})
        order = [fold(level) for level in self.order] or own_order(column)
        if unplaced := [level for level in column.levels if level not in order]:
            raise InputError(
                f"The order of {quoted(column.name)} lacks {listed(unplaced)}. List all its classes from lowest "
                "to highest (`order`)."
            )
        if sources.all_classes:
            labels = LabelsRead.of_column(column)
            return replace(labels, targets=in_order(labels.targets, order))
        steps = even_steps(order)
        return LabelsRead.of_rows(column.categories.map(steps).to_numpy(dtype=float), steps=steps)


@dataclass(frozen=True)
class Votes(OneColumn):
    """A count of positives out of a total."""

    total: str
    flags = ("votes", "total")

    def words(self) -> str:
        return f"{quoted(self.column)} out of {quoted(self.total)}"

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, self.total

    def read(self, sources: Sources) -> LabelsRead:
        positives, totals = sources.counts(self.column), sources.counts(self.total)
        if (positives > totals).any():
            row = int((positives > totals).argmax())
            raise InputError(
                f"{cell_address(sources.table[self.column], row)}, more than the {totals[row]:g} in "
                f"{quoted(self.total)}. Check that the count and the total are not swapped."
            )
        return _out_of(positives, totals)


@dataclass(frozen=True)
class Parties(OneColumn):
    """One party's count, or percentage, against those of the others. A blank or a dash is 0 votes."""

    others: tuple[str, ...]
    flags = ("party", "against")
    has_classes = True

    def words(self) -> str:
        return f"{quoted(self.column)} against {listed(self.others)}"

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, *self.others

    def read(self, sources: Sources) -> LabelsRead:
        names = dict.fromkeys(sources.table[name].name for name in self.columns)
        if len(names) < 2:
            raise InputError(f"{quoted(self.column)} has no other party to stand against. Choose the others.")
        counts, party = {name: sources.counts(name, blank_is_none=True) for name in names}, next(iter(names))
        if sources.all_classes:
            return every_party(counts, sources)
        totals, notes = total_of(counts, party, verbatim=sources.verbatim)
        return _out_of(counts[party], totals, *notes).with_fields(steps=even_steps((f"not {party}", party)))


@dataclass(frozen=True)
class Raters(Label):
    """One column for each rater, or a single column with a list of answers in each cell. A blank is no vote.

    A vote is positive if it is among `positive`, or a rating of `at_least` or more. With `mean`, the label is the
    mean rating, scaled from 0 to 1.
    """

    raters: tuple[str, ...]
    positive: tuple[str, ...] = ()
    at_least: float | None = None
    mean: bool = False
    flags = ("rater", "positive", "at-least", "mean-rating")
    has_classes = True

    def words(self) -> str:
        return f"{_tally_in_words(self)} in {listed(self.raters)}"

    @property
    def columns(self) -> tuple[str, ...]:
        return self.raters

    @property
    def answer_columns(self) -> tuple[str, ...]:
        return self.raters

    def read(self, sources: Sources) -> LabelsRead:
        if not self.raters:
            raise InputError("No rater is chosen. Choose the column of each rater.")
        columns = [sources.table[name] for name in self.raters]
        raters, rows = np.nonzero([column.categories_with_minus != "" for column in columns])
        names = np.array([column.name for column in columns])[raters]
        given = pd.DataFrame({"item": rows, "rater": names, "cell": raters * len(sources.table) + rows})
        return _tallied(self, columns, given, sources)


@dataclass(frozen=True)
class ListedAnswers(Raters):
    """`Raters` with one column of lists, once a second table has a row for each item of those."""

    @property
    def second_columns(self) -> tuple[str, ...]:
        return self.raters

    def read(self, sources: Sources) -> LabelsRead:
        second = sources.second_table("the lists' items")
        given = pd.DataFrame({"item": second[PLACE].values.astype(int), "rater": None, "cell": range(len(second))})
        return _tallied(self, [second[self.raters[0]]], given, sources)


@dataclass(frozen=True)
class Answers(Label):
    """A row for each item and rater, with answers read as `Raters` reads them.

    In a second table, the items are matched with the main table's ids. Without one, the main table is in this shape.
    """

    item: str
    rater: str
    answer: str
    positive: tuple[str, ...] = ()
    at_least: float | None = None
    mean: bool = False
    flags = ("item", "rater", "answer", "positive", "at-least", "mean-rating")
    second_table_flag = "answers"
    has_classes = True

    def words(self) -> str:
        return f"{_tally_in_words(self)} in {quoted(self.answer)}, for each {quoted(self.item)}"

    @property
    def columns(self) -> tuple[str, ...]:
        return ()

    @property
    def second_columns(self) -> tuple[str, ...]:
        return self.item, self.rater, self.answer

    @property
    def keys(self) -> tuple[str, ...]:
        return self.item, self.rater

    def read(self, sources: Sources) -> LabelsRead:
        second = sources.second_table("an item, a rater and an answer in each row")
        if sources.id is None:
            raise InputError("Answers are matched to rows by id. Choose the id column (`id`).")
        answer, match = second[self.answer], match_keys([sources.table[sources.id]], [second[self.item]])
        worth = numbered([answer])[0] if sources.all_classes else _votes(self, [answer], sources).values
        given = pd.DataFrame({"item": match.offered, "rater": keys_of(second[self.rater]), "vote": worth[0]})
        given = given.assign(cell=range(len(given))).dropna(subset=["item", "vote"])
        answers, notes = once_each(given, sources.keep_answer)
        rows = pd.DataFrame({"key": match.wanted.array, "item": range(len(match.wanted))}).dropna()
        by_row = rows.merge(answers.rename(columns={"item": "key"}))
        read = _tallied(self, [answer], by_row, sources)
        return replace(read, notes=(*read.notes, *match.notes, *notes), unmatched=match.unmatched)


@dataclass(frozen=True)
class NoLabel(Label):
    """No label yet. An expert will give one of these `choices`. Of two, the last is the positive one."""

    choices: tuple[str, ...] = ("no", "yes")
    flags = ("unlabelled",)
    has_classes = True

    def words(self) -> str:
        return f"an expert's choice among {listed(self.choices, 12)}"

    @property
    def columns(self) -> tuple[str, ...]:
        return ()

    def read(self, sources: Sources) -> LabelsRead:
        names = list({fold(name): name.strip() for name in self.choices if name.strip()}.values())
        if len(names) < 2:
            raise InputError("An expert needs at least two answers to choose from. Name them, such as no and yes.")
        return LabelsRead.of_classes(np.zeros((len(sources.table), len(names))), names, are_votes=True)


def _tally_in_words(label: Raters | Answers) -> str:
    if label.at_least is not None:
        return f"the share of ratings of {label.at_least:g} or more"
    return "the mean rating" if label.mean else "the share of positive answers"


def _out_of(positives: Array, totals: Array, *notes: str) -> LabelsRead:
    shares = np.divide(positives, totals, out=np.full(len(totals), np.nan), where=totals > 0)
    return LabelsRead.of_rows(shares, *notes, votes=np.where(np.isnan(shares), 0, totals))


def _votes(label: Raters | Answers, columns: Sequence[Column], sources: Sources) -> VoteValues:
    return to_votes(columns, label.positive, label.at_least, label.mean, verbatim=sources.verbatim)


def _tallied(label: Raters | Answers, columns: Sequence[Column], given: pd.DataFrame, sources: Sources) -> LabelsRead:
    """Each item's label is the mean of what its answers are worth.

    `given` has each answer's `item`, its `rater`, and the place of its `cell` in the columns laid end to end.
    """
    sources.check_order(columns)
    numbers, names = numbered(columns)
    given = given.assign(number=numbers.ravel()[given["cell"]]).dropna(subset="number")
    answers = list_answers(given["item"].to_numpy(), given["rater"].astype("str"), given["number"].to_numpy(), names)
    ratings = tuple(ratings_in(columns).values())
    is_ordered = label.mean or label.at_least is not None
    panel = Panel(answers, len(sources.table), is_ordered, ratings=ratings if len(ratings) == len(names) else ())
    if sources.all_classes:
        return LabelsRead.of_panel(panel)
    votes = _votes(label, columns, sources)
    steps = votes.steps(numbers, names)
    read = _out_of(panel.counts @ list(steps.values()), panel.counts.sum(axis=1), votes.note)
    # A mean on a scale is no count of votes.
    return read.with_fields(
        panel=panel, steps=steps, scale=votes.scale, votes=None if votes.scale else read.targets.votes
    )
