"""A run after a turn of the dial or an answer, where that meets a stop, a project or too few rows."""

import pytest
from invariants.generator import make_table
from invariants.product import dataset_from
from invariants.switches import Switches

from probml_core.errors import InputError
from probml_core.evaluation.caveats import STOPS
from probml_core.model import fit_model
from probml_core.model_file import save_model
from probml_core.project import Project, load_project, save_project
from probml_core.studies.run import Training, train
from probml_core.teaching.answers import Pair


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    table = make_table(Switches())
    dataset = dataset_from(table.frame, table.setup, tmp_path_factory.mktemp("table") / "table.csv")
    return train(dataset, Training("inml", tune=False))


def reopened(run, folder):
    save_project(Project(run.split.dataset, runs=(run,)), folder / "work.probmlproj")
    return load_project(folder / "work.probmlproj").runs[0]


def pairs_of(rows):
    return [Pair(int(rows[place]), int(rows[place + 1]), place % 4 == 0) for place in range(0, len(rows) - 1, 2)]


def test_a_refit_that_is_stopped_while_it_judges_gives_a_model_that_says_so(run):
    model = fit_model(run.at_dial(0.5), lambda progress: True)
    assert STOPS["judging"] in model.about["warnings"] and model.about["parameters"]["shrinkage"] == 0.5


def test_a_project_keeps_scores_that_came_after_it_was_first_saved(run, tmp_path):
    dialled = run.at_dial(0.5)
    assert not reopened(dialled, tmp_path).is_judged
    dialled.judgement()
    assert reopened(dialled, tmp_path).is_judged


def test_a_dial_past_its_end_is_refused_in_a_reopened_run_too(run, tmp_path):
    with pytest.raises(InputError, match="amount"):
        reopened(run, tmp_path).at_dial(2)


def test_the_model_of_the_training_rows_is_not_saved(run, tmp_path):
    with pytest.raises(InputError, match="fit_model"):
        save_model(run.model, tmp_path / "model.probml")


def test_the_verdict_says_how_many_rows_the_answers_left(run):
    held_out = run.split.test.index
    assert f"leaves {len(held_out) - 20} of {len(held_out)}." in run.taught(pairs_of(held_out[:20])).basis


def test_with_no_row_left_nothing_is_said_for_or_against_the_metric(run):
    taught = run.taught(pairs_of(run.split.test.index))
    about = fit_model(taught).about
    assert about["advice"] == about["verdict"] and "no verdict" in about["advice"]
    assert not taught.advice.warns_against_predicting


def test_an_expert_who_cannot_tell_changes_no_score(run):
    first, second = run.split.test.index[:2].tolist()
    assert str(run.taught([Pair(first, second, None)]).advice) == str(run.advice)
