"""A run's verdict and scores."""

import streamlit as st

from pages.parts.common.charts import plot
from pages.parts.common.markdown import sentence
from pages.parts.common.text_table import text_table
from pages.parts.common.waiting import follow
from pages.parts.common.widgets import answer, next_step, show_source, show_warnings
from pages.parts.state.workspace import Workspace
from probml_core.evaluation.calibration import calibration
from probml_core.figures.verdict import calibration_plot, gain_interval, outcome_against_resemblance
from probml_core.studies.alternative import better_alternative, has_alternative
from probml_core.studies.run import Run

ICONS = {
    "better": ":green[:material/check_circle:]",
    "worse": ":orange[:material/cancel:]",
    "unclear": ":gray[:material/help:]",
}


def show_verdict(space: Workspace, run: Run) -> None:
    answer(f"{ICONS[run.advice.outcome]} {run.advice.headline}")
    show_source(run)
    words, figure = st.columns([5, 4], gap="medium")
    with words:
        for title, line in run.advice.lines.items():
            st.markdown(f"**{title}.** {sentence(line)}")
    with figure:
        if run.split.dataset.targets.is_counted:
            next_step("groups", "see the rates, and each precinct's prediction")
        else:
            rivals = outcome_against_resemblance(run.all_scores, run.compared)
            plot(rivals, "Outcome against resemblance, for each rival")
    if run.basis:
        st.caption(run.basis)
    show_warnings(run.warnings[1:] if run.stopped_in else run.warnings)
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


def show_scores(run: Run) -> None:
    st.subheader("Held-out scores", anchor=False)
    text_table(run.explained_scores())
    st.caption(
        " ".join(["“No features” is chance, the mean label or the majority rule.", *run.split.dataset.targets.caveats])
    )
    ordering, calibrated = st.columns([3, 2], gap="large")
    with ordering:
        st.subheader("Ordering all cases, near and far", anchor=False)
        st.write("**By this measure:**", run.verdict.headline, run.verdict.evidence, run.against_true_classes)
        plot(gain_interval(run.verdict), "The gain over Euclidean distance, with its interval")
    with calibrated:
        st.subheader("Calibration", anchor=False, help="Predictions can be taken at face value near the dashed line.")
        observed = f"Mean {run.split.dataset.targets.title.lower()}"
        plot(calibration_plot(calibration(run.test_predictions, run.scored_rows), observed), "Calibration plot")
