"""The Noise page's studies: a sweep with the stability of its metric, and a budget of ratings."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from pages.parts.common.charts import plot
from pages.parts.common.settings import kept
from pages.parts.common.text_table import text_table
from pages.parts.common.waiting import finished, show_stale
from pages.parts.common.widgets import answer, show_error
from pages.parts.state.jobs import Job, each_of
from pages.parts.state.workspace import Workspace
from pages.parts.studies.gallery import small_map
from pages.parts.studies.noise_preview import choose_kind, choose_named
from pages.parts.studies.study_view import (
    choose_methods,
    choose_repeats,
    is_complete,
    run_buttons,
    show_empty_curves,
    show_study,
)
from probml_core.errors import InputError
from probml_core.evaluation.caveats import BUDGET_IS_REPLAYED, BUDGET_IS_SIMULATED
from probml_core.figures.explain import importance_shift
from probml_core.figures.maps import ranges_for
from probml_core.inspection.stability import snapshots
from probml_core.methods import METHODS
from probml_core.studies import designs
from probml_core.studies.findings import REFERENCE
from probml_core.studies.noise import NOISE_KINDS
from probml_core.studies.study import Study


def show_sweep(space: Workspace) -> None:
    settings, view = st.columns([1, 3], gap="large")
    with settings:
        study = _choose_sweep(space)
        running = run_buttons(space, study, "sweep", "Run the sweep")
        _note_unused_noise(space)
    found = space.study("sweep")
    with view:
        if found:
            show_study(space, *found, running, _under_costs)
        else:
            answer("Run a sweep to see how bad the labels can get before the metric is useless.")
            st.write("The metric is learned again and again from worse labels, and scored against clean held-out ones.")
            show_stale(space.jobs.get("sweep"))
            if study:
                show_empty_curves(study)
    if found and not running and is_complete(*found):
        _show_stability(space, *found)


def show_budget(space: Workspace) -> None:
    settings, view = st.columns([1, 3], gap="large")
    with settings:
        most = max(20, len(space.clean_split.train.labelled()))
        help_text = "At most one for each training row, so that every way of spending them is possible."
        usual = kept(space, "ratings", min(300, most), range(20, most + 1))
        ratings = usual.show(st.number_input, "Ratings you can afford", 20, most, step=50, help=help_text)
        targets, repeats = space.dataset.targets, choose_repeats(space, 10, "budget")
        study = designs.budget(ratings, "inml", targets.most_raters, repeats=repeats, **_split_settings(space))
        running = run_buttons(space, study, "budget", "Simulate")
        st.caption(BUDGET_IS_REPLAYED if targets.panel else BUDGET_IS_SIMULATED)
        _note_unused_noise(space)
    with view:
        if found := space.study("budget"):
            show_study(space, *found, running, _under_costs)
        else:
            answer("For a fixed number of ratings, is it better to rate more rows or to ask more raters?")
            st.write("Press Simulate to spend the same ratings in several ways, and to score the metric from each.")
            show_stale(space.jobs.get("budget"))
            show_empty_curves(study)


def _note_unused_noise(space: Workspace) -> None:
    if space.conditions.noise:
        st.info("This starts from the clean labels. It does not use the noise that is on.", icon=":material/grain:")


def _under_costs(score: str) -> str:
    return (
        "Each level against the method's best one, split by split. A point is 0.01 of the score. The best is picked "
        "from these same results, so a small cost may be chance."
    )


def _split_settings(space: Workspace) -> dict[str, Any]:
    return {"held_out": space.conditions.held_out, "seed": space.conditions.seed}


def _choose_sweep(space: Workspace) -> Study | None:
    dataset, presets = space.dataset, designs.presets(space.dataset)
    preset = kept(space, "sweep", "My own", presets).show(st.selectbox, "Sweep", ["My own", *presets])
    if preset in presets:
        study = presets[preset]
        kind, levels = NOISE_KINDS[study.noise], ", ".join(f"{level:g}" for level in study.levels)
        st.caption(
            f"{kind.title} at {levels}, for {', '.join(METHODS[name].title for name in study.methods)}, untuned."
        )
        return replace(study, seed=space.conditions.seed)
    suiting = [name for name, kind in NOISE_KINDS.items() if kind.suits(dataset.targets)]
    name = choose_kind(space, kept(space, "sweep kind", "gaussian", suiting))
    named = choose_named(space, name)
    kind = NOISE_KINDS[name]
    usual = kept(space, f"levels {name}", " ".join(f"{level:g}" for level in kind.usual_levels(dataset.targets)))
    typed = usual.show(st.text_input, kind.level_name, help="The levels to try, with spaces between.")
    labels = kind.labels_after(dataset.targets)
    methods = choose_methods(space, designs.suiting(designs.SWEPT_BY_DEFAULT, labels), labels, "sweep")
    repeats = choose_repeats(space, 10, "sweep")
    try:
        return designs.sweep(
            dataset,
            name,
            designs.parse_levels(typed, name),
            methods,
            repeats=repeats,
            named=named,
            **_split_settings(space),
        )
    except InputError as error:
        show_error(error)
        return None


def _show_stability(space: Workspace, study: Study, sweep: Job) -> None:
    method = next((name for name in study.methods if name != REFERENCE and METHODS[name].maps_new_rows), None)
    if method is None:
        return
    dataset = space.dataset
    st.subheader(f"How much of {METHODS[method].title}'s metric survives", anchor=False)
    work = each_of(lambda: snapshots(dataset, study, method), len(study.scenarios) + 1)
    job = space.result("stability", "Following the neighbours", work, sweep)
    if not finished(job, "stability") or len(job.updates) < 2:
        return
    clean, *others = job.updates
    by_level = {f"{each.level:g}": each for each in others}
    kind = NOISE_KINDS[study.noise]
    level = st.segmented_control(
        kind.level_name, list(by_level), default=list(by_level)[len(others) // 2], required=True
    )
    noisy = by_level[level]
    st.write(f"On average **{noisy.kept.mean():.1f}** of a row's ten nearest neighbours stay the same.")
    left, middle, right = st.columns(3)
    ranges = ranges_for(clean.points, noisy.points)
    with left:
        small_map(dataset, clean.rows, clean.points, "Clean", **ranges)
    with middle:
        small_map(dataset, noisy.rows, noisy.points, "With noise, turned to match", **ranges)
    with right:
        if clean.importances is not None and noisy.importances is not None:
            plot(importance_shift({"Clean": clean.importances, "With noise": noisy.importances}), "Importances")
    staying = [f"{each.kept.mean():.1f}" for each in by_level.values()]
    table = {kind.level_name: list(by_level), "Neighbours that stay, of ten": staying}
    with st.container(width=420):
        text_table(pd.DataFrame(table))
    st.caption(f"Among {len(clean.rows):,} rows, on the sweep's first split.")
