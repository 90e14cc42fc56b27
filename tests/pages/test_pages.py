import json
import re

import numpy as np
import pytest
from made_up import ONE_SPLIT, cases, clinic, csv_bytes, election, precincts, workbook

from pages.parts.data.label_form import FORMS, TOTALS
from pages.parts.explore import insights
from probml_core.inspection.exports import listing
from probml_core.methods import METHODS
from probml_core.model_file import to_bytes
from probml_core.studies.fitting import Training
from probml_core.studies.noise import NOISE_KINDS
from probml_core.tables.group_labels import GroupShare
from probml_core.tables.labels import OrderedClass, Probability, Votes
from probml_core.tables.samples import SAMPLES

PAGES = ("data", "raters", "noise", "train", "groups", "explore", "teach", "compare", "model")
EXPLORE_TABS = ("Side by side", "What it learned", "Labels worth a second look", "A file of new cases")
EXPLORE_TABS += ("Lassoed cases", "Replay the training")
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def own_file(visitor, name, content):
    return visitor.choose("Table", "My own file").upload("One row for each case", name, content)


def test_it_opens_with_the_nodules(visitor):
    assert "1,378 cases with 8 features" in visitor.text and "Krippendorff" in visitor.text
    for chosen in ("svg", "png"):
        chart = visitor.choose("Save figures as", chosen).app.get("plotly_chart")[0]
        assert json.loads(chart.proto.config)["toImageButtonOptions"]["format"] == chosen


def test_the_form_leaves_each_samples_set_up_as_it_is(visitor):
    for name, sample in SAMPLES.items():
        assert visitor.choose("Sample", name).space.dataset.setup == sample.setup


@pytest.mark.parametrize("name", ["lung_nodules", "voters"])
def test_every_page_with_each_kind_of_label(visitor, name):
    visitor.choose("Sample", name).visit("explore").click("Learn the metric")
    assert len(visitor.nearest) == 5 and visitor.n_plots == 1
    for tab in EXPLORE_TABS:
        assert not visitor.tab("explore", tab).app.error
    assert visitor.space.run.verdict.evidence in visitor.visit("train").text
    assert visitor.visit("groups").n_plots == 2
    assert visitor.tab("groups", "Spread of shares").n_plots == 4
    assert "What GrML sees" in visitor.tab("groups", "Pairs").text
    assert "training labels cross 0.5" in visitor.visit("noise").text
    assert "gives any row a probability" in visitor.visit("model").text
    assert visitor.choose("Leave out ids", True).visit("data").space.run is not None
    assert visitor.visit("model").widget("Leave out ids").value, "the tick outlives a page switch"


def test_noise_shows_on_every_page_and_makes_the_metric_stale(visitor):
    clean = visitor.visit("train").click("Train").space.run
    visitor.visit("noise").choose("Level", "Strong").choose("Train with this noise", True)
    for page in PAGES:
        assert "Noise is on: random error (standard deviation: 0.3)" in visitor.visit(page).text
    assert "changed since the last fit" in visitor.text
    assert visitor.click("Learn the metric").widget("Download the model").disabled
    assert not visitor.choose("Save it although noise is on", True).widget("Download the model").disabled
    assert len(visitor.visit("train").choose("Overlay earlier runs", True).app.echarts_chart[0].spec["series"]) == 2
    assert visitor.visit("noise").choose("Train with this noise", False).space.run is clean


@pytest.mark.parametrize("sample", ["lung_nodules", "heart"])
def test_every_kind_of_noise_has_a_preview_and_can_be_trained_with(visitor, sample):
    visitor.choose("Sample", sample).visit("noise")
    for name, kind in NOISE_KINDS.items():
        if kind.suits(visitor.space.dataset.targets):
            assert visitor.choose("Kind of noise", name).n_plots >= 1
    visitor.choose("Train with this noise", True).visit("train").choose("Tune by", False).click("Train")
    assert visitor.visit("explore").nearest and not visitor.view["canType"]
    assert "irrelevant feature 1" in visitor.space.run.split.encoder.names
    assert "gives any row" in visitor.visit("model").text
    assert visitor.visit("groups").tab("groups", "Spread of shares").n_plots == 4


def test_grml_shows_its_divergence_on_a_log_scale(visitor):
    visitor.choose("Sample", "ionosphere").visit("train").choose_method("grml").click("Train")
    divergence = visitor.app.echarts_chart[1].spec
    assert divergence["yAxis"]["type"] == "log"
    assert divergence["series"][0]["data"][-1][1] < divergence["series"][1]["data"][-1][1] == 1e-6


def test_a_clinical_workbook_from_upload_to_scoring(visitor):
    own_file(visitor, "clinic.xlsx", workbook(2, Patients=clinic(ONE_SPLIT), Other=clinic(20, seed=3)))
    assert f"{ONE_SPLIT} cases with 6 features" in visitor.text
    assert visitor.space.dataset.features["CRP"].notna().all()
    assert visitor.choose("CRP", "missing").space.dataset.features["CRP"].isna().any()
    visitor.visit("model").click("Learn the metric").upload(
        "New rows", "next.csv", csv_bytes(clinic(30, 1).assign(Smoker="pipe"))
    )
    assert "Scored 30 rows" in visitor.text and "never saw" in visitor.text
    assert visitor.column("Rows that are")[0] == "none of the known categories" and "not the truth" in visitor.text
    assert visitor.column("This batch") and visitor.column("When trained") and visitor.column("Sensitivity")
    saved = to_bytes(visitor.space.jobs["model"].result)
    expected = visitor.app.dataframe[0].value
    visitor.choose("Model", "A saved model").upload("A model file", "good", saved).upload(
        "A model file", "m", saved[:-9]
    )
    assert "damaged" in visitor.app.error[0].value and not visitor.app.dataframe and "gives any row" not in visitor.text
    assert "Loaded: ` good `" in visitor.visit("train").visit("model").text
    assert visitor.app.dataframe[0].value.equals(expected)
    assert "20 cases with" in visitor.visit("data").choose("Sheet", "Other").text


def test_individuals_and_district_results(visitor):
    people, results, _ = election()
    own_file(visitor, "people.csv", csv_bytes(people)).upload("Each group's result", "results.csv", csv_bytes(results))
    assert "for each of 40 groups the shares of 3 classes" in visitor.text
    assert "for each of 40 groups the share ` Red `" in visitor.choose("Learn", 2).text and "totals" in visitor.text
    red = visitor.space.dataset.labels
    assert np.corrcoef(red, visitor.choose("The party to learn about", "Blue").space.dataset.labels)[0, 1] < -0.99
    assert not visitor.choose("The rows of a group are", False).space.dataset.targets.population
    visitor.visit("groups").tab("groups", "Estimates").click("Learn the metric")
    assert len(visitor.app.dataframe[0].value) == 40 and "A range is no confidence interval" in visitor.text
    assert len(set(visitor.choose("Category", "age").column("Category"))) == 5
    assert visitor.visit("data").space.run is not None


def test_a_bad_file_keeps_the_work(visitor):
    run = visitor.visit("train").choose_method("euclidean").click("Train").space.run
    visitor.visit("data")
    for content, words in ((b"a,b\n", "no rows"), (b"\0\1\2" * 9, "not a table"), (b"a,b\n1,5\n2,7\n", "at least 10")):
        assert words in own_file(visitor, "bad.csv", content).app.error[0].value
        assert visitor.space.run is run


def test_an_ambiguous_number_is_settled_on_the_page(visitor):
    lines = "".join(f"{1 + row % 9}.{100 + 7 * row};{row * 13 % 100}\n" for row in range(40))
    assert "decimal mark" in own_file(visitor, "t.csv", f"x;probability\n{lines}".encode()).app.error[0].value
    assert visitor.choose("Decimal mark", ",").space.dataset.features["x"][0] == 1100


def test_every_label_form_builds_or_says_why_not(visitor):
    own_file(visitor, "clinic.csv", csv_bytes(clinic()))
    refusals = {}
    for title in visitor.widget("The label is").options:
        if visitor.choose("The label is", title).app.error:
            refusals[title] = visitor.app.error[0].value
        else:
            assert FORMS[type(visitor.space.dataset.setup.label)] == title
    assert refusals.keys() == {*(FORMS[form] for form in (Probability, OrderedClass, Votes, GroupShare)), TOTALS}
    assert "not a plain number" in refusals[FORMS[Probability]]
    assert "List all its classes" in refusals[FORMS[OrderedClass]]


def test_a_sweep_and_a_budget(visitor):
    visitor.choose("Sample", "concrete").visit("noise").tab("noise", "How bad can it get?")
    assert "not a list of levels" in visitor.choose("Standard deviation", "a lot").app.error[0].value
    visitor.choose("Standard deviation", "0 0.1").choose("Supervised", []).choose(
        "Plain rivals", ["regression"]
    ).choose("Repeats", 4).click("Run the sweep")
    assert "InML clearly beats Euclidean distance at every level from 0 to 0.1" in visitor.text
    assert "ten nearest neighbours stay the same" in visitor.text and visitor.n_plots == 4
    visitor.tab("noise", "More rows or more raters?").choose("Repeats", 2).choose("Ratings", 30).click("Simulate")
    assert "The best use of the ratings" in visitor.text and "This is a simulation" in visitor.text


def test_compare_ranks_draws_and_hands_a_method_to_explore(visitor):
    own_file(visitor, "cases.csv", csv_bytes(cases(ONE_SPLIT))).visit("compare")
    assert "InML, ProfileML, Regression, Extra trees, NCA, Euclidean" in visitor.text
    assert visitor.widget("Ours").options == ["InML", "ProfileML"]
    visitor.choose("The paper's baselines", ["r2ml"]).choose("Strongest peers", []).choose("Semi-supervised", ["ssdr"])
    visitor.choose("Ours", ["inml"]).choose("Plain rivals", []).choose("Training rows", ["50"]).choose(
        "Repeats", 2
    ).click("Compare")
    assert set(visitor.column("Method")) == {"InML", "R2ML", "SSDR", "Euclidean"}
    assert visitor.n_plots == 4 and "R2ML gives distances only" in visitor.text
    visitor.choose("Take one further", "r2ml").click("Use it in Explore")
    assert visitor.space.run.method is METHODS["r2ml"]
    assert "The cases as R2ML sees them" in visitor.visit("explore").text
    assert "Laid out by Isomap" in str(visitor.choose("View of the learned space", "Isomap").view["legend"])
    assert "cannot be saved" in visitor.visit("model").app.error[0].value


def test_a_superseded_fit_never_becomes_the_current_metric(visitor):
    space = visitor.space
    space.start_training(Training("nca", tune=False))
    slow = space.jobs["train"]
    space.start_training(Training("euclidean"))
    for job in (slow, space.jobs["train"]):
        job.wait()
    assert [run.method.name for run in space.runs] == ["euclidean"]


def test_stopped_work_is_not_shown_as_a_result_and_can_be_started_again(visitor, monkeypatch):
    visitor.visit("explore").click("Learn the metric")
    with monkeypatch.context() as patch:
        patch.setattr(insights, "second_look", lambda *_: visitor.space.jobs["second look"].stop())
        assert not visitor.tab("explore", "Labels worth a second look").cases
    assert len(visitor.click("Stopped. Start again").cases[0]) == 100


@pytest.mark.parametrize("source", ["ratings", "parties"])
def test_every_page_with_several_classes(visitor, source):
    if source == "parties":
        visitor.choose("Sample", "british_election")
    else:
        ratings = {f"r{k}": np.digitize(cases(ONE_SPLIT)["p"] + 0.1 * k, [0.4, 0.6, 0.8]) for k in range(3)}
        own_file(visitor, "ratings.csv", csv_bytes(cases(ONE_SPLIT).drop(columns="p").assign(**ratings)))
        assert visitor.space.dataset.targets.ordered
    classes = visitor.space.dataset.targets.class_names
    assert ("its ` rating `" if source == "ratings" else "the shares of 3 classes") in visitor.text
    assert ("Answers" in listing(visitor.space.clean_split, np.arange(3), [])) == (source == "ratings")
    visitor.visit("noise")
    for name, kind in NOISE_KINDS.items():
        if kind.suits(visitor.space.dataset.targets):
            assert visitor.choose("Kind of noise", name).n_plots >= 1
    visitor.choose("Kind of noise", "confusion").choose("Confuse", classes[2]).choose("Train with this noise", True)
    visitor.visit("train").choose("Tune by", False).click("Train").visit("explore")
    assert visitor.space.run.conditions.noise.named[0] == classes[2]
    for choice in visitor.widget("Colour by").options[:4]:
        visitor.choose("Colour by", choice.removeprefix("Colour: "))
    for tab in EXPLORE_TABS:
        assert not visitor.tab("explore", tab).app.error
    rows = visitor.space.dataset.table.to_frame(3)
    visitor.tab("explore", "A file of new cases").upload("A row for each", "n.csv", csv_bytes(rows))
    assert re.search(r"Predicted: ` (rating \d\.\d|[A-Za-z ]+ \d+%) `", visitor.text)
    assert visitor.space.run.verdict.evidence in visitor.visit("train").text
    visitor.visit("groups").choose("Class to follow", classes[1])
    for tab in ("Spread of shares", "Pairs"):
        assert visitor.tab("groups", tab).n_plots > 1
    assert "NCA" not in visitor.visit("compare").text
    scored = visitor.visit("model").app.dataframe[0].value
    assert list(scored)[1] == ("expected_rating" if source == "ratings" else "likeliest_class")
    assert {f"predicted_probability {name}" for name in classes} < set(scored)


def test_precinct_totals_from_upload_to_every_page(visitor):
    own_file(visitor, "totals.csv", csv_bytes(precincts(30)[0]))
    assert visitor.column("Class") == ["Red", "Blue", "Green"] * 2
    visitor.choose("A count for each party", ["Red", "Blue"]).choose("Non-voters are a class", True)
    assert "Did not vote" in visitor.column("Class")
    visitor.visit("train").choose("Tune by", False).click("Train")
    for page in PAGES:
        assert not visitor.visit(page).app.error
    later = precincts(40, seed=1)[0]
    assert "Share error" in visitor.visit("model").upload("New rows", "next.csv", csv_bytes(later)).column("Score")
    assert "lacks" in visitor.upload("New rows", "less.csv", csv_bytes(later.drop(columns="Red"))).app.error[0].value
    assert "By estimate" in visitor.visit("groups").tab("groups", "Estimates").text
