"""The widgets that give each column its role."""

import secrets
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.parts.common.pickers import Pickers
from pages.parts.common.waiting import finished
from pages.parts.data.features_form import features_form
from pages.parts.data.label_form import label_form
from pages.parts.data.odd_cells import odd_cells_form
from pages.parts.state.jobs import Job
from pages.parts.state.workspace import Workspace
from probml_core.errors import InputError
from probml_core.studies.plan import Conditions
from probml_core.tables.dataset import Dataset, build_dataset
from probml_core.tables.group_labels import RandomGroups
from probml_core.tables.label_names import naming_of
from probml_core.tables.labels import OrderedClass, Score
from probml_core.tables.setup import Setup
from probml_core.tables.table import Table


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


def setup_form(space: Workspace, scope: str, progress_area: DeltaGenerator) -> bool:
    """Show the draft's set-up, and hand every change to the workspace. Raises what is wrong with it.

    Returns False while its texts or pictures are still being read.
    """
    if space.draft.setup.verbatim and st.button("Read the file anew", icon=":material/refresh:"):
        space.draft = replace(space.draft, setup=replace(space.draft.setup, verbatim=False))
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
        setup = _label_names(space, setup, draft.setup, scope)
    space.draft = replace(draft, setup=setup)
    with features_area:
        setup = replace(setup, ignore=(), keep=()) if setup.people else features_form(space, setup, scope)
        space.draft = replace(draft, setup=setup)
        is_slow, built = bool(setup.text or setup.picture), None
        if is_slow and space.dataset.recipe[:3] != (draft.table, draft.second, setup):
            work = partial(_build, draft.table, setup, draft.second)
            job = space.job("dataset", "Reading the cases", work, (draft.table, draft.second, setup))
            job.wait(0.3)
            if job.error:
                st.button("Try again", on_click=job.discard, icon=":material/replay:", type="tertiary")
                raise InputError(job.error)
            with progress_area:
                if not finished(job, "dataset"):
                    return False
            built = job.result
    space.set_up(setup, conditions, built)
    return True


def _build(table: Table, setup: Setup, second: Table | None, _: Job) -> Dataset:
    return build_dataset(table, setup, second)


def _label_names(space: Workspace, setup: Setup, before: Setup, scope: str) -> Setup:
    """Names that were typed for another label are dropped, since they might now say the opposite."""
    which = repr((setup.label, setup.has_classes))
    if which != repr((before.label, before.has_classes)):
        setup = replace(setup, label_name=None, other_name=None)
    targets, (left, right) = space.dataset.targets, st.columns(2)
    is_built = space.dataset.recipe.setup.label == setup.label
    unnamed = replace(setup, label_name=None, other_name=None)
    guess = naming_of(unnamed, (), targets.scale, targets.steps) if is_built and not setup.has_classes else None
    options: dict[str, Any] = {"max_chars": 60, "placeholder": guess.name if guess else "Guessed"}
    name = left.text_input("Call the label", setup.label_name or "", key=f"label name {which} {scope}", **options)
    other = ""
    if not (setup.has_classes or isinstance(setup.label, Score | OrderedClass) or getattr(setup.label, "mean", False)):
        options["placeholder"] = f"not {name}" if name else guess.other if guess else "Guessed"
        other = right.text_input("And the rest", setup.other_name or "", key=f"other name {which} {scope}", **options)
    return replace(setup, label_name=name.strip() or None, other_name=other.strip() or None)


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
