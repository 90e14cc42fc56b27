"""What a metric learned."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from probml_core.arrays import Array
from probml_core.figures.style import BLUE, GREEN, GREY, PINK, SERIES, new_figure, text
from probml_core.labels.naming import Naming

MAX_BARS = 12
# Purple to green, so that it is never taken for a probability.
SIGNED_SCALE = [(0.0, "#9455C8"), (0.5, "rgba(150,150,150,0.08)"), (1.0, GREEN)]


def shortened(name: str) -> str:
    return name if len(name) <= 44 else name[:43] + "…"


def _named_rows(names: list[str]) -> dict[str, object]:
    """An axis with these names at 0, 1, 2, ... so that two which look alike once shortened stay two bars."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [text(shortened(name)) for name in names],
        "range": (len(names) - 0.4, -0.6),
        "showgrid": False,
    }


def importance_bars(table: pd.DataFrame) -> go.Figure:
    """Bars from a table with `floor` and `learned`, and whiskers if it has the `low` and `high` of refits."""
    top = table.head(MAX_BARS)
    axes = {"yaxis": _named_rows(list(top.index)), "xaxis_tickformat": ".3~%", "showlegend": bool(top["floor"].any())}
    figure = new_figure("Share of the metric's weight", "", 120 + 26 * len(top), barmode="stack", **axes)
    places, style = np.arange(len(top)), {"orientation": "h", "hovertemplate": "%{x:.1%}<extra></extra>"}
    figure.add_bar(x=top["floor"], y=places, name="Given to every column", marker_color=GREY, **style)
    figure.add_bar(x=top["learned"], y=places, name="Learned", marker_color=BLUE, **style)
    figure.update_layout(legend_traceorder="normal")
    if "low" in top:
        whiskers = {"array": (top["high"] - top["low"]) / 2, "color": SERIES[1]}
        middle = (top["high"] + top["low"]) / 2
        figure.add_scatter(
            x=middle, y=places, mode="markers", marker_opacity=0, error_x=whiskers, hoverinfo="skip", showlegend=False
        )
    return figure


def importance_shift(weights: Mapping[str, pd.Series], title: str = "Share of the metric's weight") -> go.Figure:
    table = pd.DataFrame(weights).fillna(0)
    top = table.loc[table.max(axis=1).nlargest(8).index]
    axes = {"yaxis": _named_rows(list(top.index)), "xaxis_tickformat": ".3~%"}
    figure = new_figure(title, "", 320, **axes)
    for name, colour in zip(top, (GREY, BLUE), strict=True):
        figure.add_bar(x=top[name], y=np.arange(len(top)), orientation="h", name=name, marker_color=colour)
    return figure


def direction_bars(shares: Array) -> go.Figure:
    top = shares[:MAX_BARS]
    figure = new_figure("Direction", "Share of the distance", 260, yaxis_tickformat=".0%", xaxis_dtick=1)
    return figure.add_bar(x=np.arange(len(top)) + 1, y=top, marker_color=BLUE, hovertemplate="%{y:.1%}<extra></extra>")


def weight_heat_map(W: pd.DataFrame) -> go.Figure:
    rows = _named_rows(list(W.index))
    columns = rows | {"range": (-0.5, len(W) - 0.5), "tickangle": -40}
    return new_figure("", "", 170 + 22 * len(W), xaxis=columns, yaxis=rows).add_heatmap(
        z=W.to_numpy(),
        zmin=-1,
        zmax=1,
        colorscale=SIGNED_SCALE,
        colorbar={"thickness": 10, "outlinewidth": 0},
        hovertemplate="%{z:.2f}<extra></extra>",
    )


def gap_bars(profile: pd.DataFrame) -> go.Figure:
    top = profile.head(8)
    title = "Gap to the other rows, in standard deviations"
    return new_figure(title, "", 90 + 26 * len(top), yaxis=_named_rows(list(top.index))).add_bar(
        x=top["gap"],
        y=np.arange(len(top)),
        orientation="h",
        marker_color=np.where(top["gap"] > 0, PINK, GREEN),
        customdata=top[["inside", "outside"]],
        hovertemplate="Mean %{customdata[0]:.3g} inside, %{customdata[1]:.3g} outside<extra></extra>",
    )


def effect_curves(curves: Mapping[str, pd.Series], naming: Naming, of_class: int = 0) -> go.Figure:
    """A small panel for each column, all on one scale."""
    across = min(3, len(curves))
    down = math.ceil(len(curves) / 3)
    figure = new_figure("", "", 210 * down, showlegend=False).set_subplots(
        down, across, shared_yaxes="all", vertical_spacing=0.4 / down, horizontal_spacing=0.04
    )
    for place, (name, curve) in enumerate(curves.items()):
        row, column = place // 3 + 1, place % 3 + 1
        if pd.api.types.is_numeric_dtype(curve.index):
            values, axis_type = curve.index, "linear"
            style = {"mode": "lines+markers", "marker": {"color": BLUE, "size": 5}}
        else:
            values, axis_type = [text(level[:20]) for level in curve.index], "category"
            style = {"mode": "markers", "marker": {"color": BLUE, "size": 9}}
        figure.add_trace(go.Scatter(x=values, y=curve, hovertemplate="%{y:.2f}<extra></extra>", **style), row, column)
        axis = {"title_text": text(name[:30]) + (f" ({curve.name})" if curve.name else ""), "type": axis_type}
        figure.update_xaxes(axis, automargin=True, zeroline=False, exponentformat="none", row=row, col=column)
    axis = {"title_text": text(naming.followed(of_class)[:24]), "tickformat": "" if naming.is_on_a_scale else ".0%"}
    return figure.update_yaxes(axis, automargin=True, zeroline=False, col=1)
