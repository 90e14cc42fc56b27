"""What an expert gives is stored as given, in the real browser."""

import re

import pandas as pd
from driving import expect

from probml_core.project import load_project

TRANSFERS = "**/probml-download/*"


def at_labelling(visit):
    tab = visit("/teach").settles()
    tab.page.get_by_role("tab", name="Label a case").click()
    return tab.sees("would you give").settles()


def test_a_name_typed_without_enter_goes_with_the_click(visit):
    tab = at_labelling(visit)
    # The second press lasts until the page has been redrawn with the name.
    for count, (name, is_slow) in enumerate([("Ann", False), ("Bo", True)], 1):
        tab.settles().page.get_by_label("Who is answering?").fill(name)
        tab.button("4").click(delay=1000 * is_slow)
        tab.sees(f"{count} unsaved answer")
    tab.settles().page.get_by_role("tab", name="Answers").click()
    assert pd.read_csv(tab.sees("newest first").downloads("Download the answers"))["expert"].tolist() == ["Ann", "Bo"]


def test_undo_brings_back_the_answer_that_was_replaced(visit):
    tab = visit("/explore").settles().clicks("Learn the metric").sees("Its nearest past cases")
    tab.settles().clicks("Alike").sees("1 unsaved answer")
    judged = tab.page.locator(".match").filter(has=tab.page.get_by_role("button", name="Alike", pressed=True))
    expect(tab.page.get_by_role("button", name="Alike", pressed=True)).to_be_focused()
    judged.get_by_role("button", name="Not alike").click()
    tab.sees(re.compile("You called .* not alike")).settles().clicks("Undo").sees("1 unsaved answer")
    expect(judged).to_have_count(1)


def test_a_project_counts_as_saved_once_it_has_arrived_however_late(visit):
    tab, held = at_labelling(visit).clicks("4").sees("1 unsaved answer"), []
    tab.page.route(TRANSFERS, lambda route: route.abort(), times=1)
    tab.settles().clicks("Save project").sees("did not reach this browser").settles().sees("1 unsaved answer")

    tab.page.route(TRANSFERS, lambda route: held.append(route), times=1)
    tab.clicks("Save project").sees("Downloading")
    for count in (2, 3):
        tab.settles().clicks("4").sees(f"{count} unsaved answers")
    with tab.settles().page.expect_download() as saved:
        held[0].continue_()
    assert len(load_project(saved.value.path()).answers["lung_nodules.csv"]) == 1
    tab.sees("2 unsaved answers")
