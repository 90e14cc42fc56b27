"""The widgets for cells that are not what their column holds: codes for not known, and words among numbers."""

from dataclasses import replace

import streamlit as st

from pages.parts.common.markdown import sentence
from pages.parts.common.pickers import MAX_ANSWERS
from pages.parts.state.drafts import Draft
from pages.parts.state.workspace import Workspace
from probml_core.tables.answers import answers_in
from probml_core.tables.column import Column, Treatment
from probml_core.tables.missing_codes import declare, suspects
from probml_core.wording import counted

TREATMENTS: dict[Treatment, str] = {
    "missing": "Leave them missing",
    "number": "Use the number in them, as 5 for <5",
    "category": "Read the column as categories",
}
MAX_ODD_COLUMNS = 20


def odd_cells_form(space: Workspace, scope: str) -> Draft:
    """The draft as the rest of the form sees it, with gaps for the values that mean not known."""
    draft = space.draft
    if draft.sample:
        return draft
    setup = replace(draft.setup, missing=_not_known(space, scope))
    tables = draft.table, draft.second

    def with_gaps() -> Draft:
        second = declare(draft.second, setup.missing, setup.keys)[0] if draft.second else None
        return replace(draft, table=declare(draft.table, setup.missing, setup.keys)[0], second=second)

    shown = space.remember("with gaps", (tables, setup.missing, setup.keys), with_gaps)
    treat = _treatments(replace(shown, setup=setup), scope)
    return replace(shown, setup=replace(setup, treat=treat))


def _columns(draft: Draft) -> list[Column]:
    return [column for table in (draft.table, draft.second) if table for column in table.columns.values()]


def _not_known(space: Workspace, scope: str) -> tuple[str, ...]:
    draft = space.draft
    label = draft.setup.label

    def suggest() -> dict[str, str]:
        codes = {
            f"{column.name}={code}": f"{code} in {column.name} ({counted(count, 'cell')})"
            for column in _columns(draft)
            for code, count in suspects(column).items()
        }
        read = {*label.columns, *label.second_columns} - set(label.keys)
        answers = answers_in([each for each in _columns(draft) if each.name in read and each.kind == "category"])
        words = (word for each in _columns(draft) if each.kind == "number" for word in each.text[each.odd].unique()[:5])
        return codes | {answer: answer for answer in [*answers, *words][:MAX_ANSWERS]}

    offered = space.remember("suggested gaps", (draft.table, draft.second, label), suggest)
    chosen = st.multiselect(
        "Values that mean not known",
        list(dict.fromkeys([*offered, *draft.setup.missing])),
        draft.setup.missing,
        lambda value: offered.get(value, value),
        key=f"not known {list(offered)} {scope}",
        help="They become gaps, and a rater's is no vote. Type any other, such as 999, or age=999 for one column.",
        placeholder="Such as 999 or Unsure",
        accept_new_options=True,
        wrap=True,
    )
    return tuple(chosen)


def _treatments(draft: Draft, scope: str) -> dict[str, Treatment]:
    treat = dict(draft.setup.treat)
    odd = {column.name: column for column in _columns(draft) if column.kind == "number" and column.odd.any()}
    for name, column in list(odd.items())[:MAX_ODD_COLUMNS]:
        choices = list(TREATMENTS)
        start = choices.index(treat.get(name, "missing"))
        label = f":orange[:material/warning:] {sentence(column.describe_odd_cells())}"
        treat[name] = st.selectbox(label, choices, start, TREATMENTS.__getitem__, key=f"treat {name} {scope}")
    return treat
