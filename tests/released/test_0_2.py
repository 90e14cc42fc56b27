"""Release 0.2's projects open whole, and its programs run. The files that it wrote are never regenerated."""

import json
from pathlib import Path

import pytest
from released.program_0_2 import PARTS, figures

from probml_core.errors import InputError
from probml_core.model import fit_model
from probml_core.project import load_project, save_project

HERE = Path(__file__).parent
PROJECTS = sorted((HERE / "projects_0_2").glob("*.probmlproj"))

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def undocumented(project):
    """All that is read from a project by names that may change."""

    def of_run(run):
        X = run.split.all_features()[:4]
        return {
            "settings": run.settings,
            "made from": run.source,
            "predictions": run.row_model.predict(X).tolist(),
            "distances": run.learner.pairwise_distances(X)[0].tolist(),
        }

    def of_study(result):
        design = [result.study.purpose, list(result.study.methods), result.study.repeats]
        return {"design": design, "rows": [dict(row) for row in result.rows]}

    return {
        "first rows": project.dataset.table.to_frame(3),
        "labels": project.dataset.targets.probabilities[:6].tolist(),
        "runs": [of_run(run) for run in project.runs],
        "studies": [of_study(result) for result in project.studies],
    }


def refitted(run, rows):
    try:
        return fit_model(run).predict(rows).tolist()
    except InputError:
        return "refused"


def project_figures(project):
    found = undocumented(project)
    rows = found.pop("first rows")
    for run, own in zip(project.runs, found["runs"], strict=True):
        own["scores"] = {name: scores.dropna().to_dict() for name, scores in run.all_scores.iterrows()}
        own["advice"] = str(run.advice)
        own["verdict"] = f"{run.verdict.headline} {run.verdict.evidence}"
        own["refitted"] = refitted(run, rows)
    return found | {
        "form": type(project.dataset.setup.label).__name__,
        "noise": str(project.conditions.noise),
        "answers": {table: [list(answer) for answer in answers] for table, answers in project.answers.items()},
        "notes": list(project.notes),
    }


def pinned_for(path):
    pinned = json.loads(path.with_suffix(".json").read_text())
    for study in pinned["studies"]:
        if study["design"][0] == "sweep":
            # A sweep's share error was that of the one fixed predictor, which has a name of its own everywhere else.
            for row in study["rows"]:
                if "share_error" in row:
                    row["metric_share_error"] = row.pop("share_error")
        # A row may lose this, since there is only one way left to choose the dial.
        for row in study["rows"]:
            del row["dial_by"]
    return pinned


def leaves(value, path=""):
    """An empty list is a leaf, so that it has to stay empty."""
    if not isinstance(value, dict | list) or not value:
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: leaf for key, item in items for name, leaf in leaves(item, f"{path}/{key}").items()}


def assert_has_figures(found, pinned):
    """There may be more, such as a new score."""
    found, expected = leaves(found), leaves(pinned)
    for name, leaf in expected.items():
        if isinstance(leaf, float):
            expected[name] = pytest.approx(leaf, rel=1e-5, abs=1e-9, nan_ok=True)
    assert {name: found.get(name, "absent") for name in expected} == expected


@pytest.mark.parametrize("path", PROJECTS, ids=lambda path: path.stem)
def test_a_project_opens_whole_and_can_be_saved_again(path, tmp_path):
    project = load_project(path)
    assert_has_figures(project_figures(project), pinned_for(path))
    save_project(project, tmp_path / "again.probmlproj")
    assert_has_figures(project_figures(load_project(tmp_path / "again.probmlproj")), pinned_for(path))


@pytest.mark.parametrize("part", PARTS)
def test_a_program_gets_the_same_figures(part):
    assert_has_figures(figures(part), json.loads((HERE / "figures_0_2.json").read_text())[part])
