"""By default, no split parts a patient's rows, copies of a case or a stretch of time. Nothing else is kept together."""

import json

import numpy as np
import pandas as pd
import pytest
from invariants.generator import make_table
from invariants.product import probml, written
from invariants.switches import Switches
from made_up import dataset_of
from scipy import stats

from probml_core import MetricModel
from probml_core.evaluation.split import folds, make_split
from probml_core.studies.run import Training, train
from probml_core.tables.carrying import Earlier, carried_over
from probml_core.tables.dataset import Setup, build_dataset
from probml_core.tables.dependence.clumps import clumping
from probml_core.tables.group_labels import GroupShare, RandomGroups
from probml_core.tables.labels import Probability
from probml_core.tables.proposal import propose_setup
from probml_core.tables.table import Table

P = Probability("p")


def copies(n_cases=130, each=4, noise=0.01, n_columns=5, seed=0):
    """The label is drawn for each case, and no column predicts it."""
    rng, case = np.random.default_rng(seed), np.arange(n_cases * each) // each
    X = rng.normal(size=(n_cases, n_columns))[case] + noise * rng.normal(size=(len(case), n_columns))
    return pd.DataFrame(X).add_prefix("x").assign(p=rng.random(n_cases)[case]), case


def walks(n_rows=520, seed=0, written_as="%Y-%m-%d"):
    steps = np.random.default_rng(seed).normal(size=(n_rows, 5)).cumsum(axis=0)
    frame = pd.DataFrame(steps[:, 1:]).add_prefix("x").assign(p=stats.norm.cdf(stats.zscore(steps[:, 0])))
    return frame.assign(seen=pd.date_range("2020-01-01", periods=n_rows).strftime(written_as))


def assert_never_parted(dataset, keys):
    for split in (make_split(dataset), make_split(dataset, stable=True), *folds(dataset, 3, 0)):
        assert not set(keys[split.train.index]) & set(keys[split.test.index])


@pytest.mark.parametrize(("noise", "n_columns", "each"), [(0, 5, 4), (0.01, 2, 4), (0.01, 60, 2), (0.1, 20, 30)])
@pytest.mark.parametrize("label", [P, RandomGroups("p", 4, ("1",))], ids=["rows", "groups"])
def test_copies_stay_on_one_side(noise, n_columns, each, label):
    frame, case = copies(50, each, noise, n_columns)
    dataset = dataset_of(frame.assign(p=frame["p"].round().astype(int)), label)
    assert dataset.dependence.n_repeated == len(frame)
    assert_never_parted(dataset, case)


def test_in_a_table_of_a_few_categories_only_an_equal_label_makes_a_copy():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 3, (300, 3))).add_prefix("x").assign(p=rng.random(300))
    assert not dataset_of(frame.assign(p=frame["p"].round()), P).dependence
    twice = dataset_of(pd.concat([frame, frame], ignore_index=True), P)
    assert len(set(twice.targets.cv_groups)) == 300
    assert_never_parted(twice, np.arange(600) % 300)


@pytest.mark.parametrize("difference", ["visit", "eye", "blanks"])
def test_copies_that_differ_in_a_count_a_category_or_a_blank_stay_on_one_side(difference):
    frame, case = copies(n_columns=8)
    place = np.arange(len(frame))
    if difference == "blanks":
        frame.iloc[:, :8] = frame.iloc[:, :8].mask(np.random.default_rng(0).random((len(frame), 8)) < 0.03)
    else:
        frame[difference] = place % 4 if difference == "visit" else np.where(place % 2, "left", "right")
    assert_never_parted(dataset_of(frame.assign(p=frame["p"].round()), P), case)


def test_rows_along_a_curve_are_not_all_one_case():
    along = np.linspace(0, 3, 600)
    frame = pd.DataFrame({"a": np.sin(along), "b": np.cos(3 * along), "c": along**2, "p": np.sin(5 * along) ** 2})
    assert np.bincount(dataset_of(frame, P).targets.cv_groups).max() <= 60


@pytest.mark.parametrize("name", ["patient", "PatientID", "donor code", "who", "hospital_number"])
def test_a_patient_is_known_by_the_columns_name_or_by_rows_that_look_alike(name):
    frame, case = copies(40, 5, noise=0.5 if name in ("who", "hospital_number") else 5)
    dataset = dataset_of(frame.assign(**{name: [f"k{each}" for each in case]}), P)
    assert dataset.setup.keep_together == name and name not in dataset.features
    assert_never_parted(dataset, case)


def test_the_key_that_joins_most_rows_counts_and_a_placeholder_is_nobody():
    frame, case = copies(30, 4, noise=5)
    patient = np.where(case < 10, case.astype(str), "unknown")
    dataset = dataset_of(frame.assign(record_id=np.arange(120).clip(min=1), patient_id=patient), P)
    assert dataset.setup.keep_together == "patient_id" and len(set(dataset.targets.subjects)) == 10 + 80
    assert dataset_of(frame.assign(patient_id=case % 4), P).setup.keep_together == "patient_id"


def test_groups_that_share_a_patient_are_held_out_together():
    frame, _ = copies(400, 1)
    row = np.arange(400)
    patient = np.where(row % 20 == 10, row - 1, row)
    frame = frame.assign(ward=row // 10, p=row // 10 / 40, patient=patient)
    dataset = dataset_of(frame, GroupShare("ward", P))
    assert_never_parted(dataset, patient)
    assert_never_parted(dataset, row // 10)
    assert not make_split(dataset).warnings()


def test_species_with_like_rows_stay_a_feature():
    frame, case = copies(26, 10, noise=0.5)
    assert (
        "species"
        in dataset_of(
            frame.assign(species=[chr(97 + each) * 3 for each in case], p=frame["x0"].rank() % 7 / 7), P
        ).features
    )


@pytest.mark.parametrize(
    ("name", "n_levels"), [("ward", 8), ("colour", 30), ("ward_id", 25), ("animal", 12), ("subject", 7)]
)
def test_an_ordinary_category_is_no_patient(name, n_levels):
    frame, _ = copies(300, 1)
    level = np.random.default_rng(1).integers(n_levels, size=300)
    frame = frame.assign(p=0.5 * frame["p"] + 0.5 * level / n_levels, x0=frame["x0"] + level / n_levels)
    dataset = dataset_of(frame.assign(**{name: [f"k{each}" for each in level]}), P)
    assert dataset.setup.keep_together is None and len(set(dataset.targets.cv_groups)) == 300


@pytest.mark.parametrize("written_as", ["%Y-%m-%d", "%d/%m/%Y", "%d.%m.%y", "%m/%d/%y %H:%M", "%d %b %Y"])
def test_rows_that_follow_the_time_are_held_out_by_it_in_any_order_of_the_file(written_as):
    frame = walks(written_as=written_as).sample(frac=1, random_state=0)
    dataset, day = dataset_of(frame, P), frame.index.to_numpy()
    split = make_split(dataset)
    assert day[split.train.index].max() < day[split.test.index].min()
    assert "by time, in stretches of “seen”" in split.dataset.describe_split()
    for each in (make_split(dataset, seed=1), *folds(dataset, 3, 0)):
        assert np.ptp(day[each.test.index]) == len(each.test) - 1


def test_months_timestamps_and_a_series_for_each_shop_are_held_out_by_time():
    frame = walks(written_as="%b %Y")
    shops = pd.concat([walks(60, seed).assign(shop="abcdefghij"[seed]) for seed in range(10)], ignore_index=True)
    mixed = walks(written_as="%d/%m/%Y").replace("01/01/2020", "01/01/2020 10:30")
    stamped = frame.drop(columns="seen").assign(time=1.6e9 + 977 * np.arange(520))
    assert [dataset_of(each, P).dependence.date for each in (frame, shops, mixed, stamped)] == [*["seen"] * 3, "time"]


def test_a_row_number_is_no_feature_and_a_stable_split_is_the_same_in_any_order():
    frame = copies()[0].assign(id=[f"r{row}" for row in range(520)], t=np.arange(520))
    datasets = [dataset_of(each, P, id="id") for each in (frame, frame.sample(frac=1, random_state=0))]
    first, second = (set(each.ids[make_split(each, stable=True).held_out]) for each in datasets)
    assert first == second and not any("t" in each.features for each in datasets)


def test_a_date_that_says_nothing_changes_nothing():
    frame = walks()
    assert dataset_of(frame.assign(p=np.random.default_rng(0).random(len(frame))), P).dependence.date is None
    ward, toss = np.arange(520) % 4, np.random.default_rng(0).random((2, 520))
    wards = frame[["seen"]].assign(
        ward=np.array(list("abcd"))[ward], x=1 * (toss[0] < ward / 4), p=1 * (toss[1] < ward / 4)
    )
    assert dataset_of(wards, P).dependence.date is None
    assert dataset_of(frame.rename(columns={"seen": "date of birth"}), P).dependence.date is None


def test_a_patient_stays_whole_when_rows_are_held_out_by_time():
    patient = np.arange(520) // 3
    dataset = dataset_of(walks().assign(patient=patient), P)
    assert dataset.dependence.date == "seen"
    assert_never_parted(dataset, patient)


@pytest.mark.parametrize("frame", [copies()[0], walks()], ids=["copies", "walks"])
def test_labels_with_no_signal_are_praised_only_if_the_rows_are_said_to_be_independent(frame):
    runs = (train(dataset_of(frame, P, independent=said), Training("inml", tune=False)) for said in (False, True))
    safe, leaky = (run.advice for run in runs)
    assert safe.outcome != "better" and safe.warns_against_predicting and not leaky.warns_against_predicting


def test_the_command_and_the_estimator_keep_a_patient_together_and_say_so(tmp_path):
    frame, case = copies(noise=0.3)
    frame["patient"] = case
    flags = ["--probability", "p", "--no-tune", "--json", "-o", tmp_path / "model.probml"]
    about = json.loads(probml("fit", written(frame, tmp_path / "visits.csv"), *flags))
    with pytest.warns(UserWarning, match="one “patient” stay on one side"):
        fitted = MetricModel("p", tune=False).fit(frame)
    assert about["split"] == "Rows are held out at random, keeping together the rows of one “patient”."
    assert about["split"] in fitted.run_.basis and about["advice"] == str(fitted.run_.advice)
    assert "Do not use it to predict" in about["advice"]


@pytest.mark.parametrize(
    "switches",
    [Switches("raters", together="patient"), Switches("shares", classes=3, column="categories"), Switches("totals")],
    ids=str,
)
def test_one_table_has_one_verdict_whatever_the_order_of_its_rows(switches):
    frame, setup, _ = make_table(switches)
    frame = frame.round(0)  # So that some rows tie.
    method = "inml" if switches.labels_each_row else "proportion"
    tables = (Table.from_frame(each) for each in (frame, frame.sample(frac=1, random_state=0)))
    first, second = (train(build_dataset(table, setup), Training(method, tune=False)) for table in tables)
    pd.testing.assert_frame_equal(first.all_scores, second.all_scores)


def test_the_page_takes_a_patient_for_no_group_and_the_next_file_for_not_independent():
    frame, case = copies(noise=0.3)
    table = Table.from_frame(frame.assign(patient=[f"k{each}" for each in case]))
    assert propose_setup(table).label == P
    assert not carried_over([Earlier.of(table, None, Setup(P, independent=True))], table, None).independent


def test_a_batch_is_judged_by_its_copies_and_not_by_the_order_of_its_rows():
    model = MetricModel("p", tune=False).fit(copies(520, 1)[0]).model_
    batch = copies(300, seed=1)[0]
    first, second = (model.evaluate(each).scores for each in (batch, batch[::-1]))
    pd.testing.assert_frame_equal(first, second)
    assert abs(first.loc["outcome", "euclidean"]) < 0.1


def test_clumping_is_an_analysis_of_variance():
    rng, sets = np.random.default_rng(0), np.arange(60) // 4
    values = rng.normal(size=60) + rng.normal(size=15)[sets]
    (explained,), (p_value,) = clumping(pd.DataFrame(values), sets)
    test = stats.f_oneway(*values.reshape(15, 4))
    assert p_value == pytest.approx(test.pvalue)
    assert explained == pytest.approx(1 - 59 / (45 + 14 * test.statistic))
