"""A column of pictures, as a picture encoder's vectors."""

from dataclasses import dataclass
from typing import Any

from probml_core.columns.cases import ReadingLog
from probml_core.columns.vector import VectorBlock
from probml_core.tables.column import Column
from probml_core.tables.embedded import embedded_cells, picture_problems


@dataclass(frozen=True, eq=False, kw_only=True)
class PictureBlock(VectorBlock):
    """A new row whose picture is missing or damaged has no result. One that names none has a blank."""

    def read(self, column: Column, log: ReadingLog) -> Any:
        assert self.rules.embedder
        vectors = embedded_cells(column, self.rules.embedder)
        log.refuse_each(column, picture_problems(column, vectors))
        return vectors
