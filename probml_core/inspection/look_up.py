"""New cases among a run's own rows: their predictions, their nearest past cases, and how firm those are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, cast

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.evaluation.held_out import fit_predictor
from probml_core.fitted.metric import Mahalanobis
from probml_core.fitted.predictor import Predictor
from probml_core.inspection import resampling
from probml_core.inspection.space import Spaces
from probml_core.model.nearest import NeighbourIndex
from probml_core.model.similar import list_matches
from probml_core.progress import Callback, Reporter
from probml_core.studies.refit import as_it_stands
from probml_core.studies.run import Run
from probml_core.tables.table import Table
from probml_core.teaching.pairs import teach

N_REFITS = 10
# A match is firm if this share of the refits list it too.
FIRM = 0.8


class Refit(NamedTuple):
    """It has a predictor only where held-out labels give no range."""

    metric: Mahalanobis
    predictor: Predictor | None


class Firmness(NamedTuple):
    """For each case and rank, the share of refits that list the match too. `predictions` has a row a refit."""

    stays: Array
    predictions: Array | None


@dataclass(frozen=True, eq=False)
class LookUp:
    """`cases` has a row for each new case, with its prediction. X is NaN for one that could not be read."""

    spaces: Spaces
    table: Table
    cases: pd.DataFrame
    X: Array
    mapped: Array
    notes: list[str]
    meaning: str

    @classmethod
    def of(cls, spaces: Spaces, table: Table) -> Self:
        run = spaces.run
        if (noise := run.conditions.noise) and noise.changes_features:
            raise InputError("The noise that is on changes the columns, so real cases do not fit in. Turn it off.")
        model = as_it_stands(run)
        (new := model.intake.read(table)).check_any_usable()
        cases = model.describe_cases(new, new.table.to_frame(), run.split.dataset.setup.id).reset_index(drop=True)
        return cls(spaces, new.table, cases, new.X, model.place(new.X), model.notes(new), model.describe_meaning())

    @property
    def placed(self) -> Array:
        """The cases that could be read."""
        return np.flatnonzero(~np.isnan(self.X[:, 0]))

    def name(self, case: int) -> str:
        id = self.spaces.run.split.dataset.setup.id
        column = self.table.find(id) if id else None
        return str((column and column.text.iloc[case]) or f"row {self.table.row_numbers[case]}")

    def nearest(self, case: int, count: int) -> pd.Series:
        """The distances of the nearest past cases, indexed by row."""
        (rows,), (distances,) = self.spaces.after.past.nearest(self.mapped[[case]], count)
        return pd.Series(distances, rows)

    def matches(self, count: int, firmness: Firmness | None = None) -> pd.DataFrame:
        """As `probml similar` lists them, with each match's label and, if known, the share of refits that keep it."""
        dataset, past = self.spaces.run.split.dataset, self.spaces.after.past
        cells = dataset.table.to_frame().drop(columns=[dataset.table[name].name for name in [dataset.setup.id] if name])
        labels = pd.DataFrame(dataset.targets.in_columns("label", self.spaces.labels), cells.index)
        if panel := dataset.targets.panel:
            labels["answers"] = panel.in_words(np.arange(len(cells)))
        cells = labels.join(cells.rename(columns={name: f"{name} (input)" for name in labels}))
        matches = list_matches(self.cases, self.mapped, past, dataset.ids, cells, count)
        if firmness:
            matches.insert(matches.columns.get_loc("closeness") + 1, "stays_in_refits", np.nan)
            matches.loc[matches["rank"].notna(), "stays_in_refits"] = firmness.stays[self.placed].ravel()
        return matches

    def firmness(self, refits: Sequence[Refit], count: int, callback: Callback | None = None) -> Firmness:
        listed = self.spaces.after.past.nearest(self.mapped[self.placed], count)[0]
        kept, run, reporter = np.zeros((len(self.X), listed.shape[1])), self.spaces.run, Reporter(callback)
        for done, (metric, _) in enumerate(refits, 1):
            taught = teach(metric if run.dial is None else metric.at_dial(run.dial), run.split, run.pairs)
            fitted = cast(Mahalanobis, taught).fitted_map()
            near = NeighbourIndex(fitted.transform(self.spaces.X)).nearest(
                fitted.transform(self.X[self.placed]), count
            )[0]
            kept[self.placed] += (listed[:, :, None] == near[:, None, :]).any(axis=2)
            reporter("working", done / len(refits))
        predictions = [predictor.predict(np.nan_to_num(self.X)) for _, predictor in refits if predictor]
        return Firmness(kept / len(refits), np.array(predictions) if predictions else None)


def refit_to_resamples(run: Run, callback: Callback | None = None) -> list[Refit]:
    again = resampling.refits(run, N_REFITS, callback)
    return [Refit(learner, None if run.label_range else fit_predictor(learner, rows)) for learner, rows in again]
