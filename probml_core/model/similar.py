"""The list of the past cases that are nearest to each new one."""

from collections.abc import Callable, Iterable
from numbers import Integral
from typing import NamedTuple

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.columns.encoder import Encoder
from probml_core.errors import InputError
from probml_core.model.nearest import NeighbourIndex
from probml_core.tables.faces import Faces
from probml_core.tables.limits import check_shape
from probml_core.tables.table import Table
from probml_core.wording import counted


class PastCases(NamedTuple):
    """Past cases, with the cells that a match lists. `id` is the column that `ids` are from."""

    among: NeighbourIndex
    id: str | None
    ids: Array
    cells: pd.DataFrame
    notes: list[str]

    @classmethod
    def read(
        cls,
        pieces: Iterable[tuple[Table, pd.DataFrame]],
        encoder: Encoder,
        place: Callable[[Array], Array],
        faces: Callable[[Table], Faces],
        id: str | None,
    ) -> "PastCases":
        """Read them from one table or several in a row, each with its cells as they are to be listed."""
        points, ids, listed, notes = [], [], [], []
        try:
            for table, given in pieces:
                cases = encoder.read(table)
                cells, of_ids = cases.cells(given), cases.table.place_of(id) if id else None
                points.append(place(cases.X))
                ids.append(cases.table.row_names if of_ids is None else cells.iloc[:, of_ids])
                listed.append(faces(table).first_in(cells.iloc[:, np.arange(cells.shape[1]) != of_ids]))
                notes += [f"Past cases: {note}" for note in cases.notes]
            if np.isnan(places := np.vstack(points))[:, 0].all():
                cases.check_any_usable()
        except InputError as error:
            raise InputError(f"Past cases: {error}") from error
        return cls(NeighbourIndex(places), id, pd.concat(ids).to_numpy(), pd.concat(listed), notes)

    def matches(self, cases: pd.DataFrame, points: Array, count: int) -> tuple[pd.DataFrame, list[str]]:
        """What `list_matches` gives, with notes on what is lacking."""
        matches, notes = list_matches(cases, points, self.among, self.ids, self.cells, count), []
        if count > (n_past := len(self.among)):
            notes.append(f"There {'is' if n_past == 1 else 'are'} only {counted(n_past, 'past case')} to list.")
        if len(lonely := matches.loc[matches["nothing_close"].fillna(False), "row"].unique()):
            notes.append(f"Nothing is close to {counted(len(lonely), 'new row')}, first row {lonely[0]}.")
        return matches.reset_index(drop=True), notes


def list_matches(
    cases: pd.DataFrame, points: Array, past: NeighbourIndex, past_ids: Array, past_cells: pd.DataFrame, count: int
) -> pd.DataFrame:
    """A row for each case and rank: the case's own columns, the match, and the match's cells.

    A case whose point is NaN gets one row, without a match. The index is each case's position.
    """
    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"k is {count!r}. Ask for a whole number of matches, 1 or more.")
    placed = np.flatnonzero(~np.isnan(points).any(axis=1))
    check_shape(
        len(placed) * min(count, len(past)),
        cases.shape[1] + past_cells.shape[1],
        "That is the list of matches. Ask for fewer at once.",
    )
    rows, distances = past.nearest(points[placed], count)
    length, rows = rows.shape[1], rows.ravel()
    matches = pd.DataFrame(
        {
            "nothing_close": pd.array(np.repeat(distances[:, 0] > past.lonely_distance, length), "boolean"),
            "rank": pd.array(np.tile(np.arange(length) + 1, len(placed)), "Int64"),
            "match_id": past_ids[rows],
            "closeness": past.closeness(distances.ravel()),
            "squared_distance": distances.ravel(),
        }
    )
    cells = past_cells.iloc[rows].reset_index(drop=True).add_prefix("match_")
    matches = pd.concat([matches, cells.rename(columns={"match_id": "match_id (input)"})], axis=1)
    own = cases.reset_index(drop=True).rename(columns={name: f"{name} (input)" for name in matches})
    return own.join(matches.set_axis(np.repeat(placed, length)))
