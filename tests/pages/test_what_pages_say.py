"""A page says what its figures are of, and takes up where the visitor was."""

import numpy as np
from made_up import ONE_SPLIT, cases, csv_bytes

from pages.parts.common import project_menu
from pages.parts.state.saving import project_of, workspace_of
from pages.parts.state.visitors import STORE
from probml_core.errors import InputError
from probml_core.project import from_bytes, to_bytes
from probml_core.studies.noise import Noise
from probml_core.teaching.answers import Answer


def own_file(visitor, frame):
    return visitor.choose("Table", "My own file").upload("One row for each", "t.csv", csv_bytes(frame))


def test_raters_says_that_its_figures_have_no_noise(visitor):
    visitor.space.choose_noise(Noise("gaussian", 0.3), is_on=True)
    assert "of the answers without noise" in visitor.visit("raters").text


def test_the_link_to_the_first_cases_opens_their_tab(visitor):
    own_file(visitor, cases(60).drop(columns="p")).space.open_tabs["teach"] = "Answers"
    assert "would you give" in visitor.choose("The label is", "No label yet").visit("teach").text


def test_noisy_lists_are_marked_and_a_reopened_project_has_its_name_and_its_map(visitor):
    own_file(visitor, cases(ONE_SPLIT)).space.choose_noise(Noise("gaussian", 0.1), is_on=True)
    visitor.visit("teach").choose("Who is answering", "Ann").visit("explore").click("Learn the metric")
    assert (
        "noisy" in visitor.view["book"]["title"]
        and "noisy" in visitor.tab("explore", "Side by side").cases[0].columns[1]
    )
    points = visitor.space.last("scene").after.flat.points
    visitor.space.map_signs = tuple(-sign for sign in visitor.space.map_signs)
    STORE.replace(visitor.app.session_state["visitor"], workspace_of(from_bytes(to_bytes(project_of(visitor.space)))))
    again = visitor.new_tab().visit("teach")
    assert again.widget("Who is answering").value == "Ann"
    np.testing.assert_allclose(again.space.last("scene").after.flat.points, -points, atol=1e-6)


def test_a_file_that_cannot_be_made_says_why_and_is_not_saved(visitor, monkeypatch):
    def refuse(_):
        raise InputError("The project is over the limit of 1 GB.")

    monkeypatch.setattr(project_menu, "to_bytes", refuse)
    visitor.space.answer(visitor.space.dataset, [Answer(*visitor.space.dataset.ids[:2], "alike")])
    text = visitor.click("Save project").text
    assert "Nothing was downloaded. The project is over the limit" in text and "1 unsaved answer" in text


def test_levels_typed_without_enter_go_with_the_click(visitor):
    own_file(visitor, cases(60)).visit("noise").tab("noise", "How bad can it get?")
    visitor.widget("Standard deviation").set_value("0 0.2")
    visitor.widget("Run the sweep").click().run()
    visitor.space.close()
    assert visitor.space.study("sweep")[0].levels == [0, 0.2]
