"""Predicted probabilities by group, and from refits."""

from itertools import chain

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.inspection.resampling import refits
from probml_core.labels.arrays import one_class
from probml_core.progress import Callback
from probml_core.studies.run import Run

N_RESAMPLES = 20


def group_table(run: Run, of_class: int = 0) -> pd.DataFrame:
    """Every group's size, share, predicted share and residual. One without a share is predicted too."""
    parts, names = [], run.split.case_names()
    for side, rows in (("training", run.split.train), ("scoring", run.split.test)):
        predicted, own, has_share = (
            one_class(run.predictor.predict(rows.X), of_class),
            names[rows.index],
            rows.targets.labelled,
        )
        # Noise may have filed rows under another group, so a group is named after its commonest member.
        commonest = pd.DataFrame({"number": rows.targets.cases, "name": own}).value_counts().reset_index()
        errors = rows.targets.of_class(of_class).errors(predicted)
        errors = errors.assign(group=commonest.groupby("number")["name"].first(), used_for=side)
        parts.append(errors.loc[pd.unique(rows.labelled().in_table_order().targets.cases)])
        without = pd.Series(predicted[~has_share]).groupby(own[~has_share]).agg(["size", "mean"])
        parts.append(without.rename(columns={"mean": "predicted"}).assign(group=without.index, used_for="no share"))
    table = pd.concat(parts, ignore_index=True).rename(columns={"label": "share", "predicted": "predicted_share"})
    return table[["group", "used_for", "size", "share", "predicted_share", "residual"]]


def resampled_predictions(run: Run, callback: Callback | None = None) -> Array:
    """Every row's probability from the run, and then from refits to resampled training groups.

    The shape is (1 + refits, n_rows), with a last axis for several classes. The callback may stop the refits.
    """
    X, again = run.split.all_features(), refits(run, run.split.train, N_RESAMPLES, callback)
    models = chain([run.model], (model for model, _ in again))
    return np.array([model.probabilities(X).astype(np.float32) for model in models])
