"""A result's sections on a page."""

from collections.abc import Iterable

import streamlit as st

from pages.parts.common.charts import plot
from pages.parts.common.markdown import sentence
from pages.parts.common.text_table import text_table
from pages.parts.common.widgets import answer, show_warnings
from probml_core.report.sections import Section

ICONS = {
    "better": ":green[:material/check_circle:] ",
    "worse": ":orange[:material/cancel:] ",
    "unclear": ":gray[:material/help:] ",
    None: "",
}


def show_sections(sections: Iterable[Section]) -> None:
    """The details come last, each folded."""
    for section in sorted(sections, key=lambda section: section.is_detail):
        show_section(section)


def show_section(section: Section, *, answered: bool = False) -> None:
    """If the page has `answered` above, the section does not say that again."""
    with st.expander(section.title) if section.is_detail else st.container():
        if section.answer and not answered:
            answer(ICONS[section.outcome] + sentence(section.answer))
        elif not (section.is_detail or answered):
            st.subheader(section.title, anchor=False)
        is_beside = section.figure and section.table is None
        words, figure = st.columns([5, 4], gap="medium") if is_beside else (st.container(), st.container())
        for lead, line in section.lines.items():
            words.markdown(f"**{lead}.** {sentence(line)}" if lead else sentence(line))
        if section.figure:
            with figure if section.lines else words:
                plot(section.figure(), section.description)
        if section.table is not None:
            text_table(section.table)
        if section.note:
            st.caption(sentence(section.note))
        show_warnings(section.warnings)
