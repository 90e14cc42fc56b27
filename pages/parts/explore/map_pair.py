"""The two maps with their controls, and the clicks and lassos on them."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.parts.common.markdown import code
from pages.parts.common.settings import kept
from pages.parts.common.waiting import finished
from pages.parts.common.widgets import before_and_after, show_tab
from pages.parts.explore.colouring import choose_dots
from pages.parts.explore.map_canvas import Actions, Mark, map_canvas
from pages.parts.explore.scene import Picks
from pages.parts.state.workspace import Workspace
from probml_core.arrays import Array
from probml_core.figures.maps import Dots
from probml_core.figures.style import GREEN, PINK
from probml_core.inspection.explain import feature_arrows
from probml_core.inspection.maps import curved_view, inside_polygon, rows_to_plot
from probml_core.inspection.space import Spaces
from probml_core.methods.table import curved_views
from probml_core.tables.keys import find_id, ids_containing
from probml_core.wording import counted

FLAT = "Widest two axes"
MAX_CURVED_ROWS = 1500
MAX_LISTED_GROUPS = 2000
MAX_OFFERED_IDS = 8


def show_maps(space: Workspace, scene: Spaces, picks: Picks) -> Dots:
    run, views = scene.run, {method.title: method for method in curved_views()}
    search, colour, more = st.columns([3, 3, 1], vertical_alignment="bottom")
    with search:
        _search(space, scene, picks)
    with colour:
        dots = choose_dots(space, run)
    with more, st.popover("More", icon=":material/tune:", width="stretch"):
        view = kept(space, "view", FLAT).show(st.selectbox, "View of the learned space", [FLAT, *views])
        with_arrows = kept(space, "arrows", False).show(
            st.toggle, "Feature arrows", disabled=view != FLAT or not run.linear
        )
        group = _highlighted_group(space, scene)
    with st.container():
        _offer_ids(space, scene, picks)

    marks = [
        group,
        Mark("Euclidean neighbours", scene.before.neighbours(picks.row).index.to_numpy(), "square", PINK, 5),
        Mark("Learned neighbours", scene.after.neighbours(picks.row).index.to_numpy(), "circle", GREEN, 6),
        Mark("Chosen", np.array([picks.row]), "star", None, 8),
    ]

    def draw(points: Array, dots: Dots, titles: tuple[str, str], key: str, **options: Any) -> None:
        def enclose(corners: Array) -> None:
            if len(inside := inside_polygon(points, corners)):
                picks.region = inside
                show_tab(space, "explore", "Lassoed rows")

        focus = picks.region if len(picks.region) else group.rows
        actions = Actions(partial(_choose, space, picks), enclose)
        words = f"Map of the rows {key} learning"
        map_canvas(points, dots, titles, marks, key=key, description=words, focus=focus, actions=actions, **options)

    left, right = before_and_after("maps")
    before, after = scene.before, scene.after
    with left:
        st.markdown(f"**Before: Euclidean distance.** The two axes keep {before.flat.kept.sum():.0%} of it.")
        draw(before.flat.points, dots, before.titles, "before")
    with right:
        if view == FLAT:
            st.markdown(
                f"**After: {run.method.title}.** The two axes keep {after.flat.kept.sum():.0%} of the distance."
            )
            arrows = feature_arrows(run.linear, run.split, after.flat.axes) if with_arrows and run.linear else None
            draw(after.flat.points, dots, after.titles, "after", arrows=arrows)
        else:
            rows = rows_to_plot(len(scene.X), MAX_CURVED_ROWS)
            st.markdown(f"**After: {run.method.title}, laid out by {view}.** {len(rows):,} rows, and not to scale.")
            job = space.result("view", view, lambda _: curved_view(views[view], after.mapped, rows), (run.model, view))
            if finished(job, "view"):
                draw(job.result, replace(dots, shown=rows), ("First axis", "Second axis"), "after")
    if len(dots.shown) < len(scene.X):
        st.caption(f"The maps show a random {len(dots.shown):,} of {len(scene.X):,} rows. Lists and downloads use all.")
    return dots


def _choose(space: Workspace, picks: Picks, row: int) -> None:
    picks.row, picks.unfound = row, ""
    show_tab(space, "explore", "Similar rows")


def _search(space: Workspace, scene: Spaces, picks: Picks) -> None:
    ids = scene.run.split.dataset.ids

    def look_up() -> None:
        # An emptied box notices the same id when it is typed again.
        picks.unfound, st.session_state["find"] = st.session_state["find"].strip(), ""
        if picks.unfound and (row := find_id(ids, picks.unfound)) is not None:
            _choose(space, picks, row)

    sought = "an id or some words" if any(space.dataset.faces.captions(np.arange(1))) else "an id"
    st.text_input(
        f"Find {sought}, click a point, or draw round some. The details appear below the maps.",
        key="find",
        on_change=look_up,
        placeholder=str(ids[picks.row]),
        icon=":material/search:",
    )


def _offer_ids(space: Workspace, scene: Spaces, picks: Picks) -> None:
    if not picks.unfound:
        return
    ids = scene.run.split.dataset.ids
    partly = ids_containing(ids, picks.unfound)
    faces = space.dataset.faces
    worded = faces.containing(picks.unfound)
    if len(worded):
        offer, rows = f"Those words are in {counted(len(worded), 'case')}:", worded[:MAX_OFFERED_IDS].tolist()
        names = [caption or ids[row] for row, caption in zip(rows, faces.captions(np.array(rows)), strict=True)]
    else:
        offer = f"It is part of {counted(len(partly), 'id')}:" if partly else "None contains it either."
        offer, names = f"No id is {code(picks.unfound)}. {offer}", partly[:MAX_OFFERED_IDS]
        rows = [find_id(ids, name) for name in names]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f":material/search: {offer}", width="content")
        for row, name in zip(rows, names, strict=True):
            label = code(name if len(name) <= 60 else name[:59] + "…")
            st.button(label, key=f"id {name} {row}", on_click=_choose, args=(space, picks, row), size="small")


def _highlighted_group(space: Workspace, scene: Spaces) -> Mark:
    name, rows = "", np.empty(0, int)
    if not scene.run.split.dataset.targets.labels_each_row:
        groups = pd.Series(scene.run.split.case_names())
        names = ["", *sorted(groups.value_counts().index[:MAX_LISTED_GROUPS])]
        choice = kept(space, "highlight", "", names)
        name = choice.show(st.selectbox, "Highlight a group", names, format_func=lambda name: name or "None")
        rows = np.flatnonzero(groups == name)
    return Mark(f"In {name[:60]}", rows, "circle", "#9455C8", 4)
