"""The raters: how accurate each is, and tables of shares as heat maps."""

import pandas as pd
import plotly.graph_objects as go

from probml_core.figures.style import BLUE, ORANGE, new_figure, text

MAX_LABELLED_CELLS = 150
# Light enough throughout for black figures.
HEAT_SCALE = [(0, "#EEF4F9"), (1, "#2B90D0")]


def accuracy_plot(raters: pd.DataFrame) -> go.Figure:
    axes = {
        "xaxis_range": (0, 1.02),
        "xaxis_tickformat": ".0%",
        "yaxis_type": "category",
        "yaxis_autorange": "reversed",
    }
    figure = new_figure("Accuracy", "Rater", 120 + 24 * len(raters), showlegend=True, **axes)
    shared = {"y": list(map(text, raters.index)), "mode": "markers", "hovertemplate": "%{x:.1%}"}
    whiskers = {"array": raters["high"] - raters["accuracy"], "arrayminus": raters["accuracy"] - raters["low"]}
    figure.add_scatter(
        x=raters["accuracy"], name="Estimated", marker={"color": BLUE, "size": 9}, error_x=whiskers, **shared
    )
    if "true_accuracy" in raters:
        marker = {"color": ORANGE, "size": 9, "symbol": "x"}
        figure.add_scatter(x=raters["true_accuracy"], name="Against the true class", marker=marker, **shared)
    return figure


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
