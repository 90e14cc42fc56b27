"""Saving and opening a project, in every page's header."""

from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.parts.common.charts import choose_figure_format
from pages.parts.common.download import download
from pages.parts.common.markdown import code, sentence
from pages.parts.common.settings import kept
from pages.parts.state.saving import narrowed, other_files, project_of
from pages.parts.state.visitors import IDLE_SECONDS, forget_me, open_project
from pages.parts.state.workspace import Workspace
from probml_core.errors import InputError
from probml_core.project import from_bytes, to_bytes
from probml_core.project.on_disk import ProjectFile
from probml_core.wording import counted, quoted

CONTENTS = "the table itself, the set-up, the answers, the runs and the studies"


def project_menu(space: Workspace, error_place: DeltaGenerator) -> None:
    file = ProjectFile.in_use
    if unsaved := space.answer_log.count_unsaved():
        help = "They are in memory only. Save the project to keep them."
        st.badge(counted(unsaved, "unsaved answer"), icon=":material/edit_note:", color="orange", help=help)
    elif file and not space.saving_error:
        st.caption(f":material/check: Saved in {code(file.path.name)}", width="content")
    _save(space, file.path.name if file else "project.probmlproj", error_place)
    with st.popover("Menu", icon=":material/menu:", type="tertiary", key=f"menu {space.name}"):
        if file:
            st.write(
                f"Every change is saved to {code(file.path)}, which holds the tables too. Every browser on this "
                "computer sees the same work. To open another project, run `probml app --project FILE`."
            )
        else:
            _open(space)
        choose_figure_format(space)
        if not file:
            st.caption(
                f"Tables and models stay in this app's memory, for this browser only, until {IDLE_SECONDS // 3600} "
                "hours after your last click. Nothing is sent anywhere else."
            )
            st.button("Forget my data", icon=":material/delete:", on_click=forget_me)


def show_project_problems(space: Workspace) -> None:
    if space.saving_error:
        remedy = "Your work is in memory only. Keep a copy with ‘Save project’."
        st.error(sentence(f"{space.saving_error} {remedy}"), icon=":material/error:")
    if space.opening_notes and not space.run:
        st.warning(sentence(space.opening_notes[0]), icon=":material/warning:")


def _save(space: Workspace, name: str, error_place: DeltaGenerator) -> None:
    """Download the work on the present table. If there is work on others, a list offers them first."""
    whole, in_use = project_of(space), space.dataset.recipe.table.name
    label, ticked = "Save project", []
    options: dict[str, Any] = {"type": "tertiary", "help": f"One file with {CONTENTS}."}
    if others := other_files(whole):
        place = st.popover(label, icon=":material/download:", type="tertiary", key=f"save {space.name}")
        place.write(f"One file with your work on {code(in_use)}: {CONTENTS}. Tick any other work to add.")
        for other in others:
            words = f"An earlier {code(other)}" if other == in_use else code(other)
            if kept(space, f"save with {other}", False).show(place.checkbox, words):
                ticked.append(other)
        label, options = "Download the project", {"type": "primary", "place": place}
    project = narrowed(whole, ticked)
    note_saved = partial(space.answer_log.note_saved, project.answers)
    download(label, partial(to_bytes, project), name, on_received=note_saved, error_place=error_place, **options)


def _open(space: Workspace) -> None:
    """Open the uploaded project. It replaces the present work, so where that would be a loss it waits for a click."""
    if (upload := st.file_uploader("Open a project", key=f"project file {space.name}")) is None:
        return
    try:
        with st.spinner("Opening the project", show_time=True):
            project = space.remember("project file", upload.file_id, lambda: from_bytes(upload.getvalue()))
    except InputError as error:
        st.error(sentence(f"{quoted(upload.name)} was not opened. {error}"), icon=":material/error:")
        return
    if (unsaved := space.answer_log.count_unsaved()) or space.runs or space.own:
        lost = f", with {counted(unsaved, 'unsaved answer')}" if unsaved else ""
        st.warning(f"It replaces your present work{lost}.", icon=":material/warning:")
        if not st.button("Open it", type="primary"):
            return
    open_project(project)
    st.rerun()
