"""The two maps with their controls, and the clicks and lassos on them."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from pages.parts.colouring import choose_dots
from pages.parts.markdown import code
from pages.parts.scene import Picks, Scene
from pages.parts.widgets import finished, plot, show_tab
from pages.parts.workspace import Workspace
from probml_core.arrays import Array
from probml_core.figures.map_marks import draw_arrows, mark_rows
from probml_core.figures.maps import Dots, axis_titles, row_map, rows_to_plot
from probml_core.figures.style import GREEN, PINK
from probml_core.methods.table import curved_views
from probml_core.studies.explain import feature_arrows
from probml_core.studies.maps import curved_view, inside_polygon
from probml_core.tables.keys import find_id

FLAT = "Widest two axes"
MAX_CURVED_ROWS = 1500
MAX_LISTED_GROUPS = 2000
MAX_MARKS = 1500


def show_maps(space: Workspace, scene: Scene, picks: Picks) -> Dots:
    run, views = scene.run, {method.title: method for method in curved_views()}
    search, colour, mouse, more = st.columns([3, 3, 2, 1.4], vertical_alignment="bottom")
    with search:
        _search(space, scene, picks)
    with colour:
        dots = choose_dots(space, run)
    lasso = mouse.segmented_control("Mouse", ["Click", "Lasso"], default="Click", required=True, key="mouse") == "Lasso"
    with more, st.popover("More", icon=":material/tune:", width="stretch"):
        view = st.selectbox("View of the learned space", [FLAT, *views], key="view")
        with_arrows = st.toggle("Feature arrows", key="arrows", disabled=view != FLAT or not run.method.linear)
        stretched = st.toggle("Stretch the second axis", key="stretched", help="Shows detail, but distorts distances.")
        members = _group_members(scene)

    focused = replace(dots, focus=picks.region if len(picks.region) else members)
    learned, euclidean = scene.neighbours_of(picks.row)
    marks = [
        (members, "In the group", "circle-open", "#9455C8", 9),
        (euclidean.index, "Euclidean neighbours", "square-open", PINK, 11),
        (learned.index, "Learned neighbours", "circle-open", GREEN, 13),
        ([picks.row], "Chosen", "star", "#FFF", 17),
    ]

    def draw(figure: go.Figure, points: Array, key: str) -> None:
        for rows, name, symbol, colour, size in marks:
            if len(rows):
                mark_rows(figure, points[np.asarray(rows)[:: -(-len(rows) // MAX_MARKS)]], name, symbol, colour, size)
        figure.update_layout(dragmode="lasso" if lasso else "pan")
        select = partial(_selected, space, picks, points, key)
        plot(figure, f"The rows {key}", key=key, on_select=select, selection_mode="lasso" if lasso else "points")

    left, right = st.columns(2)
    with left:
        st.markdown(f"**Before: Euclidean distance.** The two axes keep {scene.before.kept.sum():.0%} of it.")
        draw(row_map(scene.before.points, focused, axis_titles(scene.before.kept), 400), scene.before.points, "before")
    with right:
        if view == FLAT:
            st.markdown(
                f"**After: {run.method.title}.** The two axes keep {scene.after.kept.sum():.0%} of the distance."
            )
            figure = row_map(scene.after.points, focused, axis_titles(scene.after.kept), 400)
            if with_arrows and run.method.linear:
                draw_arrows(figure, feature_arrows(run.learner, run.trial, scene.after.axes), scene.after.points)
            if stretched:
                figure.update_yaxes(scaleanchor=False, title_text=f"{figure.layout.yaxis.title.text}, stretched")
            draw(figure, scene.after.points, "after")
        else:
            rows = rows_to_plot(len(scene.X), MAX_CURVED_ROWS)
            st.markdown(f"**After: {run.method.title}, laid out by {view}.** {len(rows):,} rows, and not to scale.")
            job = space.result("view", view, lambda _: curved_view(views[view], scene.mapped, rows), (run, view))
            if finished(job, "view"):
                draw(
                    row_map(job.result, replace(focused, shown=rows), ("First axis", "Second axis"), 400),
                    job.result,
                    "after",
                )
    if len(dots.shown) < len(scene.X):
        st.caption(f"The maps show a random {len(dots.shown):,} of {len(scene.X):,} rows. Lists and downloads use all.")
    return dots


def _selected(space: Workspace, picks: Picks, points: Array, key: str) -> None:
    selection = st.session_state[key]["selection"]
    if selection["lasso"]:
        outline = selection["lasso"][-1]
        picks.region = inside_polygon(points, np.column_stack([outline["x"], outline["y"]]))
        show_tab(space, "explore", "Lassoed rows")
    elif rows := [point["customdata"] for point in selection["points"] if "customdata" in point]:
        picks.row = int(rows[-1])
        show_tab(space, "explore", "Similar rows")


def _search(space: Workspace, scene: Scene, picks: Picks) -> None:
    ids = scene.run.trial.dataset.ids

    def look_up() -> None:
        if not (typed := st.session_state["find"]):
            return
        if (row := find_id(ids, typed)) is None:
            st.toast(f"No id is {code(typed)}, or contains it.", icon=":material/search_off:")
        else:
            picks.row = row
            show_tab(space, "explore", "Similar rows")

    st.text_input(
        "Find an id, or click a point",
        key="find",
        on_change=look_up,
        placeholder=str(ids[picks.row]),
        icon=":material/search:",
    )


def _group_members(scene: Scene) -> Array:
    if not scene.run.trial.dataset.has_shares:
        return np.empty(0, int)
    groups = pd.Series(scene.run.trial.group_names())
    names = sorted(groups.value_counts().index[:MAX_LISTED_GROUPS])
    return np.flatnonzero(groups == st.selectbox("Highlight a group", names, None, key="highlight", placeholder="None"))
