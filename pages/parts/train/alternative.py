"""The offer of a method that would do better."""

import streamlit as st

from pages.parts.common.waiting import follow
from pages.parts.state.workspace import Workspace
from probml_core.studies.alternative import better_alternative, has_alternative
from probml_core.studies.run import Run


def offer_alternative(space: Workspace, run: Run) -> None:
    if not has_alternative(run):
        return
    job = space.result("alternative", "Trying ProfileML", lambda _: better_alternative(run), run)
    with st.container(horizontal=True, vertical_alignment="center"):
        if job.running:
            follow(job, lambda: None, running=True)
            st.caption("Trying ProfileML on the same rows…", width="content")
            st.button("Skip", on_click=job.stop, type="tertiary")
        elif job.result:
            st.markdown(":material/lightbulb: Another method does clearly better here.", width="content")
            st.button(
                "Use ProfileML", on_click=space.start_training, args=(job.result.training,), help=job.result.reason
            )
        elif not (job.stopped or job.error):
            st.caption("ProfileML was tried too, and did not do clearly better.")
