"""Typed or uploaded cases, as the model that would be saved sees them."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from pages.parts.common.cases import has_encoders
from pages.parts.common.download import download
from pages.parts.common.markdown import sentence
from pages.parts.common.settings import kept
from pages.parts.common.uploads import table_upload
from pages.parts.common.waiting import finished, is_judged, past_cases, refitted_model
from pages.parts.common.widgets import answer, download_csv, show_warnings
from pages.parts.explore.cards import Card, message_card
from pages.parts.explore.scene import Picks
from pages.parts.state.jobs import Job
from pages.parts.state.workspace import Workspace
from probml_core.columns.encoder import Encoder
from probml_core.embedding.pictures import name_for
from probml_core.explorer.fields import field_of, inputs_of
from probml_core.inspection.look_up import Firmness, LookUp, refit_to_resamples
from probml_core.inspection.space import N_SHOWN, Spaces
from probml_core.report.case_sheet import CaseSheet
from probml_core.studies.run import Run
from probml_core.tables.table import Table

MAX_TYPED_COLUMNS = 40
MAX_OFFERED_CASES = 2000


def can_take_new_cases(run: Run) -> bool:
    return not _why_no_new_cases(run)


def _why_no_new_cases(run: Run) -> str:
    if not run.mahalanobis:
        return f"{run.method.title} cannot look up new cases. Choose a linear method or ProfileML on Train."
    if run.conditions != run.conditions.on_real_columns:
        return "The noise that is on changes the columns, so real cases do not fit in. Turn it off."
    return ""


def values_of(encoder: Encoder, table: Table, features: pd.DataFrame, row: int) -> dict[str, Any]:
    """One of a table's cases, as the form holds it. A picture is its file."""
    values: dict[str, Any] = {}
    for block in encoder.blocks:
        name, column = block.name, table[block.name]
        if block.rules.is_wide:
            cell = column.text.iloc[row]
            values[name] = column.pictures.read(cell) if block.rules.content == "picture" and column.pictures else cell
        else:
            values[name] = inputs_of(field_of(block, features[name], {}), features[name].iloc[[row]])[0]
    return values


def form_of(space: Workspace, scene: Spaces, picks: Picks) -> dict[str, Any] | None:
    """What form.js draws, while the form is open."""
    if picks.typed is None or scene.importances is None:
        return None
    split = scene.run.split

    def fields() -> list[dict[str, Any]]:
        names = (name for name in split.columns if name in offered)
        return [field_of(split.encoder[name], split.dataset.candidates[name], space.meanings) for name in names]

    offered = scene.importances.index[:MAX_TYPED_COLUMNS]
    note = f"These are the {len(offered)} columns that count most. The others stay as they began."
    return {
        "key": f"{id(picks)} {picks.n_forms}",
        "start": picks.start,
        "fields": space.remember("fields", split, fields),
        "values": {name: value for name, value in picks.typed.items() if not isinstance(value, bytes)},
        "note": note if len(offered) < len(split.columns) else "",
    }


def typed_case(space: Workspace, scene: Spaces, picks: Picks) -> CaseSheet | Card | None:
    """The case in the form, if that is open. Until it has a result, a card says why not. Progress shows here."""
    if not can_take_new_cases(scene.run):
        picks.close_form()
    if picks.typed is None:
        return None
    values = {name: picks.typed.get(name) for name in scene.run.split.columns}
    if all(value in (None, "", b"") for value in values.values()):
        return message_card("Type some of its values.")
    if any(value and isinstance(value, bytes) and not name_for(value) for value in values.values()):
        return message_card(warning="That file is damaged, or is no PNG or JPEG. Choose another picture.")
    table = space.remember("typed case", values, lambda: Table.from_frame(pd.DataFrame([values]), "the typed case"))
    if (job := _look_up(space, scene, table, "typed look-up")) and job.error:
        return message_card(warning=job.error)
    if job and finished(job, "typed look-up"):
        return space.remember("typed sheet", job.result, lambda: CaseSheet(job.result, 0))
    return message_card("The model for new cases is not ready yet.")


def show_file_of_cases(space: Workspace, scene: Spaces, picks: Picks) -> None:
    if why := _why_no_new_cases(scene.run):
        st.write(why)
        return
    table = table_upload(space, "new rows", "A row for each new case", "Columns are found by name, in any order.")
    if table is None or (job := _look_up(space, scene, table, "look-up")) is None or not finished(job, "look-up"):
        return
    found: LookUp = job.result
    show_warnings(found.notes)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        case = _choose_case(space, found)

        def open_it() -> None:
            values = values_of(found.past.model.encoder, found.new.table, found.new.features, case)
            picks.open_form(values, f"From {found.name(case)}")

        st.button("Show it on the map", on_click=open_it, icon=":material/arrow_upward:")
    show_sheet(space, found, case, found.name(case))


def show_sheet(space: Workspace, found: LookUp, case: int, name: str) -> None:
    """A new case beside its nearest in every column, with how firm those are."""
    result, firmness = st.container(), _firmness(space, found)
    sheet = CaseSheet(found, case, firmness)
    with result:
        show_warnings(sheet.warnings)
        answer(sentence(sheet.prediction))
        st.write(
            sentence(sheet.about_the_range),
            found.past.model.describe_meaning(),
            *found.spaces.run.split.dataset.targets.caveats,
        )
        st.html(str(sheet.side_by_side()))
        st.caption(sentence(sheet.key))
    with st.container(horizontal=True):
        download("Download this case to print", partial(sheet.page, name), "case.html", icon=":material/print:")
        download_csv("Download all matches", "similar.csv", partial(found.matches, N_SHOWN, firmness))
    st.caption("This is from the model that you would save, which is refitted on all rows. The map is the run's.")


def _look_up(space: Workspace, scene: Spaces, table: Table, name: str) -> Job | None:
    """The job that looks these cases up, or None while what it needs shows its progress."""
    run = scene.run
    if not (has_encoders(space, run.split.encoder) and is_judged(space, run)):
        return None
    if (model := refitted_model(space, run)) is None or (past := past_cases(space, model)) is None:
        return None
    job = space.job(name, "Looking up", lambda _: LookUp.of(scene, past, table), (scene, past, table))
    job.wait(1)
    return job


def _choose_case(space: Workspace, found: LookUp) -> int:
    cases = found.placed[:MAX_OFFERED_CASES].tolist()
    if len(found.placed) > len(cases):
        st.caption(f"The first {len(cases):,} can be shown. The download has all {len(found.placed):,}.")
    # The number keeps apart cases that have one id.
    choice = kept(space, "new case", cases[0], cases)
    return int(
        choice.show(st.selectbox, "Case", cases, format_func=lambda case: f"{case + 1}. {found.name(case)}", width=320)
    )


def _firmness(space: Workspace, found: LookUp) -> Firmness | None:
    """How firm the matches are, or None while the job's progress shows. The refits serve every case and dial."""
    run = found.spaces.run
    refits = space.result(
        "refits", "Refitting, to see which stay", lambda job: refit_to_resamples(run, job.report), run.split
    )
    if not finished(refits, "refits") or not refits.result:
        return None
    job = space.result(
        "stays", "Seeing which stay", lambda job: found.firmness(refits.result, N_SHOWN, job.report), found
    )
    return job.result if finished(job, "stays") else None
