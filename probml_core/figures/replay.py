"""The map in motion, as a fit goes on."""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from probml_core.arrays import Array
from probml_core.figures.maps import Dots, ranges_for, row_map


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
        **ranges_for(*frames.values()),
        margin_b=120,
        legend={"y": 1, "yref": "paper"},
        updatemenus=[button | {"bgcolor": "#DCE9F6", "font_color": "#0B3A63"}],
        sliders=[{"steps": steps, "x": 0.1, "len": 0.9, "y": -0.12, "currentvalue": {"prefix": "Iteration: "}}],
    )
