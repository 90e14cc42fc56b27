"""All answers: to read, take back, download and upload."""

from functools import partial

import streamlit as st

from pages.parts.common.answering import give
from pages.parts.common.markdown import code
from pages.parts.common.uploads import table_upload
from pages.parts.common.widgets import answer, download_csv, show_error, show_warnings
from pages.parts.state.workspace import Workspace
from probml_core.errors import InputError
from probml_core.report.repeat import ANSWERS
from probml_core.teaching.answers import Feedback, answers_table, has_ids, read_answers
from probml_core.wording import counted

SLOT = "answers"


def show_answers(space: Workspace) -> None:
    listing, upload = st.columns([3, 2], gap="large")
    with listing:
        _list(space)
    with upload:
        _upload(space)


def _list(space: Workspace) -> None:
    dataset = space.dataset
    answers = space.answer_log.about(dataset)
    answer(f"{counted(len(answers), 'answer')} about this table{', newest first' if answers else ''}.")
    if answers:
        table = answers_table(reversed(answers)).drop(columns="fingerprint")
        table = table.rename(columns=lambda name: name.replace("_", " ").capitalize())
        ticked = st.dataframe(
            table, hide_index=True, on_select="rerun", key=f"answers {hash(answers)}", alt="The answers"
        )["selection"]["rows"]
        with st.container(horizontal=True):
            download_csv("Download the answers", ANSWERS, partial(answers_table, answers))
            take_back = partial(space.answer, dataset, (), [answers[-1 - place] for place in ticked])
            st.button("Take back the ticked ones", on_click=take_back, disabled=not ticked, icon=":material/undo:")
    if not has_ids(dataset):
        st.caption("Without an id for each row, answers name row numbers, and hold for this very file alone.")
    for name, others in space.answer_log.about_others(dataset).items():
        label = f"Download {counted(len(others), 'answer')} about {code(name)}"
        download_csv(label, ANSWERS, partial(answers_table, others))


def _upload(space: Workspace) -> None:
    help = "With the columns case and answer, other_case for a pair, and expert. Blank answers are passed over."
    if (table := table_upload(space, SLOT, "Answers from a colleague or a labelling tool", help)) is None:
        return
    dataset = space.dataset
    try:
        answers = space.remember("uploaded answers", table, partial(read_answers, table))
    except InputError as error:
        show_error(error)
        return
    new = space.answer_log.new_among(dataset, answers)
    feedback = Feedback.of(new, dataset)
    show_warnings(feedback.notes)
    if len(new) < len(answers):
        st.caption(f"{counted(len(answers) - len(new), 'answer is', 'answers are')} here already.")
    if replaced := len(space.answer_log.replaced_by(dataset, feedback.usable)):
        st.caption(f"They replace {counted(replaced, 'earlier answer')} to the same questions, under the same names.")

    def add() -> None:
        give(space, dataset, *feedback.usable)
        space.remove_upload(SLOT)

    st.button(
        f"Add {counted(len(feedback.usable), 'answer')}", type="primary", on_click=add, disabled=not feedback.usable
    )
