"""How the map is drawn, and what held-out cases say of the metric."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import streamlit as st

from pages.parts.common.markdown import sentence
from pages.parts.common.settings import Bound, kept
from pages.parts.common.waiting import finished, follow
from pages.parts.common.widgets import download_csv, show_warnings
from pages.parts.explore.colouring import choose_dots
from pages.parts.state.workspace import Workspace
from probml_core.arrays import Array
from probml_core.evaluation.scores import SCORES
from probml_core.explorer.map_data import Mark
from probml_core.figures.maps import Dots
from probml_core.inspection.explain import describe_dominance, feature_arrows
from probml_core.inspection.exports import components_table, embedding_table
from probml_core.inspection.maps import UNNAMED_AXES, curved_view, rows_to_plot
from probml_core.inspection.space import Spaces
from probml_core.methods.table import curved_views
from probml_core.wording import counted, in_plain_words

FLAT = "Widest two axes"
MAX_CURVED_ROWS = 1500
MAX_LISTED_GROUPS = 2000


class Choices(NamedTuple):
    dots: Dots
    is_before: bool
    view: str
    has_arrows: bool
    group: Mark


class Layout(NamedTuple):
    """Where each row lies on the map, with further arguments of `map_data`."""

    points: Array
    dots: Dots
    titles: tuple[str, str]
    options: dict[str, Any]


def show_controls(space: Workspace, scene: Spaces, *, has_new_case: bool) -> Choices:
    """A new case has a place on the flat learned map alone."""
    run, dots = scene.run, choose_dots(space, scene.run)
    is_before = kept(space, f"before {space.revision}", False).show(st.toggle, "Before learning", disabled=has_new_case)
    with st.popover("Advanced", type="tertiary"):
        _show_dial(space, scene)
        views = [FLAT, *(method.title for method in curved_views())]
        view = kept(space, "view", FLAT).show(st.selectbox, "View of the learned space", views, disabled=has_new_case)
        has_arrows = kept(space, "arrows", False).show(
            st.toggle, "Feature arrows", disabled=view != FLAT or not run.linear
        )
        group = _highlighted_group(space, scene)
        st.caption(sentence(f"{run.settings}, from {run.source}."))
        embedding = partial(embedding_table, run, scene.after.mapped, scene.after.flat.points)
        download_csv("Download the embedding", "embedding.csv", embedding)
        if metric := run.mahalanobis:
            download_csv("Download the metric (M)", "M.csv", partial(components_table, metric, run.split))
    return Choices(dots, is_before and not has_new_case, FLAT if has_new_case else view, has_arrows, group)


def lay_out(space: Workspace, scene: Spaces, choices: Choices) -> Layout:
    """A curved view shows its progress here, and the flat map meanwhile."""
    run, own = scene.run, scene.before if choices.is_before else scene.after
    if choices.view != FLAT and not choices.is_before:
        method = next(method for method in curved_views() if method.title == choices.view)
        rows = rows_to_plot(len(scene.X), MAX_CURVED_ROWS)
        job = space.result("view", method.title, lambda _: curved_view(method, own.mapped, rows), (run.model, method))
        if finished(job, "view"):
            note = f"Laid out by {method.title}, and not to scale"
            return Layout(job.result, replace(choices.dots, shown=rows), UNNAMED_AXES, {"note": note})
    options: dict[str, Any] = {"regions": own.regions, "note": own.flat.describe_share()}
    if choices.has_arrows and run.linear and not choices.is_before:
        options["arrows"] = feature_arrows(run.linear, run.split, own.flat.axes)
    return Layout(own.flat.points, choices.dots, own.titles, options)


def show_verdict(space: Workspace, scene: Spaces) -> None:
    run = scene.run
    if (job := space.judging(run)) is not None:
        if job.stopped or job.error:
            finished(job, "judging")
        else:
            st.caption("Judging this metric. Its verdict follows in a moment.")
            follow(job, lambda: None, running=True)
        return
    words = f"{in_plain_words(run.advice.headline)} {describe_dominance(scene.after.flat.shares)}"
    icon = ":green[:material/check:]" if run.advice.outcome == "better" else ":orange[:material/warning:]"
    taught = f"Taught with {counted(len(run.pairs), 'answer')}. " if run.pairs else ""
    st.caption(f"{icon} {taught}{words}")

    show_warnings(run.warnings)


def _show_dial(space: Workspace, scene: Spaces) -> None:
    """The one dial, with the two scores that it trades."""
    run = scene.run
    if run.dial is None:
        st.caption(f"{run.method.title} has no dial between outcome and resemblance.")
    else:
        Bound("dial", float(run.dial), space.turn_dial).show(
            st.slider,
            "From alike in outcome (0) to alike in every column (1)",
            0.0,
            1.0,
            step=0.05,
            help=f"The method's {run.method.dial}. Moving it needs no refit, and the saved model takes this setting.",
        )
    with st.container(horizontal=True, gap="large"):
        scores = run.scores.reindex(["outcome", "resemblance"]).dropna(how="all") if run.is_judged else pd.DataFrame()
        for name, (learned, euclidean, *_) in scores.iterrows():
            words = f"{SCORES[name].title} **{learned:z.2f}**  \n:small[Before learning {euclidean:z.2f}]"
            st.markdown(words, help=f"On held-out rows. {SCORES[name].meaning} {sentence(run.basis)}", width="content")
        is_own_default = run.method.dial and run.method.dial not in run.training.parameters
        if run.is_judged and run.advice.n_splits > 1 and is_own_default:
            st.caption("These scores are from several splits, each with its own default for the dial.")


def _highlighted_group(space: Workspace, scene: Spaces) -> Mark:
    name, rows = "", np.empty(0, int)
    if not scene.run.split.dataset.targets.labels_each_row:
        groups = pd.Series(scene.run.split.case_names())
        names = ["", *sorted(groups.value_counts().index[:MAX_LISTED_GROUPS])]
        choice = kept(space, "highlight", "", names)
        name = choice.show(st.selectbox, "Highlight a group", names, format_func=lambda name: name or "None")
        rows = np.flatnonzero(groups == name)
    return Mark(f"In {name[:60]}", rows, "circle", "#9455C8", 4)
