"""Let an expert label cases and judge pairs, and see whether that helps."""

import streamlit as st

from pages.parts.common.answering import ask_who
from pages.parts.common.widgets import header, note_only_totals, open_tab, show_warnings
from pages.parts.state.visitors import workspace
from pages.parts.teach.answer_list import show_answers
from pages.parts.teach.effects import show_effects, show_experts
from pages.parts.teach.judging import show_pair
from pages.parts.teach.labelling import show_case

space = workspace()
header("Teach", space)
with st.container():
    note_only_totals(space)
ask_who(space)
with st.container():
    show_warnings(space.feedback.notes)

views = {
    "Label a case": show_case,
    "Judge a pair": show_pair,
    "Does it help?": show_effects,
    "Experts": show_experts,
    "Answers": show_answers,
}
if not space.dataset.targets.labels_each_row:
    del views["Label a case"]
if space.dataset.targets.labelled.all():
    space.open_tabs.setdefault("teach", "Judge a pair")
name, tab = open_tab(space, "teach", list(views))
with tab:
    views[name](space)
