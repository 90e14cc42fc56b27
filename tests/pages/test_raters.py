import json

import numpy as np
import pandas as pd
from made_up import ONE_SPLIT, RATERS, clinic, csv_bytes

from probml_core.report import render_report


def panel_file(n_cases=ONE_SPLIT):
    """Birch rates high, Dogwood answers at random, and a rejected bot says 1."""
    rng = np.random.default_rng(0)
    cases = pd.DataFrame({"case_id": [f"C{row}" for row in range(n_cases)], "size": rng.normal(size=n_cases).round(2)})
    level = 3 + cases["size"] + 0.5 * rng.normal(size=n_cases)
    shifts = {"Ash": 0, "Birch": 0.6, "Cedar": 0, "Elm": 0}
    said = {name: (level + shift + rng.normal(0, 0.4, n_cases)).round().clip(1, 5) for name, shift in shifts.items()}
    answers = cases.assign(**said, Dogwood=rng.integers(1, 6, n_cases), Bot=1).melt(
        list(cases), None, "rater", "rating"
    )
    return answers.assign(status=np.where(answers["rater"] == "Bot", "rejected", "approved"))


def upload(visitor, name, content):
    return visitor.choose("Table", "My own file").upload("One row for each case", name, content)


def test_positions_get_no_figures_for_single_raters_and_a_disputed_case_opens_in_explore(visitor):
    assert "ordinal Krippendorff's alpha is 0.42" in visitor.visit("raters").text and "from positions" in visitor.text
    disputed = visitor.cases[0]
    assert disputed["Disagreement"].astype(float).is_monotonic_decreasing
    visitor.choose("Open a case in Explore", list(visitor.space.dataset.ids).index(disputed["Id"][1]))
    assert visitor.visit("explore").card["entry"]["id"] == disputed["Id"][1]
    assert visitor.visit("raters").tab("raters", "Who is off").choose("only positions", False).n_plots == 2
    assert not visitor.visit("data").space.dataset.setup.rater_positions


def test_without_single_answers_a_simulated_panel_is_offered_and_marked(visitor):
    assert "does not say who" in visitor.choose("Sample", "voters").visit("raters").text
    assert "simulated" in visitor.choose("Show a simulated panel", True).app.warning[0].value
    assert [visitor.tab("raters", name).n_plots for name in ("Who is off", "How many raters", "Agreement")] == [
        2,
        1,
        1,
    ]


def test_a_rater_who_is_left_out_is_gone_from_the_page_the_report_and_the_model(visitor):
    answers = panel_file()
    assert "rows are marked" in upload(visitor, "panel.json", json.dumps(answers.to_dict("records")).encode()).text
    visitor.choose("Keep only the rows where", ["status!=rejected"]).visit("raters")
    assert "Birch ` rates 0.6" in visitor.text and "Dogwood ` seems careless" in visitor.text
    before = visitor.space.jobs["raters"].result.agreement["value"].iloc[0]
    visitor.tab("raters", "Who is off").choose("Leave out", ["Dogwood"])
    after = visitor.space.jobs["raters"].result.agreement["value"].iloc[0]
    assert before < 0.5 and after > 0.75 and "Dogwood" not in visitor.column("Rater")
    visitor.choose("Leave out", ["Dogwood", "Ash", "Birch", "Cedar", "Elm"])
    assert "no answer to count" in visitor.app.error[0].value
    visitor.tab("raters", "Training labels").choose("Training labels", "Corrected for bias")
    assert "corrected for each rater's bias" in visitor.visit("data").text
    run = visitor.visit("train").choose_method("euclidean").click("Train").space.run
    assert run.conditions.noise is None and set(run.split.dataset.targets.raters) == {"Ash", "Birch", "Cedar", "Elm"}
    report, private = (render_report(run, private=is_private) for is_private in (False, True))
    assert f"alpha is {after:.2f}" in report and "--without-rater Dogwood" in report and "most disputed" in report
    assert not any(name in private.split("</head>")[1] for name in ("Dogwood", "Birch", "rejected"))


def test_answers_are_merged_and_the_models_labels_reach_training(visitor):
    frame = clinic(ONE_SPLIT)
    usual = frame[RATERS[0]].mode()[0]
    frame.loc[(frame[RATERS[0]] == usual).idxmax(), RATERS[0]] = slip = usual + usual[-1]
    assert "merge them" in upload(visitor, "c.csv", csv_bytes(frame)).text
    votes = visitor.choose("Answers to merge", [(slip.lower(), usual.lower())]).space.clean_split.train.labels
    assert votes.ndim == 1 and "merge them" not in visitor.text
    visitor.choose("Raters", list(RATERS[:2]))
    assert RATERS[2] not in visitor.space.dataset.features
    assert "held-out answers" in visitor.visit("raters").tab("raters", "Training labels").text
    visitor.choose("Training labels", "The model's probabilities")
    assert len(set(visitor.space.clean_split.train.labels)) > 5 * len(set(votes))


def test_a_file_of_answers_alone_reaches_the_page_and_a_rater_can_be_left_out(visitor):
    upload(visitor, "bare.csv", csv_bytes(panel_file(60).drop(columns=["size", "status"])))
    assert "No column is left" in visitor.app.warning[0].value
    assert "bare.csv" in visitor.visit("raters").text and "takes features" in visitor.text
    visitor.tab("raters", "Who is off").choose("Leave out", ["Bot", "Dogwood"])
    assert set(visitor.column("Rater")) == {"Ash", "Birch", "Cedar", "Elm"}
