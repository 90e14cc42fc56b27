import re
from dataclasses import replace

import pandas as pd
import pytest
from made_up import ONE_SPLIT, cases, csv_bytes

from probml_core.studies.fitting import Training
from probml_core.tables.samples import SAMPLE_FOLDER

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture
def explorer(visitor, lung_run):
    visitor.space.runs.append(replace(lung_run, split=replace(lung_run.split, dataset=visitor.space.dataset)))
    return visitor.visit("explore")


def test_it_opens_on_a_held_out_case_that_learning_changes_and_says_so(explorer, lung_run):
    card, learned = explorer.card, explorer.nearest
    plain = explorer.choose("Before learning", True).nearest
    assert lung_run.split.held_out[card["entry"]["row"]] and "before learning" in explorer.card["heading"]
    assert (n_new := len(set(learned) - set(plain))) >= 3
    assert f"because learning changes {n_new} of its 5 nearest" in card["note"]
    assert "because" not in explorer.act("row", 0).card["note"]


def test_the_card_has_what_each_rater_said_and_what_that_comes_to(explorer):
    ratings = pd.read_csv(SAMPLE_FOLDER / "lung_ratings.csv").set_index("nodule")["malignancy"]
    card, book = explorer.act("find", "N0078-2").card, explorer.view["book"]
    assert [book["answers"][answer] for answer, _ in card["entry"]["said"]] == sorted(map(str, ratings["N0078-2"]))
    theirs = ratings[explorer.nearest]
    assert card["summary"] == f"{sum(theirs >= 4)} of their {len(theirs)} ratings were 4 or 5."
    assert re.fullmatch(r"\d+% rated malignant", card["forecast"]["words"]) and card["entry"]["picture"]
    level, low, high = card["forecast"]["levels"]
    assert low < level < high and card["forecast"]["range"] == f"{low:.0%} to {high:.0%}"
    assert "high diameter_mm" in [region["name"] for region in explorer.view["regions"]]
    assert explorer.view["legend"][0]["ends"] == ["rated benign or unsure", "rated malignant"]


def test_only_a_whole_id_opens_a_case(explorer):
    assert explorer.act("find", "n0078-2").card["entry"]["id"] == "N0078-2"
    offers = explorer.act("find", "N0078").view["offers"]
    assert offers["words"] == "No case is “N0078”. It is part of:" and explorer.card["entry"]["id"] == "N0078-2"
    assert explorer.act(*offers["choices"][0][1:]).card["entry"]["id"] == "N0078-1"
    assert not explorer.view["offers"]["words"] and explorer.new_tab().visit("explore").card == explorer.card
    assert explorer.tab("explore", "Side by side").cases[1]["Id"][1:6].tolist() == explorer.nearest
    for colour in ("Predicted", "Raters' disagreement", "column patient", "column diameter_mm"):
        assert explorer.choose("Colour by", colour).n_plots == 2


def test_a_judged_neighbour_is_marked_and_a_rejected_one_does_not_stay_first(visitor):
    frame = cases(ONE_SPLIT)
    frame.loc[1, ["age", "income"]] = frame.loc[0, ["age", "income"]]
    visitor.choose("Table", "My own file").upload("One row for each", "t.csv", csv_bytes(frame))
    assert visitor.visit("explore").click("Learn the metric").act("find", "c0").nearest[0] == "c1"
    twin = visitor.act("judge", [1, "not alike"]).card["nearest"][-1]
    assert (twin["id"], twin["judged"]) == ("c1", "not alike") and "You called c1 not alike" in visitor.card["note"]
    assert visitor.act("judge", [1, "alike"]).card["nearest"][0]["judged"] == "alike"
    assert [pair.alike for pair in visitor.act("undo").space.feedback.pairs] == [False]
    assert not visitor.act("undo").space.feedback.pairs and not visitor.card["canUndo"]


def test_one_rejection_leaves_the_metric_much_as_it_was(explorer):
    rejected = explorer.act("find", "N0078-2").card["nearest"][0]
    space = explorer.act("judge", [rejected["row"], "not alike"]).space
    shares = space.teacher(space.run).shares(space.feedback.pairs)
    assert 0.01 < (shares["after"] - shares["before"]).max() < 0.2 and explorer.nearest[0] != rejected["id"]


def test_the_map_before_learning_says_so_and_is_not_kept_for_another_table(explorer):
    assert "every column counts the same" in explorer.choose("Before learning", True).text
    explorer.visit("data").choose("Table", "My own file").upload("One row for each", "t.csv", csv_bytes(cases(60)))
    assert explorer.visit("explore").click("Learn the metric").card["heading"] == "Its nearest past cases."


def test_a_lasso_takes_the_cases_place_and_is_listed_from_the_highest_label_down(explorer):
    (left, right), (low, high) = explorer.view["bounds"]
    middle = left + 0.7 * (right - left)
    card = explorer.act("lasso", [[middle, low], [right + 1, low], [right + 1, high], [middle, high]]).card
    assert "“diameter_mm”" in card["heading"] and "entry" not in card
    listed = explorer.tab("explore", "Lassoed cases").cases[0]["Rated malignant"].str[:-1].astype(int)
    assert listed.is_monotonic_decreasing and listed.mean() > 60
    assert "entry" in explorer.act("row", card["nearest"][0]["row"]).card


def test_the_dial_changes_the_lists_and_the_scores_and_reaches_train_and_the_model(explorer):
    before = explorer.nearest
    explorer.choose("From alike in outcome", 0.0)
    assert explorer.nearest != before and "One direction makes up" in explorer.text
    assert f"Resemblance **{explorer.space.run.scores['learned']['resemblance']:.2f}**" in explorer.text
    assert explorer.new_tab().visit("explore").widget("From alike in outcome").value == 0
    assert explorer.visit("train").widget("Shrinkage").value == 0 and "set by hand" in explorer.text
    assert explorer.visit("model").space.jobs["model"].result.about["parameters"]["shrinkage"] == 0
    assert len(explorer.space.runs) == 1


def test_a_changed_case_moves_and_gets_what_the_saved_model_gives(explorer, sample):
    past = sample("lung_nodules").table.to_frame()
    form = explorer.act("find", "N0188-3").act("form", True).view["form"]
    subtlety = next(field for field in form["fields"] if field["name"] == "subtlety")
    assert (subtlety["range"], form["values"]["diameter_mm"]) == ("1 to 5", 8.312) and "5 obvious" in subtlety[
        "meaning"
    ]
    assert explorer.nearest[0] == "N0188-3" and explorer.card["start"] == explorer.card["nearest"][0]["row"]
    assert explorer.act("values", {"subtlety": form["values"]["subtlety"]}).view["book"]["columns"][0] == "subtlety"
    ((was, _),) = explorer.view["marks"][-1]["points"]
    explorer.act("values", {"diameter_mm": 25})
    model, changed = explorer.space.jobs["model"].result, past[past["nodule"] == "N0188-3"].assign(diameter_mm=25)
    assert explorer.nearest == model.similar(changed, past, "nodule")["match_id"].tolist()
    assert explorer.card["forecast"]["levels"][0] == pytest.approx(model.predict(changed)[0], abs=1e-4)
    assert explorer.view["marks"][-1]["points"][0][0] > was + 0.3
    assert explorer.new_tab().visit("explore").view["form"]["values"]["diameter_mm"] == 25
    assert "✓ marks a case" in explorer.tab("explore", "Side by side").text

    assert "do not rely on" in explorer.act("values", {"diameter_mm": 400}).card["warnings"][0]
    assert explorer.act("blank").card["note"] == "Type some of its values."
    assert "Filled missing numbers" in explorer.act("values", {"diameter_mm": 9}).card["note"]
    assert explorer.act("form", False).card["entry"]["id"] == "N0188-3"


def test_uploaded_cases_are_listed_and_can_be_put_on_the_map(explorer, sample):
    new = sample("lung_nodules").table.to_frame(3).assign(diameter_mm=["9", "x", "400"])
    explorer.tab("explore", "A file of new cases").upload("A row for each new case", "new.csv", csv_bytes(new))
    assert "1 row has no result" in explorer.text and len(explorer.widget("Case").options) == 2
    assert "No past case is close" not in explorer.text
    assert "No past case is close" in explorer.choose("Case", 2).text
    assert explorer.click("Show it on the map").view["form"]["values"]["diameter_mm"] == 400


def test_a_new_name_reaches_the_run_and_the_model_and_goes_with_its_label(explorer):
    explorer.visit("data").choose("Call the label", "suspicious").choose("And the rest", "harmless").visit("explore")
    assert explorer.card["forecast"]["words"].endswith("% suspicious") and len(explorer.space.runs) == 1
    assert explorer.visit("model").space.jobs["model"].result.naming.ends == ("harmless", "suspicious")
    explorer.visit("data").choose("A rating counts as positive from", 3.0)
    assert explorer.space.dataset.naming.ends == ("rated under 3", "rated 3 or more")


def test_profile_ml_is_offered_in_one_click_and_works_on_every_page(visitor):
    visitor.skips_profile_ml = False
    visitor.choose("Sample", "concrete").visit("train").click("Train")
    assert "would find neighbours that end clearly more alike" in visitor.widget("Use ProfileML").help
    assert visitor.click("Use ProfileML").widget("Learn with").value == "profile" == visitor.space.run.method.name
    assert visitor.app.echarts_chart and "Another method does" not in visitor.text
    assert "The parts add up" in visitor.visit("explore").tab("explore", "Side by side").text
    assert "Which way" in visitor.tab("explore", "What it learned").text
    assert visitor.tab("explore", "Replay the training").n_plots == 2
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
    assert len(visitor.click("Learn it, and show the map").visit("explore").nearest) == 5
