"""Results name what they count, and leave out what means nothing."""

import numpy as np
import pandas as pd
import pytest
from made_up import cases, dataset_of, districts, precincts, when_judging

from probml_core.errors import InputError
from probml_core.figures.raters import share_heat_map
from probml_core.inspection.rates import Rates, counted_rates
from probml_core.labels.panel import Panel
from probml_core.raters.review import Review
from probml_core.report.sections import run_sections
from probml_core.report.tables import cases_table
from probml_core.studies.noise import Noise, label_changes
from probml_core.studies.plan import Conditions, Training
from probml_core.studies.run import train
from probml_core.studies.study import Study, run_cell
from probml_core.tables.dataset import build_dataset
from probml_core.tables.labels import Parties, Probability
from probml_core.tables.proposal import propose_setup
from probml_core.tables.table import Table

TOTALS = precincts()[0]


def totals_of(frame):
    return dataset_of(frame, Parties("Red", ("Blue", "Green")), people=("young", "old"), id="precinct")


def test_a_name_column_with_a_repeat_names_the_precincts():
    names = [f"Town {min(row, 58)}" for row in range(60)]
    table = Table.from_frame(TOTALS.drop(columns="precinct").assign(name=names))
    dataset = build_dataset(table, propose_setup(table))
    assert {"Town 3", "Town 58, row 60"} <= set(dataset.targets.case_names(dataset.ids))


def test_precincts_without_people_or_votes_are_said_to_be_left_out():
    frame = TOTALS.copy()
    frame.loc[1, ["young", "old"]] = frame.loc[2, ["Red", "Blue", "Green"]] = 0
    dataset = totals_of(frame)
    notes, rates = " ".join(dataset.notes), counted_rates(dataset, lambda _: True)
    assert "no people: “P1”. They are left out" in notes and "no votes: “P2”. They are left out" in notes
    assert "There," not in notes and not rates.notes and set(frame["precinct"]) - set(rates.groups) == {"P1", "P2"}


def test_totals_get_no_scores_of_single_cases():
    dataset, study = totals_of(TOTALS), Study(("euclidean",))
    scores = list(
        run_sections(train(dataset, Training("proportion", tune=False), callback=when_judging))[1].table["Score"]
    )
    assert "Share error" in scores and not {"Outcome", "Resemblance"} & set(scores)
    row = run_cell(dataset, study, study.cells()[0])
    assert "share_error" in row and not {"outcome", "resemblance"} & row.keys()


def test_a_headline_names_the_share_and_the_side_that_cannot_be_told():
    index = pd.MultiIndex.from_product([["0", "1"], ["Negative", "Positive"]], names=["category", "class"])
    table = pd.DataFrame({"rate": 0.5, "people": 9, "low": [0.4, 0.4, 0, 0], "high": [0.6, 0.6, 1, 1]}, index)
    assert Rates(table, np.empty(0), [], "degree", share="the share (“won”)").headline == (
        "By estimate, the share (“won”) is 50% where “degree” is “0”. The totals cannot tell it where “degree” is “1”."
    )


def test_the_report_counts_only_labelled_rows_as_training_rows():
    frame = cases(60).assign(p=lambda rows: rows["p"].where(rows.index < 40))
    run = train(dataset_of(frame, Probability("p")), Training("euclidean"), callback=when_judging)
    assert cases_table(run, private=False).iloc[0].tolist() == ["Rows", "60", "28", "12"]


def test_merged_groups_are_counted_as_groups():
    clean = Conditions().split(districts(20))
    changes = label_changes(clean.train, Noise("merge", 2).apply(clean).train)
    assert len(changes) == len(clean.train.targets.case_labels())


def test_a_lone_case_is_refused_by_its_cell():
    encoder = Conditions().split(dataset_of(cases(), Probability("p"))).encoder
    with pytest.raises(InputError, match="^“age” holds “abc”. The model needs numbers"):
        encoder.read(Table.from_frame(cases(1).assign(age="abc")))


def test_disputed_cases_say_who_gave_which_answer():
    answers = pd.DataFrame({"item": 0, "rater": ["Cy", "Bo", "Ann"], "answer": ["yes", "no", "yes"]})
    panel = Panel(answers.astype({"rater": "category", "answer": "category"}), 1)
    disputed = Review.of(panel).disputed(np.array(["a"]), 1)
    assert disputed["raters"].tolist() == ["no: Bo; yes: Ann, Cy"]


def test_a_heat_maps_black_figures_stand_out_from_its_darkest_cell():
    (cells,) = share_heat_map(pd.DataFrame([[1.0]]), "", "").data
    darkest = np.array(list(bytes.fromhex(cells.colorscale[-1][1][1:]))) / 255
    luminance = ((darkest + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722]
    assert cells.textfont.color == "#000000" and (luminance + 0.05) / 0.05 > 4.5
