"""Which rows the metric calls alike, and why."""

from functools import partial

import streamlit as st

from pages.parts.common.markdown import sentence
from pages.parts.common.waiting import current_run
from pages.parts.common.widgets import answer, download_csv, header, note_only_totals, open_tab, show_source
from pages.parts.explore import insights
from pages.parts.explore.dial import show_dial
from pages.parts.explore.map_canvas import share_faces
from pages.parts.explore.map_pair import show_maps
from pages.parts.explore.new_cases import show_new_cases
from pages.parts.explore.scene import Picks, spaces_of
from pages.parts.explore.similar_rows import show_region, show_similar_rows
from pages.parts.state.visitors import workspace
from probml_core.inspection.explain import describe_metric
from probml_core.inspection.exports import components_table, embedding_table

space = workspace()
header("Explore", space)
with st.container():
    note_only_totals(space)
run = current_run(space, "Learn the metric to see which rows it calls alike, and why.")
if run is None:
    st.stop()
with st.container():
    scene = spaces_of(space, run)
picks = Picks.of(space, scene)

with st.container(gap="xsmall"):
    weights = scene.importances
    answer(f"The rows as {run.method.title} sees them." if weights is None else sentence(describe_metric(weights)))
    show_source(run)
show_scores = show_dial(space, scene)
dots = show_maps(space, scene, picks)
show_scores()

views = {
    "Similar rows": lambda: show_similar_rows(space, scene, picks),
    "New cases": lambda: show_new_cases(space, scene, dots),
    "Lassoed rows": lambda: show_region(space.dataset.faces, scene, picks),
    "What it learned": lambda: insights.show_what_it_learned(space, scene),
    "Labels worth a second look": lambda: insights.show_second_look(space, scene, picks),
    "Replay the training": lambda: insights.show_replay(space, scene, dots),
}
name, tab = open_tab(space, "explore", list(views))
with tab:
    views[name]()

st.divider()
share_faces(space, dots)
with st.container(horizontal=True):
    embedding = partial(embedding_table, run, scene.after.mapped, scene.after.flat.points, space.dataset.faces)
    download_csv("Download the embedding", "embedding.csv", embedding)
    if metric := run.mahalanobis:
        download_csv("Download the metric (M)", "M.csv", partial(components_table, metric, run.split))
