"""New rows: each one's result, and how the batch as a whole stands to the model."""

from typing import NamedTuple

import streamlit as st

from pages.parts.common.download import download
from pages.parts.common.markdown import sentence
from pages.parts.common.sections import show_sections
from pages.parts.common.text_table import text_table
from pages.parts.common.uploads import table_upload
from pages.parts.common.waiting import finished
from pages.parts.common.widgets import answer, download_csv, show_warnings
from pages.parts.state.workspace import Workspace
from probml_core.columns.cases import NewCases
from probml_core.inspection.past import Past
from probml_core.model import Model
from probml_core.model.batch import Evaluation, evaluate
from probml_core.model.batch_labels import holds_totals
from probml_core.model.marks import describe_unusual
from probml_core.report.sections import batch_sections
from probml_core.report.workbook import scored_workbook
from probml_core.tables.dataset import Dataset
from probml_core.tables.table import Table
from probml_core.wording import counted

PREVIEW_ROWS = 200
SHOWN_FIRST = (
    r"^(expected_rating|likeliest_class|predicted_|(score|range|rating)_(low|high)|unusual$|out_of_range$|filled_in$)"
    r"(?!.* \(input\)$)"
)


class Scored(NamedTuple):
    """The rows as the model has read them, and the notes that were shown."""

    cases: NewCases | None
    notes: list[str]


def show_scored(space: Workspace, model: Model, table: Table, among: Dataset | None) -> Scored | None:
    """Score the rows, with matches `among` any past cases. Returns None until there is a result."""
    if holds_totals(model, table):
        st.write("These are precinct totals, with no single rows to score. The model is checked on them below.")
        return Scored(None, [])
    job = space.job(
        "scored",
        "Scoring",
        lambda _: (read := model.encoder.read(table), model.apply_table(table, read)),
        (model, table),
    )
    if not finished(job, "scored"):
        return None
    cases, (scored, notes) = job.result
    done = int(scored["z1"].notna().sum())
    answer(f"Scored {'' if done == len(scored) else f'{done:,} of '}{counted(len(scored), 'row')}.")
    st.write(describe_unusual(int(scored["unusual"].sum())), model.describe_meaning())
    if notes:
        st.warning("  \n".join(map(sentence, notes)), icon=":material/warning:")

    def workbook() -> bytes:
        return scored_workbook(model, cases, Past.of_dataset(model, among) if among else None)

    with st.container(horizontal=True):
        help = f"Each case with its prediction in words{', and its three nearest past cases' if among else ''}."
        download("Download a workbook", workbook, "scored.xlsx", help=help)
        download_csv("Download the scored rows", "scored.csv", lambda: scored)
    results = scored.head(PREVIEW_ROWS).filter(regex=SHOWN_FIRST)
    # The first column usually names the case.
    first = list(dict.fromkeys([scored.columns[0], *results.loc[:, (results.notna() & (results != "")).any()]]))
    order = [*first, *scored.columns.drop(first)[:100]]
    st.dataframe(scored.head(PREVIEW_ROWS)[order], height=300, hide_index=True, alt="The first scored rows")
    return Scored(cases, list(notes)) if done else None


def show_batch(space: Workspace, model: Model, table: Table, scored: Scored) -> None:
    st.divider()
    st.subheader("Check the batch", anchor=False)
    result, second = st.container(), None
    if (setup := model.claims.setup) and setup.label.second_columns:
        with st.expander("Labels in a second table", "new labels" in space.uploads):
            second = table_upload(space, "new labels", "The raters' answers or the groups' results for these rows")
    job = space.job(
        "batch", "Checking", lambda _: evaluate(model, table, None, second, scored.cases), (model, table, second)
    )
    with result:
        if finished(job, "batch"):
            _show_drift(job.result)
            _show_scores(job.result, [*scored.notes, model.describe_limits()])


def _show_drift(found: Evaluation) -> None:
    icon = "" if found.drift is None else ":orange[:material/warning:]" if found.drift else ":green[:material/check:]"
    st.markdown(f"{icon} **{sentence(found.headline)}**")
    if found.drift:
        with st.container(height=300 if len(found.drift.columns) > 8 else "content", border=False):
            text_table(found.drift.in_words())


def _show_scores(found: Evaluation, said: list[str]) -> None:
    if found.advice is None:
        st.caption(sentence(found.why_no_scores))
        return
    show_warnings([note for note in found.notes if note not in said])
    show_sections(batch_sections(found))
    st.caption(sentence(" ".join(found.label_notes)))
