"""What a page shows while a job runs, and where it has no metric yet."""

import time
from collections.abc import Callable

import streamlit as st

from pages.parts.common.markdown import sentence
from pages.parts.common.widgets import lacks_labels, show_error
from pages.parts.state.jobs import Job
from pages.parts.state.workspace import Workspace
from probml_core.inspection.past import Past
from probml_core.model import Model, fit_model
from probml_core.studies.run import Run

POLL_SECONDS = 0.25


def follow(job: Job | None, draw: Callable[[], None], seconds: float = POLL_SECONDS, *, running: bool) -> None:
    """Draw now, and again and again while the job runs. When it ends, the whole page reruns.

    `running` is what the rest of the page took the job to be, since it may have ended in the meantime.
    """

    @st.fragment(run_every=seconds if running else None)
    def redraw() -> None:
        if running and job and not job.running:
            st.rerun()
        draw()

    redraw()


def stop_button(job: Job | None, key: str = "stop") -> None:
    running = bool(job and job.running)
    st.button("Stop", key=key, icon=":material/stop:", on_click=job.stop if job else None, disabled=not running)


def show_progress(job: Job) -> None:
    steps = {
        "tuning": ": trying settings on the training rows",
        "fitting": f": iteration {len(job.updates) - 1}" if job.updates else ": fitting",
        "judging": ": judging it on held-out rows",
    }
    if job.stopped:
        words = "Stopping…"
    elif job.started is None:
        words = "Waiting for other work on this server to end…"
    else:
        words = job.title + steps.get(job.progress["stage"], f"… {time.monotonic() - job.started:.0f} s")
    errand = None if job.stopped else job.errand
    st.progress(errand[1] if errand else job.progress["done"], sentence(errand[0]) if errand else words)


def finished(job: Job, key: str) -> bool:
    """Whether the job has its whole result. If not, show its progress, its error, or a way to start it again."""
    if not _ended(job, key):
        return False
    if job.stopped:
        st.button("Stopped. Start again", key=f"again {key}", on_click=job.discard, icon=":material/replay:")
    return not job.stopped and not job.error


def show_stale(job: Job | None) -> None:
    """Say that a job's inputs have changed. It may still be running, and so needs its Stop."""
    if job is None:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        state = "is still running, and shows" if job.running else "shows"
        begun = f"The last {job.title.lower()} was begun with other data or settings."
        st.caption(f"{begun} It {state} again if you change them back.", width="content")
        if job.running:
            st.button("Stop it", key=f"stop stale {job.title}", on_click=job.abandon, icon=":material/stop:")


def _ended(job: Job, key: str) -> bool:
    job.wait(0.1)
    with st.container():
        if running := job.running:
            follow(job, lambda: show_progress(job), running=True)
            stop_button(job, f"stop {key}")
        elif job.error:
            show_error(job.error)
    return not running


def note_unfinished_training(space: Workspace) -> None:
    training = space.training()
    if training and training[1].stopped and training[1].result is None:
        earlier = " The earlier metric is still in use." if space.run else ""
        st.info(f"Training was stopped before it had a metric to keep.{earlier}", icon=":material/stop:")


def is_judged(space: Workspace, run: Run) -> bool:
    """Whether the run has its scores. If not, show the progress of working them out."""
    job = space.judging(run)
    return job is None or finished(job, "judging")


def current_run(space: Workspace, purpose: str, *, judged: bool = False) -> Run | None:
    """The current metric, and if it is to be `judged`, only once it is. Without one, offer to fit it here."""
    if lacks_labels(space):
        return None
    if training := space.training():
        if not _ended(training[1], "train"):
            return None
        note_unfinished_training(space)
    if space.run is None:
        changed = "The data, the labels, the split or the noise changed since the last fit."
        if not space.runs:
            changed = "Nothing is learned yet."
        elif (last := space.runs[-1].split.dataset).recipe[:3] == space.dataset.recipe[
            :3
        ] and last.votes != space.dataset.votes:
            changed = "Labels were given or taken back since the last fit."
        st.info(f"{changed} {purpose}", icon=":material/lightbulb:")
        st.button("Learn the metric", type="primary", icon=":material/play_arrow:", on_click=space.start_training)
    run = space.run
    return run if run is None or not judged or is_judged(space, run) else None


def refitted_model(space: Workspace, run: Run) -> Model | None:
    """The model to save, or None while its progress shows."""
    job = space.result("model", "Refitting on all labelled rows", lambda job: fit_model(run, job.report), run)
    return job.result if finished(job, "model") else None


def past_cases(space: Workspace, model: Model) -> Past | None:
    """The cases in use as the current metric's saved model places them, or None while the job's progress shows."""
    dataset = space.dataset
    job = space.job("past", "Placing the past cases", lambda _: Past.of_dataset(model, dataset), model)
    return job.result if finished(job, "past") else None
