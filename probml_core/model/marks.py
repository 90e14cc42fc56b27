"""What is said beside each scored row: which columns were filled in or out of range, and whether it is unusual."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from probml_core.model.envelope import Envelope
from probml_core.tables.encoding import Encoding
from probml_core.tables.intake import Cases
from probml_core.wording import counted, listed, quoted

# A column gets a note of its own once it is past the training rows in this many rows, and in this share of them.
OFTEN_ROWS, OFTEN_SHARE = 3, 0.1


@dataclass(frozen=True, eq=False)
class Marks:
    """Without an envelope, only blanks and new categories can be told."""

    cases: Cases
    encoding: Encoding
    envelope: Envelope | None

    @cached_property
    def filled_in(self) -> pd.DataFrame:
        """For each case and column."""
        return self.encoding.blanks(self.cases.features).mul(self.cases.usable, axis=0)

    @cached_property
    def out_of_range(self) -> pd.DataFrame:
        """The same. A category is out of range if training never saw it."""
        features, encoding = self.cases.features, self.encoding
        new = {name: ~encoding.pooled(name, features[name]).isin(levels) for name, levels in encoding.levels.items()}
        marked = pd.DataFrame(new, features.index).reindex(columns=encoding.columns, fill_value=False)
        if self.envelope:
            marked[list(encoding.medians)] = self.envelope.out_of_range(self.cases.X)
        return marked.mul(self.cases.usable, axis=0) & ~self.filled_in

    @cached_property
    def unusual(self) -> pd.Series:
        """True or False for each case, or NA if it has no result or cannot be checked."""
        usable, unusual = self.cases.usable, pd.Series(pd.NA, self.cases.features.index, dtype="boolean")
        if self.envelope and usable.any():
            unusual[usable] = self.envelope.unusual(self.cases.X[usable], self.filled_in[usable].to_numpy().mean(1))
        return unusual

    def columns(self) -> pd.DataFrame:
        named = {"filled_in": _names(self.filled_in), "out_of_range": _names(self.out_of_range)}
        return pd.DataFrame(named | {"unusual": self.unusual})

    def notes(self) -> list[str]:
        """On the columns that look like mistakes. A row a little past the training rows needs only its mark."""
        if self.envelope is None:
            return []
        notes, far_out = [], self.envelope.far_out_of_range(self.cases.X)
        # A few training rows leave room beyond them.
        often = max(OFTEN_ROWS, len(far_out) * max(OFTEN_SHARE, 20 / len(self.envelope.landmarks)))
        for place, (name, (low, high)) in enumerate(zip(self.encoding.medians, self.envelope.seen, strict=True)):
            numbers, is_far = self.cases.X[:, place], far_out[:, place]
            is_past = np.abs(numbers - (low + high) / 2) > 0.505 * (high - low) + 1e-6 * abs(high)
            if is_far.any() or is_past.sum() >= often:
                cells = self.cases.table[name].text[is_past if is_past.sum() >= often else is_far]
                notes.append(
                    f"In {counted(len(cells), 'row')}, first in row {cells.index[0]}, {quoted(name)} lies "
                    f"{'far ' if is_far.any() else ''}outside the training rows' {low:g} to {high:g}: "
                    f"{listed(cells.unique(), 3)}. Check the unit."
                )
        return notes


def describe_unusual(count: int | None) -> str:
    return f"{counted(count, 'row is', 'rows are')} marked as unusual: unlike the training rows." if count else ""


def _names(marked: pd.DataFrame) -> pd.Series:
    """Each row's marked columns as one text."""
    rows, names = marked.any(axis=1).to_numpy(), pd.Series("", marked.index, dtype="str")
    patterns, places = np.unique(marked.to_numpy(bool)[rows], axis=0, return_inverse=True)
    names[rows] = np.array(["; ".join(marked.columns[pattern]) for pattern in patterns], dtype=object)[places]
    return names
