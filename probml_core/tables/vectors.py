"""Lists of numbers in a cell, and runs of columns such as e0 to e383, as vectors.

A vector is held as the bytes of its single-precision numbers, which a data frame can sort, hash and compare.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from probml_core.arrays import Array
from probml_core.tables.column import Column
from probml_core.tables.formats.cells import is_missing
from probml_core.tables.limits import MAX_COLUMNS

LIST = r"(?s)(?:array\(|tensor\()?[\[({]\s*\[*\s*(?:np\.float\d+\()?-?\.?\d.*[\])}]"
NOT_OF_A_NUMBER = r"np\.\w+|array|tensor|(?:dtype|shape|device)=(?:\([^)]*\)|[^,)]*)|[\[\](){},;]"
NUMBERED = re.compile(r"(.*?)(\d+)")
RUN = re.compile(r"(.*?)(\d+)\.\.\1(\d+)")
SHORTENED = "was shortened with “...” when it was printed. Save the whole lists, in Parquet or by `.tolist()`"
NOT_NUMBERS = "is no list of numbers, or has a gap. Write it as [0.1, 0.2], or leave it blank"
# Fewer numbered columns are more likely a questionnaire's items.
SHORTEST_PROPOSED_RUN = 32


def holds_lists(column: Column) -> bool:
    cells = column.text[column.is_filled].head(50) if column.kind in ("text", "category") else pd.Series()
    return bool(len(cells) and cells.str.fullmatch(LIST).mean() >= 0.8)


def read_vectors(column: Column) -> tuple[Array, Array]:
    """Each cell's vector or None, and why a filled cell has none, in words that follow it."""
    vectors, problems = np.full(len(column.cells), None), np.full(len(column.cells), "", object)
    bare = column.text.str.replace(NOT_OF_A_NUMBER, " ", regex=True).str.strip()
    for row in np.flatnonzero(~is_missing(bare)):
        cell = bare.iloc[row]
        problems[row] = SHORTENED if "..." in cell or "…" in cell else NOT_NUMBERS
        with suppress(ValueError), np.errstate(over="ignore"):
            numbers = np.array(cell.split(), float).astype("<f4")
            if np.isfinite(numbers).all():
                vectors[row], problems[row] = (numbers + 0).tobytes(), ""
    return vectors, problems


def lengths_of(vectors: Array) -> Array:
    """0 for a blank."""
    return np.array([len(vector or b"") // 4 for vector in vectors], int)


def stacked(vectors: Iterable[bytes], length: int) -> Array:
    return np.frombuffer(b"".join(vectors), "<f4").reshape(-1, length).astype(float)


def as_matrix(values: pd.Series) -> Array:
    """Vectors of one length, with NaN for a blank."""
    known = values.notna().to_numpy()
    length = len(values[known].iloc[0]) // 4 if known.any() else 1
    matrix = np.full((len(values), length), np.nan)
    matrix[known] = stacked(values[known], length)
    return matrix


def written(vector: object) -> str:
    """A stored list or tensor as a cell, with all its numbers, where NumPy would print a few."""
    numbers = np.asarray(vector)
    if numbers.dtype.kind not in "iuf":
        numbers = np.array(numbers.tolist(), float)
    return f"[{', '.join(pa.array(numbers.ravel()).cast(pa.string()).to_pylist())}]"


def runs_in(columns: Iterable[Column]) -> dict[str, str]:
    """The name of each run of numeric columns that are numbered without a gap, by what their names begin with."""
    numbers = defaultdict(list)
    for column in columns:
        if (found := NUMBERED.fullmatch(column.name)) and column.kind == "number":
            numbers[found[1]].append(found[2])
    runs = {}
    for prefix, own in numbers.items():
        first, *_, last = sorted([own[0], *own], key=int)
        if len(own) > 1 and set(parts_of_run(name := f"{prefix}{first}..{prefix}{last}")) == {prefix + n for n in own}:
            runs[prefix] = name
    return runs


def parts_of_run(name: str) -> list[str]:
    """The columns that a name such as e0..e383 stands for, or none."""
    found = RUN.fullmatch(name)
    if not found or not 0 < int(found[3]) - int(found[2]) < MAX_COLUMNS:
        return []
    return [f"{found[1]}{number:0{len(found[2])}}" for number in range(int(found[2]), int(found[3]) + 1)]


def run_named(name: str, columns: Mapping[str, Column]) -> str:
    """The run that is meant by the start of its columns' names or by its first column, or else the name as given."""
    runs = runs_in(columns.values())
    meant = runs | {prefix.rstrip("_ .-"): run for prefix, run in runs.items()}
    meant = {prefix: run for prefix, run in meant.items() if prefix not in columns}
    return (meant | {parts_of_run(run)[0]: run for run in runs.values()}).get(name, name)


def joined_run(name: str, parts: Sequence[Column]) -> Column:
    """The columns as one that has a list in each cell."""
    words = (pa.array(part.values.astype(np.float32)).cast(pa.string()) for part in parts)
    cells = "[" + pd.Series(pc.binary_join_element_wise(*words, ", "), parts[0].cells.index, "str") + "]"
    is_blank = ~np.any([part.is_filled for part in parts], axis=0)
    return Column(name, cells.mask(is_blank, ""), parts=tuple(part.name for part in parts))


def looks_like_embedding(matrix: Array) -> bool:
    """Fractions on much the same scale in every place. Ratings are whole, and measurements have their own units."""
    with np.errstate(all="ignore"):
        matrix = matrix[np.isfinite(matrix).all(axis=1)]
        if len(matrix) < 2 or np.mean(matrix % 0.5 == 0) > 0.9:
            return False
        low, high = np.quantile(matrix.std(axis=0), [0.1, 0.9])
    return bool(high < 5 * low)
