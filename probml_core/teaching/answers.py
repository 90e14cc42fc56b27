"""What experts answered, as it is listed and exchanged, and how it bears on one dataset."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.tables.column import Column
from probml_core.tables.dataset import Dataset
from probml_core.tables.formats.cells import fold, fold_all
from probml_core.tables.formats.numerals import Numerals
from probml_core.tables.labels import Parties, Raters
from probml_core.tables.table import Table
from probml_core.tables.votes import Vote, describe_answers, read_answer
from probml_core.teaching.fingerprints import FINGERPRINT, changed_cases, fingerprints
from probml_core.wording import counted, listed, quoted

ALIKE, NOT_ALIKE, CANNOT_TELL, SKIP = "alike", "not alike", "can't tell", "skip"
PAIR_ANSWERS: dict[str, bool | None] = {
    **dict.fromkeys((ALIKE, "yes", "y", "1", "true", "same", "similar"), True),
    **dict.fromkeys((NOT_ALIKE, "no", "n", "0", "false", "different", "unlike"), False),
    **dict.fromkeys((CANNOT_TELL, "can’t tell", "cant tell", "cannot tell", "unsure", "?", SKIP)),
}
MAX_ANSWERS = 20_000
PADDED = r"^0+(\d+)$"


class Answer(NamedTuple):
    """About a pair of cases, or without `other_case` one case's label. `label` says which, or is blank for any.

    `fingerprint` has one for each case's values, with a space between. Without it, a case is known by its name alone.
    """

    case: str
    other_case: str
    answer: str
    expert: str = ""
    label: str = ""
    fingerprint: str = ""

    @property
    def question(self) -> tuple[frozenset[str], str, str]:
        """What was asked, and of whom."""
        return frozenset(self[:2]), self.expert, self.label

    @property
    def bare(self) -> "Answer":
        """The answer without its fingerprint."""
        return self._replace(fingerprint="")


class Pair(NamedTuple):
    """Two places in the dataset. `alike` is None for "can't tell"."""

    first: int
    second: int
    alike: bool | None
    expert: str = ""


def answers_table(answers: Iterable[Answer]) -> pd.DataFrame:
    return pd.DataFrame(list(answers), columns=Answer._fields, dtype="str")


def read_answers(table: Table) -> tuple[Answer, ...]:
    """The rows that have an answer.

    Parameters
    ----------
    table : Table
        With the columns `case` and `answer`, and optionally `other_case`, `expert`, `label` and `fingerprint`.

    Returns
    -------
    tuple of Answer
    """
    if lacking := [name for name in ("case", "answer") if not table.find(name)]:
        raise InputError(
            f"{quoted(table.name)} is no list of answers: it lacks {listed(lacking)}. It needs the columns “case” and "
            "“answer”, and for pairs “other_case”."
        )
    cells = {name: column.text if (column := table.find(name)) else "" for name in Answer._fields}
    frame = pd.DataFrame(cells | {"answer": _with_points(table["answer"])})
    # A list from a labelling tool may have a column of the table's own by that name.
    frame["fingerprint"] = frame["fingerprint"].where(
        frame["fingerprint"].str.fullmatch(f"{FINGERPRINT}( {FINGERPRINT})?"), ""
    )
    frame = frame[frame["answer"] != ""]
    if not 0 < len(frame) <= MAX_ANSWERS:
        remedy = f"Give at most {MAX_ANSWERS:,}" if len(frame) else "Fill in its column “answer”"
        raise InputError(f"{quoted(table.name)} has {counted(len(frame), 'answer')}. {remedy}.")
    return tuple(dict.fromkeys(map(Answer._make, frame.itertuples(index=False))))


def _with_points(column: Column) -> pd.Series:
    """A number that could be read in two ways keeps a comma, and so is named as unreadable."""
    numerals = Numerals.of(column.text)
    values = numerals.preferring(column.decimal)
    is_number = column.text.str.fullmatch(r"[-+]?\d*[.,][\d.,]+") & np.isfinite(values)
    is_open = numerals.ambiguous & (column.decimal is None)
    return column.text.mask(is_number & ~is_open, pd.Series(values, column.text.index).map("{:.15g}".format))


def has_ids(dataset: Dataset) -> bool:
    name = dataset.setup.id
    return name is not None and not dataset.table[name].repeats and "" not in dataset.ids


def case_names(dataset: Dataset) -> Array:
    """Ids where each row has its own, and otherwise row numbers."""
    is_settled = has_ids(dataset) or not dataset.setup.id
    return dataset.ids if is_settled else np.asarray(dataset.table.row_names.to_numpy(object))


def label_name(dataset: Dataset) -> str:
    return min(_label_names(dataset), key=fold)


def _label_names(dataset: Dataset) -> tuple[str, ...]:
    """The names that mean this label. Where its columns may come in any order, each of them does."""
    label, given = dataset.setup.label, dataset.recipe.setup.label
    # A rater who is left out still names the label, so that no answer is set aside for that.
    label = given if isinstance(given, Raters) else label
    is_unordered = isinstance(label, Raters) or (isinstance(label, Parties) and dataset.setup.has_classes)
    return label.columns[: None if is_unordered else 1] or label.second_columns[-1:] or ("new label",)


@dataclass(frozen=True)
class Feedback:
    """Answers as places in one dataset, in the order in which they were given.

    Attributes
    ----------
    pairs : tuple of Pair
    votes : tuple of Vote
        Of one expert's labels for one case, the last.
    skips : tuple of (row, expert)
    usable : tuple of Answer
        Those that were not set aside.
    notes : tuple of str
        Why some answers are set aside, and which contradict each other.
    """

    pairs: tuple[Pair, ...] = ()
    votes: tuple[Vote, ...] = ()
    skips: tuple[tuple[int, str], ...] = ()
    usable: tuple[Answer, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, answers: Sequence[Answer], dataset: Dataset) -> Self:
        """Match the answers with the dataset's rows and its label.

        Parameters
        ----------
        answers : sequence of Answer
        dataset : Dataset

        Returns
        -------
        Feedback
        """
        if not answers:
            return cls()
        rows = _find_rows(answers, dataset)
        changed = _about_other_values(answers, rows, dataset)
        pairs, votes, skips, usable, aside = [], [], [], [], defaultdict(list)
        for each in answers:
            if each in changed:
                aside["about …, which had other values then. They count again with the earlier file."].append(
                    changed[each]
                )
            elif fault := _fault(each, rows, dataset):
                aside[fault[0]].append(fault[1])
            else:
                usable.append(each)
        for each in usable:
            if each.other_case:
                pairs.append(Pair(rows[each.case], rows[each.other_case], PAIR_ANSWERS[fold(each.answer)], each.expert))
            elif (choice := read_answer(dataset.targets, each.answer)) is None:
                skips.append((rows[each.case], each.expert))
            else:
                votes.append(Vote(rows[each.case], choice, each.expert))
        notes = [
            f"Set aside {counted(len(found), 'answer')} {reason.replace('…', listed(dict.fromkeys(found), 3), 1)}"
            for reason, found in aside.items()
        ]
        notes += _note_contradictions(pairs, votes, dataset)
        last = {(vote.row, vote.expert): vote for vote in votes}
        return cls(tuple(pairs), tuple(last.values()), tuple(skips), tuple(usable), tuple(notes))

    def seen_by(self, expert: str) -> list[int]:
        """The rows that this expert has labelled or skipped."""
        given = [(vote.row, vote.expert) for vote in self.votes]
        return [row for row, who in (*given, *self.skips) if who == expert]


def with_fingerprints(answers: Sequence[Answer], dataset: Dataset) -> list[Answer]:
    """The answers, of which any without a fingerprint gets that of its cases in this dataset."""
    rows = _find_rows(answers, dataset)
    found = dict(
        zip(rows, fingerprints(dataset.table, dataset.passing(dataset.screened), list(rows.values())), strict=True)
    )
    return [
        each._replace(fingerprint=" ".join(found[name] for name in each[:2] if name))
        if not each.fingerprint and all(name in rows for name in each[:2] if name)
        else each
        for each in answers
    ]


def about_these_cases(answers: Sequence[Answer], dataset: Dataset) -> list[Answer]:
    """The answers without those about other cases that had the same names."""
    changed = _about_other_values(answers, _find_rows(answers, dataset), dataset)
    return [each for each in answers if each not in changed]


def _about_other_values(answers: Sequence[Answer], rows: dict[str, int], dataset: Dataset) -> dict[Answer, str]:
    """The answers about a case that has other values in this dataset, each with that case's name."""
    named = [
        (each, name, (rows[name], fingerprint))
        for each in answers
        for name, fingerprint in zip(each[:2], each.fingerprint.split(), strict=False)
        if name in rows
    ]
    changed = changed_cases(dataset.table, (case for *_, case in named))
    return {each: name for each, name, case in named if case in changed}


def _find_rows(answers: Sequence[Answer], dataset: Dataset) -> dict[str, int]:
    """The row that each name means: by id as written, then whatever the case, then by row number.

    Last comes the id without the leading zeros that a spreadsheet drops.
    """
    names = {name for each in answers for name in each[:2] if name}
    found: dict[str, int] = {}
    known = pd.Series(case_names(dataset), dtype="str")
    for spellings, spell in (
        (lambda: known, str),
        (lambda: fold_all(known), fold),
        (lambda: dataset.table.row_names, fold),
        (lambda: known.str.replace(PADDED, r"\1", regex=True), partial(re.sub, PADDED, r"\1")),
    ):
        if wanted := {name: spell(name) for name in names - found.keys()}:
            spelt = spellings()
            hits = spelt[spelt.isin(wanted.values())].drop_duplicates(keep=False)
            places = dict(zip(hits, hits.index, strict=True))
            found |= {name: int(places[key]) for name, key in wanted.items() if key in places}
    return found


def _fault(answer: Answer, rows: dict[str, int], dataset: Dataset) -> tuple[str, str] | None:
    """Why it cannot be used, and the text that goes in place of that reason's dots."""
    case, other, said, _, label, _ = answer
    if unknown := [name for name in (case, other or case) if name not in rows]:
        return f"about …, which this table lacks. It names its cases like {quoted(dataset.ids[0])}.", unknown[0]
    if other and rows[case] == rows[other]:
        return "comparing … with itself. A pair needs two cases.", case
    if other:
        is_known = fold(said) in PAIR_ANSWERS
        return None if is_known else (f"of …. For a pair, write {ALIKE}, {NOT_ALIKE} or {CANNOT_TELL}.", said)
    if not dataset.targets.labels_each_row:
        return "labelling …, as this table's labels are shares of groups.", case
    if label and fold(label) not in map(fold, _label_names(dataset)):
        return f"given for the label …, as the label is now {quoted(label_name(dataset))}.", label
    if read_answer(dataset.targets, said) is None and fold(said) != SKIP:
        return f"of …. For this label, write {describe_answers(dataset.targets)}.", said
    return None


def contradicted(pairs: Iterable[Pair]) -> list[tuple[int, int]]:
    """The pairs of rows that were called both alike and not alike."""
    said = defaultdict(set)
    for first, second, alike, _ in pairs:
        said[min(first, second), max(first, second)].add(alike)
    return [rows for rows, answers in said.items() if answers >= {True, False}]


def _note_contradictions(pairs: list[Pair], votes: list[Vote], dataset: Dataset) -> list[str]:
    given, notes = defaultdict(set), []
    for row, answer, expert in votes:
        given[row, expert].add(answer)
    if changed := [dataset.ids[row] for (row, _), answers in given.items() if len(answers) > 1]:
        notes.append(f"One expert gave {listed(changed, 3)} different labels. Only the last counts.")
    if both := [" with ".join(dataset.ids[list(rows)]) for rows in contradicted(pairs)]:
        notes.append(
            f"{counted(len(both), 'pair was', 'pairs were')} called both alike and not alike: {listed(both, 3)}. "
            "Such answers cancel, unless one is taken back."
        )
    return notes
