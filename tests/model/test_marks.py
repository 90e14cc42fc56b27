import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up import ONE_SPLIT, RATERS, clinic, dataset_of, table_of

from probml_core import load_model
from probml_core.columns.encoder import Encoder
from probml_core.model import fit_model
from probml_core.model.envelope import Envelope
from probml_core.model.marks import Marks
from probml_core.model_file import from_bytes, to_bytes
from probml_core.studies.fitting import Training
from probml_core.studies.run import train
from probml_core.tables.labels import Raters
from probml_core.tables.table import Table

SAVED = Path(__file__).parents[1] / "released" / "saved_models"
ADDED = ["range_low", "range_high", "filled_in", "out_of_range", "unusual"]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def nodules(lung_run):
    return from_bytes(to_bytes(fit_model(lung_run)))


@pytest.fixture(scope="module")
def nodule(lung_run):
    return lung_run.split.dataset.features[:1]


def test_the_coordinates_come_last(nodules, nodule):
    assert list(nodules.apply(nodule))[8:] == ["predicted_probability", *ADDED, *nodules.get_feature_names_out()]


@pytest.mark.parametrize(("diameter", "is_marked"), [(21, False), (35, False), (90, True), (2.1, True), (-1, True)])
def test_a_diameter_past_the_training_rows_is_marked_on_its_row(nodules, nodule, diameter, is_marked):
    row = nodules.apply(nodule.assign(diameter_mm=diameter)).iloc[0]
    assert (row["unusual"], row["out_of_range"]) == (is_marked, "diameter_mm" * is_marked)
    assert (row["range_high"] - row["range_low"] == 1) == is_marked
    assert row["range_low"] <= row["predicted_probability"] <= row["range_high"]


def test_a_blank_row_gets_nothing_and_a_gap_is_named(nodules, nodule):
    gaps = nodule.assign(subtlety=np.nan, solidity=np.nan)
    rows = pd.concat([nodule * np.nan, gaps, nodule[["diameter_mm"]]])
    with pytest.warns(UserWarning, match=r"1 row has no result \(row 1\): all the model's columns are blank"):
        scored = nodules.apply(rows)
    assert scored.iloc[0][["predicted_probability", "z1", "range_low", "unusual"]].isna().all()
    assert list(scored["filled_in"][:2]) == ["", "subtlety; solidity"]
    assert list(scored["unusual"][1:]) == [False, True], "only the last is mostly blank"
    assert np.isnan(nodules.predict(rows[:1])).all()
    assert nodules.similar(rows[:1], among=nodule)["rank"].isna().all()


def test_an_ordinary_batch_gets_no_warning_and_few_marks():
    def patients(n_rows, seed):
        return clinic(n_rows, seed).dropna(subset="Age").drop(columns="CRP")

    model = fit_model(train(dataset_of(patients(560, 0), Raters(RATERS)), Training("inml", tune=False)))
    with warnings.catch_warnings(action="error"):
        scored = model.apply(new := patients(3000, 1))
    assert scored["unusual"].mean() < 0.02 and (scored["filled_in"] == "").all()
    assert set(model.apply(new[:3].assign(Smoker="vapes"))["out_of_range"]) == {"Smoker"}
    assert "“Age” lies far outside" in model.apply_table(table_of(new.assign(Age=999).to_csv(index=False)))[1][-2]


@pytest.mark.parametrize("draw", ["normal", "exponential", "lognormal", "random"])
def test_of_many_columns_few_ordinary_rows_are_unusual(draw):
    X, new = np.split(getattr(np.random.default_rng(0), draw)(size=(3500, 40)), [500])
    assert marks_of(new, X).unusual.mean() < 0.02


def test_a_size_in_another_unit_is_out_of_range_though_sizes_come_near_0():
    X = np.random.default_rng(0).gamma(4, 3, (400, 1))
    marks = marks_of(X / 10, X)
    assert 0.3 * X.min() < marks.encoder["x0"].extent.low_limit < X.min() and marks.out_of_range["x0"].mean() > 0.2


def test_values_that_are_each_in_range_can_be_unusual_together():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 1)) + 0.1 * rng.normal(size=(600, 2))
    marks = marks_of(np.array([[1.5, 1.5], [1.5, -1.5]]), X)
    assert not marks.out_of_range.any(axis=None) and list(marks.unusual) == [False, True]


def test_each_class_has_a_range():
    frame = clinic(ONE_SPLIT).assign(a=lambda rows: rows["Size (mm)"] // 8, b=lambda rows: rows["Size (mm)"] // 9)
    frame[["a", "b"]] = frame[["a", "b"]].clip(upper=2)
    dataset = dataset_of(
        frame[["Age", "Size (mm)", "a", "b"]], Raters(("a", "b")), all_classes=True, keep=("Size (mm)",)
    )
    scored = fit_model(train(dataset, Training("inml", tune=False))).apply(frame)
    low, middle, high = (scored[f"{name} 1"] for name in ("range_low", "predicted_probability", "range_high"))
    assert ((low <= middle) & (middle <= high)).all() and 0 < (high - low).mean() < 0.7


def test_it_says_what_the_number_predicts(nodules, voters_run):
    assert "how raters would answer, and not the truth" in nodules.describe_meaning()
    assert "share in a group" in fit_model(voters_run).describe_meaning()
    assert "as it was recorded" in replace(nodules, about={"label": {"form": "Parties"}}).describe_meaning()
    assert not nodules.describe_limits() and "metric only" in nodules.metric_only().describe_limits()


def test_format_1_marks_what_it_can_and_says_what_it_cannot():
    model, rows = load_model(SAVED / "v1_rows.probml"), pd.read_csv(SAVED / "v1_rows.csv")
    scored = model.apply(rows.assign(**{(name := model.encoder.columns[0]): 1e6}))
    assert (
        scored["range_low"].isna().all() and scored["unusual"].all() and scored["out_of_range"].str.contains(name).all()
    )
    assert "cannot check for drift" in model.describe_limits() and model.evaluate(rows).drift is None


def marks_of(new, X):
    encoder = Encoder.fit(pd.DataFrame(X).add_prefix("x")).with_extents(X)
    cases = encoder.read(Table.from_frame(pd.DataFrame(new).add_prefix("x")))
    return Marks(cases, encoder, Envelope.fit(X, np.zeros(len(X)), X[:400], encoder))
