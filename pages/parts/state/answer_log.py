"""Every answer that a visitor has given, by the table that it is about."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from threading import Lock

from probml_core.errors import InputError
from probml_core.tables.dataset import Dataset
from probml_core.teaching.answers import MAX_ANSWERS, Answer, about_these_cases, has_ids, with_fingerprints


class AnswerLog:
    """Answers by id follow their cases through the files of one name. Those by row number hold for that very file."""

    def __init__(self, by_table: Mapping[str, tuple[Answer, ...]] | None = None) -> None:
        self.by_table = self.saved = dict(by_table or {})
        # For each time that an answer was given, those that it replaced.
        self._replaced: dict[tuple[str, Answer], list[list[Answer]]] = {}
        self._lock = Lock()

    def about(self, dataset: Dataset) -> tuple[Answer, ...]:
        return tuple(answer for key in _keys(dataset) for answer in self.by_table.get(key, ()))

    def about_others(self, dataset: Dataset) -> dict[str, tuple[Answer, ...]]:
        return {key: answers for key, answers in self.by_table.items() if answers and key not in _keys(dataset)}

    def add(self, dataset: Dataset, answers: Sequence[Answer]) -> None:
        """One that is there already counts once. A new one replaces its expert's earlier ones to that question."""
        with self._lock:
            new = with_fingerprints(self.new_among(dataset, answers), dataset)
            if len(self.about(dataset)) + len(new) > MAX_ANSWERS:
                raise InputError(f"That would pass the limit of {MAX_ANSWERS:,} answers for a table. Remove some.")
            replaced, key = self.replaced_by(dataset, new), _keys(dataset)[has_ids(dataset)]
            by_question = defaultdict(list)
            for earlier in replaced:
                by_question[earlier.question].append(earlier)
            for answer in new:
                self._replaced.setdefault((key, answer), []).append(by_question.pop(answer.question, []))
            self._swap(dataset, replaced, new)

    def new_among(self, dataset: Dataset, answers: Sequence[Answer]) -> list[Answer]:
        known = {answer.bare for answer in self.replaced_by(dataset, answers)}
        return [answer for answer in answers if answer.bare not in known]

    def replaced_by(self, dataset: Dataset, new: Collection[Answer]) -> list[Answer]:
        questions = {answer.question for answer in new}
        return about_these_cases([answer for answer in self.about(dataset) if answer.question in questions], dataset)

    def remove(self, dataset: Dataset, answers: Collection[Answer]) -> None:
        with self._lock:
            self._swap(dataset, answers, ())

    def undo(self, dataset: Dataset, answer: Answer) -> None:
        """Take an answer back, and bring back those that it replaced."""
        with self._lock:
            if answer in self.about(dataset):
                times = self._replaced.get((_keys(dataset)[has_ids(dataset)], answer))
                self._swap(dataset, [answer], times.pop() if times else ())

    def note_saved(self, by_table: Mapping[str, tuple[Answer, ...]]) -> None:
        self.saved = self.saved | dict(by_table)

    def count_unsaved(self) -> int:
        """How many answers were given or taken back since the last save."""
        keys = self.by_table.keys() | self.saved.keys()
        return sum(len(set(self.by_table.get(key, ())) ^ set(self.saved.get(key, ()))) for key in keys)

    def _swap(self, dataset: Dataset, old: Collection[Answer], new: Collection[Answer]) -> None:
        unwanted, own = set(old), self.by_table.keys() & _keys(dataset)
        changed = {key: tuple(each for each in self.by_table[key] if each not in unwanted) for key in own}
        if new:
            key = _keys(dataset)[has_ids(dataset)]
            changed[key] = (*changed.get(key, ()), *new)
        self.by_table = self.by_table | changed


def file_name(key: str) -> str:
    """The name of the file that the answers under this key are about."""
    return re.sub(r" \([0-9a-f]{8}\)$", "", key)


def _keys(dataset: Dataset) -> tuple[str, str]:
    table = dataset.recipe.table
    return f"{table.name} ({table.checksum})", table.name
