"""The look that all figures share. Every colour here is legible on a light and on a dark background."""

import html
from functools import cache
from typing import Any

import plotly.graph_objects as go
from plotly.colors import sample_colorscale

PROBABILITY_SCALE = [(0.0, "#1F6FC5"), (0.5, "#B5B1AC"), (1.0, "#E8590C")]
SERIES = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#9467BD", "#B8A900")
# The second blue comes late, or both ends of a five-point scale would be blue.
CLASS_COLOURS = (*SERIES[:4], *SERIES[5:], SERIES[4], "#8C564B", "#17BECF", "#E7298A", "#66A61E")
BLUE, ORANGE, GREEN, PINK = SERIES[:4]
GREY = "#8A8F98"
N_SHADES = 32


@cache
def shades(*colours: str) -> list[str]:
    return list(sample_colorscale(list(colours), N_SHADES))


def text(value: object) -> str:
    """Users' text for a title, a legend or a hover label, where Plotly would otherwise render tags."""
    return html.escape(str(value), quote=False)


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def new_figure(x_title: str, y_title: str, height: int = 320, /, **layout: Any) -> go.Figure:
    # Plotly would write 0.0004 as "400µ".
    axis = {"automargin": True, "zeroline": False, "exponentformat": "none", "separatethousands": True}
    shared = {
        "template": "none",
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.0, "x": 0},
        "xaxis": {"title": {"text": text(x_title)}, **axis},
        "yaxis": {"title": {"text": text(y_title)}, **axis},
    }
    return go.Figure(layout=shared).update_layout(**layout)
