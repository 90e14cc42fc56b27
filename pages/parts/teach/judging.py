"""The pair that is most worth judging, beside the map that the answers change."""

import numpy as np
import pandas as pd
import streamlit as st

from pages.parts.common.answering import pair_buttons, undo_button
from pages.parts.common.cases import show_cases
from pages.parts.common.markdown import code, sentence
from pages.parts.common.waiting import current_run
from pages.parts.common.widgets import answer, next_step, show_source, show_warnings
from pages.parts.explore.colouring import label_dots
from pages.parts.explore.map_canvas import map_canvas, share_faces
from pages.parts.explore.scene import spaces_of
from pages.parts.state.workspace import Workspace
from probml_core.explorer.map_data import Mark, map_data
from probml_core.figures.style import GREEN, PINK
from probml_core.inspection.side_by_side import gaps, side_by_side
from probml_core.inspection.space import Spaces
from probml_core.report.case_table import Bar
from probml_core.tables.limits import MAX_CELL_CHARACTERS
from probml_core.teaching.answers import case_names
from probml_core.teaching.pairs import describe_forecasts, describe_shift
from probml_core.wording import counted


def show_pair(space: Workspace) -> None:
    with st.container():
        run = current_run(space, "Learn a metric first. Your answers then correct it.")
    if run is None:
        return
    teacher, pairs = space.teacher(run), space.feedback.pairs
    question, result = st.columns(2, gap="large")
    with result, st.container():
        scene = spaces_of(space, run)
    asked = space.remember("next pair", (teacher, pairs), lambda: teacher.next_pair(pairs))
    with question:
        _ask(space, scene, asked)
    with result:
        shift = sentence(describe_shift(teacher.shares(pairs))) if pairs else "The map changes with each answer."
        st.markdown(f"**{counted(len(pairs), 'pair')} judged.** {shift}")
        _show_map(scene, asked)
        share_faces(space, label_dots(run))
        st.caption(describe_forecasts(teacher.forecasts(pairs)))
        show_source(scene.run)
        show_warnings(run.notes[:1] if run.stopped_in else ())
        next_step("explore", "see any case's neighbours")


def _ask(space: Workspace, scene: Spaces, asked: tuple[int, int] | None) -> None:
    dataset = space.dataset
    names = [code(name) for name in case_names(dataset)[list(asked or ())]]
    answer(f"Are {' and '.join(names)} alike?" if asked else "No pair is left to ask about.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if asked:
            pair_buttons(space, *asked)
        undo_button(space, lambda each: bool(each.other_case), "U")
    if asked:
        table = side_by_side(dataset, list(asked))
        bars = {name: Bar(gap) for name, gap in gaps(scene.run.split, scene.X, *asked).items()}
        table["Gap"] = pd.Series([bars.get(name, "") for name in table.index], table.index, object)
        show_cases(table, "The two cases", lead="column", picture_size=128, most_characters=MAX_CELL_CHARACTERS)


def _show_map(scene: Spaces, asked: tuple[int, int] | None) -> None:
    marks = []
    if asked:
        marks = [
            Mark("Second", np.array(asked[1:]), "square", PINK, 7),
            Mark("Neighbours of the first", scene.after.neighbours(asked[0]).index.to_numpy(), "circle", GREEN, 6),
            Mark("First", np.array(asked[:1]), "star", None, 8),
        ]
    space, words = scene.after, "Map of the cases as taught"
    map_canvas(map_data(space.flat.points, label_dots(scene.run), space.titles, marks, description=words), "taught")
