"""Whose answers count, and how they become labels. Each choice is part of the set-up."""

from typing import Any

import streamlit as st

from pages.parts.common.markdown import sentence
from pages.parts.common.settings import Bound
from pages.parts.common.waiting import finished
from pages.parts.state.workspace import Workspace
from probml_core.errors import InputError
from probml_core.raters.labels import own_panel, recommend
from probml_core.raters.review import Review
from probml_core.raters.tendencies import HIGH, LOW
from probml_core.tables.setup import Setup
from probml_core.wording import listed

REFUSAL = "raters refused"
SHARES, CORRECTED, MODELLED = "Vote shares", "Corrected for bias", "The model's probabilities"
CAPTIONS = {
    SHARES: "Every rater counts the same.",
    CORRECTED: "Each rater's bias is taken off their answers, in held-out labels too.",
    MODELLED: "Raters are weighed by how they err, with help from the features. Held-out labels stay vote shares.",
}


def choose_raters(space: Workspace, setup: Setup, review: Review) -> None:
    sheet = space.answers_without_features or space.dataset.without_votes()
    panel = sheet.targets.panel
    assert panel is not None
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        if panel.are_people or setup.without_rater:
            names = [*setup.without_rater, *(name for name in review.raters.index[::-1] if name in panel.raters)]
            setting = Bound("left out", list(setup.without_rater), lambda left: _amend(space, without_rater=left))
            help = "Their answers then count nowhere: not in the labels, the agreement, the report or the model."
            setting.show(st.multiselect, "Leave out", names, help=help, placeholder="Nobody", width=400)
        if panel.answers["rater"].notna().any():
            plain: dict[str, Any] = {"rater_model": False, "correct_bias": False}
            setting = Bound("positions", setup.rater_positions, lambda on: _amend(space, rater_positions=on, **plain))
            help = "As when the first column is whoever read the case first."
            setting.show(st.checkbox, "The raters are only positions, and not people", help=help)


def choose_labels(space: Workspace, review: Review) -> None:
    setup, panel = space.dataset.setup, space.dataset.without_votes().targets.panel
    if space.answers_without_features or panel is None or len(panel.raters) < 2:
        st.write(
            "Every answer counts the same. To correct or weigh raters takes a table with their names, and features."
        )
        return
    ways = [SHARES, MODELLED] if panel.scale is None else [SHARES, CORRECTED, MODELLED]
    now = MODELLED if setup.rater_model else CORRECTED if setup.correct_bias else SHARES
    setting = Bound(
        "labels", now, lambda way: _amend(space, rater_model=way == MODELLED, correct_bias=way == CORRECTED)
    )
    setting.show(st.radio, "Training labels", ways, captions=[CAPTIONS[way] for way in ways])
    if len(biased := review.raters.index[review.raters["finding"].isin([HIGH, LOW])]):
        st.write(sentence(f"{listed(biased)} showed a bias. Correcting helps where raters saw different cases."))
    rows = space.clean_split.train
    job = space.result(
        "recommend", "Trying the model", lambda _: recommend(own_panel(rows.targets), rows.X), None, is_clean=True
    )
    if finished(job, "recommend"):
        st.info(f"On the raters' model: {job.result}", icon=":material/lightbulb:")


def _amend(space: Workspace, **changes: Any) -> None:
    try:
        space.amend(**changes)
    except InputError as error:
        st.session_state[REFUSAL] = str(error)
