"""Release 0.3's project opens whole. The files that it wrote are never regenerated."""

import json
from pathlib import Path

import pytest
from released.comparing import assert_alike, leaves

from probml_core.project import load_project

PROJECT = Path(__file__).with_name("reviews_0_3.probmlproj")

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def figures(project):
    def of_run(run):
        X = run.split.all_features()[:4]
        return {
            "settings": run.settings,
            "scores": run.all_scores["learned"].dropna().to_dict(),
            "predictions": run.predictor.predict(X).tolist(),
            "distances": [own.model.metric.pairwise_distances(X)[0].tolist() for own in (run, run.at_dial(0.9))],
        }

    return {
        "first rows": project.dataset.table.to_frame(3).astype(str).to_dict("list"),
        "raters": list(project.dataset.targets.raters),
        "labels": project.dataset.targets.probabilities[:6].tolist(),
        "runs": list(map(of_run, project.runs)),
    }


def test_a_project_of_texts_and_dates_with_a_rater_left_out_opens_whole():
    pinned = json.loads(PROJECT.with_suffix(".json").read_text())
    assert_alike(leaves(figures(load_project(PROJECT))), leaves(pinned))
