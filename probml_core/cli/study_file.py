"""What `probml sweep` and `probml compare` share: a study's fits, added to a file until none is missing."""

from functools import partial

import click
import pandas as pd
from tqdm import tqdm

from probml_core.cli.files import Flags
from probml_core.cli.messages import echo
from probml_core.studies import findings
from probml_core.studies.cluster import run_on_cluster
from probml_core.studies.results_file import ResultsFile
from probml_core.studies.runner import run_locally
from probml_core.studies.study import Study
from probml_core.wording import counted

OUTDATED = "An earlier release wrote this file, and scored some labels differently. Its results are shown as they are."


def complete(file: ResultsFile, flags: Flags) -> None:
    if file.is_outdated:
        echo(f"Note: {OUTDATED}", err=True)
        return
    missing, total = file.missing(), len(file.study.cells())
    echo(f"{file.dataset.describe_split()} {len(missing):,} of {total:,} fits are still to do.", err=True)
    if flags["scheduler"]:
        rows = run_on_cluster(file.dataset, file.study, missing, flags["scheduler"], partial(echo, err=True))
    else:
        rows = run_locally(file.dataset, file.study, missing, flags["jobs"] or -1)
    for _ in tqdm(file.append(rows), total=total, initial=total - len(missing), unit="fit", leave=False, disable=None):
        pass


def refusal_to_extend(file: ResultsFile) -> str:
    """Why an old results file cannot take the rest of the study, or nothing if it holds all of it."""
    if not (missing := file.missing()):
        return ""
    return (
        f"The file lacks {counted(len(missing), 'fit')} of this study, and none can be added to an earlier release's "
        "results. It is left as it is. Name a new file to run them all."
    )


def leading_score(study: Study, results: pd.DataFrame) -> str:
    """The score to report by. It also warns of the fits that failed."""
    for failure in findings.failures(results):
        echo(f"Warning: {failure}", err=True)
    if not (scores := findings.available_scores(study, results)):
        raise click.ClickException("No fit gave a score. See the warnings above.")
    return scores[0]
