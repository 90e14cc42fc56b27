"""`probml compare`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from probml_core.cli.datasets import dataset_from
from probml_core.cli.files import check_output
from probml_core.cli.messages import echo
from probml_core.cli.study_file import complete, leading_score, refusal_to_extend
from probml_core.errors import InputError
from probml_core.evaluation.scores import SCORES
from probml_core.inspection.study_view import StudyView, describe_source
from probml_core.studies import designs, findings
from probml_core.studies.noise import NOISE_KINDS, Noise
from probml_core.studies.plan import Conditions
from probml_core.studies.results_file import open_results
from probml_core.wording import joined


def compare(output: Path, **flags: Any) -> None:
    check_output(output, flags["table"], flags["group_table"], flags["answers"], flags["unmatched"])
    dataset = dataset_from(flags)
    noise = flags["noise"] and Noise(flags["noise"][0], flags["noise"][1], flags["seed"], flags["noise_on"])
    conditions = Conditions(flags["held_out"], flags["seed"], noise)
    targets = NOISE_KINDS[noise.kind].labels_after(dataset.targets) if noise else dataset.targets
    seen = conditions.clean.split(dataset).train.labelled()
    methods, sizes = designs.with_reference(flags["methods"], designs.COMPARED_BY_DEFAULT, targets), flags["sizes"]
    study = designs.comparison(
        methods, sizes or designs.training_sizes(seen)[1], len(seen), flags["repeats"], conditions
    )
    study = replace(study, tune=flags["tune"])
    with open_results(output, dataset, study) as file:
        complete(file, flags)
        results, refusal = file.own_rows(), refusal_to_extend(file)
    if refusal and results.empty:
        raise InputError(refusal)
    score = leading_score(study, results)
    if (score := flags["rank_by"] or score) not in (scores := findings.available_scores(study, results)):
        raise InputError(f"These labels give no {score}. The fits are saved: rank them by one of {joined(scores)}.")
    view = StudyView.of(study, results, score, targets)
    ranked = f"With {study.scenarios[-1].train_size or 'all'} training rows. {SCORES[score].meaning}"
    echo(f"{' '.join(view.sentences)}\n\n{view.table.to_string(index=False)}\n")
    echo(f"{describe_source(replace(study, is_of_0_2=file.is_outdated), dataset)} {ranked}")
    if refusal:
        raise InputError(refusal)
