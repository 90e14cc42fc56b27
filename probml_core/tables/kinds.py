"""Which columns hold more than numbers and categories."""

from collections.abc import Iterable
from typing import Literal, get_args

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.tables.column import Column
from probml_core.tables.dates import holds_times
from probml_core.tables.embedded import names_pictures
from probml_core.tables.names import EMBEDDING_PLACE, is_named
from probml_core.tables.table import Table
from probml_core.tables.texts import holds_prose
from probml_core.tables.vectors import (
    SHORTEST_PROPOSED_RUN,
    as_matrix,
    holds_lists,
    lengths_of,
    looks_like_embedding,
    parts_of_run,
    read_vectors,
    runs_in,
)

# Each is a field of `Setup`, and a flag.
Kind = Literal["text", "date", "vector", "picture"]
KINDS: tuple[Kind, ...] = get_args(Kind)


def kind_of(column: Column) -> Kind | None:
    """What a column that is neither numbers nor a few categories seems to hold."""
    if column.kind not in ("text", "date"):
        return None
    if holds_times(column):
        return "date"
    if names_pictures(column):
        return "picture"
    if holds_lists(column):
        return "vector"
    return "text" if holds_prose(column) else None


def is_embedding(column: Column) -> bool:
    """Whether its lists are such as an encoder writes, and not answers. Any that is cut or uneven is named later."""
    vectors, problems = read_vectors(column.with_cells(column.text.head(200)))
    lengths = lengths_of(vectors)
    if not lengths.any():
        return bool((problems != "").any())
    return looks_like_embedding(as_matrix(pd.Series(vectors[lengths == np.bincount(lengths[lengths > 0]).argmax()])))


def embedding_runs(table: Table, columns: Iterable[Column]) -> list[str]:
    """The long runs among these columns that look like one vector."""
    runs = (run for run in runs_in(columns).values() if len(parts_of_run(run)) >= SHORTEST_PROPOSED_RUN)
    return [run for run in runs if looks_like_embedding(_first_rows(table, run))]


def is_surely_embedding(table: Table, run: str) -> bool:
    """Whether its name says so, or its rows have one length. In a vector, a few telling measurements would drown."""
    lengths = pd.Series(np.linalg.norm(_first_rows(table, run), axis=1))
    return is_named(table[parts_of_run(run)[0]], EMBEDDING_PLACE) or bool(lengths.std() < 1e-3 * lengths.mean())


def _first_rows(table: Table, run: str) -> Array:
    return np.column_stack([table[part].values[:200] for part in parts_of_run(run)])
