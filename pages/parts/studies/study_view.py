"""What comparisons, sweeps and budgets show alike."""

from collections.abc import Callable, Sequence

import pandas as pd
import streamlit as st

from pages.parts.common.live_curve import study_curves
from pages.parts.common.markdown import sentence
from pages.parts.common.settings import kept
from pages.parts.common.text_table import text_table
from pages.parts.common.waiting import follow, stop_button
from pages.parts.common.widgets import answer, download_csv, show_error, show_warnings
from pages.parts.state.jobs import Job
from pages.parts.state.workspace import Workspace
from probml_core.evaluation.scores import SCORES
from probml_core.inspection.study_view import StudyView, describe_source, describe_unfinished
from probml_core.labels.targets import Targets
from probml_core.methods import METHODS
from probml_core.studies import findings
from probml_core.studies.runner import tidy
from probml_core.studies.study import Study
from probml_core.wording import counted

# Each redraw costs the browser and the server a third of a second, which the fits could use.
POLL_SECONDS = 1.0


def choose_methods(space: Workspace, default: Sequence[str], targets: Targets, key: str) -> tuple[str, ...]:
    """The methods that suit the labels, by family. Euclidean distance is always there, as the reference."""
    suitable = [method for method in METHODS.values() if method.suits(targets) and method.name != findings.REFERENCE]
    summary, chosen = st.empty(), []
    with st.popover("Choose methods", icon=":material/tune:", width="stretch"):
        for family in dict.fromkeys(method.family for method in suitable):
            names = [method.name for method in suitable if method.family == family]
            chosen += kept(space, f"{key} {family} {targets.case}", [name for name in names if name in default]).show(
                st.pills,
                family,
                names,
                selection_mode="multi",
                format_func=lambda name: METHODS[name].title,
                help="\n\n".join(f"**{METHODS[name].title}**: {METHODS[name].summary}" for name in names),
            )
    methods = (*chosen, findings.REFERENCE)
    summary.write(f"**Methods:** {', '.join(METHODS[name].title for name in methods)}")
    return methods


def choose_repeats(space: Workspace, default: int, key: str) -> int:
    return kept(space, f"repeats {key}", default).show(st.slider, "Repeats", 2, 30, help="Each has its own split.")


def run_buttons(space: Workspace, study: Study | None, purpose: str, label: str) -> bool:
    """Draw Run and Stop, and return whether the study is running. The rest of the page must go by that answer."""
    # Levels that are typed without Enter arrive with the click, so the study starts here, and not in a callback.
    pressed = f"start {purpose}"
    if st.session_state.pop(pressed, False) and study:
        space.start_study(study)
    job = found[1] if (found := space.study(purpose)) else None
    running = bool(job and job.running)
    with st.container(horizontal=True):
        blocked = study is None or running
        st.button(
            label,
            type="primary",
            icon=":material/play_arrow:",
            on_click=lambda: st.session_state.update({pressed: True}),
            disabled=blocked,
        )
        stop_button(job, f"stop {purpose}")
    if found and study and study != found[0]:
        st.caption(f":material/edit: The settings or the noise are not those of the {purpose} on show.")
    elif study and not running and (done := len(space.fits_so_far(study))):
        st.caption(f"{label} goes on from the {counted(done, 'fit')} so far.")
    return running


def show_empty_curves(study: Study) -> None:
    """The axes that a study will fill. They also load the chart's code before the fits take the cores."""
    nothing = pd.DataFrame(columns=["method"])
    study_curves(nothing, study.levels, findings.varied_in(study), "Held-out score", key=f"curves {study.purpose}")


def show_study(space: Workspace, study: Study, job: Job, running: bool, under_table: Callable[[str], str]) -> None:
    """The answer in words, the table and the curves, redrawn as results arrive. `under_table` gets the score."""
    score_key = f"score {study.purpose}"

    def draw() -> None:
        results = tidy(job.updates[:])
        scores = findings.available_scores(study, results)
        score = space.settings.get(score_key) if space.settings.get(score_key) in scores else next(iter(scores), None)
        view = StudyView.of(study, results, score, space.dataset.targets) if score else None
        with st.container():
            if running:
                waiting = "" if job.started else ". Waiting for other work on this server to end…"
                st.progress(job.progress["done"], f"{len(results):,} of {len(study.cells()):,} fits{waiting}")
            else:
                _show_answer(study, view.sentences if view else describe_unfinished(study, results))
            st.caption(sentence(describe_source(study, space.dataset)))
            show_warnings(findings.failures(results))
        if view and score:
            steps = sorted(view.summary["x"].unique()) if study.purpose == "comparison" else study.levels
            study_curves(
                view.summary, steps, findings.varied_in(study), SCORES[score].title, key=f"curves {study.purpose}"
            )
            if not view.table.empty:
                text_table(view.table)
                st.caption(under_table(score))

    follow(job, draw, POLL_SECONDS, running=running)
    if job.error:
        show_error(job.error)
    results = tidy(job.updates[:])
    if not running and (scores := findings.available_scores(study, results)):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            chosen = kept(space, score_key, scores[0], scores)
            score = chosen.show(st.selectbox, "Score", scores, format_func=lambda name: SCORES[name].title, width=260)
            download_csv("Download the results", f"{study.purpose}.csv", lambda: results)
        st.caption(
            f"{SCORES[score].meaning} Bands are 95% intervals over the repeats, always against clean held-out labels."
        )


def is_complete(study: Study, job: Job) -> bool:
    return not job.running and len(job.updates) == len(study.cells())


def _show_answer(study: Study, sentences: Sequence[str]) -> None:
    if sentences:
        answer(sentences[0])
        st.write(" ".join(sentences[1:]))
    if study.repeats < 5:
        st.caption("With so few repeats the intervals are wide, and little can be clear. Five or more are better.")
