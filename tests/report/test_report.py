import numpy as np
import pytest
from bs4 import BeautifulSoup
from made_up import ONE_SPLIT, RATERS, clinic, dataset_of, precincts

from probml_core.raters.review import Review
from probml_core.report import render_report
from probml_core.report.methods import methods_paragraph, references_for
from probml_core.report.sections import run_sections
from probml_core.report.tables import cases_table
from probml_core.studies import designs
from probml_core.studies.fitting import Training
from probml_core.studies.noise import Noise
from probml_core.studies.run import Conditions, train
from probml_core.studies.runner import run_study
from probml_core.tables.labels import Parties, Raters
from probml_core.teaching.answers import Pair

CLINIC = clinic(ONE_SPLIT)


def test_the_report_is_complete_keeps_text_as_text_and_can_leave_rows_out(clinic_run):
    study = designs.sweep(clinic_run.split.dataset, levels=[0, 0.2], repeats=2, tune=False)
    full = render_report(clinic_run, [(study, run_study(clinic_run.split.dataset, study, 1))]).partition("<body>")[2]
    for words in (
        clinic_run.verdict.headline,
        clinic_run.advice.headline,
        "Extra trees",
        "Convergence",
        "<h2>Sweep",
        "Caveats",
        "probml fit",
        "secret00007",
    ):
        assert words in full
    assert "</script>secret" not in full and "<b>**" not in full
    private = render_report(clinic_run, private=True).partition("<body>")[2]
    assert "secret" not in private and 'customdata":{' not in private and "&lt;2" not in private


def test_a_private_report_names_no_category():
    frame = CLINIC[["Smoker", *RATERS]]
    run = train(dataset_of(frame, Raters(RATERS)), Training("lda"))
    full, private = (render_report(run, private=choice).partition("<body>")[2] for choice in (False, True))
    assert "Smoker = " in full and "Smoker = " not in private and "former" not in private


def test_profile_ml_has_all_the_parts(profile_run):
    report = render_report(profile_run).partition("<body>")[2]
    for words in ("What the metric learned", "the prediction for “Malignant” rises", "Objective", "--method profile"):
        assert words in report


def test_it_describes_the_cases_the_raters_the_teaching_and_the_method(clinic_run):
    taught = clinic_run.taught(tuple(Pair(row, row + 1, row % 2 == 0, "A") for row in range(8)))
    page = BeautifulSoup(render_report(taught).partition("<body>")[2], "html.parser")
    rows = {cells[0].text: [cell.text for cell in cells[1:]] for row in page("tr") if (cells := row("td"))}
    sizes, smokers = CLINIC["Size (mm)"], CLINIC["Smoker"]
    assert rows["Size (mm), mean (SD)"][0] == f"{sizes.mean():.4g} ({sizes.std():.3g})"
    assert rows["Smoker, missing"][0].startswith(f"{smokers.isna().sum()} (")
    assert rows["Rows"] == [str(ONE_SPLIT), str(len(taught.split.train.labelled())), str(len(taught.split.test))]
    assert rows["Rater B"][0] == str(CLINIC["Rater B"].count())
    for words in (
        "0 labels and 8 judged pairs",
        "held out at random. The seed was 0.",
        f"NumPy {np.__version__}",
        "Geurts",
    ):
        assert words in page.text
    assert len(page("figure")) == len(page.select(".plotly-graph-div")) == len(page.select(".save"))


def test_the_methods_paragraph_tells_of_the_raters_or_of_the_rates(clinic_run):
    words = methods_paragraph(clinic_run, Review.of(clinic_run.split.dataset.targets.panel))
    assert f"{CLINIC[list(RATERS)].count().sum():,} answers by 3 raters" in words and "“Smoker”" in words
    assert [each.split()[0] for each in references_for(f"{words} “Dr Goodman”")] == ["Geurts", "Huai"]
    padded = train(clinic_run.split.dataset, Training("euclidean"), Conditions(noise=Noise("irrelevant", 2)))
    assert "Noise was added" in methods_paragraph(padded)

    totals = precincts()[0]
    dataset = dataset_of(totals, Parties("Red", ("Blue", "Green")), id="precinct", people=("young", "old"))
    run = train(dataset, Training("proportion", tune=False))
    words, people = methods_paragraph(run), totals["young"].sum() + totals["old"].sum()
    assert f"60 precincts with {people:,} people" in words and "median" not in words and "ten nearest" not in words
    assert [each.split()[0] for each in references_for(words)] == ["Duncan", "Goodman"]
    shown = cases_table(run, private=False).set_index("")["All"]
    assert shown["Category of people: old"] == f"{totals['old'].sum():,} ({totals['old'].sum() / people:.0%})"


def test_several_classes_have_a_table(sample):
    run = train(sample("british_election"), Training("proportion", tune=False))
    table = {each.title: each for each in run_sections(run)}["Each class"].table.set_index("Class").astype(float)
    assert table["Mean label"].sum() == pytest.approx(1, abs=0.002)
    assert (table["Error"] < table["Error of a constant"]).any() and "keeping together each group" in render_report(run)
