"""A saved model holds no training row and no one person's value, and a private report names no rater."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from invariants.product import dataset_from
from scipy.spatial.distance import cdist

from probml_core import load_model
from probml_core.fitted.profile_map import ProfileMap
from probml_core.model import fit_model
from probml_core.model_file import from_bytes, to_bytes
from probml_core.report import render_report
from probml_core.studies.noise import Noise
from probml_core.studies.run import Conditions, Training, train
from probml_core.tables.dataset import Setup
from probml_core.tables.labels import Probability, Raters
from probml_core.teaching.answers import Pair
from probml_core.teaching.source import Source

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

COLUMNS = list("abcdef")
OLD_MODELS = sorted((Path(__file__).parents[1] / "released" / "saved_models").glob("*.probml"))


def cases(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n_rows, len(COLUMNS))), columns=COLUMNS)
    return frame.assign(p=1 / (1 + np.exp(-2 * frame["a"] - frame["b"] ** 2 + 1 + rng.normal(0, 0.5, n_rows))))


def at_judging(progress):
    return progress["stage"] == "judging"


def run_on(frame, folder, method="inml", source=None, **roles):
    dataset = dataset_from(frame, Setup(Probability("p"), **roles), folder / "table.csv")
    return train(dataset, Training(method, tune=False, source=source), callback=at_judging)


def reopened(model):
    return from_bytes(to_bytes(model))


def members(model):
    with zipfile.ZipFile(io.BytesIO(to_bytes(model))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def every_landmark(predictor):
    borrowed = predictor.borrowed if isinstance(predictor, ProfileMap) else None
    return [predictor.landmarks, *(every_landmark(borrowed.predictor) if borrowed else [])]


@pytest.mark.parametrize("method", ["inml", "profile"])
def test_no_row_is_held_and_little_is_lost(method, tmp_path):
    frame, fresh = cases(300), cases(1000, seed=1)
    run = run_on(frame, tmp_path, method).taught([Pair(0, 1, True), Pair(2, 3, False)])
    model = reopened(fit_model(run))
    to_points = cdist(frame[COLUMNS], model.saved_predictor.landmarks).min(axis=1)
    of_strangers = cdist(fresh[COLUMNS], model.saved_predictor.landmarks).min(axis=1)
    assert to_points.min() > 0.1 and np.median(to_points) > 0.9 * np.median(of_strangers)
    with_rows = run.predictor.predict(fresh[COLUMNS].to_numpy())
    errors = [np.sqrt(np.mean((each - fresh["p"]) ** 2)) for each in (model.predict(fresh), with_rows)]
    assert errors[0] < errors[1] + 0.005


@pytest.mark.parametrize("method", ["inml", "profile"])
def test_the_weight_nearest_to_a_person_does_not_give_their_label_away(method, tmp_path):
    frame = cases(300).assign(p=np.random.default_rng(5).integers(0, 2, 300))
    predictor = reopened(fit_model(run_on(frame, tmp_path, method))).saved_predictor
    weights = predictor.coefficients[:, 0] if method == "profile" else predictor.weights
    nearest = cdist(frame[COLUMNS], predictor.landmarks).argmin(axis=1)
    assert np.mean((weights[nearest] > 0) == frame["p"]) < 0.65


def test_a_patient_with_many_visits_is_not_a_cluster_of_their_own(tmp_path):
    patients = cases(40)
    visits = patients.loc[patients.index.repeat(10)].reset_index(names="patient")
    visits[COLUMNS] += np.random.default_rng(0).normal(0, 0.01, (400, len(COLUMNS)))
    model = fit_model(run_on(visits, tmp_path, keep_together="patient"))
    assert cdist(patients[COLUMNS], model.saved_predictor.landmarks).min() > 0.2


def test_the_rows_of_an_old_model_are_not_passed_on_by_one_that_starts_from_it(tmp_path):
    old = next(
        model
        for model in map(load_model, OLD_MODELS)
        if model.predictor and not model.classes and model.encoder.numbers
    )
    held, rng = old.saved_predictor.landmarks, np.random.default_rng(0)
    assert old.holds_rows and "feature values" in old.describe_contents()
    names = [block.name for block in old.encoder.numbers]
    frame = pd.DataFrame(held[:, : len(names)] * rng.normal(1, 0.05, (len(held), len(names))), columns=names)
    frame["p"] = np.clip(old.probabilities(held) + rng.normal(0, 0.05, len(held)), 0, 1)
    model = reopened(fit_model(run_on(frame, tmp_path, "profile", Source("old.probml", old))))
    _, borrowed = every_landmark(model.saved_predictor)
    assert cdist(held, borrowed).min() > 1e-3 and not model.holds_rows


def test_a_batch_of_training_rows_is_still_noticed(tmp_path):
    frame = cases(300)
    model = reopened(fit_model(run_on(frame, tmp_path)))
    assert any("same values as a training row" in note for note in model.evaluate(frame[:150]).notes)
    assert not any("same values" in note for note in model.evaluate(cases(300, seed=1)).notes)


def test_a_category_of_a_few_people_is_not_named(tmp_path):
    frame = cases(120).assign(job=["astronaut"] * 8 + ["bishop"] * 4 + ["clerk", "driver"] * 54)
    frame["patient"] = ["first"] * 8 + [f"p{row}" for row in range(112)]
    model = fit_model(run_on(frame, tmp_path, keep_together="patient"))
    for saved in model, model.metric_only():
        document = members(saved)["model.json"].decode()
        assert "clerk" in document and "astronaut" not in document and "bishop" not in document
    assert np.isfinite(model.transform(frame[:1])).all()


def test_the_most_extreme_people_cannot_be_read_from_a_columns_summary(tmp_path):
    frame = cases(60)
    changed = (frame.assign(c=frame["c"].mask(frame["c"].rank() > 57, extreme)) for extreme in (70, 104))
    first, second = (members(fit_model(run_on(each, tmp_path)))["columns.f64"] for each in changed)
    np.testing.assert_allclose(np.frombuffer(first), np.frombuffer(second), rtol=1e-12)


@pytest.mark.parametrize("noise", [None, Noise("without_rater", 1, named=("Dr Quill",))], ids=["clean", "one left out"])
def test_a_private_report_names_no_rater(noise, tmp_path):
    frame, rng, raters = cases(60), np.random.default_rng(0), ("Dr Quill", "Dr Xanthe", "Dr Zorn")
    chance = frame.pop("p")
    frame = frame.assign(**{name: (rng.random(60) < chance).astype(int) for name in raters})
    setup = Setup(Raters(raters), missing=("Dr Zorn=9",))
    dataset = dataset_from(frame, setup, tmp_path / "table.csv")
    run = train(dataset, Training("inml", tune=False), Conditions(noise=noise), at_judging)
    report = render_report(run, private=True).rpartition("</head>")[2]
    assert not [name for name in raters if name.split()[1].lower() in report.lower()]
    assert report.count("Rater 3") >= 4, "The table, the label line, the methods and the command."
