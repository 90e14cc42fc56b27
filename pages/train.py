"""Learn the metric, watch it converge, and hear whether it helped."""

from functools import partial

import pandas as pd
import streamlit as st

from pages.parts.common import waiting, widgets
from pages.parts.common.result import show_verdict
from pages.parts.common.sections import show_sections
from pages.parts.common.settings import kept
from pages.parts.state.visitors import workspace
from pages.parts.train.curves import comparable_runs, show_curves
from pages.parts.train.training_form import choose_method, choose_settings, fill_in
from probml_core.methods import METHODS
from probml_core.report.sections import run_sections

space = workspace()
widgets.header("Train", space)
started, job = space.training() or (None, None)
running = bool(job and job.running)
run = None if running else space.run
shown = run.training if run else started if running else None
if shown:
    fill_in(space, shown, run or job)
settings, view = st.columns([1, 3], gap="large")

with settings:
    method = choose_method(space)
    buttons = st.container(horizontal=True)
    training = choose_settings(space, method)
    with buttons:
        start = space.start_training
        st.button(
            "Train", type="primary", icon=":material/play_arrow:", on_click=start, args=(training,), disabled=running
        )
        waiting.stop_button(job)
    if shown and training != shown:
        st.caption(f":material/edit: These are not the settings of the {METHODS[shown.method].title} run on show.")
    earlier = comparable_runs(space, (shown or training).method, run)
    overlay = kept(space, "overlay", False).show(
        st.toggle, "Overlay earlier runs", disabled=not earlier, help="Those of this method on this table."
    )
    if run:
        st.caption(f"It took {run.seconds:.1f} s.")
        if not space.dataset.targets.is_counted:
            widgets.next_step("explore", "see the map")


def draw_curves() -> None:
    with st.container():
        if job and running:
            waiting.show_progress(job)
    history = run.history if run else pd.DataFrame(job.updates[:] if job and running else [])
    show_curves(
        METHODS[(shown or training).method],
        history,
        space.conditions.describe(space.dataset),
        earlier if overlay else [],
    )


sections = []
with view:
    with st.container():
        if job and job.error:
            widgets.show_error(job.error)
        if not running:
            waiting.note_unfinished_training(space)
        if run:
            if waiting.is_judged(space, run):
                sections = space.remember("sections", run, partial(run_sections, run))
                show_verdict(space, run, sections[0])
        elif running:
            widgets.answer("Learning which rows are alike…")
        else:
            widgets.answer("Press Train to learn which rows are alike.")
            st.write("Held-out rows then tell whether the learned metric helped.")
            if job is None:
                waiting.show_stale(space.jobs.get("train"))
    waiting.follow(job, draw_curves, running=running)

show_sections(sections[1:])
