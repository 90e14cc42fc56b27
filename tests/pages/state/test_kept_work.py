"""The workspace keeps what a visitor did, and a download holds what they meant it to."""

from contextlib import suppress
from dataclasses import replace

import pytest
from made_up import cases, csv_bytes, election, when_judging

from pages.parts.state.drafts import Upload
from pages.parts.state.saving import narrowed, other_files, project_of, workspace_of
from pages.parts.state.workspace import Workspace
from pages.parts.train.curves import comparable_runs
from probml_core.errors import InputError
from probml_core.project import from_bytes, to_bytes
from probml_core.studies.plan import Training
from probml_core.studies.run import train
from probml_core.studies.study import Study
from probml_core.teaching.answers import Answer

IDS = [f"c{row}" for row in range(60)]
FIRST, SECOND = (csv_bytes(cases(60, seed).assign(id=IDS)) for seed in range(2))
PEOPLE, RESULTS, _ = election(12, 10)


def upload(space, name, content, slot="main"):
    """Take a file in as the Data page does."""
    space.wants_own_file = True
    space.receive(slot, name, content)
    table, second = (
        space.uploads[each].reading.table if each in space.uploads else None for each in ("main", "second")
    )
    if table:
        space.open_tables(table, second)
        with suppress(InputError):
            space.set_up(space.draft.setup, space.conditions)
    space.note_step()
    return space


@pytest.fixture(scope="module")
def run():
    space = upload(Workspace(), "t.csv", FIRST)
    return train(space.dataset, Training("inml", tune=False), space.conditions, when_judging)


@pytest.fixture
def space(run):
    """A workspace that has uploaded “t.csv”, and trained on it."""
    space = Workspace()
    space.uploads["main"] = Upload.of(run.split.dataset.recipe.table)
    space.runs.append(run)
    return upload(space, "t.csv", FIRST)


def said(space):
    return [answer.answer for answer in space.feedback.usable]


def test_two_batches_of_one_name_each_keep_their_own_answers():
    space = upload(Workspace(), "t.csv", FIRST)
    space.answer(space.dataset, [Answer("c1", "", "100%")])
    assert not upload(space, "t.csv", SECOND).dataset.votes
    space.answer(space.dataset, [Answer("c1", "", "0%")])
    reopened = workspace_of(from_bytes(to_bytes(project_of(space))))
    assert said(reopened) == ["0%"] and said(upload(reopened, "t.csv", FIRST)) == ["100%"]


def test_undo_walks_back_through_changes_of_mind():
    space, left = upload(Workspace(), "t.csv", FIRST), []
    for word in ("alike", "not alike", "alike"):
        space.answer(space.dataset, [Answer("c1", "c2", word)])
    for _ in range(3):
        space.undo_answer(space.dataset, space.feedback.usable[-1])
        left.append(said(space))
    assert left == [["not alike"], ["alike"], []]


def test_a_second_table_stays_only_with_a_version_of_its_main_one():
    space = upload(upload(Workspace(), "people.csv", csv_bytes(PEOPLE)), "results.csv", csv_bytes(RESULTS), "second")
    assert upload(space, "more people.csv", csv_bytes(PEOPLE[1:])).dataset.second
    assert upload(space, "patients.csv", FIRST).dataset.second is None and "second" not in space.uploads
    space.undo()
    assert space.dataset.second.name == space.uploads["second"].name == "results.csv"


@pytest.mark.parametrize("bad", [b"\0\1", b"a,b\n1,2\n3,"], ids=["unreadable", "unusable"])
def test_one_undo_passes_any_number_of_bad_uploads(space, bad):
    for count in range(7):
        upload(space, "bad.csv", bad + str(count).encode())
    space.undo()
    assert space.uploads["main"].name == space.draft.table.name == "t.csv" and space.run


def test_undo_always_reaches_the_table_that_has_a_run(space):
    for count in range(7):
        upload(space, f"{count}.csv", SECOND)
    while space.can_undo:
        space.undo()
    assert space.draft.table.name == "t.csv" and space.run


def test_a_download_holds_other_tables_only_if_they_are_ticked(space):
    space.answer(space.dataset, [Answer("c1", "c2", "alike")])
    whole = project_of(upload(space, "now.csv", SECOND))
    alone = from_bytes(to_bytes(narrowed(whole, [])))
    assert other_files(whole) == ["t.csv"] and not other_files(alone) and not alone.runs
    assert narrowed(whole, ["t.csv"]) == whole
    space.answer_log.note_saved(alone.answers)
    assert space.answer_log.count_unsaved() == 1


def test_a_reopened_project_knows_an_earlier_tables_set_up():
    space = upload(Workspace(), "t.csv", FIRST)
    space.amend(ignore=("age",))
    space.note_step()
    upload(space, "other.csv", csv_bytes(cases(60).add_prefix("other ")))
    reopened = workspace_of(from_bytes(to_bytes(project_of(space))))
    assert upload(reopened, "t.csv", FIRST).dataset.setup.ignore == ("age",)


def test_only_runs_of_one_method_and_table_are_overlaid(space, run):
    assert comparable_runs(space, "inml", None) == [run] and not comparable_runs(space, "profile", None)
    assert not comparable_runs(upload(space, "other.csv", SECOND), "inml", None)


def test_a_stopped_comparison_goes_on_from_its_fits():
    space, study = upload(Workspace(), "t.csv", FIRST), Study(("euclidean",), repeats=2)
    space.resume_study(space.dataset.recipe, study, [first := study.settings_of(study.cells()[0])])
    space.start_study(study)
    (job := space.jobs["comparison"]).wait()
    assert job.updates[0] is first and [row["repeat"] for row in job.updates] == [0, 1]


def test_a_comparison_that_release_0_2_began_starts_afresh_since_its_splits_were_others():
    space, study = upload(Workspace(), "t.csv", FIRST), Study(("euclidean",), repeats=2)
    space.resume_study(space.dataset.recipe, replace(study, is_of_0_2=True), [study.settings_of(study.cells()[0])])
    assert space.fits_so_far(study) == []
