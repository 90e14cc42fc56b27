"""The findings about the raters, and what stands behind each."""

import pandas as pd
import streamlit as st

from pages.parts.common.cases import show_cases
from pages.parts.common.charts import plot
from pages.parts.common.markdown import sentence
from pages.parts.common.sections import show_section
from pages.parts.common.settings import Bound, kept
from pages.parts.common.text_table import text_table
from pages.parts.common.widgets import download_csv, page_file
from pages.parts.explore.scene import CASE_TO_OPEN
from pages.parts.state.workspace import Workspace
from probml_core.figures.raters import share_heat_map
from probml_core.inspection.exports import with_faces
from probml_core.raters.agreement import MIN_SHARED_ITEMS
from probml_core.raters.reliability import USUAL_TARGET
from probml_core.raters.review import MIN_OF_A_CLASS, Review
from probml_core.report.raters import (
    MAX_RATERS,
    agreement_section,
    how_many_section,
    next_section,
    who_section,
    why_section,
)
from probml_core.report.tables import disputed_table
from probml_core.tables.answer_sheet import AnswerSheet
from probml_core.tables.dataset import Dataset

MAX_DISPUTED = 100
TARGETS = (0.6, 0.7, 0.8, 0.9, 0.95)


def show_findings(space: Workspace, review: Review) -> None:
    sections = who_section(review), why_section(review), how_many_section(review, _target(space).value)
    for area, section in zip(st.columns(3, gap="medium"), sections, strict=True):
        area.markdown(f"**{section.title}**  \n{sentence(section.answer)}")


def _target(space: Workspace) -> Bound:
    return kept(space, "reliability", USUAL_TARGET, TARGETS)


def show_disputed(space: Workspace, review: Review, cases: Dataset | AnswerSheet, *, can_open: bool) -> None:
    shown = disputed_table(review, cases, MAX_DISPUTED)
    if shown.empty:
        st.write("The raters differ on no case.")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        gap = "how far apart two of a case's ratings are" if review.panel.ordered else "how often two answers differ"
        st.caption(f"The most disputed first. Disagreement is {gap}, from 0 to 1.", width="stretch")
        if can_open and not space.dataset.lack_of_labels:
            _open_in_explore(space, shown["Id"])
        download_csv(
            "Download them all", "disputed.csv", lambda: _with_faces(review.disputed(cases.ids, len(cases.ids)), cases)
        )
    show_cases(shown, "The most disputed cases")


def _open_in_explore(space: Workspace, ids: pd.Series) -> None:
    label = "Open a case in Explore"
    row = st.selectbox(label, ids.index, None, ids.get, placeholder=label, label_visibility="collapsed", width=240)
    if row is not None:
        space.settings[CASE_TO_OPEN] = int(row)
        if space.run is None:
            space.start_training()
        st.switch_page(page_file("explore"))


def show_each_rater(space: Workspace, review: Review) -> None:
    if review.raters.empty:
        return
    show_section(who_section(review), answered=True)
    download_csv("Download the raters", "raters.csv", review.raters.reset_index)
    if len(told := review.raters.index[review.raters["accuracy"].notna()]):
        with st.expander("One rater's confusions"):
            name = kept(space, "rater", told[0], told).show(st.selectbox, "The confusions of", told)
            plot(share_heat_map(review.confusions.loc[name], "Their answer", "Estimated class"), "Their confusions")
            st.caption(f"A row has their answers on one class, and is blank with under {MIN_OF_A_CLASS} cases.")


def show_how_many(space: Workspace, review: Review, cases: Dataset | AnswerSheet) -> None:
    left, right = st.columns([3, 2], gap="large")
    section = how_many_section(review, _target(space).value)
    if section.figure and section.table is not None:
        with left:
            plot(section.figure(), section.description)
            text_table(section.table)
            st.caption(section.note)
        _target(space).show(right.segmented_control, "The reliability to reach", TARGETS, required=True)
    with right:
        section = next_section(review)
        st.markdown(f"**{section.title}**  \n{section.answer}")
        download_csv(
            "Download the cases in that order",
            "next_votes.csv",
            lambda: _with_faces(review.next_votes(cases.ids), cases),
        )
        st.caption(section.note)


def show_agreement(review: Review) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        show_section(agreement_section(review), answered=True)
    if review.pairs.empty:
        return
    busiest = [name for name in review.raters.index if name in review.panel.raters[:MAX_RATERS]]
    pairs = review.pairs[review.pairs["rater"].isin(busiest) & review.pairs["other"].isin(busiest)]
    one_way = pairs.pivot(index="rater", columns="other", values="agree").reindex(index=busiest, columns=busiest)
    with right:
        plot(share_heat_map(one_way.fillna(one_way.T), "Rater", "Rater"), "Agreement between pairs of raters")
        st.caption(
            f"How often two raters give the same answer. It is blank with under {MIN_SHARED_ITEMS} cases in common."
        )
        download_csv("Download all pairs", "pairs.csv", lambda: review.pairs)


def _with_faces(table: pd.DataFrame, cases: Dataset | AnswerSheet) -> pd.DataFrame:
    return with_faces(table, cases.faces.written(table.index.to_numpy()))
