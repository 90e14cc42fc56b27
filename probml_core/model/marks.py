"""What is said beside each scored row: which columns were filled in or out of range, and whether it is unusual."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from probml_core.columns.cases import NewCases
from probml_core.columns.encoder import Encoder
from probml_core.model.envelope import Envelope
from probml_core.wording import counted

# A column gets a note of its own once it is past the training rows in this many rows, and in this share of them.
OFTEN_ROWS, OFTEN_SHARE = 3, 0.1


@dataclass(frozen=True, eq=False)
class Marks:
    """What is doubtful about some new cases. Without an envelope, only blanks and new categories can be told."""

    cases: NewCases
    encoder: Encoder
    envelope: Envelope | None

    @cached_property
    def filled_in(self) -> pd.DataFrame:
        """For each case and column, whether it had to do without a value."""
        return self.encoder.filled_in(self.cases.features).mul(self.cases.usable, axis=0)

    @cached_property
    def out_of_range(self) -> pd.DataFrame:
        """For each case and column, whether training had no such value."""
        return self.encoder.out_of_range(self.cases.features).mul(self.cases.usable, axis=0)

    @cached_property
    def unusual(self) -> pd.Series:
        """True or False for each case, or NA if it has no result or cannot be checked."""
        usable, unusual = self.cases.usable, pd.Series(pd.NA, self.cases.features.index, dtype="boolean")
        if self.envelope and usable.any():
            numbers = [block.name for block in self.encoder.numbers]
            is_outside = self.envelope.excludes(self.cases.X[usable], self.filled_in[usable].to_numpy().mean(axis=1))
            unusual[usable] = is_outside | self.out_of_range.loc[usable, numbers].any(axis=1).to_numpy()
        return unusual

    def columns(self) -> pd.DataFrame:
        named = {"filled_in": _names(self.filled_in), "out_of_range": _names(self.out_of_range)}
        return pd.DataFrame(named | {"unusual": self.unusual})

    def notes(self, n_training_rows: int) -> list[str]:
        """Notes on the columns that look like mistakes. A row a little past the training rows needs only its mark."""
        if self.envelope is None:
            return []
        # A few training rows leave room beyond them.
        often = max(OFTEN_ROWS, len(self.cases.X) * max(OFTEN_SHARE, 20 / n_training_rows))
        notes = []
        for block in self.encoder.blocks:
            own = self.cases.X[:, self.encoder.places[block.name]]
            notes += block.notes_on_range(own, self.cases.table[block.name], often)
        return notes


def describe_unusual(count: int | None) -> str:
    return f"{counted(count, 'row is', 'rows are')} marked as unusual: unlike the training rows." if count else ""


def _names(marked: pd.DataFrame) -> pd.Series:
    """Each row's marked columns as one text."""
    rows, names = marked.any(axis=1).to_numpy(), pd.Series("", marked.index, dtype="str")
    patterns, places = np.unique(marked.to_numpy(bool)[rows], axis=0, return_inverse=True)
    names[rows] = np.array(["; ".join(marked.columns[pattern]) for pattern in patterns], dtype=object)[places]
    return names
