"""From a run to a model that can be saved."""

from dataclasses import replace
from typing import Any, cast

from probml_core.errors import InputError
from probml_core.evaluation import caveats
from probml_core.evaluation.held_out import fit_predictor
from probml_core.evaluation.split import Split, make_split
from probml_core.fitted.metric import Mahalanobis
from probml_core.fitted.predictor import Predictor, SavedPredictor
from probml_core.model import Model
from probml_core.model.drift import ColumnCounts
from probml_core.model.envelope import Envelope
from probml_core.progress import Callback, Reporter, ending_early_when
from probml_core.studies.fitting import fit
from probml_core.studies.noise import blaming
from probml_core.studies.run import Run
from probml_core.tables.missing_codes import meant_for
from probml_core.tables.saved_setup import remember
from probml_core.tables.totals import as_people
from probml_core.teaching.pairs import teach


def refit(run: Run, callback: Callback | None = None) -> Model:
    if not run.method.can_be_saved:
        raise InputError(f"{run.method.title} cannot be saved. Choose a linear method or ProfileML.")
    if run.stopped_in in ("tuning", "fitting"):
        raise InputError("This fit was stopped early, so its scores would not describe a refitted model. Train again.")
    dataset, noise, reporter = run.split.dataset, run.conditions.noise, Reporter(callback)
    split = make_split(dataset, held_out=0, seed=run.conditions.seed, columns=run.split.columns)
    # Noise on features belongs to a what-if alone: a model has to take the real columns.
    rows = (split if noise and noise.changes_features else run.conditions.add_noise(split)).train
    with blaming(noise), ending_early_when(reporter.again):
        learner = fit(run.repeated(split), rows, reporter)
    endings = [caveats.STOPS["fitting"]] if reporter.stopped_in else caveats.fit_warnings(learner)
    about = _about(run) | {"warnings": list(dict.fromkeys([*endings, *run.caveats]))}
    taught = cast(Mahalanobis, teach(learner, split, run.pairs))
    return _model(run, split, taught, fit_predictor(learner, rows), about)


def as_it_stands(run: Run) -> Model:
    """The run's own metric and predictor, without a refit, so that new rows fit its map."""
    assert run.mahalanobis
    return _model(run, run.split, run.mahalanobis, run.row_model, remember(run.split.dataset))


def _model(run: Run, split: Split, learner: Mahalanobis, predictor: Predictor, about: dict[str, Any]) -> Model:
    dataset, numeric = split.dataset, split.encoding.medians
    treatments = dataset.table.by_column(dataset.setup.treat)
    treat = {column.name: how for column, how in treatments.items() if column.name in numeric}
    units = {name: unit for name in numeric if (unit := dataset.table[name].unit)}
    saved = cast(SavedPredictor, predictor)
    declared = {name: meant_for(dataset.table[name], dataset.table, dataset.setup.missing) for name in split.columns}
    missing = {name: list(values.values()) for name, values in declared.items() if values}
    model = Model(split.encoding, learner.fitted_map(), saved, treat, units, about, run.label_range)
    model = replace(
        model, classes=dataset.targets.class_names, missing=missing, record=dataset.record, scale=dataset.targets.scale
    )
    rows = split.train.labelled()
    features = dataset.candidates[split.columns].iloc[rows.index]
    blank_shares = split.encoding.blanks(features).to_numpy().mean(axis=1)
    envelope = Envelope.fit(rows.X, len(numeric), saved.landmarks, blank_shares)
    column_counts = ColumnCounts.fit(
        as_people(features, rows.targets),
        split.encoding,
        rows.targets.subjects if dataset.setup.keep_together else None,
    )
    return replace(model, envelope=envelope, column_counts=column_counts)


def _about(run: Run) -> dict[str, Any]:
    dataset, conditions = run.split.dataset, run.conditions
    return {
        "method": run.method.name,
        "parameters": run.parameters,
        **remember(dataset),
        "label_in_words": dataset.describe_label(),
        "labelled_rows": int(dataset.targets.labelled.sum()),
        "mean_label": dataset.targets.mean_label.tolist(),
        "held_out": conditions.held_out,
        "seed": conditions.seed,
        **({"stable_split": True} if conditions.stable else {}),
        **({"taught_pairs": len(run.pairs)} if run.pairs else {}),
        **({"added_labels": len(dataset.votes)} if dataset.votes else {}),
        **({"started_from": run.training.source.name} if run.training.source else {}),
        "noise": str(conditions.noise) if conditions.noise else None,
        "verdict": f"{run.verdict.headline} {run.verdict.evidence}",
        "advice": str(run.advice),
        "scores": {name: scores.dropna().to_dict() for name, scores in run.all_scores.iterrows()},
        **({"thresholds": run.thresholds.to_dict()} if run.thresholds else {}),
    }
