"""Text, dates and pictures on the command line and in `MetricModel`, with each case's face."""

import json

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from invariants.product import probml, written
from made_up import ONE_SPLIT
from made_up_cases import claims, picture, zipped

from probml_core import MetricModel, load_model
from probml_core.cli.scoring import say_notes
from probml_core.tables.labels import Votes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LABEL = ["--votes", "fraud_votes", "--total", "raters", "--id", "claim_id"]
KINDS = ["--text", "notes", "--text-model", "words", "--date", "filed"]
MARKUP = '=1+1 <img src="x.png"> There was no witness.'


def with_markup(frame):
    return frame.assign(notes="<b>Note</b> " + frame["notes"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("claims")
    table = written(with_markup(claims(ONE_SPLIT)), folder / "past.csv")
    written(
        claims(200, seed=1).assign(notes=lambda rows: rows["notes"].mask(rows.index == 0, MARKUP)), folder / "new.csv"
    )
    probml("fit", table, *LABEL, *KINDS, "--no-tune", "-o", folder / "model", "--report", folder / "report.html")
    return folder


def test_with_text_the_default_is_profile_ml_and_the_estimator_gives_the_same(folder):
    model, new = load_model(folder / "model"), claims(20, seed=2)
    roles = {"id": "claim_id", "text": "notes", "text_model": "words", "date": "filed", "tune": False}
    fitted = MetricModel(Votes("fraud_votes", "raters"), **roles).fit(with_markup(claims(ONE_SPLIT)))
    assert model.about["method"] == "profile"
    np.testing.assert_allclose(fitted.predict(new), model.predict(new), atol=1e-5)


def test_the_report_shows_text_as_text_and_repeats_the_flags(folder):
    body = BeautifulSoup((folder / "report.html").read_text(encoding="utf-8"), "html.parser").body
    assert "<b>Note</b> " in body.text and not body.find("b", string="Note")
    assert "--text notes" in body.text and "--date filed" in body.text and "--text-model words" in body.text


def test_evaluate_scores_new_rows_as_the_model_claims(folder):
    found = json.loads(probml("evaluate", folder / "model", folder / "new.csv", "--json"))["scores"]["prediction_error"]
    claimed = load_model(folder / "model").about["scores"]["prediction_error"]
    assert (
        found["learned"] == pytest.approx(claimed["learned"], abs=0.04) and found["learned"] < 0.7 * found["uninformed"]
    )


def test_similar_and_next_begin_with_the_text_which_is_no_formula(folder):
    probml(
        "similar",
        folder / "model",
        folder / "new.csv",
        "--among",
        folder / "past.csv",
        "--id",
        "claim_id",
        "-o",
        folder / "out.csv",
    )
    matches = pd.read_csv(folder / "out.csv")
    assert list(matches)[:2] == ["claim_id", "notes"] and matches["notes"][0] == f"'{MARKUP}"
    assert matches["match_notes"].notna().all()
    unlabelled = written(claims(60, seed=3).drop(columns=["fraud_votes", "raters"]), folder / "unlabelled.csv")
    probml("next", folder / "model", unlabelled, "-n", 3, "-o", folder / "out.csv")
    assert "notes" in list(pd.read_csv(folder / "out.csv"))[:5]


def test_a_column_that_is_left_out_names_its_flag(folder, capsys):
    probml("next", folder / "new.csv", *LABEL, "--more-votes", "-n", 1, "-o", folder / "out.csv")
    said = capsys.readouterr().err
    assert "“notes”: it holds free text" in said and "(--text)" in said and "(--date)" in said


def test_a_download_that_fails_offers_words(folder, capsys):
    with pytest.raises(SystemExit):
        probml("fit", folder / "new.csv", *LABEL, "--text", "notes", "-o", folder / "never")
    assert "or use “words”, which needs no download (--text-model)" in capsys.readouterr().err


def test_past_and_new_cases_may_have_pictures_of_one_name_in_two_zips(tmp_path):
    shades, rng = np.linspace(0, 1, ONE_SPLIT), np.random.default_rng(0)
    (tmp_path / "past.zip").write_bytes(zipped({f"{row}.png": picture(own, rng) for row, own in enumerate(shades)}))
    (tmp_path / "new.zip").write_bytes(zipped({"0.png": picture(0.8, rng)}))
    past = written(
        pd.DataFrame({"scan": [f"{row}.png" for row in range(ONE_SPLIT)], "p": shades}), tmp_path / "past.csv"
    )
    new, model = written(pd.DataFrame({"scan": ["0.png"]}), tmp_path / "new.csv"), tmp_path / "model"
    flags = ["--picture", "scan", "--picture-model", "pixels", "--pictures", tmp_path / "past.zip", "--no-tune"]
    probml("fit", past, "--probability", "p", *flags, "-o", model, "--report", tmp_path / "report", "--private")
    assert str(tmp_path) not in (tmp_path / "report").read_text(encoding="utf-8")
    zips = ["--pictures", tmp_path / "new.zip", "--second-pictures", tmp_path / "past.zip"]
    probml("similar", model, new, "--among", past, *zips, "-o", tmp_path / "out.csv")
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out.csv")["match_p"], 0.8, atol=0.05)


def test_the_refusals_of_two_columns_are_both_named(capsys):
    say_notes(f"1 row has no result (row 4): “{name}” holds “x”. Write it anew." for name in ("scan", "vector"))
    assert capsys.readouterr().err.count("holds") == 2


def test_a_column_for_each_class_means_all_classes(tmp_path):
    shares = pd.DataFrame(np.random.default_rng(0).dirichlet([1, 1, 1], ONE_SPLIT), columns=list("ABC"))
    table = written(shares.assign(x=claims(ONE_SPLIT)["amount"]), tmp_path / "table.csv")
    probml("fit", table, *(f"--probability={name}" for name in "ABC"), "--no-tune", "-o", tmp_path / "model")
    assert load_model(tmp_path / "model").classes == tuple("ABC")
