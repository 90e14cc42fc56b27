"""The map as a component. Streamlit rebuilds a Plotly chart at every click, which takes seconds and loses the zoom."""

import json
from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.parts.common.charts import figure_format
from pages.parts.state.workspace import Workspace
from probml_core.explorer import scripts
from probml_core.figures.maps import Dots

# The dots travel as Arrow, several times as fast as lists in JSON.
MOUNT = """
export default function ({ data, parentElement: root, setTriggerValue }) {
  const dots = Object.fromEntries(data.dots.schema.fields.map(({ name }) => [name, [...data.dots.getChild(name)]]));
  const send = (name, value) => setTriggerValue("action", { name, value });
  %s;
}
"""
MAP = MOUNT % "(root.drawing ??= new MapCanvas(root)).show({ ...data, dots })"
VIEW = (
    MOUNT
    % """
  // The map fills the first screen, also once a progress bar above it has gone.
  const fit = () => {
    if (!root.host.isConnected) return root.watch.disconnect();
    const scrolled = document.querySelector("[data-testid=stMain]")?.scrollTop ?? 0;
    root.host.style.setProperty("--above", `${root.host.getBoundingClientRect().top + scrolled}px`);
  };
  (root.watch ??= new ResizeObserver(() => requestAnimationFrame(fit))).observe(root.host.closest(".stMain > *"));
  fit();
  const view = (root.drawing ??= new CaseView(root));
  const drawn = { ...data, dots };
  const answer = (name, value) => {
    send(name, value);
    if (name === "row") showPreview(view, drawn, value, answer);
  };
  view.show(drawn, answer)"""
)
PREVIEWS = "export default ({ data }) => { window.probmlPreviews = JSON.parse(data.previews); }"
FACES = """
export default function ({ data }) {
  const faces = JSON.parse(data.faces);
  window.probmlFace = (row) => faces[row];
}
"""


def map_canvas(data: dict[str, Any], key: str) -> None:
    """`data` is from `map_data`."""
    parts: dict[str, Any] = {"html": scripts.MAP_HTML, "css": scripts.MAP_CSS, "js": scripts.MAP_JS + MAP}
    st.components.v2.component("map_canvas", **parts)(data=data | {"format": figure_format()}, key=key)


def case_view(data: dict[str, Any], on_action: Callable[[str, Any], None]) -> None:
    """The map with a case beside it. `on_action` gets the name and the value of whatever the visitor does."""

    def act() -> None:
        if action := st.session_state["case view"].get("action"):
            on_action(action["name"], action.get("value"))

    parts: dict[str, Any] = {
        "html": scripts.VIEW_HTML,
        "css": scripts.VIEW_CSS,
        "js": scripts.VIEW_JS + scripts.read("preview.js") + VIEW,
    }
    data = data | {"format": figure_format(), "canLasso": True}
    st.components.v2.component("case_view", **parts)(data=data, key="case view", on_action_change=act)


def share_faces(space: Workspace, dots: Dots) -> None:
    """Give the page's maps the faces for their tips. Sent apart, they are cached, and do not travel with each click."""
    faces, rows = space.dataset.faces, dots.shown

    def by_row() -> str:
        drawn = zip(faces.captions(rows), faces.thumbnails(rows), strict=True)
        return json.dumps(dict(zip(rows.tolist(), drawn, strict=True)) if faces.columns else {})

    st.components.v2.component("faces", js=FACES)(data={"faces": space.remember("faces", faces, by_row)})


def share_previews(previews: str) -> None:
    """`previews` are the JSON that preview.js draws from."""
    st.components.v2.component("previews", js=PREVIEWS)(data={"previews": previews})
