"""The one dial, from alike in outcome to alike in every column, with the two scores that it trades."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.parts.common.markdown import sentence
from pages.parts.common.settings import Bound
from pages.parts.common.waiting import finished, follow
from pages.parts.common.widgets import show_caveats
from pages.parts.state.workspace import Workspace
from probml_core.evaluation.scores import SCORES
from probml_core.inspection.explain import describe_dominance
from probml_core.inspection.space import Spaces

SHOWN = ("outcome", "resemblance")


def show_dial(space: Workspace, scene: Spaces) -> Callable[[], None]:
    """Draw the dial. Returns what draws the scores beside it, so that the maps need not wait for those."""
    run = scene.run
    slider, *places = st.columns([6, 2, 2, 5], vertical_alignment="center", gap="medium")
    if run.dial is None:
        slider.caption(f"{run.method.title} has no dial between outcome and resemblance.")
    else:
        Bound("dial", float(run.dial), space.turn_dial).show(
            slider.slider,
            "From alike in outcome (0) to alike in every column (1)",
            0.0,
            1.0,
            step=0.05,
            help=f"The method's {run.method.dial}. Moving it needs no refit, and the saved model takes this setting.",
        )
    return partial(_show_scores, space, scene, places)


def _show_scores(space: Workspace, scene: Spaces, columns: Sequence[DeltaGenerator]) -> None:
    run, (*places, verdict) = scene.run, columns
    if (job := space.judging(run)) is not None:
        with verdict:
            if job.stopped or job.error:
                finished(job, "judging")
            else:
                follow(job, lambda: None, running=True)
                st.caption("Judging this metric. Its scores and its verdict follow in a moment.")
        return
    for place, (name, (learned, euclidean, *_)) in zip(places, run.scores.reindex(SHOWN).iterrows(), strict=True):
        if not np.isnan(learned):
            words = f"{SCORES[name].title} **{learned:z.2f}**  \n:small[Euclidean {euclidean:z.2f}]"
            place.markdown(words, help=f"On held-out rows. {SCORES[name].meaning} {sentence(run.basis)}")
    words = f"{run.advice.headline} {describe_dominance(scene.after.flat.shares)}"
    if run.advice.n_splits > 1 and run.method.dial and run.method.dial not in run.training.parameters:
        words += " These scores are from several splits, each with its own default for the dial."
    verdict.caption(words if run.advice.outcome == "better" else f":orange[:material/warning:] {words}")
    show_caveats(run)
