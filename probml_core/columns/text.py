"""A column of text, as a sentence encoder's vectors."""

from dataclasses import dataclass
from typing import Any

from probml_core.columns.cases import ReadingLog
from probml_core.columns.vector import VectorBlock
from probml_core.tables.column import Column
from probml_core.tables.embedded import embedded_cells


@dataclass(frozen=True, eq=False, kw_only=True)
class TextBlock(VectorBlock):
    """The vectors have length 1, so their distances are those of the cosine."""

    def read(self, column: Column, log: ReadingLog) -> Any:
        assert self.rules.embedder
        return embedded_cells(column, self.rules.embedder)
