"""Past cases as an expert meets them: each one's face, its values, its label, and what each rater said."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from probml_core.arrays import Array
from probml_core.labels.arrays import is_known
from probml_core.labels.naming import Naming
from probml_core.labels.targets import Targets
from probml_core.tables.faces import Faces, drawn_cells
from probml_core.tables.table import Table
from probml_core.wording import quoted

# More answers about one case are drawn as a bar.
MAX_SINGLE_ANSWERS = 10
MAX_TEXT = 2000


def title_of(naming: Naming, targets: Targets) -> str:
    return naming.title if targets.labels_each_row else f"{naming.title}, in its group"


@dataclass(frozen=True, eq=False)
class CaseBook:
    """`columns` are those that stand beside a case's face, the most telling first."""

    table: Table
    ids: Array
    faces: Faces
    columns: Sequence[str]
    naming: Naming
    targets: Targets

    @property
    def title(self) -> str:
        return title_of(self.naming, self.targets)

    @cached_property
    def names(self) -> Array:
        """The ids, with the row's number for a blank one."""
        return np.where(self.ids == "", self.table.row_names.to_numpy(object), self.ids)

    @cached_property
    def answer_names(self) -> list[str]:
        """What the parts of a case's `spread` stand for."""
        return self.targets.panel.classes if self.targets.panel else list(self.naming.classes or self.naming.ends)

    @cached_property
    def answer_labels(self) -> Array:
        """The label that each of those answers stands for."""
        targets = self.targets
        if targets.panel and (choices := targets.choices).keys() >= set(self.answer_names):
            return targets.as_labels(np.array([choices[name] for name in self.answer_names]))
        count = len(self.answer_names)
        return np.eye(count) if self.naming.classes else np.linspace(0, 1, count)

    def entries(self, rows: Array, *, with_pictures: bool = True) -> list[dict[str, Any]]:
        """What the browser draws of each row."""
        targets, labels = self.targets, self.targets.labels[rows]
        spreads = targets.panel.shares[targets.cases[rows]] if targets.panel else targets.probabilities[rows]
        values = [list(map(str, drawn_cells(self.table[name], rows))) for name in self.columns]
        parts = {
            "row": rows.tolist(),
            "id": list(map(str, self.names[rows])),
            "text": self.faces.captions(rows, MAX_TEXT),
            "picture": self.faces.thumbnails(rows) if with_pictures else [""] * len(rows),
            "values": list(zip(*values, strict=True)) or [()] * len(rows),
            "label": self.naming.in_short(labels),
            "shares": np.nan_to_num(targets.probabilities[rows]).round(4).tolist(),
            "spread": np.nan_to_num(spreads).round(3).tolist(),
            "said": self._said(rows),
            "tally": self._tallies(rows).tolist(),
        }
        return [dict(zip(parts, own, strict=True)) for own in zip(*parts.values(), strict=True)]

    def summary(self, rows: Array) -> str:
        """What these rows' labels come to. The explorer's script says the same."""
        (positive, total), labels = self._tallies(rows).sum(axis=0), self.targets.labels[rows]
        if total:
            return f"{positive} of their {total} {self.tallied}."
        if not is_known(labels).any():
            return "None of them has a label."
        return f"On average: {self.naming.in_words(np.nanmean(labels, axis=0)[None])[0]}."

    @cached_property
    def tallied(self) -> str:
        """The end of a sentence that counts the positive votes."""
        panel = self.targets.panel
        positive = [name for name, worth in self.targets.steps.items() if worth == 1]
        if panel and panel.ordered and 0 < len(positive) <= 3:
            return f"ratings were {' or '.join(name if name.isdigit() else quoted(name) for name in positive)}"
        return f"votes were for {quoted(self.naming.name)}"

    def _tallies(self, rows: Array) -> Array:
        """Each row's positive votes and all its votes, or two zeros where its label is no such count."""
        targets = self.targets
        if targets.votes is None or targets.class_names or self.naming.is_on_a_scale or not targets.labels_each_row:
            return np.zeros((len(rows), 2), int)
        votes = np.nan_to_num(np.column_stack([targets.labels[rows], np.ones(len(rows))]) * targets.votes[rows, None])
        are_whole = np.allclose(votes, votes.round(), atol=1e-6)
        return np.asarray(votes.round() if are_whole else np.zeros_like(votes), int)

    def _said(self, rows: Array) -> list[list[tuple[int, str]]]:
        """Each row's answers, as their places among the `answer_names`, with any rater's name."""
        if (panel := self.targets.panel) is None:
            return [[] for _ in rows]
        items, said = self.targets.cases[rows], defaultdict(list)
        answers = panel.answers[panel.answers["item"].isin(items)].sort_values(["answer", "rater"])
        raters = answers["rater"].astype("str").fillna("") if panel.are_people else [""] * len(answers)
        for item, answer, rater in zip(answers["item"], answers["answer"].cat.codes.tolist(), raters, strict=True):
            said[item].append((answer, rater))
        return [said[item] if len(said[item]) <= MAX_SINGLE_ANSWERS else [] for item in items]
