"""A table's labels without its features, which is all that most questions about its raters need."""

from dataclasses import dataclass
from typing import Self

from probml_core.arrays import Array
from probml_core.labels.targets import Targets
from probml_core.tables.column import Column
from probml_core.tables.dataset import ids_of
from probml_core.tables.faces import Faces
from probml_core.tables.kinds import kind_of
from probml_core.tables.missing_codes import describe_suspects
from probml_core.tables.roles import arranged, free_columns, read_labels
from probml_core.tables.setup import Setup
from probml_core.tables.table import Table


@dataclass(frozen=True, eq=False)
class AnswerSheet:
    """Each case's `faces` are those of the set-up, or else its first text. `others` are the columns without a role."""

    targets: Targets
    ids: Array
    faces: Faces
    notes: tuple[str, ...]
    others: list[Column]

    @classmethod
    def read(cls, table: Table, setup: Setup, second: Table | None) -> Self:
        tables = arranged(table, setup, second)
        labels, others = read_labels(tables), free_columns(tables.table, tables.setup)
        texts = tables.setup.text or [column.name for column in others if kind_of(column) == "text"][:1]
        faces = Faces.of(tables.table, tables.setup.shown or texts, tables.setup.id, texts)
        notes = (*tables.table.notes, *tables.notes, *labels.notes, *describe_suspects(tables.answer_columns))
        return cls(labels.targets, ids_of(tables.table, tables.setup), faces, notes, others)
