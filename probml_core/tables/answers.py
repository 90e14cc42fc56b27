"""Raters' answers and true classes as numbers from 0 to 1."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.tables.column import Column
from probml_core.tables.formats.cells import fold
from probml_core.tables.names import fits
from probml_core.wording import listed

POSITIVE_WORDS = {"1", "true", "yes", "y", "ja", "oui", "positive", "pos", "+", "present", "malignant", "abnormal"}
UNDECIDED = r"unsure|uncertain|unclear|unread(able)?|undecided|skip(ped)?|not \w+(ed|able)|not (read|sure|done|seen)"
UNDECIDED += r"|(can.?no?t|don.?t|do not) .+|no (answer|opinion|vote)|refused|abstain(ed)?|indeterminate|maybe"


class VoteValues(NamedTuple):
    """`values` has the shape (n_columns, n_rows), with NaN for no vote. `scale` holds the ratings at 0 and at 1."""

    values: Array
    note: str
    scale: tuple[float, float] | None = None

    def steps(self, numbers: Array, names: Sequence[str]) -> dict[str, float]:
        """What each answer is worth, given the same cells as `numbered` gives them."""
        worth = pd.Series(self.values.ravel()).groupby(numbers.ravel()).first()
        return {names[int(number)]: float(value) for number, value in worth.items()}


def answers_in(columns: Sequence[Column]) -> list[str]:
    answers = list(dict.fromkeys(level for column in columns for level in column.levels))
    has_minus = "+" in answers and any((column.categories_with_minus == "-").any() for column in columns)
    return [*answers, "-"] if has_minus else answers


def ratings_in(columns: Sequence[Column]) -> dict[str, float]:
    """The answers that are numbers, lowest first. An answer with a value label counts as its code."""
    ratings: dict[str, float] = {}
    for column in columns:
        first = ~column.categories.duplicated().to_numpy() & column.is_filled
        for answer, number in zip(column.categories[first], column.in_codes.values[first], strict=True):
            if np.isfinite(number) and (column.order or not answer.isalpha()):
                ratings[answer] = float(number)
    return dict(sorted(ratings.items(), key=lambda pair: pair[1]))


def numbered(columns: Sequence[Column]) -> tuple[Array, tuple[str, ...]]:
    """The number of each cell's answer, of shape (n_columns, n_rows) and NaN for none, and the answers as written.

    Ratings come first, in their order.
    """
    answers = _sorted_answers(columns)
    numbers = {answer: place for place, answer in enumerate(answers)}
    spelling: dict[str, str] = {}
    for column in reversed(columns):
        spelling |= column.text.groupby(column.categories_with_minus).first().to_dict()
    codes = np.array([column.categories_with_minus.map(numbers).to_numpy(float) for column in columns])
    return codes, tuple(spelling[answer].removesuffix(".0") for answer in answers)


def _sorted_answers(columns: Sequence[Column]) -> list[str]:
    return list(dict.fromkeys([*ratings_in(columns), *sorted(answers_in(columns))]))


def have_an_order(columns: Sequence[Column]) -> bool:
    """Ratings do, and so do words that are numbered alike, as T1 and T2 are. The alphabet's is none."""
    if len(answers := _sorted_answers(columns)) <= max(2, len(ratings_in(columns))):
        return True
    parts = pd.Series(answers).str.extract(r"^(\D*)(\d+)")
    return bool(parts[0].nunique() == 1 and (parts[1].astype(float).diff()[1:] > 0).all())


def list_answers(rows: Array, raters: ArrayLike, numbers: Array, names: Sequence[str]) -> pd.DataFrame:
    """A row for each answer: the `item`'s place in the table, the `rater`, and the `answer` as a category."""
    answers = pd.Categorical.from_codes(numbers.astype(int), names)
    return pd.DataFrame({"item": rows, "rater": pd.Categorical(raters), "answer": answers})


def obvious_positives(answers: Sequence[str]) -> tuple[str, ...]:
    """The answers that say yes, if there is just one way to say anything else."""
    others = set(answers) - POSITIVE_WORDS
    obvious = others <= {"0", "false", "no", "n"} or (len(others) == 1 and others != {"2"})
    return tuple(answer for answer in answers if answer in POSITIVE_WORDS) if obvious else ()


def note_undecided(answers: Sequence[str]) -> list[str]:
    undecided = listed(answer for answer in answers if fits(answer, UNDECIDED))
    return [f"If {undecided} should be no vote, declare it not known (`missing`)."] if undecided else []


def to_classes(columns: Sequence[Column], positive: Sequence[str], remedy: str = "") -> VoteValues:
    """1 for a positive answer, and 0 for any other."""
    answers, where = answers_in(columns), listed(column.name for column in columns)
    words = {code: fold(word) for column in columns if column.order for code, word in column.labels.items()}
    named = [each for answer in map(fold, positive) for each in {answer, words.get(answer)} & set(answers) or [answer]]
    chosen = named or list(obvious_positives(answers))
    if unknown := [answer for answer in chosen if answer not in answers]:
        raise InputError(f"{listed(unknown)} never occurs in {where}. Choose among {listed(answers, 12)}.")
    negative = [answer for answer in answers if answer not in chosen]
    hint = "".join(f" {note}" for note in note_undecided(negative))
    if not chosen:
        raise InputError(
            f"The answers in {where} are {listed(answers, 12)}. Say which count as positive (`positive`){remedy}.{hint}"
        )
    cells = (column.categories_with_minus for column in columns)
    classes = np.array([np.where(each.isin(answers), each.isin(chosen), np.nan) for each in cells])
    count = "counts" if len(chosen) == 1 else "count"
    note = f"In {where}, {listed(chosen)} {count} as positive, and {listed(negative) or 'nothing'} as negative."
    return VoteValues(classes, note + hint)


def to_votes(columns: Sequence[Column], positive: Sequence[str], at_least: float | None, mean: bool) -> VoteValues:
    """What each answer is worth: by the positive answers, by a threshold, or as ratings scaled from 0 to 1."""
    if bool(positive) + (at_least is not None) + mean > 1:
        raise InputError("Positive answers, a threshold and the mean rating exclude each other. Choose one.")
    ratings, where = ratings_in(columns), listed(column.name for column in columns)
    if at_least is None and not mean:
        remedy = ", or choose a threshold (`at_least`) or the mean rating (`mean`)"
        return to_classes(columns, positive, remedy if len(ratings) > 2 else "")
    if (words := [answer for answer in answers_in(columns) if answer not in ratings]) or not ratings:
        raise InputError(
            f"Ratings are numbers, but the answers in {where} include {listed(words) or 'none'}. Declare others not "
            "known (`missing`), or say which answers count as positive (`positive`)."
        )
    low, high = min(ratings.values()), max(ratings.values())
    if at_least is None:
        values = np.array([column.categories.map(ratings).to_numpy(float) for column in columns])
        note = f"The label is the mean rating in {where}, with {low:g} as 0 and {high:g} as 1."
        return VoteValues((values - low) / (high - low or 1), note, (low, high))
    if not low < at_least <= high:
        raise InputError(f"The ratings in {where} run from {low:g} to {high:g}. Choose a threshold between those.")
    return to_classes(columns, [answer for answer, rating in ratings.items() if rating >= at_least])
