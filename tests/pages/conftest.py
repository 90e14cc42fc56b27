import json
from dataclasses import replace
from functools import partial

import pytest
from bs4 import BeautifulSoup
from made_up_cases import case_tables
from streamlit.components.v2.bidi_component.main import _make_trigger_id
from streamlit.testing.v1 import AppTest

import app
from pages.parts.state import workspace
from pages.parts.state.visitors import STORE
from probml_core.locations import APP_FOLDER
from probml_core.studies.run import train
from probml_core.studies.runner import run_locally

MAPS = ("map_canvas", "case_view")


class Visitor:
    """Drives the app through AppTest, by the labels that a user sees.

    It skips the trial of ProfileML that follows each training, unless `skips_profile_ml` is turned off.
    """

    def __init__(self, name=None):
        self.skips_profile_ml = True
        self.app = AppTest.from_string(f"import {app.__name__}; app.main()", default_timeout=60)
        if name:
            self.app.session_state["visitor"] = name
        self.run()

    def new_tab(self):
        """The same visitor with no widget state, as after a refresh."""
        return Visitor(self.app.session_state["visitor"])

    @property
    def space(self):
        return STORE.shared or STORE.open(self.app.session_state["visitor"])

    def run(self):
        """Rerun until no job is left, since one result may start the next job."""
        while True:
            # A box that takes any text keeps its value when the options change, which AppTest does not expect.
            for box in self.app.selectbox:
                if box.proto.accept_new_options and box.value not in (*box.options, None):
                    box.options.append(box.value)
            self.app.run()
            assert [found.stack_trace for found in self.app.exception] == []
            if "Judging this metric" not in self.text and not any(
                button.label in ("Stop", "Skip") and not button.disabled for button in self.app.button
            ):
                return self
            if self.skips_profile_ml and "Trying ProfileML" in self.text:
                self.space.jobs["alternative"].stop()
            for job in list(self.space.jobs.values()):
                job.wait()

    def visit(self, page):
        self.app.switch_page(str(APP_FOLDER / "pages" / f"{page}.py"))
        return self.run()

    def widget(self, label):
        kinds = ("selectbox", "multiselect", "segmented_control", "pills", "toggle", "checkbox", "radio", "slider")
        every = (
            found
            for kind in (*kinds, "number_input", "text_input", "file_uploader", "button", "download_button")
            for found in self.app.get(kind)
        )
        return min((found for found in every if label in found.label), key=lambda found: found.label != label)

    def choose(self, label, value):
        self.widget(label).set_value(value)
        return self.run()

    def choose_method(self, name):
        return self.choose("Learn with", "Another method").choose("Method", name)

    def click(self, label):
        next(button for button in self.app.button if button.label == label).click()
        return self.run()

    def upload(self, label, name, content):
        self.widget(label).set_value((name, content, "application/octet-stream"))
        return self.run()

    def tab(self, page, name):
        self.app.session_state[f"tab {page}"] = name
        self.space.open_tabs[page] = name
        return self.run()

    @property
    def text(self):
        kinds = ("markdown", "caption", "subheader", "info", "warning", "error", "text")
        return "\n".join(found.value for kind in kinds for found in self.app.get(kind))

    def column(self, name):
        """Of a table of text."""
        page = BeautifulSoup("".join(found.proto.body for found in self.app.get("html")), "html.parser")
        return [cell.text for cell in page.find_all("td", {"data-column": name})]

    @property
    def view(self):
        """What Explore's map and card are given to draw."""
        return json.loads(self._case_view.mixed.json)

    @property
    def card(self):
        return self.view["card"]

    @property
    def nearest(self):
        return [other["id"] for other in self.card["nearest"]]

    def act(self, name, value=None):
        """Send what the view's script sends."""
        states = self.app._tree.get_widget_states()
        action = json.dumps([{"event": "action", "value": {"name": name, "value": value}}])
        states.widgets.add(id=_make_trigger_id(self._case_view.id, "events"), json_trigger_value=action)
        assert not self.app._run(states).exception
        return self.run()

    @property
    def _case_view(self):
        (found,) = (each.proto for each in self.app.get("bidi_component") if each.proto.component_name == "case_view")
        return found

    @property
    def cases(self):
        return case_tables(self.app)

    @property
    def n_plots(self):
        maps = [each for each in self.app.get("bidi_component") if each.proto.component_name in MAPS]
        return len(self.app.get("plotly_chart")) + len(self.app.echarts_chart) + len(maps)


KEPT_RUNS = {}


@pytest.fixture
def visitor(monkeypatch):
    """The product's own results, but each is worked out once for all the tests, and without starting workers."""

    def train_once(dataset, training, conditions, callback):
        key = dataset.recipe.table, dataset.recipe.second, repr((dataset.recipe[2:], training, conditions))
        if key not in KEPT_RUNS:
            KEPT_RUNS[key] = train(dataset, training, conditions, callback)
        return replace(KEPT_RUNS[key])

    monkeypatch.setattr(workspace, "train", train_once)
    monkeypatch.setattr(workspace, "run_locally", partial(run_locally, n_jobs=1))
    visitor = Visitor()
    space = visitor.space
    yield visitor
    for job in list(space.jobs.values()):
        job.abandon()
