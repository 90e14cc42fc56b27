"""The objective as it falls, with earlier runs beside it."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from pages.parts.common.live_curve import Curve, live_curve, show_legend
from pages.parts.state.workspace import Workspace
from probml_core.figures.style import SERIES
from probml_core.learners.history import describe_samples
from probml_core.methods import Method
from probml_core.studies.run import Run


def comparable_runs(space: Workspace, method: str, shown: Run | None) -> list[Run]:
    """The other runs whose objective means the same: those of this method, on this table and label."""
    table, second, setup, _ = space.dataset.recipe

    def is_comparable(run: Run) -> bool:
        own = run.split.dataset.recipe
        return (run.training.method, own.table, own.second, own.setup.label) == (method, table, second, setup.label)

    others = (run for run in list(space.runs) if not (shown and run.split.train is shown.split.train))
    return [run for run in others if is_comparable(run) and not run.history.empty]


def show_curves(method: Method, history: pd.DataFrame, source: str, earlier: Sequence[Run]) -> None:
    if not method.has_history:
        st.caption(f"{method.title} keeps no record of its objective, so there is no curve to draw.")
        return
    colours = [colour for colour in SERIES if colour != method.colour]
    curves = [Curve(f"This run: {source}", method.colour, history)]
    for age, run in enumerate(reversed(earlier), 1):
        curves.append(Curve(f"{age} back: {run.source}; {run.settings}", colours[age - 1], run.history))
    threshold = method.divergence_threshold
    columns = st.columns(2 if threshold else 1)
    with columns[0]:
        live_curve(curves, "objective", "Objective")
    if threshold:
        with columns[1]:
            live_curve(curves, "kl_divergence", "KL divergence", threshold)
    if samples := describe_samples(history):
        st.caption(samples)
    if earlier:
        show_legend(curves)
