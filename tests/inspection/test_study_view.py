import numpy as np
import pytest

from probml_core.inspection.study_view import StudyView
from probml_core.labels.targets import Targets
from probml_core.studies import designs
from probml_core.studies.runner import run_study
from probml_core.studies.study import Scenario, Study

COMPARISON = Study(("lda", "euclidean", "pca"), (Scenario(train_size=50),), repeats=3)


@pytest.fixture(scope="module")
def results(sample):
    return run_study(sample("concrete"), COMPARISON, 1)


def view(study, results):
    return StudyView.of(study, results, "triplet_agreement", Targets.of(np.zeros(1)))


def test_the_ranking_says_how_much_each_method_was_tuned(results):
    finished = view(COMPARISON, results)
    tuning = finished.table.set_index("Method")["Tuning"].to_dict()
    assert tuning == {"LDA": "9 settings", "Euclidean": "None", "PCA": "3 settings"}
    assert finished.table.set_index("Method")["Resemblance"].idxmax() == "Euclidean"
    assert "LDA ranks first" in finished.sentences[0]


def test_a_stopped_comparison_ranks_on_whole_repeats_and_claims_nothing(results):
    partial = view(COMPARISON, results[:8])
    assert partial.table["Repeats"].tolist() == [2, 2, 2]
    assert "after 8 of 9 fits" in partial.sentences[0] and "2 of 3 repeats" in partial.sentences[1]
    barely = view(COMPARISON, results[:2])
    assert barely.table.empty and "cannot be compared" in barely.sentences[1]


def test_a_stopped_sweep_states_no_breaking_point_and_no_costs(sample):
    study = designs.sweep(sample("concrete"), "gaussian", [0, 5], ["lda"], repeats=4, tune=False)
    results = run_study(sample("concrete"), study, 1)
    finished, stopped = view(study, results), view(study, results[:-1])
    assert "beats" in finished.sentences[1] and finished.table.iloc[0].tolist() == ["0", "Best"]
    assert "beats" not in " ".join(stopped.sentences) and stopped.table.empty
