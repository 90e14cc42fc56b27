"""Typed or uploaded cases, each with its prediction, its place on the map and its nearest past cases."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.parts.common.cases import has_encoders
from pages.parts.common.download import download
from pages.parts.common.markdown import code, sentence
from pages.parts.common.settings import kept
from pages.parts.common.uploads import table_upload
from pages.parts.common.waiting import finished, is_judged, refitted_model
from pages.parts.common.widgets import answer, download_csv, show_error, show_warnings
from pages.parts.explore.map_canvas import Mark, map_canvas
from pages.parts.state.workspace import Workspace
from probml_core.columns.number import NumberBlock
from probml_core.embedding.pictures import name_for
from probml_core.figures.maps import Dots
from probml_core.figures.style import GREEN
from probml_core.inspection.look_up import Firmness, LookUp, PastRows, refit_to_resamples
from probml_core.inspection.space import Spaces
from probml_core.report.case_sheet import N_LISTED, CaseSheet
from probml_core.studies.run import Run
from probml_core.tables.formats.numerals import TRUTH_WORDS
from probml_core.tables.table import Table
from probml_core.wording import quoted

SOURCES = ("Type one", "Upload many")
MAX_TYPED_COLUMNS = 40
MAX_OFFERED_CASES = 2000
PER_ROW = 4


def show_new_cases(space: Workspace, scene: Spaces, dots: Dots) -> None:
    run = scene.run
    if not run.mahalanobis:
        st.write(f"{run.method.title} cannot look up new cases. Choose a linear method or ProfileML on Train.")
        return
    if run.conditions != run.conditions.on_real_columns:
        show_error("The noise that is on changes the columns, so real cases do not fit in. Turn it off.")
        return
    if not has_encoders(space, run.split.encoder):
        return
    source = kept(space, "new cases", SOURCES[0]).show(st.segmented_control, "New cases", SOURCES, required=True)
    if source == SOURCES[0]:
        table = _typed_case(space, scene)
    else:
        table = table_upload(space, "new rows", "A row for each new case", "Columns are found by name, in any order.")
    if table is None or (past := _past_rows(space, run)) is None:
        return
    job = space.job("look-up", "Looking up", lambda _: LookUp.of(scene, past, table), (scene, past.model, table))
    job.wait(1)
    if not finished(job, "look-up"):
        return
    found = job.result
    show_warnings(found.notes)
    case = _choose_case(space, found) if source != SOURCES[0] else 0
    result, waiting = st.container(), st.container()
    with waiting:
        firmness = _firmness(space, found)
    sheet = CaseSheet(found, case, firmness, space.dataset.faces)
    with result:
        _show_case(sheet, dots)
    with st.container(horizontal=True):
        page = partial(sheet.page, "the new case" if source == SOURCES[0] else found.name(case))
        download("Download this case to print", page, "case.html", icon=":material/print:")
        download_csv("Download all matches", "similar.csv", partial(found.matches, N_LISTED, firmness))
    st.caption("This is from the model that you would save, which is refitted on all rows. The map is the run's.")


def _past_rows(space: Workspace, run: Run) -> PastRows | None:
    """The rows that new cases are matched with, or None while the job's progress shows."""
    if not is_judged(space, run) or (model := refitted_model(space, run)) is None:
        return None
    job = space.job("past rows", "Placing the past cases", lambda _: PastRows.of(model, run.split.dataset.table), model)
    return job.result if finished(job, "past rows") else None


def _typed_case(space: Workspace, scene: Spaces) -> Table | None:
    split, key = scene.run.split, f"typed case {space.revision}"
    assert scene.importances is not None
    offered = [name for name in split.columns if name in scene.importances.index[:MAX_TYPED_COLUMNS]]
    typed: dict[str, Any] = space.settings.get(key, {})
    with st.form(key):
        wide = [name for name in offered if split.encoder[name].rules.is_wide]
        cells = {name: _wide_cell(scene, name, typed.get(name, ""), f"{key} {name}") for name in wide}
        narrow = [name for name in offered if name not in wide]
        for start in range(0, len(narrow), PER_ROW):
            for place, name in zip(st.columns(PER_ROW), narrow[start : start + PER_ROW], strict=False):
                with place:
                    cells[name] = _cell(scene, name, typed.get(name, ""), f"{key} {name}")
        if len(offered) < len(split.columns):
            st.caption(
                f"These are the {len(offered)} columns that count most. To give the others too, upload the case."
            )
        if st.form_submit_button("Find similar cases", type="primary", icon=":material/person_search:"):
            space.settings[key] = typed = cells
            if not any(cells.values()):
                show_error("Every box is empty. Type the case's values. A missing number gets the median.")
    values = {name: typed.get(name, "") for name in split.columns}
    if not any(values.values()):
        return None
    return space.remember("typed case", values, lambda: Table.from_frame(pd.DataFrame([values]), "the typed case"))


def _wide_cell(scene: Spaces, name: str, value: Any, key: str) -> str | bytes:
    """A text, a vector, or a picture's file. The uploader is empty after a refresh, and the last picture stays."""
    content = scene.run.split.encoder[name].rules.content
    if content != "picture":
        return str(
            st.text_area(code(name), value, 68, key=key, placeholder="[0.1, 0.2, …]" if content == "vector" else None)
        ).strip()
    if (file := st.file_uploader(code(name), ["png", "jpg", "jpeg"], key=key)) is None:
        return value or ""
    if not name_for(file.getvalue()):
        show_error(f"{quoted(file.name)} is damaged, or is no PNG or JPEG. Choose another picture.")
        return ""
    return file.getvalue()


def _cell(scene: Spaces, name: str, value: str, key: str) -> str:
    split = scene.run.split
    column, block = split.dataset.table[name], split.encoder[name]
    if block.rules.content == "date":
        return str(st.text_input(code(name), value, key=key, placeholder="such as 2020-03-04")).strip()
    if not isinstance(block, NumberBlock) or (column.n_distinct <= 3 and set(column.levels) <= set(TRUTH_WORDS)):
        options = ["", *column.as_categorical().cat.categories]
        return str(st.selectbox(code(name), options, options.index(value) if value in options else 0, key=key))
    usual = column.text.iloc[np.nan_to_num(np.abs(column.values - block.median), nan=np.inf).argmin()]
    return str(st.text_input(code(name), value, key=key, placeholder=f"such as {usual}")).strip()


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
        "stays", "Seeing which stay", lambda job: found.firmness(refits.result, N_LISTED, job.report), found
    )
    return job.result if finished(job, "stays") else None


def _show_case(sheet: CaseSheet, dots: Dots) -> None:
    show_warnings(sheet.warnings)
    first, _, rest = sheet.prediction.partition(". ")
    answer(sentence(f"{first}."))
    st.write(
        sentence(rest), sheet.found.past.model.describe_meaning(), *sheet.found.spaces.run.split.dataset.targets.caveats
    )
    table, picture = st.columns([5, 3], gap="medium")
    with table:
        st.html(str(sheet.side_by_side()))
        st.caption(sentence(sheet.key))
    with picture:
        space = sheet.found.spaces.after
        marks = [
            Mark("Nearest past cases", sheet.nearest.index.to_numpy(), "circle", GREEN, 6),
            Mark("New case", np.array([len(space.mapped)]), "star", None, 9),
        ]
        points = np.vstack([space.flat.points, sheet.found.on_the_map(sheet.case)])
        map_canvas(points, dots, space.titles, marks, key="new case on the map", description="The new case on the map")
