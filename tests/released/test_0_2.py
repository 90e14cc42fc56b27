"""Release 0.2's projects open whole, and its programs run. The files that it wrote are never regenerated."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from released.comparing import assert_alike, leaves
from released.program_0_2 import PARTS, figures

from probml_core.cli import main
from probml_core.errors import InputError
from probml_core.evaluation.caveats import OUTDATED
from probml_core.evaluation.comparison import LOOK_UNLIKE, SLIGHT_GAIN, TELL_LITTLE
from probml_core.inspection.study_view import StudyView
from probml_core.model import fit_model
from probml_core.project import load_project, save_project
from probml_core.studies.alternative import has_alternative
from probml_core.studies.run import train
from probml_core.studies.runner import tidy

HERE = Path(__file__).parent
PROJECTS = sorted((HERE / "projects_0_2").glob("*.probmlproj"))
RESERVATIONS = (TELL_LITTLE, SLIGHT_GAIN, LOOK_UNLIKE)
# These parts split a table, and its rows are now dealt by their values, as another seed would have dealt them.
ON_ANOTHER_SPLIT = {
    "front_page",
    "frame_to_model",
    "estimator_with_y",
    "run_and_new_rows",
    "teaching_a_run",
    "precinct_totals",
    "label_forms",
}
# The other split tunes to another dial, reorders the matches and flags other shares. The notes differ.
MOVED = {
    "front_page": "matches|coordinates",
    "frame_to_model": "notes|matches/match_(id|votes)",
    "run_and_new_rows": "saved thresholds/[5-9]|batch/4",
}

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def undocumented(project):
    """All that is read from a project by names that may change."""

    def of_run(run):
        X = run.split.all_features()[:4]
        return {
            "settings": run.settings,
            "made from": run.source,
            "predictions": run.predictor.predict(X).tolist(),
            "distances": run.model.metric.pairwise_distances(X)[0].tolist(),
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
        "answers": {table: [list(answer[:5]) for answer in answers] for table, answers in project.answers.items()},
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


def assert_opens_with(found, pinned):
    """There may be more, such as a new score. A model that is saved from a run is a new one, and only near."""
    found, expected = leaves(found), leaves(pinned)
    for name, leaf in expected.items():
        if name.endswith("/advice") and str(found.get(name)).startswith(RESERVATIONS):
            expected[name] = found[name].partition("\n")[0] + leaf[leaf.index("\n") :]
    refitted = {name: expected.pop(name) for name in list(expected) if "/refitted/" in name}
    assert_alike(found, expected)
    if pinned["noise"] == "None":
        assert_alike(found, refitted, on_another_split=True)
    else:  # The noise falls on other rows.
        assert all(0 < found[name] < 1 for name in refitted)


@pytest.mark.parametrize("path", PROJECTS, ids=lambda path: path.stem)
def test_a_project_opens_whole_and_can_be_saved_again(path, tmp_path):
    project = load_project(path)
    # Whatever the first opening lost would be missing after the second too.
    save_project(project, tmp_path / "again.probmlproj")
    assert_opens_with(project_figures(load_project(tmp_path / "again.probmlproj")), pinned_for(path))


@pytest.mark.parametrize("part", PARTS)
def test_a_program_gets_the_same_figures(part):
    pinned = json.loads((HERE / "figures_0_2.json").read_text())[part]
    expected = {name: leaf for name, leaf in leaves(pinned).items() if not re.match(f"/({MOVED.get(part)})", name)}
    found = leaves(figures(part))
    if part == "teaching_learners":
        predictions = {name: expected.pop(name) for name in list(expected) if re.match("/predict|/warm", name)}
        assert {name: found[name] for name in predictions} == pytest.approx(predictions, abs=0.01)  # The floor.
    assert_alike(found, expected, on_another_split=part in ON_ANOTHER_SPLIT)


@pytest.mark.parametrize(
    ("name", "command", "score"),
    [
        (
            "concrete",
            "sweep concrete.csv --score strength_mpa --noise flip --level 0 --level 0.2 --method inml",
            "triplet_agreement",
        ),
        (
            "voters",
            "sweep voters.csv --group state --share state_share --truth voted_trump "
            "--noise poll --level 30 --method proportion",
            "pair_auc",
        ),
        (
            "compare_heart",
            "compare heart.csv --classes narrowed_arteries --method proportion --method grml --size 100",
            "pair_auc",
        ),
    ],
)
def test_a_results_file_is_shown_whole_and_never_extended(name, command, score, tmp_path, capsys):
    content, path = (HERE / "sweeps_0_2" / f"{name}.csv").read_bytes(), tmp_path / "results.csv"
    path.write_bytes(content)
    verb, table, *flags = command.split()
    arguments = [verb, str(HERE.parents[1] / "sample_data" / table), *flags, "-o", str(path)]
    main([*arguments, "--repeats=2"])
    printed = capsys.readouterr().out
    for mean in pd.read_csv(path).groupby(["method", "level"], dropna=False)[score].mean():
        assert f"{mean:.3f}".rstrip("0") in printed
    with pytest.raises(SystemExit):
        main([*arguments, "--repeats=3"])
    assert "Name a new file" in capsys.readouterr().err and path.read_bytes() == content


def test_a_run_that_counted_a_patients_own_rows_says_so_and_its_model_has_the_right_scores():
    (run,) = load_project(HERE / "patients_0_2.probmlproj").runs
    model = fit_model(run)
    assert OUTDATED in run.warnings and OUTDATED not in model.about["warnings"]
    again = train(run.split.dataset, run.training, run.conditions)
    assert model.about["scores"]["outcome"] == pytest.approx(again.all_scores.loc["outcome"].to_dict(), abs=1e-3)
    assert model.about["scores"]["outcome"]["euclidean"] != run.scores.loc["outcome", "euclidean"]


def test_a_sweep_that_counted_a_patients_own_rows_says_so_also_after_it_is_saved_again(tmp_path):
    save_project(load_project(HERE / "patients_0_2.probmlproj"), tmp_path / "again.probmlproj")
    project = load_project(tmp_path / "again.probmlproj")
    ((_, study, rows),) = project.studies
    assert min(row["outcome"] for row in rows) > 0.7, "The labels were drawn at random for each patient."
    assert OUTDATED in StudyView.of(study, tidy(rows), "outcome", project.dataset.targets).sentences
    assert not has_alternative(project.runs[0])


def test_a_run_that_took_a_patient_for_a_feature_opens_as_it_was_and_its_model_keeps_the_patient_together():
    (run,) = load_project(HERE / "visits_0_2.probmlproj").runs
    assert run.split.columns == ["a", "b", "c", "patient", "place"]
    assert run.scores.loc["prediction_error", "learned"] == pytest.approx(0.211169, abs=1e-6)
    assert OUTDATED in run.at_dial(0.5).warnings
    model = fit_model(run)
    assert model.encoder.columns == ["a", "b", "c"] and "one “patient”" in model.about["split"]


def test_text_and_dates_that_were_kept_stay_the_categories_that_they_were():
    (run,) = load_project(HERE / "kept_text_0_2.probmlproj").runs
    assert run.split.train.X.shape == (14, 29)
    assert run.scores.loc["prediction_error", "learned"] == pytest.approx(0.282209, abs=1e-6)


MISREAD = json.loads((HERE / "misread_0_2" / "figures.json").read_text())


@pytest.mark.parametrize("name", MISREAD)
def test_a_project_of_a_file_that_is_now_read_otherwise_keeps_its_results_and_says_so(name, tmp_path):
    save_project(load_project(HERE / "misread_0_2" / f"{name}.probmlproj"), tmp_path / "again.probmlproj")
    project = load_project(tmp_path / "again.probmlproj")
    (run,), pinned = project.runs, MISREAD[name]
    assert np.nansum(project.dataset.labels, axis=0) == pytest.approx(pinned["labels"], abs=1e-5)
    scores = run.all_scores["learned"].dropna().to_dict()
    assert len(shared := scores.keys() & pinned["scores"].keys()) >= len(pinned["scores"]) - 1
    assert {key: scores[key] for key in shared} == pytest.approx(
        {key: pinned["scores"][key] for key in shared}, abs=1e-5
    )
    assert ("Read it anew" in " ".join(run.warnings)) == (name != "fewer_raters")
