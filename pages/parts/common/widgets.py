"""Pieces that several pages show."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.parts.common.download import download
from pages.parts.common.markdown import code, sentence
from pages.parts.common.project_menu import project_menu, show_project_problems
from pages.parts.common.settings import Bound, kept
from pages.parts.state.workspace import Workspace
from probml_core.locations import APP_FOLDER
from probml_core.studies.run import Run
from probml_core.tables.export import to_csv
from probml_core.tables.table import Table
from probml_core.wording import counted, without_parameters

# Streamlit has no settings for these. Its margins waste a seventh of a laptop's screen, and its captions are too pale.
STYLE = """<style>
.stMainBlockContainer {padding: 4.4rem clamp(1rem, 3.5vw, 3rem) 4rem}
[data-testid="stCaptionContainer"] {opacity: 0.82}
[class*="st-key-before-and-after"] [data-testid="stHorizontalBlock"] {flex-wrap: wrap-reverse}
.st-key-header, .st-key-menus {row-gap: 0}
.st-key-header h1 {padding: 0}
.st-key-answer h4 {padding-top: 0.3rem; padding-bottom: 1.1rem}
@media (max-width: 640px) {
    .st-key-header, .st-key-menus {column-gap: 1rem}
    .st-key-menus button span:has(> [data-testid="stIconMaterial"]) {display: none}
}
</style>"""


def header(title: str, space: Workspace, table: Table | None = None) -> None:
    """The page's title, the table in use, and whether noise is on, and the project's buttons."""
    st.html(STYLE)
    row = st.container(horizontal=True, vertical_alignment="center", gap="medium", key="header")
    problems = st.container()
    with row:
        st.title(title, anchor=False, width="content")
        st.caption(f":material/table: {code((table or space.dataset.table).name)}", width="content")
        if noise := space.conditions.noise:
            st.badge(f"Noise is on: {noise}", icon=":material/grain:", color="orange")
        _preload_components()
        st.space("stretch")
        with st.container(horizontal=True, vertical_alignment="center", gap="medium", width="content", key="menus"):
            project_menu(space, problems)
    with problems:
        show_project_problems(space)


def _preload_components() -> None:
    """An empty component, so that the browser has the code for them before Explore's maps wait for it."""
    st.components.v2.component("preload", html="<i></i>")(key="preload", width="content")


def before_and_after(key: str) -> Sequence[DeltaGenerator]:
    """Two columns. On a phone, where one goes below the other, the learned metric's comes first."""
    return st.container(key=f"before-and-after {key}").columns(2, gap="medium")


def answer(text: str) -> None:
    """The one sentence with which a page opens."""
    st.markdown(f"#### {text}", anchors=False)


def page_file(name: str) -> Path:
    return APP_FOLDER / "pages" / f"{name}.py"


def choose_class(space: Workspace, label: str) -> int:
    """Ask which of several classes to show, and return its number. The choice is the same on every page."""
    classes = space.dataset.targets.class_names
    return classes.index(kept(space, "class", classes[0], classes).show(st.selectbox, label, classes)) if classes else 0


def next_step(page: str, words: str) -> None:
    st.page_link(page_file(page), label=f"Next: {words}", icon=":material/arrow_forward:")


def download_csv(label: str, name: str, frame: Callable[[], pd.DataFrame]) -> None:
    download(label, lambda: to_csv(frame()), name)


def show_warnings(warnings: Sequence[str]) -> None:
    for warning in warnings:
        st.warning(sentence(warning), icon=":material/warning:")


def show_error(error: object) -> None:
    st.error(sentence(str(error)), icon=":material/error:")


def show_source(run: Run) -> None:
    """What a result was made from. The method and its settings are in the tooltip."""
    parts = [f"From {run.source}"]
    if run.pairs:
        parts.append(f"taught with {counted(len(run.pairs), 'answer')}")
    if run.stopped_in:
        parts.append("stopped early")
    st.caption(sentence(f"{', '.join(parts)}."), help=sentence(f"{run.settings}."))


def show_short_verdict(run: Run) -> None:
    """What Train says of a judged run, for a page that builds on it."""
    st.write(sentence(run.advice.headline), sentence(run.advice.lines.get("Predicting", "")))
    show_warnings(run.warnings)


def open_tab(space: Workspace, page: str, names: list[str]) -> tuple[str, DeltaGenerator]:
    """Tabs of which only the open one is worked out. It is still open after a page switch."""
    key = f"tab {page}"
    # Not through `default`: a change in it makes new tabs, and they miss the next click.
    if key not in st.session_state and space.open_tabs.get(page) in names:
        st.session_state[key] = space.open_tabs[page]
    tabs = st.tabs(names, on_change="rerun", key=key)
    name, tab = next((pair for pair in zip(names, tabs, strict=True) if pair[1].open), (names[0], tabs[0]))
    space.open_tabs[page] = name
    return name, tab


def open_detail(space: Workspace, page: str, names: list[str]) -> str | None:
    """Like tabs, but none is open at first."""
    opened = space.open_tabs.get(page)
    choice = Bound(f"tab {page}", opened if opened in names else None, partial(space.open_tabs.__setitem__, page))
    choice.show(st.pills, "More about these cases", names, label_visibility="collapsed")
    return choice.value or None


def show_tab(space: Workspace, page: str, name: str) -> None:
    """Open a page's tab, from a callback or from another page."""
    st.session_state[f"tab {page}"] = name
    space.open_tabs[page] = name


def lacks_labels(space: Workspace) -> bool:
    """Whether the table has too few labels to learn from. If so, say what to do."""
    if lack := space.dataset.lack_of_labels:
        st.info(sentence(without_parameters(lack)), icon=":material/label:")
        show_tab(space, "teach", "Label a case")
        next_step("teach", "label some cases")
    return bool(lack)


def note_only_totals(space: Workspace) -> None:
    """Say, on a page about single cases, that precinct totals have none."""
    if space.dataset.targets.is_counted:
        st.info(
            "Precinct totals hold no single cases. A row here is one category of people in one precinct, so there is "
            "little to see. Their result is each category's rates.",
            icon=":material/info:",
        )
        next_step("data", "see the rates")
