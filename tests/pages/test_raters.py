from made_up import ONE_SPLIT, RATERS, clinic, csv_bytes


def test_positions_get_agreement_and_disputed_cases_only(visitor):
    assert "ordinal Krippendorff's alpha is 0.42" in visitor.visit("raters").text
    assert visitor.n_plots == 0 and visitor.cases[0]["Disagreement"].astype(float).is_monotonic_decreasing
    assert (
        visitor.choose("only positions", False).n_plots == 2
        and not visitor.visit("data").space.dataset.setup.rater_positions
    )


def test_without_single_answers_a_simulated_panel_is_offered_and_marked(visitor):
    assert "does not say who" in visitor.choose("Sample", "voters").visit("raters").text
    assert "simulated" in visitor.choose("Show a simulated panel", True).app.warning[0].value and visitor.n_plots == 2
    assert visitor.tab("raters 3", "Pairs").n_plots == 1


def test_the_models_labels_and_a_what_if_reach_training(visitor):
    visitor.choose("Table", "My own file").upload("One row for each case", "c.csv", csv_bytes(clinic(ONE_SPLIT)))
    votes = visitor.space.clean_split.train.labels
    assert "held-out answers" in visitor.visit("raters").tab("raters 4", "Labels and what-ifs").text
    visitor.choose("Training labels", True).choose("Leave out", "Rater B").choose("Train with this what-if", True)
    assert "For training, it comes from the raters' model" in visitor.visit("data").text
    assert visitor.visit("noise").widget("Rater").value == "Rater B"
    run = visitor.visit("train").choose_method("euclidean").click("Train").space.run
    assert run.conditions.noise.named == ("Rater B",) and len(set(run.split.train.labels)) > 5 * len(
        set(votes.round(3)) & {0, 0.5, 1}
    )


def test_a_file_of_answers_alone_reaches_the_page(visitor):
    answers = clinic(60).melt("Patient ID", list(RATERS), "rater", "answer")
    visitor.choose("Table", "My own file").upload("One row for each case", "bare.csv", csv_bytes(answers))
    assert "No column is left" in visitor.app.error[0].value
    assert "bare.csv" in visitor.visit("raters").text and "choice of 2 classes" in visitor.text
    assert set(visitor.app.dataframe[0].value["rater"]) == set(RATERS)
