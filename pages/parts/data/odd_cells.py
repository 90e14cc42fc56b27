"""The widgets for rows and cells that do not count as they stand: those left out, not known, or spelt otherwise."""

from contextlib import suppress
from dataclasses import replace
from itertools import permutations

import streamlit as st

from pages.parts.common.markdown import sentence
from pages.parts.common.pickers import MAX_ANSWERS
from pages.parts.state.drafts import Draft
from pages.parts.state.workspace import Workspace
from probml_core.errors import InputError
from probml_core.tables.answers import answers_in, single_ticks
from probml_core.tables.arranging import Arranged, selected
from probml_core.tables.column import Column, Treatment
from probml_core.tables.labels import Answers, Raters
from probml_core.tables.missing_codes import declare, suspects
from probml_core.tables.proposal import as_answers
from probml_core.tables.selecting import set_aside
from probml_core.tables.spellings import near_spellings
from probml_core.wording import counted

TREATMENTS: dict[Treatment, str] = {
    "missing": "Leave them missing",
    "number": "Use the number in them, as 5 for <5",
    "category": "Read the column as categories",
}
MAX_ODD_COLUMNS = 20
MAX_OFFERED_VALUES = 15


def odd_cells_form(space: Workspace, scope: str) -> Draft:
    """The draft as the rest of the form sees it, with gaps for the values that mean not known."""
    draft = space.draft
    if draft.sample:
        return draft
    where = _where(space, scope)
    setup = replace(draft.setup, where=where, missing=_not_known(space, scope), merge=_merges(space, scope))

    def as_seen() -> Draft:
        tables = Arranged(draft.table, draft.second, setup)
        # The label's columns may not be chosen yet.
        with suppress(InputError):
            tables = selected(tables, is_batch=True)
        second = declare(tables.second, setup.missing, setup.keys)[0] if tables.second else None
        return replace(draft, table=declare(tables.table, setup.missing, setup.keys)[0], second=second)

    inputs = (
        draft.table,
        draft.second,
        setup.missing,
        setup.keys,
        where,
        setup.without_rater,
        setup.label.second_columns,
    )
    shown = space.remember("with gaps", inputs, as_seen)
    treat = _treatments(replace(shown, setup=setup), scope)
    return replace(shown, setup=replace(setup, treat=treat))


def _where(space: Workspace, scope: str) -> tuple[str, ...]:
    draft = space.draft

    def suggest() -> list[str]:
        few = [each for each in _columns(draft) if each.kind == "category" or 1 < each.n_distinct <= MAX_OFFERED_VALUES]
        values = (
            f"{own.name}={value}"
            for own in few[:MAX_ANSWERS]
            for value in own.text[own.is_filled].unique()[:MAX_OFFERED_VALUES]
        )
        return [*set_aside(draft.second or draft.table, draft.setup.label), *values]

    offered = space.remember("suggested rows", (draft.table, draft.second, draft.setup.label), suggest)
    chosen = st.multiselect(
        "Keep only the rows where",
        list(dict.fromkeys([*offered, *draft.setup.where])),
        draft.setup.where,
        key=f"where {offered[:1]} {scope}",
        help="Choose or type COLUMN=VALUE, or COLUMN!=VALUE. Of several values for one column, any will do.",
        placeholder="All rows",
        accept_new_options=True,
        wrap=True,
    )
    return tuple(chosen)


def _merges(space: Workspace, scope: str) -> dict[str, str]:
    draft, label = space.draft, space.draft.setup.label
    if not isinstance(label, Raters | Answers):
        return {}
    source, names = (
        (draft.table, label.raters) if isinstance(label, Raters) else (draft.second or draft.table, [label.answer])
    )

    def suggest() -> list[tuple[str, str]]:
        columns = as_answers(list(filter(None, map(source.find, names))))
        answers = single_ticks(answers_in(columns))
        every = permutations(answers, 2) if 2 < len(answers) <= MAX_OFFERED_VALUES else ()
        return list(dict.fromkeys([*near_spellings(columns).items(), *every]))

    offered = space.remember("suggested merges", (source, names), suggest)
    now = list(draft.setup.merge.items())
    if not (offered or now):
        return {}
    options, key = list(dict.fromkeys([*offered, *now])), f"merge {names} {scope}"
    help = "The first of each pair then counts as the second. Y and Yes are one answer already."
    return dict(st.multiselect("Answers to merge", options, now, " → ".join, key, help, placeholder="None", wrap=True))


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
    if isinstance(form := draft.setup.label, Raters | Answers):
        odd = {name: column for name, column in odd.items() if name not in (*form.columns, *form.second_columns)}
    for name, column in list(odd.items())[:MAX_ODD_COLUMNS]:
        choices = list(TREATMENTS)
        start = choices.index(treat.get(name, "missing"))
        label = f":orange[:material/warning:] {sentence(column.describe_odd_cells())}"
        treat[name] = st.selectbox(label, choices, start, TREATMENTS.__getitem__, key=f"treat {name} {scope}")
    return treat
