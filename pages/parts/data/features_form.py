"""Which columns describe a case, how texts, dates and pictures are read, and what is shown of it."""

from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.parts.common.markdown import code
from pages.parts.state.workspace import Workspace
from probml_core.embedding.hub import FAMILIES, Medium, is_downloaded, is_installed
from probml_core.errors import InputError
from probml_core.tables.beside_answers import unfit_columns
from probml_core.tables.column import Column, Treatment
from probml_core.tables.dates import FIRST, DateOrder, may_start_with_the_year, open_cells
from probml_core.tables.kinds import Kind, kind_of
from probml_core.tables.roles import arranged, free_columns, read_labels
from probml_core.tables.screening import Screening
from probml_core.tables.setup import Setup
from probml_core.tables.table import Table
from probml_core.tables.vectors import SHORTEST_PROPOSED_RUN, parts_of_run, runs_in

ENCODERS: dict[Medium, tuple[str, str, str]] = {
    "text": ("Read the text by", "Its meaning, in English", "Its spelling, in any language"),
    "picture": ("Read the pictures by", "What they show", "Their coarse pixels"),
}


def features_form(space: Workspace, setup: Setup, scope: str) -> Setup:
    draft = space.draft
    roles = replace(setup.with_kinds({}), ignore=(), keep=(), treat={}, text_model=None, picture_model=None)
    given = draft.table, roles, draft.second
    tables = space.remember("arranged", given, lambda: arranged(*given))
    used = tables.setup
    table, questions, box = tables.table, st.container(), st.expander("Features")
    plain = free_columns(table, used)
    runs = _joined_runs(box, plain, setup, scope)

    def find_kinds() -> dict[str, Kind]:
        columns = [*plain, *([table[used.id]] if used.id else [])]
        return {column.name: kind for column in columns if (kind := kind_of(column))}

    kinds: dict[str, Kind] = dict.fromkeys(runs, "vector")
    found = space.remember("kinds", (tables, used), find_kinds)
    kinds |= {name: kind for name, kind in found.items() if setup.treat.get(name) != "category"}
    kinds |= {name: kind for name, kind in setup.kinds.items() if name in table.columns}
    used = replace(used.with_kinds(kinds), treat=setup.treat)
    free = free_columns(table, used)
    if not free:
        raise InputError("No column is left to be a feature, so no metric can be learned. Add some to the table.")

    def screen() -> dict[str, str]:
        targets = read_labels(replace(tables, setup=used)).targets
        wanted = {name: kind for name, kind in kinds.items() if name in (*setup.kinds, *runs)}
        return Screening.of(free, unfit_columns(tables, targets, given), has_id=bool(used.id), kinds=wanted).reasons(
            targets
        )

    screened = space.remember("screening", (tables, used, setup.kinds), screen)
    names = [column.name for column in free]
    usual = [name for name in names if name not in screened and name not in kinds]
    asked = [name for name in (*setup.kinds, *runs) if name not in screened]
    start = [name for name in names if name in (*setup.keep, *asked) or (name in usual and name not in setup.ignore)]
    with box:
        chosen = set(
            st.multiselect(
                "Columns that describe a row",
                names,
                start,
                lambda name: f"{name} ({kinds[name]})" if name in kinds else name,
                key=f"features {names} {usual} {[name for name in setup.kinds if name in screened]} {scope}",
                wrap=True,
            )
        )
        numbers = [column.name for column in free if column.kind == "number" and not column.odd.any()]
        coded = numbers and st.multiselect(
            "Numbers that are codes for categories",
            numbers,
            [name for name in numbers if setup.treat.get(name) == "category"],
            key=f"codes {numbers} {scope}",
            help="Such as a site numbered 1 to 5, where 2 is no nearer to 1 than 5 is.",
        )
        show = st.multiselect(
            "Shown with each case",
            table.columns,
            [name for name in setup.show if name in table.columns],
            placeholder=", ".join(replace(setup, show=()).shown) or "Its id alone",
            key=f"show {scope}",
            help="Its text, its picture or a few columns, whether they are features or not.",
        )
    # One that gives the label away stays named, so that the page says why it is left out.
    shown_up = [name for name in setup.kinds if name in screened and name in names]
    if not chosen and not shown_up:
        raise InputError("No feature is chosen. Choose at least one column under Features.")
    treat: dict[str, Treatment] = {name: how for name, how in setup.treat.items() if name not in numbers}
    setup = replace(
        setup.with_kinds({name: kind for name, kind in kinds.items() if name in (*chosen, *shown_up)}),
        ignore=(
            *(name for name in names if name not in chosen and (name in usual or name in setup.ignore)),
            *(part for run in runs if run not in chosen for part in parts_of_run(run)),
        ),
        keep=tuple(
            name
            for name in names
            if name in chosen and (name in shown_up or name in setup.keep or (name in screened and name not in kinds))
        ),
        treat=treat | dict.fromkeys(coded, "category"),
        show=tuple(show),
    )
    with questions:
        return replace(
            setup,
            text_model=_encoder(table, setup, "text", scope),
            picture_model=_encoder(table, setup, "picture", scope),
            date_order=_date_order(table, setup, scope),
        )


def _joined_runs(box: DeltaGenerator, columns: list[Column], setup: Setup, scope: str) -> list[str]:
    runs = [run for run in runs_in(columns).values() if len(parts_of_run(run)) >= SHORTEST_PROPOSED_RUN]
    runs = list(dict.fromkeys([*runs, *filter(parts_of_run, setup.vector)]))
    return [
        run for run in runs if box.checkbox(f"{code(run)} is one vector", run in setup.vector, f"run {run} {scope}")
    ]


def _encoder(table: Table, setup: Setup, medium: Medium, scope: str) -> str | None:
    """A visitor gets the default or the plain one, or one whose vectors a project brought, and can name no other."""
    if not (columns := [table[name] for name in getattr(setup, medium)]):
        return None
    family, (question, pretrained, plain) = FAMILIES[medium], ENCODERS[medium]
    now = getattr(setup, f"{medium}_model") or family.default
    is_known = all(now in column.embedded for column in columns)
    caption = f"It downloads an encoder once ({family.megabytes} MB). Your data stays here."
    if is_downloaded(medium) or all(family.default in column.embedded for column in columns):
        caption = "By a pretrained encoder, on this computer."
    elif not is_installed(medium):
        caption = "This needs the extra `probml[pictures]`."
    choices = {family.default: (pretrained, caption), family.plain: (plain, "No download, but it learns less.")}
    if is_known and now not in choices:
        choices[now] = (code(columns[0].embedded[now].embedder.name), "The project's own encoder.")
    # Only a click starts a download.
    if now not in choices or (now == family.default and not is_known and not is_downloaded(medium)):
        now = family.plain
    chosen = st.radio(
        question,
        list(choices),
        list(choices).index(now),
        lambda name: choices[name][0],
        captions=[words for _, words in choices.values()],
        key=f"{medium} encoder {scope}",
    )
    return None if chosen == family.default else str(chosen)


def _date_order(table: Table, setup: Setup, scope: str) -> DateOrder | None:
    for column in map(table.__getitem__, setup.date):
        if (is_open := open_cells(column)).any():
            orders = [order for order in FIRST if order != "ymd" or may_start_with_the_year(column)]
            return st.radio(
                f"How is {code(column.text[is_open].iloc[0])} written, in {code(column.name)}?",
                orders,
                orders.index(setup.date_order) if setup.date_order in orders else None,
                lambda order: f"{FIRST[order].capitalize()} first",
                horizontal=True,
                key=f"date order {scope}",
            )
    return None
