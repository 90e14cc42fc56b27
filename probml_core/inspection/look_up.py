"""New cases among a run's own rows: their predictions, their nearest past cases, and how firm those are.

It all comes from the model that is saved, and so is what `probml similar` gives.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.columns.cases import NewCases
from probml_core.evaluation.rows import Rows
from probml_core.inspection import resampling
from probml_core.inspection.past import Past
from probml_core.inspection.space import Spaces
from probml_core.model import Model
from probml_core.model.nearest import NeighbourIndex
from probml_core.model.similar import list_matches
from probml_core.progress import Callback, Reporter
from probml_core.studies.fitting import fit
from probml_core.studies.run import Run
from probml_core.tables.table import Table

N_REFITS = 10
# A match is firm if this share of the refits list it too.
FIRM = 0.8


class Firmness(NamedTuple):
    """For each case and rank, the share of refits that list the match too.

    `predictions` has a row for each refit, where held-out labels give no range.
    """

    stays: Array
    predictions: Array | None


@dataclass(frozen=True, eq=False)
class LookUp:
    """`cases` has a row for each new case, with its prediction, and `mapped` its coordinates or NaN."""

    spaces: Spaces
    past: Past
    new: NewCases
    cases: pd.DataFrame
    mapped: Array

    @classmethod
    def of(cls, spaces: Spaces, past: Past, table: Table) -> Self:
        model = past.model
        new = model.encoder.read(table)
        new.check_any_usable()
        cases = model.describe_cases(new, new.table.to_frame(), spaces.run.split.dataset.setup.id)
        return cls(spaces, past, new, cases.reset_index(drop=True), model.place(new.X))

    @property
    def notes(self) -> list[str]:
        return self.past.model.notes_on(self.new)

    @property
    def placed(self) -> Array:
        """The cases that could be read."""
        return np.flatnonzero(self.new.usable)

    def name(self, case: int) -> str:
        id, table = self.spaces.run.split.dataset.setup.id, self.new.table
        column = table.find(id) if id else None
        return str((column and column.text.iloc[case]) or f"row {table.row_numbers[case]}")

    def nearest(self, case: int, count: int) -> pd.Series:
        """The distances of the nearest past cases, indexed by row."""
        (rows,), (distances,) = self.past.search.nearest(self.mapped[[case]], count)
        return pd.Series(distances, rows)

    def on_the_map(self, case: int) -> Array:
        """Where the run's own metric, whose map is on show, puts a case."""
        model = self.spaces.run.model
        return self.spaces.after.flat.place(model.place(model.encoder.encode(self.new.features.iloc[[case]])))

    def matches(self, count: int, firmness: Firmness | None = None) -> pd.DataFrame:
        """The list of `probml similar`, with each match's label and, if known, the share of refits that keep it."""
        dataset = self.spaces.run.split.dataset
        cells, targets = dataset.table.to_frame(), dataset.targets
        if dataset.setup.id:
            cells = cells.drop(columns=dataset.table[dataset.setup.id].name)
        answers = targets.answers_column("answers", np.arange(len(cells)))
        labels = pd.DataFrame({**dataset.naming.in_columns(self.spaces.labels), **answers}, cells.index)
        cells = labels.join(cells.rename(columns={name: f"{name} (input)" for name in labels}))
        cells = self.past.model.faces(dataset.table).first_in(cells)
        matches = list_matches(self.cases, self.mapped, self.past.search, dataset.ids, cells, count)
        if firmness:
            matches.insert(matches.columns.get_loc("closeness") + 1, "stays_in_refits", np.nan)
            matches.loc[matches["rank"].notna(), "stays_in_refits"] = firmness.stays[self.placed].ravel()
        return matches

    def firmness(self, refits: Sequence[tuple[Model, Rows]], count: int, callback: Callback | None = None) -> Firmness:
        """The refits may be from before a turn of the dial or an answer, and are brought to the run's plan."""
        X, placed, reporter = self.new.X, self.placed, Reporter(callback)
        listed = self.past.search.nearest(self.mapped[placed], count)[0]
        kept, predictions = np.zeros((len(X), listed.shape[1])), []
        for done, (earlier, rows) in enumerate(refits, 1):
            model = fit(self.spaces.run.plan, rows, like=earlier)
            near = NeighbourIndex(model.place(self.past.cases.X)).nearest(model.place(X[placed]), count)[0]
            kept[placed] += (listed[:, :, None] == near[:, None, :]).any(axis=2)
            if self.past.model.label_range is None:
                predictions.append(model.probabilities(X))
            reporter("working", done / len(refits))
        return Firmness(kept / len(refits), np.array(predictions) if predictions else None)


def refit_to_resamples(run: Run, callback: Callback | None = None) -> list[tuple[Model, Rows]]:
    return list(resampling.refits(run, run.whole_split().train, N_REFITS, callback))
