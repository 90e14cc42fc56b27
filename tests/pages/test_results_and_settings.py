"""A result says what it was made from, and the form beside it shows the settings that made it."""

import pytest

from probml_core.studies.fitting import Training

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def small_sweep(visitor):
    visitor.choose("Sample", "concrete").visit("noise").tab("noise", "How bad can it get?")
    return (
        visitor.choose("Kind of noise", "raters")
        .choose("Raters", "7,3")
        .choose("Ours", [])
        .choose("Plain rivals", [])
        .choose("Repeats", 2)
    )


def test_the_training_form_outlives_a_refresh_and_says_when_it_differs_from_the_result(visitor):
    visitor.visit("train").choose_method("lda").choose("Tune by", False).choose("Shrinkage", 0.5).click("Train")
    for tab in (visitor.visit("data").visit("train"), visitor.new_tab().visit("train")):
        assert [tab.widget(label).value for label in ("Method", "Tune by", "Shrinkage")] == ["lda", False, 0.5]
        assert "LDA, shrinkage 0.5, from ` lung_nodules.csv ` with clean labels" in tab.text
        assert "not the settings" not in tab.text
    assert "not the settings of the LDA run" in visitor.choose("Shrinkage", 0.7).text


def test_the_form_follows_a_fit_that_was_started_elsewhere_and_no_empty_curve_is_drawn(visitor):
    visitor.visit("train").visit("compare").space.start_training(Training("lmnn", tune=False))
    assert visitor.visit("train").widget("Method").value == "lmnn"
    assert not visitor.app.echarts_chart and "no curve to draw" in visitor.text


def test_a_sweeps_settings_outlive_a_refresh_and_it_is_withdrawn_while_the_split_differs(visitor):
    assert "no clear difference between 7 and 3" in small_sweep(visitor).click("Run the sweep").text
    tab = visitor.new_tab().visit("noise")
    assert [tab.widget(label).value for label in ("Kind of noise", "Repeats")] == ["raters", 2]
    assert tab.app.text_input[0].value == "7,3"
    for label, other, usual in (("Seed", 1, 0), ("Held out", 40, 30)):
        assert "no clear difference between 7 and 3" not in tab.visit("data").choose(label, other).visit("noise").text
        assert "begun with other data or settings" in tab.text
        assert "no clear difference between 7 and 3" in tab.visit("data").choose(label, usual).visit("noise").text


def test_a_second_tab_leaves_the_noise_on_and_a_sweep_says_that_it_does_not_use_it(visitor):
    assert "Noise is on" not in visitor.visit("noise").text
    left_open = visitor.new_tab().visit("noise")
    visitor.choose("Level", "Strong").choose("Train with this noise", True)
    for tab in (visitor.new_tab().visit("noise"), left_open.run()):
        assert "Noise is on: random error (standard deviation: 0.3)" in tab.text
        assert tab.widget("Train with this noise").value
    assert "does not use the noise that is on" in visitor.tab("noise", "How bad can it get?").text


def test_turning_noise_on_leaves_a_comparison_on_show_under_its_own_name(visitor):
    visitor.choose("Sample", "concrete").visit("compare").choose("Ours", ["inml"]).choose("Plain rivals", [])
    visitor.choose("Strongest peers", []).choose("Training rows", ["50"]).choose("Repeats", 2).click("Compare")
    visitor.visit("noise").choose("Train with this noise", True).visit("compare")
    assert "ranks first" in visitor.text and "` concrete.csv ` with clean labels" in visitor.text
    assert "The settings or the noise are not those of the comparison on show" in visitor.text
