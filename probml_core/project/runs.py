"""A run as plain values, and back. Its rows are not kept, since the table and the seeds give them again."""

from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.evaluation.held_out import HeldOut
from probml_core.evaluation.rows import Rows
from probml_core.evaluation.split import Split
from probml_core.evaluation.standing import Standing
from probml_core.fitted.frozen import Frozen, RowLookup
from probml_core.fitted.metric import MAPPED, Mahalanobis, Metric
from probml_core.inspection.maps import coordinates
from probml_core.learners.euclidean import Euclidean
from probml_core.studies.run import Run
from probml_core.tables.dataset import Dataset

AS_THEY_ARE = (
    "conditions",
    "training",
    "parameters",
    "test_predictions",
    "yardstick",
    "notes",
    "stopped_in",
    "seconds",
)


def kept_run(run: Run) -> dict[str, Any]:
    def frozen(metric: Metric) -> Frozen | None:
        return Frozen.of(metric, with_dial=bool(run.method.dial)) if isinstance(metric, Mahalanobis) else None

    if run.mahalanobis:
        fitted: dict[str, Any] = {"learner": frozen(run.learner), "row_model": run.row_model}
    else:
        X = run.split.all_features()
        fitted = {"coordinates": coordinates(run.learner, X), "predictions": run.row_model.predict(X)}
    return {
        **{name: getattr(run, name) for name in AS_THEY_ARE},
        **fitted,
        "sums": _sums(run.split),
        "scored_rows": run.scored_rows.index,
        "judged": [[(frozen(fit.metric), fit.train.index, fit.test.index) for fit in own] for own in run.judged],
        "standing": run.standing.entries,
        "history": {name: values.to_numpy() for name, values in run.history.items()},
    }


def restored_run(kept: dict[str, Any], dataset: Dataset) -> Run | None:
    """None if the dataset no longer gives the rows that the run had."""
    split = kept["conditions"].split(dataset)
    if (sums := _sums(split)).shape != kept["sums"].shape or not np.allclose(sums, kept["sums"]):
        return None
    is_whole = len(kept["judged"]) == len(kept["judged"][0]) == 1
    splits = [split, *(() if is_whole else chain(*kept["conditions"].repeats(split)))]

    def fit(metric: Frozen | None, train: Array, test: Array) -> HeldOut | None:
        # A stopped run was judged on a sample of its split's rows.
        own = [split] if is_whole else [each for each in splits[1:] if np.array_equal(each.test.index, test)]
        return HeldOut(metric or MAPPED, _among(own[0].train, train), _among(own[0].test, test)) if own else None

    judged = [[fit(*each) for each in own] for own in kept["judged"]]
    if not all(chain(*judged)):
        return None
    if "learner" in kept:
        learner, row_model = kept["learner"], kept["row_model"]
    else:
        learner = row_model = RowLookup(split.all_features(), kept["coordinates"], kept["predictions"])
    return Run(
        **{name: kept[name] for name in AS_THEY_ARE},
        split=split,
        learner=learner,
        euclidean=Euclidean().fit(split.train.labelled().X),
        row_model=row_model,
        scored_rows=_among(split.test, kept["scored_rows"]),
        judged=[list(filter(None, own)) for own in judged],
        standing=Standing(kept["standing"]),
        history=pd.DataFrame(kept["history"]),
    )


def _among(rows: Rows, index: Array) -> Rows:
    return rows if len(index) == len(rows) else rows.take(np.isin(rows.index, index))


def _sums(split: Split) -> Array:
    """Of each side's places, features and labels."""
    sides = (np.column_stack([rows.index, rows.X, rows.labels]) for rows in (split.train, split.test))
    return np.array([np.nansum(side, axis=0) for side in sides])
