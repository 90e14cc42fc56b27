"""A run's verdict, and the offer of a method that would do better."""

import streamlit as st

from pages.parts.common.markdown import sentence
from pages.parts.common.sections import show_section
from pages.parts.common.waiting import follow
from pages.parts.common.widgets import next_step
from pages.parts.state.workspace import Workspace
from probml_core.report.sections import Section
from probml_core.studies.alternative import better_alternative, has_alternative
from probml_core.studies.run import Run


def show_verdict(space: Workspace, run: Run, verdict: Section) -> None:
    show_section(verdict, lambda: st.caption(sentence(f"{run.settings}, from {run.source}.")))
    if run.split.dataset.targets.is_counted:
        next_step("groups", "see the rates, and each precinct's prediction")
    _offer_alternative(space, run)


def _offer_alternative(space: Workspace, run: Run) -> None:
    if not has_alternative(run):
        return
    job = space.result("alternative", "Trying ProfileML", lambda _: better_alternative(run), run)
    with st.container(horizontal=True, vertical_alignment="center"):
        if job.running:
            follow(job, lambda: None, running=True)
            st.caption("Trying ProfileML on the same rows…", width="content")
            st.button("Skip", on_click=job.stop, type="tertiary")
        elif job.result:
            st.info(job.result.reason, icon=":material/lightbulb:")
            st.button("Use ProfileML", on_click=space.start_training, args=(job.result.training,))
        elif not (job.stopped or job.error):
            st.caption("ProfileML was tried on the same rows, and did not do clearly better.")
