"""What is drawn over a map, and the map in motion."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from probml_core.arrays import Array
from probml_core.figures.maps import Dots, row_map
from probml_core.figures.style import GREY, text


def mark_rows(figure: go.Figure, points: Array, name: str, symbol: str, colour: str, size: int) -> None:
    """Outlines that take no clicks, so that the row beneath gets them."""
    # Of the same kind as the dots, since WebGL traces are always drawn over SVG ones.
    scatter, marker = (
        type(figure.data[0]),
        {"symbol": symbol, "color": colour, "size": size, "line": {"width": 2, "color": "#111"}},
    )
    x, y = points.T
    figure.add_trace(
        scatter(x=x, y=y, mode="markers", marker=marker, name=text(name), hoverinfo="skip", unselected_marker_opacity=1)
    )


def draw_arrows(figure: go.Figure, arrows: pd.DataFrame, points: Array) -> None:
    """From the centre, with one scale for all. Names are stacked, since arrows often point one way."""
    reach = np.nanpercentile(np.abs(points), 98)
    tips = (arrows * reach / (np.hypot(arrows["x"], arrows["y"]).max() or 1)).sort_values("y")
    for place, (name, x, y) in enumerate(tips.itertuples()):
        start = {"ax": 0, "ay": 0, "axref": "x", "ayref": "y"}
        figure.add_annotation(x=x, y=y, text="", arrowhead=2, arrowwidth=2, arrowcolor="#9455C8", **start)
        lift = 26 * (len(tips) // 2 - place) + (40 if place < len(tips) / 2 else -40)
        label = {"bgcolor": "rgba(255,255,255,0.85)", "font": {"color": "#5B2A86", "size": 12}}
        figure.add_annotation(x=x, y=y, text=text(name[:30]), ax=0, ay=lift, arrowwidth=1, arrowcolor=GREY, **label)


def replay_map(frames: Mapping[str, Array], dots: Dots) -> go.Figure:
    """Each frame holds a point for each of the rows `dots.shown`."""

    def placed(points: Array) -> Array:
        everywhere = np.zeros((len(dots.colours), 2))
        everywhere[dots.shown] = points
        return everywhere

    figure = row_map(placed(next(iter(frames.values()))), dots, ("First axis", "Second axis"), 480)
    drawn = [np.asarray(trace.customdata) for trace in figure.data if trace.customdata is not None]
    figure.frames = [
        go.Frame(name=name, data=[go.Scatter(x=placed(points)[rows, 0], y=placed(points)[rows, 1]) for rows in drawn])
        for name, points in frames.items()
    ]
    low, high = np.percentile(np.vstack(list(frames.values())), [0.1, 99.9], axis=0)

    def timing(milliseconds: int) -> dict[str, object]:
        return {
            "frame": {"duration": milliseconds, "redraw": False},
            "transition": {"duration": milliseconds, "easing": "linear"},
            "mode": "immediate",
        }

    play = {"label": "▶ Play", "method": "animate", "args": [None, timing(max(150, 4000 // len(frames)))]}
    steps = [{"label": name, "method": "animate", "args": [[name], timing(200)]} for name in frames]
    button = {"type": "buttons", "buttons": [play], "showactive": False, "x": 0, "xanchor": "left", "y": -0.2}
    return figure.update_layout(
        xaxis_range=(low[0], high[0]),
        yaxis_range=(low[1], high[1]),
        margin_b=120,
        legend={"y": 1, "yref": "paper"},
        updatemenus=[button | {"bgcolor": "#DCE9F6", "font_color": "#0B3A63"}],
        sliders=[{"steps": steps, "x": 0.1, "len": 0.9, "y": -0.12, "currentvalue": {"prefix": "Iteration: "}}],
    )
