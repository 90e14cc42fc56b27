"""The case that is most worth labelling."""

import numpy as np
import pandas as pd
import streamlit as st

from pages.parts.common.answering import answer_button, expert, give_once, undo_button
from pages.parts.common.cases import show_cases
from pages.parts.common.markdown import code
from pages.parts.common.settings import kept
from pages.parts.common.waiting import finished
from pages.parts.common.widgets import answer, download_csv, next_step
from pages.parts.state.workspace import Workspace
from probml_core.arrays import Array
from probml_core.inspection.side_by_side import side_by_side
from probml_core.tables.formats.numerals import Numerals
from probml_core.tables.limits import MAX_CELL_CHARACTERS
from probml_core.tables.votes import offered_answers
from probml_core.teaching.answers import SKIP, Answer, case_names, label_name
from probml_core.teaching.cases import CaseChooser, describe_forecasts, question_list
from probml_core.wording import counted, without_parameters

UNLABELLED, LABELLED = "Cases without a label", "Where one more vote helps most"
N_LISTED = 20


def current_chooser(space: Workspace) -> CaseChooser | None:
    """What picks the next case to label, or None while the job's progress shows."""
    dataset, conditions = space.dataset.without_votes(), space.conditions.clean
    job = space.job(
        "chooser",
        "Learning from the table's labels",
        lambda _: CaseChooser(dataset, conditions.held_out, conditions.seed, stable=conditions.stable),
        (dataset.recipe, conditions),
    )
    return job.result if finished(job, "chooser") else None


def show_case(space: Workspace) -> None:
    if (chooser := current_chooser(space)) is None:
        return
    dataset, votes, seen = space.dataset, space.feedback.votes, space.feedback.seen_by(expert(space))
    question, progress = st.columns([3, 2], gap="large")
    pools = {
        name: np.setdiff1d(chooser.pool(votes, labelled=name == LABELLED), seen) for name in (UNLABELLED, LABELLED)
    }
    offered = [name for name, pool in pools.items() if len(pool)] or [UNLABELLED]
    with progress, st.container():
        choice = kept(space, "ask about", offered[0], offered)
        mode = choice.show(st.radio, "Ask about", offered) if len(offered) > 1 else offered[0]
    with question, st.spinner("Choosing the next case"):
        inputs = chooser, votes, seen, mode
        rows: Array = space.remember("next cases", inputs, lambda: chooser.next_rows(votes, pools[mode], N_LISTED))
    with question:
        if len(rows):
            _ask(space, int(rows[0]))
        else:
            answer("No case is left to ask you about.")
            _undo(space)
    with progress:
        st.markdown(f"**{counted(len(votes), 'label')} given.** {describe_forecasts(chooser.forecasts(votes))}")
        st.caption(
            f"On the next case, {'one more vote' if mode == LABELLED else 'a label'} would tell most about the others. "
            "Your answer counts as one vote. Held-out cases are never asked about."
        )

        def listing() -> pd.DataFrame:
            return question_list(
                dataset.table,
                list(dataset.features),
                rows,
                case_names(dataset),
                label_name(dataset),
                expert(space),
                dataset.faces,
            )

        download_csv(f"Download the next {len(rows)} for a labelling tool", "next.csv", listing)
        if dataset.lack_of_labels:
            st.caption(without_parameters(dataset.lack_of_labels))
        elif votes:
            next_step("train", "learn the metric with these labels")


def _ask(space: Workspace, row: int) -> None:
    dataset = space.dataset
    blank = Answer(case_names(dataset)[row], "", "", label=label_name(dataset))
    what = "What label" if blank.label == "new label" else f"What {code(blank.label)}"
    answer(f"{what} would you give {code(blank.case)}?")
    choices = offered_answers(dataset.targets)
    are_digits = all(len(choice) == 1 and choice in "0123456789" for choice in choices)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for place, choice in enumerate(choices, 1):
            key = choice if are_digits else str(place) if place < 10 else None
            answer_button(space, f"**{choice}**" if are_digits else code(choice), blank._replace(answer=choice), key)
        if not choices:
            _ask_for_a_number(space, blank)
        answer_button(space, "Skip it", blank._replace(answer=SKIP), "S" if choices else None)
    _undo(space)
    show_cases(side_by_side(dataset, [row]), "The case", picture_size=160, most_characters=MAX_CELL_CHARACTERS)


def _ask_for_a_number(space: Workspace, blank: Answer) -> None:
    dataset = space.dataset
    low, high = dataset.targets.scale or (0, 1)

    def submit() -> None:
        if not (typed := st.session_state["number"].strip()):
            return
        numerals = Numerals.of(pd.Series([typed], dtype="str"))
        (number,) = numerals.preferring(None if "," in typed else ".")
        if not np.isfinite(number) or ("," in typed and numerals.ambiguous.any()):
            st.toast(f"{code(typed)} is not plainly a number. Type one such as {high:g}.", icon=":material/error:")
            return
        give_once(space, dataset, blank._replace(answer=f"{number:.15g}", expert=expert(space)))
        if not low <= number <= high:
            end = f"{number:g} counts as {np.clip(number, low, high):g}, the end of the table's range."
            st.toast(f"{end} If it was a slip, press Undo.", icon=":material/warning:")

    # The box keeps its key, and so the cursor.
    with st.form("number form", clear_on_submit=True, border=False, width="content"):
        row = st.container(horizontal=True, vertical_alignment="bottom")
        row.text_input(f"So far from {low:g} to {high:g}", key="number", width=300)
        row.form_submit_button("Answer", on_click=submit)


def _undo(space: Workspace) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if last := undo_button(space, lambda each: not each.other_case, "U"):
            st.caption(f"Your last: {code(last.answer)} for {code(last.case)}", width="content")
