"""Saving and opening a project, in every page's header."""

import streamlit as st

from pages.parts.common.markdown import code, sentence
from pages.parts.state.saving import project_of
from pages.parts.state.visitors import IDLE_SECONDS, forget_me, open_project
from pages.parts.state.workspace import Workspace
from probml_core.errors import InputError
from probml_core.project import from_bytes, to_bytes
from probml_core.project.on_disk import ProjectFile
from probml_core.wording import counted, quoted


def project_menu(space: Workspace) -> None:
    file, notebook = ProjectFile.in_use, space.answer_log

    def note_saved() -> None:
        notebook.saved = notebook.by_table

    if unsaved := notebook.count_unsaved():
        help = "They are in memory only. Save the project to keep them."
        st.badge(counted(unsaved, "unsaved answer"), icon=":material/edit_note:", color="orange", help=help)
    elif file and not space.saving_error:
        st.caption(f":material/check: Saved in {code(file.path.name)}", width="content")
    st.download_button(
        "Save project",
        lambda: to_bytes(project_of(space)),
        file.path.name if file else "project.probmlproj",
        "application/octet-stream",
        on_click=note_saved,
        help="One file with the tables themselves, the set-up, the answers, the runs and the studies.",
        type="tertiary",
        icon=":material/download:",
    )
    with st.popover("Open project", icon=":material/folder_open:", type="tertiary", key=f"open {space.name}"):
        if file:
            st.write(
                f"This app saves to {code(file.path.name)}, and another project would replace that one. To open "
                "another, run `probml app --project FILE`."
            )
        else:
            _open(space)
    with st.popover("Your data", icon=":material/lock:", type="tertiary", key=f"your data {space.name}"):
        if file:
            st.write(
                f"Every change is saved to {code(file.path)}, which holds the tables too. Every browser on this "
                "computer sees the same work. Nothing is sent anywhere else."
            )
        else:
            st.write(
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


def _open(space: Workspace) -> None:
    """Open the uploaded project. It replaces the present work, so where that would be a loss it waits for a click."""
    if (upload := st.file_uploader("A project that ProbML saved", key=f"project file {space.name}")) is None:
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
