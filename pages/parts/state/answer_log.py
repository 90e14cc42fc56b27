"""Every answer that a visitor has given, by the table that it is about."""

from collections.abc import Collection, Mapping
from threading import Lock

from probml_core.errors import InputError
from probml_core.tables.dataset import Dataset
from probml_core.teaching.answers import MAX_ANSWERS, Answer, has_ids


class AnswerLog:
    """Answers by id follow a file of the same name as it grows. Those by row number hold for the very same file."""

    def __init__(self, by_table: Mapping[str, tuple[Answer, ...]] | None = None) -> None:
        self.by_table = self.saved = dict(by_table or {})
        self._lock = Lock()

    def about(self, dataset: Dataset) -> tuple[Answer, ...]:
        return tuple(answer for key in _keys(dataset) for answer in self.by_table.get(key, ()))

    def about_others(self, dataset: Dataset) -> dict[str, tuple[Answer, ...]]:
        return {key: answers for key, answers in self.by_table.items() if answers and key not in _keys(dataset)}

    def add(self, dataset: Dataset, answers: Collection[Answer]) -> None:
        """One that is there already counts once. A new one replaces its expert's earlier ones to that question."""
        with self._lock:
            known, key = set(self.about(dataset)), _keys(dataset)[has_ids(dataset)]
            new = [answer for answer in answers if answer not in known]
            if len(known) + len(new) > MAX_ANSWERS:
                raise InputError(f"That would pass the limit of {MAX_ANSWERS:,} answers for a table. Remove some.")
            left = self._without(dataset, self.replaced_by(dataset, new))
            self.by_table = left | {key: (*left.get(key, ()), *new)}

    def replaced_by(self, dataset: Dataset, new: Collection[Answer]) -> list[Answer]:
        questions = {answer.question for answer in new}
        return [answer for answer in self.about(dataset) if answer.question in questions]

    def remove(self, dataset: Dataset, answers: Collection[Answer]) -> None:
        with self._lock:
            self.by_table = self._without(dataset, answers)

    def count_unsaved(self) -> int:
        """How many answers were given or taken back since the last save."""
        keys = self.by_table.keys() | self.saved.keys()
        return sum(len(set(self.by_table.get(key, ())) ^ set(self.saved.get(key, ()))) for key in keys)

    def _without(self, dataset: Dataset, answers: Collection[Answer]) -> dict[str, tuple[Answer, ...]]:
        unwanted, own = set(answers), self.by_table.keys() & _keys(dataset)
        return self.by_table | {key: tuple(each for each in self.by_table[key] if each not in unwanted) for key in own}


def _keys(dataset: Dataset) -> tuple[str, str]:
    table = dataset.recipe.table
    return f"{table.name} ({table.checksum})", table.name
