"""Raters' answers and true classes as numbers from 0 to 1."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.tables.column import Column
from probml_core.tables.formats.cells import MISSING, fold
from probml_core.tables.names import fits
from probml_core.tables.spellings import are_ticks, spelling_among, ticks_in
from probml_core.wording import counted, joined, listed, quoted

POSITIVE_WORDS = {"1", "true", "yes", "y", "ja", "oui", "positive", "pos", "+", "present", "malignant", "abnormal"}
UNDECIDED = (
    r"unsure|uncertain|unclear|unread(able)?|undecided|skip(ped)?|ignored?|not \w+(ed|able)|not (read|sure|done|seen)"
)
UNDECIDED += r"|(can.?no?t|don.?t|do not) .+|no (answer|opinion|vote)|refused|abstain(ed)?|indeterminate|maybe"
NO_ANSWER = r"n/?a|dk|unknown|missing|prefer not .*|does not apply"
MAX_NAMED = 10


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
        for answer, number in zip(column.categories[first], column.values[first], strict=True):
            if answer in column.codes:
                number = pd.to_numeric(column.codes[answer], errors="coerce")
            if np.isfinite(number) and (answer in column.codes or not answer.isalpha()):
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


def own_order(column: Column) -> list[str]:
    """Its categories from lowest to highest, if they are numbers or the file says."""
    if column.codes.keys() == set(column.levels) and not column.order:
        return list(ratings_in([column]))
    return column.levels if column.order or (column.kind == "number" and not column.odd.any()) else []


def once_each(given: pd.DataFrame, keep: Literal["first", "last"] | None) -> tuple[pd.DataFrame, list[str]]:
    """Of answers with an `item`, a `rater` and a `vote`, one for each item and named rater. Notes come with them."""
    named = given[given["rater"].notna() & ~given["rater"].str.lower().isin(MISSING)]
    distinct = named.drop_duplicates(["item", "rater", "vote"])
    conflicts = distinct[distinct.duplicated(["item", "rater"])].drop_duplicates(["item", "rater"])
    which = _describe_conflicts(conflicts) if len(conflicts) else ""
    if which and not keep:
        raise InputError(f"{which} Correct the file, or keep each first or last answer (`keep_answer`).")
    repeats = named.index[named.duplicated(["item", "rater"], keep=keep or "first")]
    notes = [f"Left out {counted(len(repeats), 'repeated answer')}."] if len(repeats) else []
    if which:
        notes.append(f"{which} The {keep} in the file counts.")
    return given.drop(repeats), notes


def _describe_conflicts(conflicts: pd.DataFrame) -> str:
    (item, rater), *others = conflicts[["item", "rater"]].to_numpy()
    named = [f"{quoted(rater)} on {quoted(item)}" for item, rater in others[:MAX_NAMED]]
    if len(others) > MAX_NAMED:
        named.append(f"{len(others) - MAX_NAMED:,} more")
    first = f"Rater {quoted(rater)} gave item {quoted(item)} two different answers."
    return f"{first} So did {joined(named)}." if named else first


def off_the_scale(columns: Sequence[Column]) -> list[str]:
    """The ratings past an end of the scale whose words say that they are none, as "99 - Don't know" does."""
    ratings, found = list(ratings_in(columns)) if any(column.codes for column in columns) else [], []
    for end in (0, -1):
        while len(ratings) > 2 and fits(_without_number(ratings[end]), f"{UNDECIDED}|{NO_ANSWER}"):
            found.append(ratings.pop(end))
    return found


def _without_number(answer: str) -> str:
    return re.sub(r"^[-\d]+\W+|\W+\d+\)$", "", answer)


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
    undecided = listed(answer for answer in answers if fits(_without_number(answer), UNDECIDED))
    return [f"If {undecided} should be no vote, declare it not known (`missing`)."] if undecided else []


def answers_with(answer: str, answers: Sequence[str], *, verbatim: bool = False) -> list[str]:
    """Those that are this answer, or that have it among their ticks."""
    same = spelling_among(answers, answer)
    if same and (verbatim or not are_ticks(answers)):
        return [same]
    return [each for each in answers if ticks_in(answer) and ticks_in(answer) <= ticks_in(each)]


def single_ticks(answers: Sequence[str]) -> list[str]:
    """What there is to choose a positive answer from."""
    return sorted(set().union(*map(ticks_in, answers))) if are_ticks(answers) else list(answers)


def to_classes(
    columns: Sequence[Column], positive: Sequence[str], remedy: str = "", *, verbatim: bool = False
) -> VoteValues:
    """1 for a positive answer, and 0 for any other."""
    answers, where = answers_in(columns), listed(column.name for column in columns)
    chosen = [] if positive else list(obvious_positives(answers))
    for answer in map(fold, positive):
        coded = [word for column in columns for word, code in column.codes.items() if code == answer]
        if not (found := coded or answers_with(answer, answers, verbatim=verbatim)):
            raise InputError(f"{quoted(answer)} never occurs in {where}. Choose among {listed(answers, 12)}.")
        chosen = list(dict.fromkeys([*chosen, *found]))
    if not chosen:
        hint = "".join(f" {note}" for note in note_undecided(answers))
        raise InputError(
            f"The answers in {where} are {listed(answers, 12)}. Say which count as positive (`positive`){remedy}.{hint}"
        )
    return _cut_in_two(columns, chosen)


def _cut_in_two(columns: Sequence[Column], chosen: Sequence[str]) -> VoteValues:
    answers, where = answers_in(columns), listed(column.name for column in columns)
    negative = [answer for answer in answers if answer not in chosen]
    cells = (column.categories_with_minus for column in columns)
    classes = np.array([np.where(each.isin(answers), each.isin(chosen), np.nan) for each in cells])
    count = "counts" if len(chosen) == 1 else "count"
    note = f"In {where}, {listed(chosen)} {count} as positive, and {listed(negative) or 'nothing'} as negative."
    return VoteValues(classes, " ".join([note, *note_undecided(negative)]))


def to_votes(
    columns: Sequence[Column], positive: Sequence[str], at_least: float | None, mean: bool, *, verbatim: bool = False
) -> VoteValues:
    """What each answer is worth: by the positive answers, by a threshold, or as ratings scaled from 0 to 1."""
    if bool(positive) + (at_least is not None) + mean > 1:
        raise InputError("Positive answers, a threshold and the mean rating exclude each other. Choose one.")
    ratings, where = ratings_in(columns), listed(column.name for column in columns)
    if at_least is None and not mean:
        remedy = ", or choose a threshold (`at_least`) or the mean rating (`mean`)"
        return to_classes(columns, positive, remedy if len(ratings) > 2 else "", verbatim=verbatim)
    if (words := [answer for answer in answers_in(columns) if answer not in ratings]) or not ratings:
        raise InputError(
            f"Ratings are numbers, but the answers in {where} include {listed(words) or 'none'}. Declare others not "
            "known (`missing`), say which count as positive (`positive`), or give their order (`class_order`)."
        )
    low, high = min(ratings.values()), max(ratings.values())
    if at_least is None:
        values = np.array([column.categories.map(ratings).to_numpy(float) for column in columns])
        note = f"The label is the mean rating in {where}, with {low:g} as 0 and {high:g} as 1."
        return VoteValues((values - low) / (high - low or 1), note, (low, high))
    if not low < at_least <= high:
        raise InputError(f"The ratings in {where} run from {low:g} to {high:g}. Choose a threshold between those.")
    return _cut_in_two(columns, [answer for answer, rating in ratings.items() if rating >= at_least])
