"""Learn the metric, watch it converge, and hear whether to trust it."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from pages.parts.common import waiting, widgets
from pages.parts.common.charts import plot
from pages.parts.common.markdown import sentence
from pages.parts.common.sections import ICONS, show_sections
from pages.parts.common.settings import kept
from pages.parts.state.visitors import workspace
from pages.parts.train.alternative import offer_alternative
from pages.parts.train.curves import comparable_runs, show_curves
from pages.parts.train.training_form import choose_method, choose_settings, fill_in
from probml_core.methods import METHODS
from probml_core.report.sections import Section, run_sections
from probml_core.wording import in_plain_words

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
    buttons = st.container(horizontal=True)
    with st.expander("Method and settings", key="method and settings"):
        training = choose_settings(space, choose_method(space))
        earlier = comparable_runs(space, (shown or training).method, run)
        overlay = kept(space, "overlay", False).show(
            st.toggle, "Overlay earlier runs", disabled=not earlier, help="Those of this method on this table."
        )
        if run:
            st.caption(sentence(f"{run.settings}, from {run.source}. It took {run.seconds:.1f} s."))
    with buttons:
        start = space.start_training
        st.button(
            "Train", type="primary", icon=":material/play_arrow:", on_click=start, args=(training,), disabled=running
        )
        if running:
            waiting.stop_button(job)
    if shown and training != shown:
        st.caption(f":material/edit: These are not the settings of the {METHODS[shown.method].title} run on show.")
    if run and space.dataset.targets.is_counted:
        widgets.next_step("groups", "see the rates")
    elif run:
        widgets.next_step("explore", "see a case")


def draw_curves() -> None:
    history = run.history if run else pd.DataFrame(job.updates[:] if job and running else [])
    method, source = METHODS[(shown or training).method], space.conditions.describe(space.dataset)
    show_curves(method, history, source, earlier if overlay else [])
    with st.container():
        if job and running:
            waiting.show_progress(job)


sections = []
with view:
    waiting.follow(job, draw_curves, running=running)
    if job and job.error:
        widgets.show_error(job.error)
    if not running:
        waiting.note_unfinished_training(space)
    if run and waiting.is_judged(space, run):
        verdict, *sections = space.remember("sections", run, partial(run_sections, run))
        widgets.answer(ICONS[verdict.outcome] + sentence(in_plain_words(verdict.answer)))
        if run.advice.warns_against_predicting and "Predicting" in verdict.lines:
            st.write(sentence(verdict.lines["Predicting"]))
        widgets.show_warnings(verdict.warnings)
        offer_alternative(space, run)
        if verdict.figure:
            plot(verdict.figure(), verdict.description)
        sections.insert(0, Section("The evidence", lines=verdict.lines, note=verdict.note))
    elif not (run or running):
        widgets.answer("Press Train to learn which cases are alike.")
        st.write("Cases that it never sees then tell whether to trust it.")
        if job is None:
            waiting.show_stale(space.jobs.get("train"))
    show_sections(replace(section, is_detail=True) for section in sections)
