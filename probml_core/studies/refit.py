"""From a judged plan to a model that can be saved."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from probml_core.evaluation import caveats
from probml_core.evaluation.rows import Rows
from probml_core.evaluation.split import Split
from probml_core.fitted.predictor import Predictor
from probml_core.fitted.profile_map import ProfileMap
from probml_core.model import Model
from probml_core.model.drift import clumping_of
from probml_core.model.envelope import Envelope
from probml_core.model.overlap import RowSketch
from probml_core.parallel import one_blas_thread
from probml_core.progress import Reporter, ending_early_when
from probml_core.studies.fitting import fit, fitted_predictor
from probml_core.studies.judging import Judgement
from probml_core.studies.noise import blaming
from probml_core.studies.pseudo_inputs import without_borrowed_rows, without_rows
from probml_core.tables.dataset import Dataset
from probml_core.tables.saved_setup import remember
from probml_core.tables.totals import as_people


@one_blas_thread()
def refit(
    judgement: Judgement, parameters: dict[str, Any], whole: Split, warnings: Sequence[str], reporter: Reporter
) -> Model:
    """Fit the judged plan to all rows, with the parameters that it found, and add what that judgement says of it."""
    plan = judgement.plan
    with blaming(plan.conditions.noise), ending_early_when(reporter.again):
        model = fit(plan.settled(parameters), whole.train, reporter)
    endings = [caveats.STOPS["fitting"]] if reporter.stopped_in else model.fit_warnings
    about = _about(judgement, parameters, whole.dataset) | {"warnings": list(dict.fromkeys([*endings, *warnings]))}
    ranges = judgement.label_range, judgement.rating_range
    model = replace(model, learner=None, about=about, label_range=ranges[0], rating_range=ranges[1])
    rows, source = whole.train.labelled(), plan.training.source
    error = judgement.comparison.values(rows.targets.error)[0]
    model = _without_rows(model, rows, error, source_holds_rows=bool(source and source.model.holds_rows))
    return _with_checks(model, rows)


def _without_rows(model: Model, rows: Rows, error: float, *, source_holds_rows: bool) -> Model:
    squares = (rows.labels - rows.targets.mean_label) ** 2
    variance = float(np.average(squares, axis=0, weights=rows.targets.people).sum())
    predictor: Predictor = without_rows(fitted_predictor(model), rows.X, rows.targets.subjects, variance, error)
    if source_holds_rows:
        predictor = without_borrowed_rows(predictor)
    metric = model.fitted_map
    if isinstance(predictor, ProfileMap):
        metric = replace(metric, features=predictor)
    return replace(model, metric=metric, predictor=predictor, sketch=RowSketch.of(rows.looks))


def _with_checks(model: Model, rows: Rows) -> Model:
    """Add what new rows are checked against, one by one and as a batch."""
    predictor, features = model.saved_predictor, rows.table.features.iloc[rows.index]
    assert predictor is not None
    subjects = rows.targets.subjects
    one_for_each = np.unique(subjects, return_index=True)[1]
    encoder = model.encoder.with_extents(rows.X[one_for_each])
    encoder = encoder.with_counts(as_people(features[encoder.columns], rows.targets), len(one_for_each))
    blank_shares = encoder.filled_in(features).to_numpy().mean(axis=1)
    envelope = Envelope.fit(rows.X, blank_shares, predictor.landmarks, encoder)
    return replace(model, encoder=encoder, envelope=envelope, clumping=clumping_of(subjects))


def _about(judgement: Judgement, parameters: dict[str, Any], dataset: Dataset) -> dict[str, Any]:
    plan, comparison, thresholds = judgement.plan, judgement.comparison, judgement.thresholds
    conditions, source = plan.conditions, plan.training.source
    where_they_apply = {
        "stable_split": conditions.stable,
        "taught_pairs": len(plan.pairs),
        "added_labels": len(dataset.votes),
        "started_from": source and source.name,
        "thresholds": thresholds and thresholds.to_dict(),
    }
    return {
        "method": plan.method.name,
        "parameters": parameters,
        **remember(dataset),
        "label_in_words": dataset.describe_label(),
        "labelled_rows": int(dataset.targets.labelled.sum()),
        "mean_label": dataset.targets.mean_label.tolist(),
        "held_out": conditions.held_out,
        "seed": conditions.seed,
        "split": dataset.describe_split(),
        "noise": str(conditions.noise) if conditions.noise else None,
        "verdict": str(comparison.ordering) if comparison.n_splits else comparison.headline,
        "advice": str(comparison),
        "scores": {name: scores.dropna().to_dict() for name, scores in comparison.scores.iterrows()},
        **{name: value for name, value in where_they_apply.items() if value},
    }
