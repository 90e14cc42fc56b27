"""What the current metric estimates for groups and for categories."""

import streamlit as st

from pages.parts.common.rates import show_rates
from pages.parts.common.settings import kept
from pages.parts.common.waiting import current_run, finished
from pages.parts.common.widgets import download_csv, show_short_verdict, show_source
from pages.parts.state.workspace import Workspace
from probml_core.inspection.predictions import group_table, resampled_predictions
from probml_core.inspection.rates import rates_of_run
from probml_core.labels.shares import ECOLOGICAL_FALLACY
from probml_core.studies.run import Run

MAX_CATEGORIES = 60


def show_group_estimates(space: Workspace, of_class: int) -> None:
    run = current_run(
        space, "Learn the metric to get each group's predicted share, and rates by category.", judged=True
    )
    if run is None:
        return
    show_source(run)
    show_short_verdict(run)
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.subheader("Predicted shares", anchor=False, help="Held-out groups are the fair test.")
        groups = space.remember("group table", (run, of_class), lambda: group_table(run, of_class))
        st.dataframe(
            groups.round(3).rename(columns=lambda name: name.replace("_", " ").capitalize()),
            height=320,
            hide_index=True,
        )
        download_csv("Download the groups", "groups.csv", lambda: groups)
    if not run.split.dataset.targets.is_counted:
        with right:
            st.subheader("Estimated rate by category", anchor=False)
            _show_rates(space, run)
    st.caption(ECOLOGICAL_FALLACY)


def _show_rates(space: Workspace, run: Run) -> None:
    table, setup = run.split.dataset.table, run.split.dataset.setup
    taken = (*setup.label.columns, setup.truth, setup.id)
    numbers = [name for name, column in table.columns.items() if column.kind == "number" and name not in taken]
    names = list(dict.fromkeys([*table.grouping_columns(but=taken, most=MAX_CATEGORIES), *numbers]))
    if not names:
        st.write(f"No column is a number or has up to {MAX_CATEGORIES} values, so there is no category to compare.")
        return
    names.sort(key=lambda name: table[name].n_distinct > 12)
    name = kept(space, "category", names[0], names).show(
        st.selectbox, "Category", names, help="A number is cut into bands."
    )
    job = space.result("rates", "Resampling groups", lambda job: resampled_predictions(run, job.report), run)
    if finished(job, "rates"):
        show_rates(space.remember("rates", (run, name), lambda: rates_of_run(run, job.result, table[name])))
