import io
import json
import zipfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up import RATERS, cases, clinic, dataset_of, form_rows, quick_model, table_of
from planted import planted_groups

from probml_core import load_model
from probml_core.errors import InputError
from probml_core.fitted.metric import FittedMap
from probml_core.methods import METHODS
from probml_core.model import fit_model
from probml_core.model_file import VERSION, from_bytes, save_model, to_bytes
from probml_core.studies.fitting import Training
from probml_core.studies.noise import Noise
from probml_core.studies.run import Conditions, train
from probml_core.tables.group_labels import GroupShare
from probml_core.tables.labels import Probability, Raters, Score
from probml_core.tables.table import Table

SAVED = Path(__file__).parents[1] / "released" / "saved_models"
NEXT_MONTH = clinic(40, seed=1).drop(columns=list(RATERS))
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def run():
    dataset = dataset_of(clinic(), Raters(RATERS), id="Patient ID", treat={"CRP": "number"})
    return train(dataset, Training("inml", tune=False))


@pytest.fixture(scope="module")
def model(run):
    return fit_model(run)


def rewritten(content, **members):
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, members.get(name.split(".")[0], lambda same: same)(old.read(name)))
    return buffer.getvalue()


def test_results_are_identical_after_loading(model, voters_run, tmp_path):
    voters = voters_run.split.dataset.table.to_frame(50)
    for fitted, rows in ((model, NEXT_MONTH), (model.metric_only(), NEXT_MONTH), (fit_model(voters_run), voters)):
        save_model(fitted, tmp_path / "model")
        pd.testing.assert_frame_equal(load_model(tmp_path / "model").apply(rows), fitted.apply(rows), check_exact=True)


def test_it_is_refitted_on_all_labelled_rows_and_carries_the_held_out_scores(run, model):
    assert model.about["labelled_rows"] == run.split.dataset.targets.labelled.sum() > len(run.split.train)
    assert model.encoder.counts[-1].sum() == model.about["labelled_rows"]
    assert from_bytes(to_bytes(model)).about["scores"]["triplet_agreement"]["learned"] == run.verdict.learned
    scored = model.apply(NEXT_MONTH)
    assert scored["predicted_probability"].corr(scored["Size (mm)"]) > 0.8


def test_columns_are_found_by_name(model):
    shuffled = NEXT_MONTH.iloc[::-1, ::-1].rename(columns=str.upper).assign(extra=1, z1="mine")
    scored = model.apply(shuffled)
    np.testing.assert_allclose(scored["predicted_probability"], model.apply(NEXT_MONTH)["predicted_probability"][::-1])
    assert scored.index.equals(shuffled.index)
    assert (scored["z1 (input)"] == "mine").all()


def test_an_unseen_category_is_reported_and_a_missing_column_named(model):
    with pytest.warns(UserWarning, match="In 40 rows, “Smoker” has a category that the model never saw.*“vapes”"):
        model.apply(NEXT_MONTH.assign(Smoker="vapes"))
    with pytest.raises(InputError, match="lacks: “Age”"):
        model.apply(NEXT_MONTH.drop(columns="Age"))
    with pytest.raises(InputError, match="needs numbers"):
        model.apply(NEXT_MONTH.assign(Age="old"))


def test_a_rows_result_does_not_depend_on_its_company_and_units_must_agree():
    rng = np.random.default_rng(0)
    draws = {"smoker": ["yes", "yes", "no"], "er": ["+", "-"], "ef": ["25%", "50%", "75%"], "dose": ["1 mg", "5 mg"]}
    frame = pd.DataFrame({name: rng.choice(values, 80) for name, values in draws.items()}).assign(p=rng.random(80))
    model = from_bytes(to_bytes(quick_model(dataset_of(frame, Probability("p")), Training("euclidean"))))
    alone = pd.concat(model.apply(frame[row : row + 1]) for row in range(12))
    pd.testing.assert_frame_equal(alone, model.apply(frame[:12]))
    for name, cell in {"ef": 25, "dose": "1 g"}.items():
        with pytest.raises(InputError, match=f"“{name}” was written with"):
            model.apply(frame.assign(**{name: cell}))
    with pytest.warns(UserWarning, match="“dose” lies far outside the training rows' usual 1 to 5: “5000”"):
        model.apply(frame.assign(dose=5000))


def test_a_unit_that_training_lacked_is_noted_unless_the_name_has_it():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"Size (mm)": rng.uniform(3, 50, 80), "p": rng.random(80)})
    model = quick_model(dataset_of(frame, Probability("p")), Training("euclidean"))
    for cell, is_noted in {"4.5 cm": True, "45 mm": False, "45": False}.items():
        notes = model.encoder.read(Table.from_frame(pd.DataFrame({"Size (mm)": [cell]}))).notes
        assert any(f"“{cell}” is ignored" in note for note in notes) == is_noted


def test_a_stopped_run_cannot_be_saved(run):
    with pytest.raises(InputError, match="stopped early"):
        fit_model(train(run.split.dataset, run.training, callback=lambda _: True))


def test_a_metric_only_file_holds_no_row(model):
    content = to_bytes(model.metric_only())
    assert zipfile.ZipFile(io.BytesIO(content)).namelist() == ["model.json", "components.f64"]
    assert "predicted_probability" not in from_bytes(content).apply(NEXT_MONTH)


def test_noise_is_used_and_recorded(run, model):
    noisy = from_bytes(to_bytes(quick_model(run.split.dataset, run.training, Conditions(noise=Noise("gaussian", 0.3)))))
    assert not np.allclose(noisy.components, model.components)
    with pytest.warns(UserWarning, match=r"added noise.*0\.3"):
        noisy.apply(NEXT_MONTH)


def test_newer_and_inconsistent_files_get_a_plain_message(model):
    content = to_bytes(model)
    with pytest.raises(InputError, match="Update ProbML"):
        from_bytes(rewritten(content, model=lambda text: json.dumps(json.loads(text) | {"version": VERSION + 1})))
    for changes in (
        {"weights": lambda raw: raw[8:]},
        {"components": lambda raw: np.full(len(raw) // 8, np.nan).tobytes()},
        {"model": lambda _: "[]"},
        {"model": lambda text: json.dumps(json.loads(text) | {"encoding": None})},
    ):
        with pytest.raises(InputError, match="damaged"):
            from_bytes(rewritten(content, **changes))


def test_any_damage_is_noticed_or_harmless(model):
    content, rng = to_bytes(model), np.random.default_rng(0)
    for place in [*rng.integers(len(content), size=100), *range(len(content) - 400, len(content))]:
        for damaged in (content[:place], content[:place] + bytes([content[place] ^ 0x55]) + content[place + 1 :]):
            try:
                assert to_bytes(from_bytes(damaged)) == content
            except InputError as error:
                assert "damaged" in str(error) or "limit" in str(error)


@pytest.mark.parametrize(
    ("version", "kind"),
    [
        *product((1, 2), ["rows", "shares", "metric_only"]),
        (2, "profile"),
        (2, "ranges"),
        *product([3], ["rows", "words", "wide"]),
    ],
)
def test_a_saved_file_of_each_version_still_gives_its_results(version, kind):
    expected = pd.read_csv(SAVED / f"v{version}_{kind}.csv")
    results = expected.filter(regex=r"^(z\d+|predicted_probability|range_low|range_high)$")
    scored = load_model(SAVED / f"v{version}_{kind}.probml").apply(expected.drop(columns=results.columns))
    pd.testing.assert_frame_equal(scored[expected.columns], expected, rtol=1e-9)


@pytest.mark.parametrize("method", ["proportion", "grml"])
@pytest.mark.parametrize("population", [True, False])
def test_the_refit_takes_shares_for_what_the_run_took_them_for(method, population):
    X, y, groups, _ = planted_groups()
    label = GroupShare("g", Probability("p"), population=population)
    dataset = dataset_of(pd.DataFrame(X.round(6)).add_prefix("x").assign(p=y, g=groups), label)
    model = quick_model(dataset, Training(method, tune=False))
    rows = dataset.order
    direct = METHODS[method].build(shares="population" if population else "exact")
    direct.fit(X[rows].round(6), y[rows], groups=dataset.targets.cases[rows])
    np.testing.assert_allclose(model.components.T @ model.components, direct.get_mahalanobis_matrix(), atol=1e-6)


@pytest.fixture(scope="module")
def yes_no_model():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"smoker": rng.choice(["yes", "no"], 80), "drinks": rng.integers(2, 9, 80), "p": rng.random(80)}
    )
    return quick_model(dataset_of(frame, Probability("p")), Training("euclidean"))


@pytest.mark.parametrize("seed", range(5))
def test_no_cell_changes_another_rows_result(yes_no_model, seed):
    rng = np.random.default_rng(seed)
    smoker = ["yes", "no", "Y", "Former", "none", "", "1", "0", "TRUE"]
    drinks = ["none", "3", "4.5", "<2", "", "n/a", "lots", "yes", "2,5"]
    frame = pd.DataFrame({"smoker": rng.choice(smoker, 9), "drinks": rng.choice(drinks, 9)})
    frame.loc[9] = ["no", "3"]
    together = yes_no_model.apply(frame)
    for row in range(9):
        pd.testing.assert_frame_equal(yes_no_model.apply(frame.loc[[row, 9]]), together.loc[[row, 9]])


def test_rows_that_cannot_be_read_are_named_and_the_others_scored(yes_no_model):
    scored, notes = yes_no_model.apply_table(table_of("smoker,drinks\nyes,3\nYES,3\nY,3\nFormer,3\nno,lots\nno,3\n"))
    assert scored["z1"].isna().tolist() == [False, False, True, True, True, False]
    assert scored["predicted_probability"].iloc[:2].nunique() == 1
    assert notes[0].startswith("2 rows have no result (rows 4 and 5): “smoker” holds “Y” and “Former”.")
    assert notes[1].startswith("1 row has no result (row 6): “drinks” holds “lots”.")


@pytest.mark.parametrize("member", ["space", "components", "landmarks", "weights"])
def test_an_oversized_array_is_refused_before_it_is_unpacked(model, member, monkeypatch):
    content, opened = rewritten(to_bytes(model), **{member: lambda raw: raw * 5000}), []
    real = zipfile.ZipFile.open
    monkeypatch.setattr(zipfile.ZipFile, "open", lambda self, info: opened.append(info.filename) or real(self, info))
    with pytest.raises(InputError, match=f"{member}.f64 is .*, over the limit of"):
        from_bytes(content)
    assert "model.json" in opened and f"{member}.f64" not in opened


def test_a_profile_model_is_the_learner_and_cannot_be_metric_only(profile_run):
    model, dataset = from_bytes(to_bytes(fit_model(profile_run))), profile_run.split.dataset
    X = model.encoder.encode(dataset.features)
    learner = METHODS["profile"].build(**profile_run.parameters).fit(X, dataset.labels, dataset.targets.votes)
    scored = model.apply_table(dataset.table)[0]
    np.testing.assert_allclose(scored.filter(regex=r"^z\d").iloc[:, 1:], learner.transform(X)[:, 1:], atol=1e-9)
    # The saved score is an imitation on made-up points.
    assert np.sqrt(np.mean((scored["predicted_probability"] - learner.predict(X)) ** 2)) < 0.015
    assert scored["z1"].corr(scored["predicted_probability"]) == pytest.approx(1, abs=1e-3)
    with pytest.raises(InputError, match="Save the whole model"):
        model.metric_only()
    for member in ("anchors", "coefficients", "centre", "amplitudes", "range"):
        with pytest.raises(InputError, match="damaged"):
            from_bytes(rewritten(to_bytes(model), **{member: lambda raw: raw[8:]}))


@pytest.mark.parametrize("name", ["v2_rows", "v2_shares", "v2_profile"])
def test_format_2_holds_several_classes(name):
    one, rows = load_model(SAVED / f"{name}.probml"), pd.read_csv(SAVED / f"{name}.csv")
    rows, predictor, matrix = rows.drop(columns=rows.filter(regex=r"^z\d|^predicted")), one.predictor, one.components
    if name == "v2_profile":
        both = {"coefficients": predictor.coefficients * [-1, 1], "intercept": [1, 0] + predictor.intercept * [-1, 1]}
        features = predictor = replace(predictor, **both)
        matrix = np.insert(matrix, 0, 0, axis=1)
    else:
        signs, features = np.array([-1, 1] if predictor.slopes is None else [0, 1]), one.metric.features
        slopes = None if predictor.slopes is None else np.outer(predictor.slopes, signs)
        intercept = predictor.intercept * signs + (signs < 0)
        predictor = replace(predictor, weights=np.outer(predictor.weights, signs), intercept=intercept, slopes=slopes)
    several = replace(one, metric=FittedMap(matrix, features), predictor=predictor, classes=("no", "yes"))
    expected, found = one.apply(rows), from_bytes(to_bytes(several)).apply(rows)
    np.testing.assert_allclose(found["predicted_probability yes"], expected["predicted_probability"], atol=1e-9)
    np.testing.assert_allclose(found["predicted_probability no"], 1 - expected["predicted_probability"], atol=1e-9)
    np.testing.assert_allclose(found.filter(regex=r"^z\d"), expected.filter(regex=r"^z\d"), atol=1e-9)


def saved_model_of(frame, label, **roles):
    return from_bytes(to_bytes(quick_model(dataset_of(frame, label, **roles), Training("inml", tune=False))))


def test_a_model_knows_its_codes_and_gives_a_score_in_its_own_units():
    frame = cases().assign(p=lambda rows: 200 + 50 * rows["p"])
    model = saved_model_of(frame, Score("p"), missing=("age=999", "refused"))
    scored = model.apply(pd.DataFrame({"age": [999, np.nan, 50, 50], "income": [9, 9, "Refused", ""]}))
    assert list(scored)[2:6] == ["predicted_probability", "predicted_score", "score_low", "score_high"]
    assert scored["z1"][0] == scored["z1"][1] and scored["z1"][2] == scored["z1"][3]
    expected = np.interp(scored["predicted_probability"], [0, 1], [frame["p"].min(), frame["p"].max()])
    np.testing.assert_allclose(scored["predicted_score"], expected)


def test_a_model_from_records_takes_next_months_export_in_the_same_shape():
    model, new = saved_model_of(form_rows(cases()), Probability("p"), id="id"), cases(6, seed=1)
    expected = model.apply(new)["predicted_probability"].to_numpy()
    np.testing.assert_allclose(model.apply(form_rows(new))["predicted_probability"], np.tile(expected, 2))
    np.testing.assert_allclose(model.apply(new.assign(id="one patient"))["predicted_probability"], expected)
    pd.testing.assert_frame_equal(
        *(model.similar(shape(new), shape(cases()), "id")[["id", "match_id"]] for shape in (form_rows, pd.DataFrame))
    )
