"""The Explore page's views of the whole metric: what it learned, doubtful labels, and the replay."""

from dataclasses import replace

import streamlit as st

from pages.parts.common.cases import show_cases
from pages.parts.common.charts import plot
from pages.parts.common.markdown import sentence
from pages.parts.common.waiting import finished
from pages.parts.common.widgets import choose_class, download_csv
from pages.parts.explore.map_canvas import map_canvas
from pages.parts.explore.scene import Picks
from pages.parts.state.workspace import Workspace
from probml_core.explorer.map_data import map_data
from probml_core.figures.explain import direction_bars, effect_curves, importance_bars, weight_heat_map
from probml_core.figures.maps import Dots
from probml_core.fitted.metric import Iterative
from probml_core.inspection import explain
from probml_core.inspection.effects import MAX_EFFECTS, describe_effect, effects
from probml_core.inspection.exports import with_faces
from probml_core.inspection.maps import UNNAMED_AXES, replay, rows_to_plot
from probml_core.inspection.second_look import second_look
from probml_core.inspection.space import Spaces, euclidean_of
from probml_core.tables.faces import NO_FACES
from probml_core.wording import counted

MAX_LISTED = 100
MAX_REPLAYED_ROWS = 600


def show_what_it_learned(space: Workspace, scene: Spaces) -> None:
    run, weights, shares = scene.run, scene.importances, scene.after.flat.shares
    if weights is None:
        st.write(f"{run.method.title} has no weights to show.")
        return
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.markdown("**Which columns count.** Orange lines span nine in ten refits to resampled rows.")
        job = space.result(
            "importances", "Resampling", lambda job: explain.importance_ranges(run, job.report), run.model
        )
        table = job.result if finished(job, "importances") else scene.importance_table
        plot(importance_bars(table), "Each column's importance")
        needed = counted(explain.count_holding(shares, 0.9), "direction")
        st.markdown(f"**How many directions matter.** It takes {needed} to hold 90% of the distance.")
        plot(direction_bars(shares), "Each direction's share of the distance")
    with right:
        offered = weights.index.drop(run.split.encoder.holding("vector", "picture"))
        names = (
            st.multiselect("Columns to follow", offered, offered[:MAX_EFFECTS], max_selections=12)
            if len(offered)
            else []
        )
        naming = run.split.dataset.naming
        shown = choose_class(space, "Class to follow") if naming.is_unordered else 0
        if curves := space.remember("effects", (run, names, shown), lambda: effects(run, names, shown)):
            st.markdown(f"**Which way.** {sentence(describe_effect(names[0], curves[names[0]], naming, shown))}")
            plot(effect_curves(curves, naming, shown), "Each column's effect on the prediction")
            how = "One column is changed at a time."
            if run.split.encoder.holding("text", "words"):
                how += " For a word, it is the mean of the training rows that have it."
            st.caption(f"{how} That shows what goes with the label, and not what causes it.")
        if run.linear and run.split.encoder.has_meaning.any():
            st.markdown(
                "**How columns combine.** Green pairs add up, and purple pairs offset each other.",
                help="W, for the heaviest standardised features.",
            )
            plot(weight_heat_map(explain.weight_matrix(run.linear, run.split)), "Heat map of the metric's weights")


def show_second_look(space: Workspace, scene: Spaces, picks: Picks) -> None:
    job = space.result(
        "second look",
        "Predicting each label from the others",
        lambda job: second_look(scene.run, job.report),
        (scene.run.split, scene.run.parameters),
    )
    if not finished(job, "second look"):
        return
    ranked, by_row = job.result, scene.run.split.dataset.targets.labels_each_row
    table = ranked[["id", *(() if by_row else ("size",)), "label", "predicted", "surprise"]]
    if (before := ranked["label_before_noise"]).notna().any():
        table = table.assign(changed_by_noise=before.notna(), label_before_noise=before)
    faces, naming = space.dataset.faces if by_row else NO_FACES, space.dataset.naming
    table = table.rename(columns={"label": naming.name}) if naming.name not in table else table

    def pick() -> None:
        if (row := st.session_state["doubtful"]) is not None:
            picks.choose(row)

    words, listing = st.columns([2, 3], gap="large")
    with words:
        st.write(
            f"These {'rows' if by_row else 'groups'} have the labels that disagree most with what their neighbours "
            "predict. Each prediction was made without the label in question. A surprising label may be a mistake, "
            "or a case that the features do not describe."
        )
        if by_row:
            rows = dict(zip(ranked["row"].head(MAX_LISTED).tolist(), map(str, ranked["id"]), strict=False))
            st.selectbox("See the neighbours of", rows, None, rows.__getitem__, key="doubtful", on_change=pick)
        else:
            st.caption("Surprise is the gap in standard errors.")
        if "changed_by_noise" in table:
            count = table["changed_by_noise"].head(MAX_LISTED).sum()
            st.warning(f"The added noise itself changed {count} of the labels in this list.", icon=":material/grain:")
        download_csv(
            "Download the ranking",
            "second_look.csv",
            lambda: with_faces(table, faces.written(ranked["row"].to_numpy())),
        )

    top, dataset = table.head(MAX_LISTED), scene.run.split.dataset
    top = top.assign(**dataset.targets.answers_column("answers", ranked["row"].head(MAX_LISTED).to_numpy()))
    top = top.round(2).rename(columns=lambda name: name[0].upper() + name[1:].replace("_", " "))
    with listing:
        show_cases(with_faces(top, faces.drawn(ranked["row"].head(MAX_LISTED))), "Labels worth a second look")


def show_replay(space: Workspace, scene: Spaces, dots: Dots) -> None:
    """Replay the learner's own iterations. Any teaching is the last step."""
    run, rows = scene.run, rows_to_plot(len(scene.X), MAX_REPLAYED_ROWS)
    learner = run.model.learner
    if not isinstance(learner, Iterative):
        lacking = f"{run.method.title} keeps no record of its iterations, so there is nothing to replay."
        st.write(
            lacking if run.history.empty else "A project does not keep each iteration's map. Train again to see them."
        )
        return
    st.write(f"From Euclidean distance to the learned metric through the fit's own iterations, for {len(rows):,} rows.")
    points = scene.after.flat.points
    job = space.result(
        "replay",
        "Going through the fit",
        lambda _: replay(learner, euclidean_of(run.split), scene.X[rows], points[rows]),
        run.model,
    )
    if finished(job, "replay"):
        dots, words = replace(dots, shown=rows), "The map at each iteration"
        map_canvas(map_data(points, dots, UNNAMED_AXES, description=words, frames=job.result), "replay")
