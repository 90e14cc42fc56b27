"""What is shown with a case, so that a person knows it: its text, its picture, or a few of its columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.tables.column import Column
from probml_core.tables.formats.cells import to_text
from probml_core.tables.table import Table

SMALL, LARGE = 96, 320
MAX_CAPTION = 200
LONG_LIST = r"^(\[ *-?\d\.\d{0,3})[-+\d.e,\s]{60,}\]$"


@dataclass(frozen=True)
class Thumbnail:
    """A cell that is drawn as a picture, and written as its name."""

    name: str
    uri: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Faces:
    """The columns that stand first wherever a table's cases are listed. `id` names the one that is there anyway."""

    columns: tuple[Column, ...] = ()
    id: Column | None = None
    texts: tuple[str, ...] = ()

    @classmethod
    def of(cls, table: Table, names: Iterable[str], id: str | None = None, texts: Iterable[str] = ()) -> Self:
        """Those of the named columns that the table has. `texts` are known to be such, however their cells look."""
        found = dict.fromkeys(column for column in map(table.find, names) if column and not column.parts)
        return cls(tuple(found), table.find(id) if id else None, tuple(texts))

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def written(self, rows: Array) -> dict[str, Array]:
        """The cells for a download."""
        return {column.name: column.text.array[rows] for column in self.columns if column is not self.id}

    def drawn(self, rows: Array | Sequence[int], side: int = SMALL) -> dict[str, list[str | Thumbnail]]:
        """The cells for a screen."""
        shown = (column for column in self.columns if column.pictures or column is not self.id)
        return {"Picture" if own is self.id else own.name: drawn_cells(own, rows, side) for own in shown}

    def captions(self, rows: Array, most: int = MAX_CAPTION) -> list[str]:
        """A few words for each row, with a line for each column. All but texts have their column's name."""
        worded = [column for column in self.columns if not column.pictures and column is not self.id]
        lines = []
        for column in worded:
            cells = to_text(column.cells.iloc[rows]).str.replace(r"\s+", " ", regex=True)
            cells = cells.where(cells.str.len() <= most, cells.str.slice(0, most - 1) + "…")
            lines.append(cells if column.kind == "text" or column.name in self.texts else f"{column.name}: " + cells)
        return ["\n".join(own) for own in zip(*lines, strict=True)] if lines else [""] * len(rows)

    def thumbnails(self, rows: Array) -> list[str]:
        """The first picture of each row as a data URI, or nothing."""
        column = next((column for column in self.columns if column.pictures), None)
        cells = drawn_cells(column, rows, SMALL) if column else [""] * len(rows)
        return [cell.uri if isinstance(cell, Thumbnail) else "" for cell in cells]

    def containing(self, typed: str) -> Array:
        """The rows that have all these words, whatever their case. Those with the least other text come first."""
        worded = [column for column in self.columns if not (column.pictures and column is self.id)]
        if not worded or not (words := typed.lower().split()):
            return np.empty(0, int)
        first, *others = (column.text for column in worded)
        text = (first.str.cat(others, " ") if others else first).str.lower()
        rows = np.flatnonzero(np.all([text.str.contains(word, regex=False) for word in words], axis=0))
        return np.asarray(rows[np.argsort(text.iloc[rows].str.len().to_numpy(), kind="stable")])

    def first_in(self, cells: pd.DataFrame) -> pd.DataFrame:
        """The same table with these columns before the others."""
        return cells.iloc[:, np.argsort(~cells.columns.isin(self.names), kind="stable")]


NO_FACES = Faces()


def drawn_cells(column: Column, rows: Array | Sequence[int], side: int = SMALL) -> list[str | Thumbnail]:
    """Some cells as they were written, or the pictures that they name. Of a vector only the start is shown."""
    text, pictures = to_text(column.cells.iloc[list(rows)]), column.pictures
    cells = text.str.replace(LONG_LIST, r"\1 …]", regex=True).tolist()
    uris = [pictures.thumbnail(cell, side) if pictures else "" for cell in cells]
    return [Thumbnail(cell, uri) if uri else cell for cell, uri in zip(cells, uris, strict=True)]
