import io
import json
import zipfile
from dataclasses import fields, is_dataclass, replace
from inspect import isabstract

import numpy as np
import pandas as pd
import pytest
from made_up import ONE_SPLIT, cases, csv_bytes, table_of
from made_up_cases import rated_reviews, tiny_encoder

from probml_core import project as module
from probml_core.errors import InputError
from probml_core.inspection.space import Spaces
from probml_core.methods import METHODS
from probml_core.model import fit_model
from probml_core.model_file import from_bytes as read_model
from probml_core.model_file import to_bytes as model_bytes
from probml_core.project import Project, from_bytes, load_project, to_bytes
from probml_core.project.codec import RECORDS
from probml_core.project.on_disk import ProjectFile
from probml_core.project.stored_learner import StoredLearner
from probml_core.studies import fitting
from probml_core.studies.fitting import Training
from probml_core.studies.noise import Noise
from probml_core.studies.plan import Plan
from probml_core.studies.run import Conditions, train
from probml_core.tables.dataset import Setup, build_dataset
from probml_core.tables.group_labels import RandomGroups
from probml_core.tables.labels import Label, ListedAnswers, Probability
from probml_core.tables.votes import Vote
from probml_core.teaching.answers import Answer, Pair

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
FRAME = cases(60).assign(y=lambda frame: (frame["p"] > 0.5).astype(int))
ROWS = build_dataset(table_of(csv_bytes(FRAME, sep=";")), Setup(Probability("p"), id="id", ignore=("y",)))
SHARES = build_dataset(ROWS.table, Setup(RandomGroups("y", 3), id="id", ignore=("p",)))
LARGER = build_dataset(table_of(csv_bytes(cases(ONE_SPLIT))), Setup(Probability("p"), id="id"))
PAIRS = Pair(0, 1, True), Pair(2, 3, False), Pair(4, 5, False)


@pytest.mark.parametrize(
    ("dataset", "method", "noise", "stop"),
    [
        (ROWS.with_votes((Vote(0, "100%", "Ann"),)), "inml", Noise("gaussian", 0.1), None),
        (LARGER, "profile", Noise("irrelevant", 2), None),
        (ROWS, "inml", None, "judging"),
        (LARGER, "trees", None, None),
        (SHARES, "proportion", None, None),
    ],
)
def test_a_run_opens_without_a_refit_and_shows_the_same(dataset, method, noise, stop, monkeypatch):
    run = train(dataset, Training(method, tune=False), Conditions(noise=noise), lambda now: now["stage"] == stop)
    content = to_bytes(Project(dataset, runs=(run,), conditions=run.conditions))
    with monkeypatch.context() as patch:
        patch.setattr(fitting, "_learn", None)
        opened = from_bytes(content)
        (again,) = opened.runs
        assert again.all_scores.equals(run.all_scores) and again.history.equals(run.history)
        assert (str(again.advice), again.warnings, again.settings) == (str(run.advice), run.warnings, run.settings)
        assert (again.split.dataset.recipe, again.conditions) == (opened.dataset.recipe, opened.conditions)
        for ours, theirs in ((again, run), (again.taught(PAIRS), run.taught(PAIRS))):
            np.testing.assert_allclose(Spaces.of(ours).after.mapped, Spaces.of(theirs).after.mapped, atol=1e-9)
        X = run.split.all_features()
        np.testing.assert_allclose(again.predictor.predict(X), run.predictor.predict(X))
    if run.dial is not None:
        turned_again = from_bytes(to_bytes(replace(opened, runs=(again.at_dial(0.7),)))).runs[0]
        pd.testing.assert_frame_equal(turned_again.all_scores, run.at_dial(0.7).all_scores, atol=2e-3)
    if run.mahalanobis:
        assert model_bytes(fit_model(again)) == model_bytes(fit_model(run))


@pytest.mark.parametrize("name", [name for name, method in METHODS.items() if method.dial])
def test_a_frozen_metric_turns_as_its_estimator_does(name):
    rows = Conditions().split(ROWS if METHODS[name].suits(ROWS.targets) else SHARES).train
    learner = fitting.fit(Plan.of(name, tune=False), rows).learner
    ours, theirs = (
        each.at_dial(0.3).pairwise_distances(rows.X) for each in (StoredLearner.of(learner, with_dial=True), learner)
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-8 * theirs.max())


def test_every_field_of_a_stored_class_and_every_label_form_has_a_stored_name():
    for form in RECORDS:
        own = [field.name for field in fields(form.kind)] if is_dataclass(form.kind) else list(form.kind._fields)
        # A project holds the pictures themselves. A path in it would let a visitor name a folder of the server.
        assert sorted(filter(None, form.attributes.values())) == sorted(set(own) - {"pictures"}), form.name

    def forms(kind):
        return {each for child in kind.__subclasses__() for each in (child, *forms(child))}

    assert {form for form in forms(Label) if not isabstract(form)} - {ListedAnswers} <= {form.kind for form in RECORDS}


def test_a_run_that_is_saved_before_it_is_judged_again_opens_with_its_own_scores():
    changed = train(ROWS, Training("inml", tune=False)).at_dial(0.7).taught(PAIRS)
    (again,) = from_bytes(to_bytes(Project(ROWS, runs=(changed,)))).runs
    assert not again.is_judged and again.settings == changed.settings
    pd.testing.assert_frame_equal(again.all_scores, changed.all_scores, atol=2e-3)


def with_document(content, change):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(buffer, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name).decode()) if name == "project.json" else old.read(name))
    return buffer.getvalue()


@pytest.fixture(scope="module")
def saved():
    return to_bytes(Project(ROWS, runs=(train(ROWS, Training("euclidean")),), answers={"t": (Answer("a", "b", "c"),)}))


def test_damage_gives_a_message_or_changes_nothing(saved):
    rng, refused, scores = np.random.default_rng(0), 0, from_bytes(saved).runs[0].scores
    for place in rng.integers(len(saved), size=15):
        for content in (saved[:place], saved[:place] + bytes([saved[place] ^ 16]) + saved[place + 1 :]):
            try:
                assert from_bytes(content).runs[0].scores.equals(scores)
            except InputError:
                refused += 1
    assert refused > 25


def test_opening_a_project_never_downloads_an_encoder_nor_opens_its_folder(tmp_path):
    setup = Setup(Probability("p"), text="review", text_model="words")
    content = to_bytes(Project(build_dataset(table_of(csv_bytes(rated_reviews())), setup)))
    tiny_encoder(tmp_path)
    assert from_bytes(content).dataset.setup.text_model == "words"
    with pytest.raises(InputError, match="damaged"):
        from_bytes(with_document(content, lambda text: text.replace('"words"', json.dumps(str(tmp_path)))))


def test_files_of_other_kinds(saved, monkeypatch):
    for words, content in {
        "has format 3": with_document(saved, lambda text: json.dumps(json.loads(text) | {"version": 3})),
        "damaged": with_document(saved, lambda text: text.replace('"Setup"', '"Popen"')),
        "is a model": model_bytes(fit_model(from_bytes(saved).runs[0])),
    }.items():
        with pytest.raises(InputError, match=words):
            from_bytes(content)
    with pytest.raises(InputError, match="is a project"):
        read_model(saved)
    monkeypatch.setattr(module, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="over the limit"):
        from_bytes(saved)


def test_a_run_whose_rows_are_now_read_otherwise_is_not_shown(saved):
    opened = from_bytes(with_document(saved, lambda text: text.replace('"ignore": ["y"]', '"ignore": ["y", "age"]')))
    assert not opened.runs and "Train again" in opened.notes[0] and opened.answers


def test_two_apps_do_not_overwrite_each_other(tmp_path, saved):
    first = ProjectFile(path := tmp_path / "work")
    first.save(Project(ROWS))
    (tmp_path / "link").symlink_to(path)
    with pytest.raises(InputError, match="Another ProbML has"):
        ProjectFile(tmp_path / "link")
    path.write_bytes(saved)
    with pytest.raises(InputError, match="Something else has changed"):
        first.save(Project(SHARES))
    first.close()
    assert path.read_bytes() == saved and ProjectFile(path).project.answers == load_project(path).answers


def test_a_damaged_file_is_left_as_it_is(tmp_path, saved):
    (path := tmp_path / "work").write_bytes(saved[:-30])
    with pytest.raises(InputError, match="left as it is"):
        ProjectFile(path)
    assert path.read_bytes() == saved[:-30]
