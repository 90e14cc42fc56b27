"""Each category's share for each class."""

import streamlit as st

from pages.parts.common.sections import show_section
from pages.parts.common.waiting import finished
from pages.parts.common.widgets import download_csv
from pages.parts.state.workspace import Workspace
from probml_core.inspection.rates import Rates, counted_rates
from probml_core.report.sections import rates_section


def show_rates(rates: Rates) -> None:
    show_section(rates_section(rates))
    with st.container(horizontal=True):
        download_csv("Download the rates", "rates.csv", rates.table.reset_index)
        download_csv("Download each group's cells", "cells.csv", rates.by_group)


def show_counted_rates(space: Workspace) -> None:
    """The answer to a table of precinct totals, which needs no training."""
    dataset, noise = space.dataset, space.conditions.noise
    job = space.result(
        "counted rates", "Estimating the rates", lambda job: counted_rates(dataset, job.report, noise=noise), None
    )
    if finished(job, "counted rates"):
        show_rates(job.result)
