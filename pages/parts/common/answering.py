"""The buttons with which an expert answers, on the Teach page and in Explore."""

from collections.abc import Callable
from hashlib import sha256

import streamlit as st

from pages.parts.common.markdown import sentence
from pages.parts.common.settings import Bound
from pages.parts.state.visitors import visitor
from pages.parts.state.workspace import Workspace
from probml_core.errors import InputError
from probml_core.tables.dataset import Dataset
from probml_core.teaching.answers import ALIKE, CANNOT_TELL, NOT_ALIKE, Answer, case_names

PAIR_KEYS = {ALIKE: "A", NOT_ALIKE: "N", CANNOT_TELL: "T"}


def expert(space: Workspace) -> str:
    """Each tab has its own, since several people may share a workspace. A new tab starts with its browser's last.

    A name that is typed without Enter arrives with the next click, so a callback has to ask for it anew.
    """
    last = st.session_state.setdefault("expert", space.experts.get(_browser(), ""))
    return " ".join(st.session_state.get("who", last).split())


def _browser() -> str:
    """A name for this browser that a project can hold, since it does not give the cookie away."""
    return sha256(visitor().encode()).hexdigest()[:16]


def ask_who(space: Workspace) -> None:
    def save(_: str) -> None:
        st.session_state["expert"] = name = expert(space)
        space.experts = space.experts | {_browser(): name}

    hint = "Your name, if several people teach"
    Bound("who", expert(space), save).show(
        st.text_input, "Who is answering?", placeholder=hint, max_chars=60, width=280
    )


def give(space: Workspace, about: Dataset, *answers: Answer) -> None:
    try:
        space.answer(about, answers)
    except InputError as error:
        st.toast(sentence(str(error)), icon=":material/error:")


def give_once(space: Workspace, about: Dataset, answer: Answer) -> None:
    """The last question's buttons hear keys until the page is redrawn, and those are not meant for it."""
    if all(answer.question != given.question for given in space.feedback.usable):
        give(space, about, answer)


def answer_button(space: Workspace, label: str, answer: Answer, shortcut: str | None) -> None:
    """Draw a button that gives an answer under the name that is typed at the click.

    Its key names the question, so a late click does not answer the next.
    """
    about = space.dataset
    st.button(
        label,
        f"answer {answer}",
        on_click=lambda: give_once(space, about, answer._replace(expert=expert(space))),
        shortcut=shortcut,
    )


def pair_buttons(space: Workspace, first: int, second: int) -> None:
    names = case_names(space.dataset)
    for said, key in PAIR_KEYS.items():
        answer_button(space, said.capitalize(), Answer(names[first], names[second], said), key)


def undo_button(space: Workspace, is_meant: Callable[[Answer], bool], shortcut: str | None = None) -> Answer | None:
    """Draw a button that takes back the last such answer that the present expert gave, and return that answer."""
    about, answers = space.dataset, list(filter(is_meant, space.feedback.usable))

    def own_last() -> Answer | None:
        name = expert(space)
        return next((answer for answer in reversed(answers) if answer.expert == name), None)

    def undo() -> None:
        if answer := own_last():
            space.undo_answer(about, answer)

    last = own_last()
    st.button(
        "Undo",
        f"undo {answers[-1:]}",
        on_click=undo,
        disabled=last is None,
        shortcut=shortcut,
        type="tertiary",
        icon=":material/undo:",
    )
    return last


def answers_about(space: Workspace, row: int) -> dict[int, Answer]:
    """The present expert's answers about this row and another, by that other row. The latest comes last."""
    name, feedback, names = expert(space), space.feedback, case_names(space.dataset)
    own = (pair for pair in feedback.pairs if pair.expert == name and row in pair[:2])
    others = {frozenset(names[[first, second]]): first + second - row for first, second, *_ in own}
    given = (answer for answer in feedback.usable if answer.expert == name and frozenset(answer[:2]) in others)
    return {others[frozenset(answer[:2])]: answer for answer in given}
