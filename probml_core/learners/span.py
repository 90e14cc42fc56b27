"""A table with fewer rows than columns lies in the span of its rows, where fitting it needs fewer numbers."""

import numpy as np

from probml_core.arrays import Array
from probml_core.fitted.metric import WIDE


class RowSpan:
    """Orthonormal axes that hold some rows, and the rows' `coordinates` on them.

    A fit whose penalty is the same in every direction has its solution there. A narrow table keeps its own columns.
    """

    def __init__(self, rows: Array) -> None:
        self.coordinates, self._rows = rows, None
        if spares_work(*rows.shape):
            sizes, mixes = np.linalg.eigh(rows @ rows.T)
            is_kept = sizes > 1e-12 * sizes[-1]
            lengths, mixes = np.sqrt(sizes[is_kept]), mixes[:, is_kept]
            self.coordinates, self._rows, self._mixes = mixes * lengths, rows, (mixes / lengths).T

    def place(self, rows: Array) -> Array:
        """The coordinates of other rows, without what of them lies outside the span."""
        return rows if self._rows is None else np.asarray(rows @ self._rows.T @ self._mixes.T)

    def in_columns(self, M: Array) -> Array:
        """A map of the coordinates as the same map of the rows' own columns."""
        return M if self._rows is None else np.asarray(M @ self._mixes @ self._rows)


def spares_work(n_rows: int, n_columns: int) -> bool:
    return n_columns > max(WIDE, n_rows)
