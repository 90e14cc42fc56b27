"""A column's texts or pictures as vectors. The column keeps them, and so does any project that holds its table."""

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.embedding import embed
from probml_core.embedding.hub import FAMILIES, Embedder, Medium, choose
from probml_core.embedding.pictures import ENDINGS, Pictures
from probml_core.errors import InputError
from probml_core.tables.column import Column, Embedded
from probml_core.wording import quoted


def names_pictures(column: Column) -> bool:
    cells = column.text[column.is_filled].head(200) if column.kind in ("text", "category") else pd.Series()
    return bool(column.pictures or (len(cells) and cells.str.lower().str.endswith(ENDINGS).mean() >= 0.8))


def pictures_of(column: Column) -> Pictures:
    if column.pictures is None:
        raise InputError(
            f"The pictures that {quoted(column.name)} names are not at hand. Give their zip or folder (`pictures`)."
        )
    return column.pictures


def embedder_for(column: Column, medium: Medium, name: str | None) -> Embedder:
    """The encoder of this name. It is downloaded, or its folder is opened, unless the column has been through it."""
    name = name or FAMILIES[medium].default
    if medium == "picture":
        pictures_of(column)
    if name not in column.embedded:
        column.embedded[name] = Embedded(choose(medium, name), {})
    return column.embedded[name].embedder


def embedded_cells(column: Column, embedder: Embedder) -> Array:
    """Each cell's vector as single-precision bytes, or None for a blank or a picture that cannot be read."""
    known = next((own for own in list(column.embedded.values()) if own.embedder.digest == embedder.digest), None)
    vectors = (known or column.embedded.setdefault(embedder.digest, Embedded(embedder, {}))).vectors
    places, cells = column.text.where(column.is_filled, "").factorize()
    if new := [cell for cell in cells if cell and cell not in vectors]:
        vectors |= embed(embedder, new, pictures_of(column).read if embedder.medium == "picture" else str.encode)
    distinct = [
        np.frombuffer(vectors[cell], "<f2").astype("<f4").tobytes() if cell in vectors else None for cell in cells
    ]
    return np.asarray(np.array(distinct, dtype=object)[places])


def picture_problems(column: Column, vectors: Array) -> Array:
    """Why each filled cell that has no vector lacks one, in words that follow it."""
    problems, is_lost = np.full(len(vectors), "", object), pd.isna(vectors) & column.is_filled
    problems[is_lost] = [pictures_of(column).problem(cell) for cell in column.text[is_lost]]
    return problems
