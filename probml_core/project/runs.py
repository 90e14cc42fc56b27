"""A run as plain values, and back. Its rows are not kept, since the table and the seeds give them again."""

from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.evaluation.rows import Rows
from probml_core.evaluation.scoreboard import LEARNED
from probml_core.evaluation.split import Split
from probml_core.fitted.lookup import RowLookup
from probml_core.fitted.predictor import Predictor
from probml_core.inspection.maps import coordinates
from probml_core.model import Model
from probml_core.project.stored_learner import StoredLearner
from probml_core.studies.fitting import LazyPredictor, fit
from probml_core.studies.folds import Fold, Folds, repeated_splits
from probml_core.studies.judging import Judgement, compare
from probml_core.studies.plan import Plan
from probml_core.studies.run import Run
from probml_core.tables.dataset import Dataset


def kept_run(run: Run) -> dict[str, Any]:
    """The learners are kept untaught, since the plan's pairs give the taught metric again."""
    plan, judgement, learner = run.plan, run.last_judgement, run.model.learner

    def stored(model: Model | None) -> StoredLearner | None:
        if model is None or not run.method.can_be_saved:
            return None
        return StoredLearner.of(model.learner, with_dial=bool(run.method.dial))

    if run.method.can_be_saved:
        fitted: dict[str, Any] = {"learner": stored(run.model), "row_model": run.predictor}
    else:
        X = run.split.all_features()
        fitted = {"coordinates": coordinates(learner, X), "predictions": run.predictor.predict(X)}
    return {
        "training": plan.training,
        "conditions": plan.conditions,
        "dial": plan.dial,
        "pairs": plan.pairs,
        "parameters": run.parameters,
        "notes": run.notes,
        "stopped_in": run.stopped_in,
        "seconds": run.seconds,
        "history": {name: values.to_numpy() for name, values in run.history.items()},
        "sums": _sums(run.split),
        "as_in_0_2": run.split.dataset.is_as_in_0_2,
        **fitted,
        "judged_at": (judgement.plan.dial, judgement.plan.pairs),
        "judged": [
            [(stored(fold.model), fold.train.index, fold.test.index) for fold in own] for own in judgement.folds
        ],
        "standing": judgement.comparison.entries,
        "yardstick": judgement.comparison.yardstick,
        "held_out_predictions": judgement.predictions,
        "outdated": judgement.is_outdated,
    }


def restored_run(kept: dict[str, Any], dataset: Dataset) -> Run | None:
    """The run, or None if the dataset no longer gives the rows that it had."""
    if "pairs" not in kept:
        kept = _as_format_2(kept, dataset)
    plan = Plan(kept["training"], kept["conditions"], kept["dial"], kept["pairs"])
    split = plan.conditions.split(dataset.rebuilt(as_in_0_2=True) if kept["as_in_0_2"] else dataset)
    sums = _sums(split)
    if sums.shape != kept["sums"].shape or not np.allclose(sums, kept["sums"]):
        return None
    if (folds := _folds(kept["judged"], split, plan)) is None:
        return None
    if "learner" in kept:
        learner, predictor = kept["learner"], kept["row_model"]
    else:
        learner, predictor = (RowLookup(split.all_features(), kept[name]) for name in ("coordinates", "predictions"))
    model = replace(_model(learner, predictor, split.train), parameters=kept["parameters"])
    judged = Plan(plan.training, plan.conditions, *kept["judged_at"])
    comparison = compare(judged, folds, kept["standing"], kept["yardstick"])
    return Run(
        plan,
        split,
        fit(plan, split.train, like=model),
        Judgement(judged, folds, comparison, kept["held_out_predictions"], kept["outdated"]),
        kept["notes"],
        kept["stopped_in"],
        kept["seconds"],
        pd.DataFrame(kept["history"]),
    )


def _as_format_2(kept: dict[str, Any], dataset: Dataset) -> dict[str, Any]:
    """Format 1 has no pairs, a dial among the parameters, and its rows as release 0.2 split and encoded them."""
    return kept | {
        "dial": None,
        "as_in_0_2": True,
        "pairs": (),
        "judged_at": (None, ()),
        "held_out_predictions": np.concatenate([scored.predictions for scored in kept["standing"][LEARNED][0]]),
        "outdated": was_scored_wrongly(dataset),
    }


def was_scored_wrongly(dataset: Dataset) -> bool:
    """Whether release 0.2 let related rows count for each other, or weighed precincts by their rows."""
    return bool(dataset.setup.keep_together or dataset.dependence or dataset.setup.people)


def _folds(kept: Any, split: Split, plan: Plan) -> Folds | None:
    is_whole = len(kept) == len(kept[0]) == 1
    repeated = [] if is_whole else chain(*repeated_splits(split, plan.conditions))
    by_held_out = {each.test.index.tobytes(): each for each in repeated}
    folds: list[list[Fold]] = []
    for repeat in kept:
        folds.append([])
        for learner, train, test in repeat:
            own = split if is_whole else by_held_out.get(test.astype(split.test.index.dtype).tobytes())
            if own is None:
                return None
            # A stopped run was judged on a sample of its split's rows.
            seen, unseen = _among(own.train, train), _among(own.test, test)
            folds[-1].append(Fold(seen, unseen, learner and _model(learner, LazyPredictor(learner, seen), seen)))
    return folds


def _model(learner: Any, predictor: Predictor, rows: Rows) -> Model:
    return Model(rows.encoder, learner, predictor, rows.targets.class_names, rows.targets.scale, learner=learner)


def _among(rows: Rows, index: Array) -> Rows:
    return rows if len(index) == len(rows) else rows.take(np.isin(rows.index, index))


def _sums(split: Split) -> Array:
    """The sums of each side's places, features and labels."""
    sides = (np.column_stack([rows.index, rows.X, rows.labels]) for rows in (split.train, split.test))
    return np.array([np.nansum(side, axis=0) for side in sides])
