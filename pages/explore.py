"""One case on the map, with its prediction and its nearest past cases."""

import streamlit as st

from pages.parts.common.markdown import sentence
from pages.parts.common.waiting import current_run
from pages.parts.common.widgets import answer, header, next_step, note_only_totals, open_detail
from pages.parts.explore import insights
from pages.parts.explore.case_view import show_case_view
from pages.parts.explore.controls import lay_out, show_controls, show_verdict
from pages.parts.explore.map_canvas import share_faces, share_previews
from pages.parts.explore.new_cases import show_file_of_cases, show_sheet, typed_case
from pages.parts.explore.scene import Picks, spaces_of
from pages.parts.explore.similar_rows import show_region, show_similar_rows
from pages.parts.state.visitors import workspace
from probml_core.inspection.explain import describe_metric
from probml_core.report.case_sheet import CaseSheet

space = workspace()
header("Explore", space)
with st.container():
    note_only_totals(space)
    run = current_run(space, "Learn the metric to see which cases it calls alike, and why.")
    if run is None:
        st.stop()
    scene = spaces_of(space, run)
picks, weights = Picks.of(space, scene), scene.importances

with st.container(horizontal=True, vertical_alignment="top"):
    headline = st.container(gap=None, key="answer")
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        choices = show_controls(space, scene, has_new_case=picks.typed is not None)
with headline:
    if choices.is_before:
        answer("Before learning, every column counts the same.")
    elif weights is None:
        answer(f"The cases as {run.method.title} sees them.")
    else:
        answer(sentence(describe_metric(weights, run.split.dataset.naming)))
    show_verdict(space, scene)
    layout, new = lay_out(space, scene, choices), typed_case(space, scene, picks)
previews = show_case_view(space, scene, picks, choices, layout, new)


def side_by_side() -> None:
    if isinstance(new, CaseSheet):
        show_sheet(space, new.found, new.case, "the new case")
    else:
        show_similar_rows(scene, picks.row)


details = {
    "Side by side": side_by_side,
    "What it learned": lambda: insights.show_what_it_learned(space, scene),
    "Labels worth a second look": lambda: insights.show_second_look(space, scene, picks),
    "A file of new cases": lambda: show_file_of_cases(space, scene, picks),
    "Lassoed cases": lambda: show_region(scene, picks.region),
    "Replay the training": lambda: insights.show_replay(space, scene, choices.dots),
}
with st.container():
    if name := open_detail(space, "explore", list(details)):
        details[name]()
if run.method.can_be_saved and not space.dataset.targets.is_counted:
    next_step("model", "hand these cases to a colleague, as one file")
share_faces(space, choices.dots)
share_previews(previews.as_json)
