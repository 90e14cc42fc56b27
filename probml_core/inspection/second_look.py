"""Labels worth a second look: those that disagree most with what other rows predict."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.evaluation.rows import fold_indices
from probml_core.labels.naming import Naming
from probml_core.progress import Callback, Reporter
from probml_core.studies.fitting import fit
from probml_core.studies.run import Run

N_FOLDS = 5
MAX_FITTED_ROWS = 20_000


def second_look(run: Run, callback: Callback | None = None) -> pd.DataFrame:
    """Every labelled row, or group, with its label and a prediction made without it, most surprising first.

    The metric and the predictor are refitted on the other folds. `row` is a case's first row in the dataset.
    `label_before_noise` is NaN unless added noise changed the label. The callback may stop the work, and the folds that
    were not reached are then left out.
    """
    split, reporter = run.split, Reporter(callback)
    rows = split.train.joined(split.test).labelled()
    plan, predicted = replace(run.plan, pairs=()).settled(run.parameters), np.full(rows.labels.shape, np.nan)
    for fold, (seen, unseen) in enumerate(fold_indices(rows.targets, N_FOLDS, run.training.seed), 1):
        others = rows.take(seen).at_most(MAX_FITTED_ROWS, fold)
        try:
            model = fit(plan, others)
        except InputError:  # The other folds are too few, or all have one label.
            predicted[unseen] = others.targets.mean_label
        else:
            predicted[unseen] = model.probabilities(rows.X[unseen])
        if reporter("working", fold / N_FOLDS):
            break
    table = rows.targets.errors(predicted)
    table["row"] = pd.Series(rows.index).groupby(rows.targets.cases).min()
    table["id"], table["surprise"] = split.case_names()[table["row"]], rows.targets.surprise(table)
    table["label_before_noise"] = _before_noise(run, table["row"].to_numpy())
    labels = rows.targets.case_labels(), rows.targets.by_case(predicted)
    table["label"], table["predicted"] = (_in_one_column(split.dataset.naming, own) for own in labels)
    table = table[["row", "id", "size", "label", "predicted", "surprise", "label_before_noise"]].dropna(
        subset="surprise"
    )
    return table.sort_values("surprise", ascending=False, ignore_index=True)


def _before_noise(run: Run, rows: Array) -> Any:
    now, dataset = run.split.all_labels()[rows], run.split.dataset
    clean = run.conditions.clean.split(dataset).all_labels()[rows] if run.conditions.noise else now
    is_same = np.isclose(clean, now).reshape(len(rows), -1).all(axis=1)
    return pd.Series(_in_one_column(dataset.naming, clean)).mask(is_same).array


def _in_one_column(naming: Naming, labels: Array) -> Array:
    return np.array(naming.in_short(labels), object) if naming.is_unordered else naming.numbers(labels).round(3)
