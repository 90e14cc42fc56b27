"""The widgets that give each column its role."""

import secrets
from dataclasses import replace

import streamlit as st

from pages.parts.common.pickers import Pickers
from pages.parts.data.label_form import label_form
from pages.parts.data.odd_cells import odd_cells_form
from pages.parts.state.workspace import Workspace
from probml_core.errors import InputError
from probml_core.studies.plan import Conditions
from probml_core.tables.column import Treatment
from probml_core.tables.group_labels import RandomGroups
from probml_core.tables.roles import Setup, arranged, free_columns, read_labels
from probml_core.tables.screening import Screening


def form_scope(space: Workspace) -> str:
    """Part of the key of each widget of the form. It changes when another tab has changed what they show."""
    state = st.session_state
    if "form scope" not in state or (space.draft_editor != state["form scope"] and state.get("form") != _shown(space)):
        state["form scope"] = secrets.token_hex(4)
    space.draft_editor = state["form scope"]
    return f"{space.revision} {state['form scope']}"


def note_form_shown(space: Workspace) -> None:
    st.session_state["form"] = _shown(space)


def _shown(space: Workspace) -> str:
    return repr((space.revision, space.wants_own_file, space.draft.setup, space.conditions.clean))


def setup_form(space: Workspace, scope: str) -> None:
    """Show the draft's set-up, and hand every change to the workspace. Raises what is wrong with it."""
    draft = space.draft
    label_area, odd_area, features_area = st.container(), st.container(), st.container()
    with odd_area:
        seen = odd_cells_form(space, scope)
    with st.expander("Ids, true class and the held-out split"):
        setup = _other_roles(Pickers(seen.table, scope), seen.setup)
        conditions = _split(space.conditions, scope)
    space.draft = replace(draft, setup=setup)
    with label_area:
        setup = label_form(replace(seen, setup=setup), scope)
    space.draft = replace(draft, setup=setup)
    with features_area:
        setup = replace(setup, ignore=(), keep=()) if setup.people else _features(space, setup, scope)
    space.set_up(setup, conditions)


def _other_roles(pick: Pickers, setup: Setup) -> Setup:
    left, right = st.columns(2)
    with left:
        row_id = pick.optional_column("Id", setup.id, "Names each row on the map and in downloads.")
    with right:
        together, independent = _kept_together(pick, setup)
    truth = None
    positive: tuple[str, ...] = ()
    if not isinstance(setup.label, RandomGroups):
        left, right = st.columns(2)
        with left:
            truth = pick.optional_column(
                "True class, if known", setup.truth, "Used for scoring only, never for learning."
            )
        if truth and not setup.all_classes:
            with right:
                positive = pick.positives("Its positive values", [truth], setup.truth_positive)
    return replace(
        setup, id=row_id, keep_together=together, independent=independent, truth=truth, truth_positive=positive
    )


def _kept_together(pick: Pickers, setup: Setup) -> tuple[str | None, bool]:
    """The keep-together column, and whether the rows are independent."""
    choices: dict[tuple[str | None, bool], str] = {
        (None, False): "Any related rows",
        (None, True): "Nothing",
    }
    choices |= {(name, setup.independent and name == setup.keep_together): name for name in pick.table.columns}
    now = setup.keep_together, setup.independent
    return st.selectbox(
        "Keep together",
        list(choices),
        list(choices).index(now) if now in choices else 0,
        choices.__getitem__,
        key=f"Keep together {pick.scope}",
        help="These are never split up. Related rows are one patient's, copies of a row, and like rows that are close "
        "in time. Choose Nothing only if the rows are independent.",
    )


def _split(conditions: Conditions, scope: str) -> Conditions:
    left, right = st.columns(2)
    percent = left.slider(
        "Held out",
        min_value=10,
        max_value=60,
        value=round(100 * conditions.held_out),
        step=5,
        format="%d%%",
        key=f"held out {scope}",
        help="Kept from training, for scoring.",
    )
    seed = right.number_input(
        "Seed", 0, 2**31, conditions.seed, key=f"seed {scope}", help="Another number gives another split."
    )
    stable = st.checkbox(
        "Rows keep their side as the table grows",
        conditions.stable,
        key=f"stable {scope}",
        help="Each row's group or id decides whether it is held out, so the held-out share is only about as set.",
    )
    return replace(conditions, held_out=percent / 100, seed=seed, stable=stable)


def _features(space: Workspace, setup: Setup, scope: str) -> Setup:
    draft = space.draft
    roles = replace(setup, ignore=(), keep=(), treat={})
    tables, used = space.remember(
        "arranged", (draft.table, draft.second, roles), lambda: arranged(draft.table, roles, draft.second)
    )
    table = tables.table
    used = replace(used, treat=setup.treat)
    free = free_columns(table, used)
    if not free:
        raise InputError("No column is left to be a feature, so no metric can be learned. Add some to the table.")

    def screen() -> dict[str, str]:
        targets = read_labels(table, used, tables.second).targets
        return Screening.of(free, tables.unfit, has_id=bool(used.id)).reasons(targets)

    screened = space.remember("screening", (tables, used), screen)
    names = [column.name for column in free]
    usual = [name for name in names if name not in screened]
    start = [name for name in names if name in setup.keep or (name in usual and name not in setup.ignore)]
    with st.expander("Features"):
        chosen = set(
            st.multiselect(
                "Columns that describe a row", names, start, key=f"features {names} {usual} {scope}", wrap=True
            )
        )
        numbers = [column.name for column in free if column.kind == "number" and not column.odd.any()]
        coded = st.multiselect(
            "Numbers that are codes for categories",
            numbers,
            [name for name in numbers if setup.treat.get(name) == "category"],
            key=f"codes {numbers} {scope}",
            help="Such as a site numbered 1 to 5, where 2 is no nearer to 1 than 5 is.",
        )
    if not chosen:
        raise InputError("No feature is chosen. Choose at least one column under Features.")
    treat: dict[str, Treatment] = {name: how for name, how in setup.treat.items() if name not in numbers}
    return replace(
        setup,
        ignore=tuple(name for name in names if name not in chosen and (name in usual or name in setup.ignore)),
        keep=tuple(name for name in names if name in chosen and (name in screened or name in setup.keep)),
        treat=treat | dict.fromkeys(coded, "category"),
    )
