"""What was released keeps working, with today's defaults. The files beside this one are never regenerated."""

import json
import shlex
from pathlib import Path

import pandas as pd
import pytest
from released.comparing import assert_alike, leaves
from released.program import PARTS, SAMPLES, SETUPS, figures

from probml_core.cli import main
from probml_core.project import load_project
from probml_core.teaching.answers import Feedback

HERE = Path(__file__).parent
PINNED = json.loads((HERE / "figures.json").read_text())
# What the same program gave with release 0.2, where that release's new defaults moved a figure.
MOVED_BY_0_2 = json.loads((HERE / "figures_moved_by_0_2.json").read_text())
# These parts split a table, and its rows are now dealt by their values, as another seed would have dealt them.
ON_ANOTHER_SPLIT = {"what_if", "label_forms", "studies", "commands", *SETUPS}
SWEEPS = {
    "lung_nodules": "--votes malignant_votes --total votes --keep-together patient --noise raters --level 3 --level 1",
    "voters": "--group state --share state_share --truth voted_trump --noise poll --level 30",
    "heart": "--classes narrowed_arteries --noise merge --level 2",
}


@pytest.mark.parametrize("part", PARTS)
def test_a_program_for_release_0_1_gets_the_figures_of_release_0_2(part):
    found = leaves(figures(part), part)
    expected = {name: MOVED_BY_0_2.get(name, leaf) for name, leaf in leaves(PINNED[part], part).items()}
    columns = [name for name in found if "/columns/" in name]
    assert {expected.pop(name) for name in columns if name in expected} <= {found[name] for name in columns}
    if part == "commands":
        del expected["commands/sweep/2"]  # A fingerprint, which now covers the split too.
    assert_alike(found, expected, on_another_split=part in ON_ANOTHER_SPLIT)


@pytest.mark.parametrize("name", SWEEPS)
def test_a_sweep_of_release_0_1_is_shown_whole_and_never_extended(name, tmp_path, capsys):
    content, path = (HERE / "sweeps" / f"{name}.csv").read_bytes(), tmp_path / "results.csv"
    path.write_bytes(content)
    stored = pd.read_csv(path)
    methods = [f"--method={method}" for method in stored["method"].unique()]
    command = ["sweep", str(SAMPLES / f"{name}.csv"), *shlex.split(SWEEPS[name]), *methods, "-o", str(path)]
    main([*command, "--repeats=2"])
    printed = capsys.readouterr()
    score = "triplet_agreement" if name == "lung_nodules" else "pair_auc"
    for mean in stored.groupby(["method", "level"])[score].mean():
        assert f"{mean:.3f}".rstrip("0") in printed.out
    assert "An earlier release wrote this file" in printed.err
    with pytest.raises(SystemExit):
        main([*command, "--repeats=3"])
    assert "Name a new file" in capsys.readouterr().err and path.read_bytes() == content


def project_figures(project):
    pairs = Feedback.of(project.answers["test.csv"], project.dataset).pairs

    def of_run(run):
        X = run.split.all_features()[:4]
        return {
            "settings": run.settings,
            "scores": run.scores["learned"].to_dict(),
            "predictions": run.predictor.predict(X).tolist(),
            "distances": run.model.learner.pairwise_distances(X)[0].tolist(),
        }

    return {
        "label": project.dataset.labels[5],
        "noise": str(project.conditions.noise),
        "pairs": [list(pair) for pair in pairs],
        "runs": list(map(of_run, project.runs)),
        "study": [row["triplet_agreement"] for row in project.studies[0].rows],
    }


@pytest.mark.parametrize("path", sorted((HERE / "projects").glob("*.probmlproj")), ids=lambda path: path.stem)
def test_a_project_of_each_format_opens_whole(path):
    expected = leaves(json.loads(path.with_suffix(".json").read_text()))
    assert leaves(project_figures(load_project(path))) == pytest.approx(expected)
