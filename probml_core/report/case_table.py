"""The one way in which cases are drawn, on every page, on the printed sheet and in the report."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from markupsafe import Markup

from probml_core.inspection.words import WeighedText
from probml_core.report.templates import template
from probml_core.tables.faces import Thumbnail

# A longer text may wrap, and gets room for that.
SHORT = 28


@dataclass(frozen=True)
class MarkedText:
    """A cell with a sign that it differs from the case that it is set beside."""

    text: str
    mark: str

    def __str__(self) -> str:
        return f"{self.text} {self.mark}"


class Bar(float):
    """A share from 0 to 1, drawn as a bar."""


def case_table(
    table: pd.DataFrame, description: str, *, lead: str = "", picture_size: int = 48, most_characters: int = 300
) -> Markup:
    """HTML that takes its colours from the page round it. The first column names the rows.

    A cell is a text, a number, a `Thumbnail`, a `WeighedText`, a `MarkedText` or a `Bar`. `lead` is "row" or "column",
    if the first of those is the case that the others are set beside.
    """
    rows = [[_drawn(cell, picture_size, most_characters) for cell in row] for row in table.to_numpy(object)]
    return Markup(template("case_table.html").render(titles=table.columns, rows=rows, about=description, lead=lead))


def _drawn(cell: object, picture_size: int, most: int) -> tuple[str, Markup]:
    """The cell's class and its content."""
    match cell:
        case Thumbnail(name, uri):
            return "picture", Markup('<img src="{}" alt="{}" height="{}">').format(uri, name, picture_size)
        case WeighedText():
            return "wordy", Markup().join(_shaded(cell))
        case MarkedText(text, mark):
            return "differs", Markup("{} {}").format(_cut(text, most), mark)
        case Bar():
            return "", Markup('<meter value="{0:.2f}">{0:.0%}</meter>').format(cell)
        case float():
            return "", Markup("{:z.6g}").format(cell) if np.isfinite(cell) else Markup()
    text = "" if pd.isna(cell) else str(cell)
    return "wordy" if len(text) > SHORT else "", Markup("{}").format(_cut(text, most))


def _shaded(text: WeighedText) -> Iterable[Markup]:
    """Orange raises the prediction and blue lowers it, as on the map."""
    for piece, move, strength in zip(text.pieces, text.moves, text.strengths, strict=True):
        colour = f"#{'E69F00' if move > 0 else '56B4E9'}{int(130 * abs(strength)):02x}"
        yield Markup('<span style="background: {}" title="{:+.2f}">{}</span>').format(colour, move, piece)


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
