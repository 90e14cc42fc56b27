from dataclasses import replace

import pytest
from made_up import csv_bytes

from probml_core.studies.fitting import Training

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture
def explorer(visitor, lung_run):
    visitor.space.runs.append(replace(lung_run, split=replace(lung_run.split, dataset=visitor.space.dataset)))
    return visitor.visit("explore")


def test_only_a_whole_id_opens_a_case_and_the_same_search_works_twice(explorer):
    assert "nearest to ` N0078-2 `" in explorer.choose("Find an id", " n0078-2").text
    assert "No id is ` N0078 `. It is part of" in explorer.choose("Find an id", "N0078").text
    assert "nearest to ` N0078-2 `" in explorer.text
    assert "nearest to ` N0078-1 `" in explorer.click("` N0078-1 `").text and "No id is" not in explorer.text
    assert explorer.widget("Find an id").value == ""
    assert "nearest to ` N0078-2 `" in explorer.choose("Find an id", "N0078-2").text
    assert explorer.cases[0]["Closeness"][1:].str[:-1].astype(float).is_monotonic_decreasing
    for colour in ("Predicted probability", "Column: patient", "Column: diameter_mm"):
        assert explorer.choose("Colour by", colour).n_plots == 3


def test_the_dial_changes_the_lists_and_the_scores_and_reaches_train_and_the_model(explorer):
    before = explorer.cases[1]["Id"].tolist()
    explorer.choose("From alike in outcome", 0.0)
    assert explorer.cases[1]["Id"].tolist() != before and "One direction makes up" in explorer.text
    assert f"Resemblance **{explorer.space.run.scores['learned']['resemblance']:.2f}**" in explorer.text
    assert explorer.new_tab().visit("explore").widget("From alike in outcome").value == 0
    assert explorer.visit("train").widget("Shrinkage").value == 0 and "set by hand" in explorer.text
    assert explorer.visit("model").space.jobs["model"].result.about["parameters"]["shrinkage"] == 0
    assert len(explorer.space.runs) == 1


def test_a_typed_case_and_uploaded_ones(explorer, sample):
    assert "Every box is empty" in explorer.tab("explore", "New cases").click("Find similar cases").text
    explorer.widget("diameter_mm").set_value("large")
    assert "holds ` large `" in explorer.click("Find similar cases").app.error[0].value
    explorer.widget("diameter_mm").set_value("25")
    assert "The predicted probability is 0." in explorer.click("Find similar cases").text
    assert "Filled missing numbers" in explorer.text and "✓ marks a case" in explorer.text
    assert explorer.new_tab().visit("explore").widget("diameter_mm").value == "25"

    cases = sample("lung_nodules").table.to_frame(3).assign(diameter_mm=["9", "x", "400"])
    explorer.choose("New cases", "Upload many").upload("A row for each new case", "new.csv", csv_bytes(cases))
    assert "1 row has no result" in explorer.text and len(explorer.widget("Case").options) == 2
    assert "No past case is close" not in explorer.text
    assert "No past case is close" in explorer.choose("Case", 2).text


def test_profile_ml_is_offered_in_one_click_and_works_on_every_page(visitor):
    visitor.skips_profile_ml = False
    visitor.choose("Sample", "concrete").visit("train").click("Train")
    assert "ProfileML would find neighbours that end clearly more alike" in visitor.text
    assert visitor.click("Use ProfileML").widget("Learn with").value == "profile" == visitor.space.run.method.name
    assert visitor.app.echarts_chart and "would find" not in visitor.text
    assert "The parts add up" in visitor.visit("explore").text
    assert "Which way" in visitor.tab("explore", "What it learned").text
    assert visitor.tab("explore", "Replay the training").n_plots == 3
    assert visitor.visit("model").widget("What to save").options == ["The whole model"]
    assert "--method profile" in visitor.app.code[0].value


def test_a_small_table_of_shares_says_what_it_is_judged_on_and_a_highlight_is_kept(visitor):
    assert "all groups take turns" in visitor.choose("Sample", "heart").text
    visitor.space.start_training(Training("profile", tune=False))
    assert "9 splits" in visitor.visit("train").text and "true class" in visitor.text
    visitor.visit("explore").choose("Highlight a group", "group 3").visit("data").visit("explore")
    assert visitor.widget("Highlight a group").value == "group 3"
    assert b"In group 3" in b"".join(each.proto.SerializeToString() for each in visitor.app.get("bidi_component"))


def test_the_first_map_is_one_click_away(visitor):
    assert "The rows nearest to" in visitor.click("Learn it, and show the map").visit("explore").text
