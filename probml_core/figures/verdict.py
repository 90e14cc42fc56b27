"""How well a run did."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from probml_core.evaluation.ordering import Ordering
from probml_core.figures.style import BLUE, GREEN, GREY, ORANGE, new_figure
from probml_core.methods import Method

OUTCOME_COLOURS = {"better": GREEN, "worse": ORANGE, "unclear": GREY}


def outcome_against_resemblance(scores: pd.DataFrame, methods: Mapping[str, Method]) -> go.Figure:
    """A point for each column of `scores` that is named in `methods`. The first is the learned metric."""
    points = scores.reindex(["resemblance", "outcome"])[list(methods)].T.dropna()
    low, high = np.nanmin([0, points["outcome"].min()]), np.nanmax([0.1, points["outcome"].max()])
    axes = {"xaxis_range": (min(0, *points["resemblance"], 0) - 0.02, 1.04), "yaxis_range": (low - 0.03, 1.2 * high)}
    figure = new_figure("Neighbours look alike (resemblance)", "They end alike (outcome)", 300, showlegend=True, **axes)
    symbols = ("star", "circle-open", "square", "triangle-up")
    for (name, (across, up)), symbol in zip(points.iterrows(), symbols, strict=False):
        marker = {"color": methods[name].colour, "symbol": symbol, "size": 17 if symbol == "star" else 12}
        figure.add_scatter(
            x=[across],
            y=[up],
            mode="markers",
            name=methods[name].title,
            marker=marker | {"line_width": 2 * symbol.endswith("open")},
            hovertemplate="Resemblance %{x:.2f}, outcome %{y:.2f}",
        )
    return figure


def gain_interval(verdict: Ordering) -> go.Figure:
    gain, low, high = 100 * np.array([verdict.gain, verdict.low, verdict.high])
    reach = 1.25 * np.nanmax(np.abs([gain, low, high, 1]))
    axes = {"xaxis_range": (-reach, reach), "yaxis": {"visible": False, "range": (-1, 1.6), "fixedrange": True}}
    figure = new_figure("Gain over Euclidean distance, in points", "", 130, **axes)
    colour = OUTCOME_COLOURS[verdict.outcome]
    figure.add_scatter(
        x=[gain],
        y=[0],
        mode="markers",
        marker={"color": colour, "size": 14},
        error_x={"array": [high - gain], "arrayminus": [gain - low], "color": colour, "thickness": 3, "width": 7},
        hovertemplate=f"{gain:+z.1f} points<extra></extra>",
    )
    for words, side, anchor in (("← worse", -1, "right"), ("better →", 1, "left")):
        figure.add_annotation(x=0, y=1.2, text=words, xanchor=anchor, xshift=6 * side, showarrow=False)
    return figure.add_vline(0, line={"color": GREY, "width": 1})


def calibration_plot(bins: pd.DataFrame, observed: str, rows: str = "Held out") -> go.Figure:
    figure = new_figure("Prediction", observed, 300, showlegend=True)
    ends = bins[["predicted", "observed"]].to_numpy()
    diagonal = [ends.min() - 0.02, ends.max() + 0.02]
    figure.add_scatter(x=diagonal, y=diagonal, mode="lines", name="Perfect", line={"color": GREY, "dash": "dash"})
    return figure.add_scatter(
        x=bins["predicted"],
        y=bins["observed"],
        mode="markers",
        name=rows,
        marker={"color": BLUE, "size": 10},
        customdata=bins["size"],
        hovertemplate="%{customdata:,} rows: predicted %{x:.2f}, observed %{y:.2f}<extra></extra>",
    )
