"""The Data page takes real exports, and keeps what the visitor did."""

import pandas as pd
import pytest
from made_up import answer_rows, cases, clinic, csv_bytes, election, form_rows

from probml_core.tables.group_labels import Choice

MAIN, SECOND = "One row for each case", "Each group's result"
PEOPLE, RESULTS, _ = election(40, 13)


@pytest.fixture
def own(visitor):
    return visitor.choose("Table", "My own file")


@pytest.fixture
def prepared(own):
    """Has chosen a party and features."""
    own.upload(MAIN, "people.csv", csv_bytes(PEOPLE)).upload(SECOND, "results.csv", csv_bytes(RESULTS))
    own.choose("Learn", 2).choose("The party to learn about", "Green")
    return own.choose("Columns that describe", ["income", "home"])


@pytest.fixture
def analyst(prepared):
    """Has trained, too."""
    return prepared.visit("train").choose_method("euclidean").click("Train").visit("data")


def test_the_same_file_a_look_at_a_sample_or_a_damaged_second_table_keeps_the_run(analyst):
    run = analyst.space.run
    assert run and analyst.upload(MAIN, "people.csv", csv_bytes(PEOPLE)).space.run is run
    assert analyst.choose("Table", "A sample").choose("Sample", "heart").choose("Table", "My own file").space.run is run
    analyst.upload(SECOND, "broken.csv", b"\0\1" * 20)
    assert "not a table" in analyst.text and "` results.csv ` stays in use" in analyst.text
    assert analyst.space.run is run and analyst.widget("The party to learn about").value == "Green"


def test_a_wrong_file_and_the_changes_before_it_can_be_undone(analyst):
    run = analyst.space.run
    assert analyst.upload(MAIN, "wrong.csv", csv_bytes(PEOPLE[["district", "age"]])).space.run is None
    assert run and analyst.click("Undo").space.run is run and "draft: ` people.csv `" in analyst.text
    assert list(analyst.click("Undo").space.dataset.features) == ["income", "age", "home"]
    assert analyst.click("Undo").widget("The party to learn about").value == "Red"
    assert not analyst.new_tab().click("Undo").click("Undo").space.can_undo
    assert analyst.space.draft.second is None


def test_a_corrected_file_or_another_decimal_mark_keeps_the_set_up(prepared):
    setup = prepared.space.dataset.setup
    assert prepared.choose("Decimal mark", ".").space.dataset.setup == setup
    assert prepared.upload(SECOND, "results 2.csv", csv_bytes(RESULTS[:-1])).space.dataset.setup == setup
    dataset = prepared.upload(
        MAIN, "people.csv", csv_bytes(PEOPLE.drop(columns="home").assign(z=PEOPLE["age"] % 7))
    ).space.dataset
    assert (dataset.setup.label, list(dataset.features)) == (setup.label, ["income", "z"])
    assert dataset.table.options.decimal == "."


def test_a_samples_set_up_outlives_another_sample(visitor):
    visitor.choose("Columns that describe", ["subtlety"]).choose("Sample", "heart").choose("Sample", "lung_nodules")
    assert list(visitor.space.dataset.features) == ["subtlety"]


def test_codes_are_offered_and_ratings_have_a_plain_choice(own):
    frame = cases().drop(columns="p").assign(r1=[1, 2, 3, 4, 5] * 8, r2=[2, 1, 5, "Not read"] * 10)
    frame.loc[:1, "age"] = 999
    own.upload(MAIN, "ratings.csv", csv_bytes(frame))
    assert "under ‘Values that mean not known’" in own.text and "--" not in own.text
    assert own.widget("Values that mean").options[:2] == ["999 in age (2 cells)", "Not read"]
    own.choose("Values that mean", ["age=999", "Not read"]).choose("Learn", 2).choose("From the ratings", "A threshold")
    assert own.space.dataset.features["age"].isna().sum() == 2
    assert own.choose("A rating counts as positive from", 3).space.dataset.labels[:4].tolist() == [0, 0, 1, 1]
    assert own.choose("From the ratings", "The mean rating").space.dataset.labels[:4].tolist() == [
        1 / 8,
        1 / 8,
        0.75,
        0.75,
    ]


@pytest.mark.parametrize("shape", [answer_rows, form_rows])
def test_several_rows_for_a_case_need_no_set_up(own, shape):
    assert "40 cases with 2 features" in own.upload(MAIN, "export.csv", csv_bytes(shape(cases()))).text


def test_long_results_with_keys_to_download(own):
    long = pd.melt(RESULTS[1:], "District", var_name="party", value_name="votes")
    own.upload(MAIN, "people.csv", csv_bytes(PEOPLE)).upload(SECOND, "long.csv", csv_bytes(long))
    assert own.choose("Learn", 2).choose(
        "The party to learn about", ["blue"]
    ).space.dataset.setup.label.share == Choice("votes", "party", ("blue",))
    assert own.widget("Download 1 unmatched key")


def test_an_encoding_is_asked_for_by_its_control(own):
    own.upload(MAIN, "old.csv", clinic(60).replace("never", "jamais fumé").to_csv().encode("cp1252"))
    assert "name its encoding (under ‘How to read the file’)" in own.app.error[0].value
    assert "jamais fumé" in own.choose("Encoding", "cp1252").space.dataset.table["Smoker"].levels
