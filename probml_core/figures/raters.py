"""The raters: how each is off, what more of them would give, and tables of shares as heat maps."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from probml_core.figures.style import BLUE, GREEN, GREY, ORANGE, new_figure, text, translucent
from probml_core.raters.tendencies import CARELESS

MAX_LABELLED_CELLS = 150
# Light enough throughout for black figures.
HEAT_SCALE = [(0, "#EEF4F9"), (1, "#2B90D0")]


def raters_plot(raters: pd.DataFrame, bias_title: str) -> go.Figure:
    """Each rater's bias if there is a scale, beside their scatter or else their accuracy. A finding is in orange."""
    rows = {"yaxis_type": "category", "yaxis_autorange": "reversed"}
    figure = new_figure(bias_title, "", 110 + 26 * len(raters), showlegend="true_accuracy" in raters, **rows)

    def draw(axis: str, name: str, is_named: pd.Series, ends: tuple[str, str] | None = None) -> None:
        values, shared = raters[name], {"y": list(map(text, raters.index)), "mode": "markers", "xaxis": axis}
        whiskers = ends and {"array": raters[ends[1]] - values, "arrayminus": values - raters[ends[0]], "color": GREY}
        marker = {
            "color": np.where(is_named, ORANGE, BLUE),
            "size": 10,
            "symbol": np.where(is_named, "diamond", "circle"),
        }
        hover = "%{x:.2f}<extra></extra>"
        figure.add_scatter(x=values, marker=marker, error_x=whiskers, showlegend=False, hovertemplate=hover, **shared)
        if name == "accuracy" and "true_accuracy" in raters:
            marker = {"color": GREEN, "size": 9, "symbol": "x"}
            figure.add_scatter(x=raters["true_accuracy"], name="Against the true class", marker=marker, **shared)

    has_scatter, is_careless = "scatter" in raters, raters["finding"] == CARELESS
    second: dict[str, Any] = {"title": {"text": "Accuracy"}, "range": (0, 1.02), "tickformat": ".0%"}
    if has_scatter:
        second = {"title": {"text": "Scatter, in points"}, "range": (0, 1.15 * raters["scatter"].max() + 0.01)}
    if "bias" in raters:
        draw("x", "bias", (raters["finding"] != "") & ~is_careless, ("bias_low", "bias_high"))
        first = {
            "domain": (0, 0.56),
            "zeroline": True,
            "zerolinecolor": GREY,
            "tickformat": "+~g" if has_scatter else "+.0%",
        }
        figure.update_layout(
            xaxis=first, xaxis2=second | {"domain": (0.62, 1), "anchor": "y", "automargin": True, "zeroline": False}
        )
    else:
        figure.update_layout(xaxis=second)
    axis = "x2" if "bias" in raters else "x"
    if has_scatter:
        draw(axis, "scatter", is_careless)
    else:
        draw(axis, "accuracy", is_careless, ("low", "high"))
    return figure


def reliability_plot(table: pd.DataFrame, target: float) -> go.Figure:
    figure = new_figure("Raters for each case", "Reliability of the label", 300, yaxis_range=(0, 1.02), showlegend=True)
    counts = table.index.to_numpy()
    band = {"fill": "toself", "fillcolor": translucent(BLUE, 0.18), "mode": "none", "hoverinfo": "skip"}
    figure.add_scatter(x=[*counts, *counts[::-1]], y=[*table["low"], *table["high"][::-1]], showlegend=False, **band)
    seen = table[~table["extended"]]
    hover = "%{x} raters: %{y:.2f}<extra></extra>"
    for name, own, dash in (
        ("Projected", table.iloc[len(seen) - 1 :], "dot"),
        ("As many as the table has", seen, "solid"),
    ):
        line, mode = {"color": BLUE, "dash": dash}, "lines+markers" if dash == "solid" else "lines"
        figure.add_scatter(x=own.index, y=own["reliability"], name=name, line=line, mode=mode, hovertemplate=hover)
    return figure.add_hline(target, line={"color": GREY, "width": 1}).update_layout(legend_traceorder="reversed")


def share_heat_map(shares: pd.DataFrame, across: str, down: str) -> go.Figure:
    axes = {"xaxis_type": "category", "yaxis_type": "category", "yaxis_autorange": "reversed"}
    figure = new_figure(across, down, 150 + 28 * len(shares), xaxis_showgrid=False, yaxis_showgrid=False, **axes)
    words = shares.map("{:.0%}".format).where(shares.notna(), "")
    return figure.add_heatmap(
        z=shares,
        x=list(map(text, shares.columns)),
        y=list(map(text, shares.index)),
        text=words,
        texttemplate="%{text}" if shares.size <= MAX_LABELLED_CELLS else None,
        hovertemplate="%{y} and %{x}: %{text}<extra></extra>",
        colorscale=HEAT_SCALE,
        textfont={"color": "#000000"},
        zmin=0,
        zmax=1,
        xgap=1,
        ygap=1,
        colorbar={"thickness": 10, "outlinewidth": 0, "tickformat": ".0%"},
    )
