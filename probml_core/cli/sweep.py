"""`probml sweep`."""

from pathlib import Path
from typing import Any

from probml_core.cli.datasets import dataset_from
from probml_core.cli.files import check_output
from probml_core.cli.messages import echo
from probml_core.cli.study_file import complete, leading_score, refusal_to_extend
from probml_core.errors import InputError
from probml_core.evaluation.scores import SCORES
from probml_core.studies import designs, findings
from probml_core.studies.results_file import open_results


def sweep(output: Path, **flags: Any) -> None:
    check_output(output, flags["table"], flags["group_table"], flags["answers"], flags["unmatched"])
    dataset = dataset_from(flags)
    study = designs.sweep(
        dataset,
        named=flags["noise_on"],
        **{name: flags[name] for name in ("noise", "levels", "methods", "repeats", "tune", "held_out", "seed")},
    )
    with open_results(output, dataset, study) as file:
        complete(file, flags)
        table, refusal = file.read(), refusal_to_extend(file)
    table = table[table["noise"] == flags["noise"]]
    if refusal and table.empty:
        raise InputError(refusal)
    score = leading_score(study, table)
    summary = findings.summarise(table, score, "level")
    echo(f"{SCORES[score].title}\n{summary.pivot(index='level', columns='method', values='mean').round(3)}\n")
    for method in study.methods:
        if method != findings.REFERENCE and method in set(table["method"]):
            echo(findings.describe_sweep(summary, method, flags["noise"]))
    if refusal:
        raise InputError(refusal)
