"""What a colleague is handed: the explorer's file, which tests/browser opens, and the workbook."""

import json
from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from invariants.product import probml, written
from made_up import ONE_SPLIT, cases, precincts
from openpyxl import load_workbook

from probml_core import load_model
from probml_core.explorer.page import MAX_CASES
from probml_core.tables.samples import SAMPLE_FOLDER

PAST = cases(ONE_SPLIT).assign(surname=lambda rows: "Secret" + rows["id"], town=["=1+1", "007", "Leeds"] * 170)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hand-over")
    flags = ["--probability", "p", "--id", "id", "--label-name", "at risk", "--ignore", "surname", "--no-tune"]
    probml("fit", written(PAST, folder / "past.csv"), *flags, "-o", folder / "model")
    return folder


def explorer(folder, *flags, past="past.csv"):
    probml("explorer", folder / "model", folder / past, "--id", "id", *flags, "-o", folder / "cases.html")
    page = (folder / "cases.html").read_text(encoding="utf-8")
    return page, json.loads(BeautifulSoup(page, "html.parser").find(id="data").text)


def test_the_explorer_says_what_it_holds_and_holds_only_the_picked_columns(folder, capsys):
    page, data = explorer(folder)
    assert "holds 510 past cases: each one's id, its label" in capsys.readouterr().err and "Secret" not in page
    assert set(data["book"]["columns"]) == {"age", "income", "town"}
    page, data = explorer(folder, "--column", "surname", "--column", "age")
    assert "can be worked out from each case's place" in capsys.readouterr().err
    assert data["cases"][0]["values"] == [str(PAST["age"][0]), "Secretc0"] and list(data["typing"]["inputs"]) == ["age"]
    named = [*data["map"]["titles"], *(region["name"] for region in data["map"]["regions"])]
    assert len(named) > 2 and all("age" in name for name in named)


def test_an_old_models_training_rows_stay_out_of_the_explorer(tmp_path, capsys):
    old = Path(__file__).parents[1] / "released" / "saved_models" / "v1_rows.probml"
    past = written(pd.DataFrame(1, range(6), load_model(old).encoder.columns), tmp_path / "past.csv")
    probml("explorer", old, past, "-o", tmp_path / "cases.html")
    assert "this old model holds its training rows" in capsys.readouterr().err
    assert '"landmarks":' not in (tmp_path / "cases.html").read_text(encoding="utf-8")


def test_cases_go_by_the_models_id_and_a_blank_one_by_its_row(folder):
    past = written(PAST[:3].assign(id=["a", "", "c"]), folder / "three.csv")
    probml("explorer", folder / "model", past, "-o", folder / "three.html")
    page = BeautifulSoup((folder / "three.html").read_text(encoding="utf-8"), "html.parser")
    assert [case["id"] for case in json.loads(page.find(id="data").text)["cases"]] == ["a", "row 3", "c"]


def test_past_cases_without_labels_or_with_a_bad_cell_are_named(folder, capsys):
    written(PAST.drop(columns="p").assign(age=["old", *PAST["age"][1:]]), folder / "bare.csv")
    _, data = explorer(folder, past="bare.csv")
    said = capsys.readouterr().err
    assert "shown without labels. The table lacks “p”" in said and "“age” holds “old”" in said
    assert [case["id"] for case in data["cases"]] == PAST["id"][1:].tolist()


def test_too_many_cases_and_precinct_totals_are_refused(folder, tmp_path, capsys):
    written(cases(MAX_CASES + 1).assign(town="Leeds"), folder / "many.csv")
    with pytest.raises(SystemExit):
        explorer(folder, past="many.csv")
    assert "holds up to 50,000 cases, and there are 50,001" in capsys.readouterr().err
    totals = written(precincts(30)[0], tmp_path / "totals.csv")
    flags = "--people young --people old --party Red --against Blue --against Green --no-tune"
    probml("fit", totals, *flags.split(), "-o", tmp_path / "model")
    with pytest.raises(SystemExit):
        probml("explorer", tmp_path / "model", totals, "-o", tmp_path / "cases.html")
    assert "hold no single cases" in capsys.readouterr().err


def test_answers_in_a_second_table_and_pictures_reach_the_explorer(tmp_path):
    nodules, ratings = SAMPLE_FOLDER / "lung_nodules.csv", SAMPLE_FOLDER / "lung_ratings.csv"
    flags = "--id nodule --show nodule --item nodule --rater reader --answer malignancy --at-least 4 --no-tune"
    probml("fit", nodules, "--answers", ratings, *flags.split(), "--method", "lda", "-o", tmp_path / "model")
    given = ["--id", "nodule", "--labels", ratings, "--pictures", SAMPLE_FOLDER / "lung_outlines.zip"]
    probml("explorer", tmp_path / "model", nodules, *given, "-o", tmp_path / "cases.html")
    page = BeautifulSoup((tmp_path / "cases.html").read_text(encoding="utf-8"), "html.parser")
    first = json.loads(page.find(id="data").text)["cases"][0]
    assert (first["id"], first["tally"], len(first["said"])) == ("N0078-1", [2, 4], 4) and first["picture"]


def test_a_workbook_starts_with_the_case_a_plain_prediction_and_three_matches(folder):
    new = written(PAST[:4].assign(id=list("wxyz"), age=[50, "old", 900, 60], note="\x1b=A1"), folder / "new.csv")
    for output in "similar.xlsx", "similar.csv":
        probml("similar", folder / "model", new, "--among", folder / "past.csv", "--id", "id", "-o", folder / output)
    sheet = pd.read_excel(folder / "similar.xlsx", engine="openpyxl", dtype=object, keep_default_na=False)
    matches = [title for rank in "123" for title in (f"Match {rank}", f"Match {rank}: At risk")]
    assert list(sheet)[:10] == ["id", "Prediction", "Likely range", "Check", *matches]
    expected = pd.read_csv(folder / "similar.csv").query("id == 'w'")
    assert sheet["Prediction"][0] == f"{expected['predicted_probability'].iloc[0]:.0%} at risk"
    assert sheet["Prediction as a number"][0] == pytest.approx(expected["predicted_probability"].iloc[0], abs=1e-4)
    assert sheet.loc[0, matches[::2]].tolist() == expected["match_id"][:3].tolist()
    assert sheet["Check"][1].startswith("No result") and sheet["Check"][2].startswith("Unusual")
    assert sheet["town"][:2].tolist() == ["=1+1", "007"] and sheet["income"][0] == PAST["income"][0]
    book = load_workbook(folder / "similar.xlsx")
    assert not [cell for own in book for row in own for cell in row if cell.data_type == "f"]
    assert any("“age” holds “old”" in row[0].value for row in book["How to read it"])

    probml("apply", folder / "model", new, "-o", folder / "scored.xlsx")
    applied = pd.read_excel(folder / "scored.xlsx", engine="openpyxl", keep_default_na=False)
    assert applied["Prediction"].tolist() == sheet["Prediction"].tolist()
