"""Curves for the report. The app draws the same data live, with ECharts."""

import math

import pandas as pd
import plotly.graph_objects as go

from probml_core.figures.style import GREY, new_figure, translucent
from probml_core.methods import METHODS, Method


def convergence(history: pd.DataFrame, method: Method, column: str, title: str) -> go.Figure:
    figure = new_figure("Iteration", title, 260)
    if column == "kl_divergence":
        figure.update_yaxes(type="log", exponentformat="e")
        threshold = {"color": GREY, "dash": "dash", "width": 1}
        ends = history["iteration"].iloc[[0, -1]]
        figure.add_scatter(
            x=ends, y=[method.divergence_threshold] * 2, mode="lines", line=threshold, name="Converged below this"
        )
    return figure.add_scatter(
        x=history["iteration"], y=history[column], mode="lines", line_color=method.colour, name=title
    )


def score_range(means: pd.Series) -> tuple[float, float]:
    """An axis that fits the means, since the vast intervals of few repeats would flatten the curves."""
    margin = max(0.02, 0.4 * (means.max() - means.min()))
    return math.floor(50 * (means.min() - margin)) / 50, math.ceil(50 * (means.max() + margin)) / 50


def step_name(step: float) -> str:
    """A step's name on an axis. An infinite training size means all the rows."""
    return "All" if math.isinf(step) else f"{step:g}"


def study_curves(summary: pd.DataFrame, along: str, x_title: str, y_title: str) -> go.Figure:
    """Each method's mean score with its interval."""
    figure = new_figure(x_title, y_title, 340, xaxis_type="category")
    figure.update_yaxes(range=score_range(summary["mean"]))
    for name, own in summary.groupby("method"):
        method = METHODS[name]
        x = list(own[along].map(step_name))
        band = {"fill": "toself", "fillcolor": translucent(method.colour, 0.15), "line_width": 0, "hoverinfo": "skip"}
        figure.add_scatter(x=x + x[::-1], y=[*own["low"], *own["high"][::-1]], mode="lines", showlegend=False, **band)
        figure.add_scatter(x=x, y=own["mean"], name=method.title, line_color=method.colour)
    return figure
