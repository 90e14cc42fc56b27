"""Rows on a two-dimensional map."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from probml_core.arrays import Array
from probml_core.figures.style import GREY, PROBABILITY_SCALE, SERIES, new_figure, text, translucent

MAX_POINTS = 6000
WEBGL_POINTS = 1500
CLASS_NAMES = {0: "Negative", 1: "Positive"}
NUMBER_SCALE = [(0.0, "#7B52AB"), (0.5, "#21918C"), (1.0, "#D9C400")]


@dataclass(frozen=True, eq=False)
class Dots:
    """What a map shows of each row of the dataset, and `shown`, the rows that it plots.

    If `focus` lists any rows, the others are dimmed.
    """

    shown: Array
    ids: Array
    held_out: Array
    colour_name: str
    colours: pd.Series
    is_probability: bool = False
    focus: Array = field(default_factory=lambda: np.empty(0, int))


def rows_to_plot(n_rows: int, most: int = MAX_POINTS) -> Array:
    return np.sort(np.random.default_rng(0).permutation(n_rows)[:most])


def row_map(points: Array, dots: Dots, axis_titles: tuple[str, str], height: int = 430) -> go.Figure:
    """Each point's `customdata` is its row, which is how a selection names it."""
    legend = {"itemsizing": "constant", "y": 0, "yref": "container", "yanchor": "bottom"}
    figure = new_figure(*axis_titles, height, yaxis_scaleanchor="x", legend=legend, showlegend=True)
    colours = dots.colours.iloc[dots.shown]
    missing = colours.isna().to_numpy()
    if pd.api.types.is_numeric_dtype(colours):
        low, high = (0, 1) if dots.is_probability else colours.quantile([0.01, 0.99])
        scale = PROBABILITY_SCALE if dots.is_probability else NUMBER_SCALE
        figure.update_layout(
            coloraxis={"colorscale": scale, "cmin": low, "cmax": high, "colorbar": _bar(dots.colour_name)}
        )
        _add_dots(figure, points, dots, ~missing, "", None)
    else:
        commonest = sorted(colours.value_counts().index[: len(SERIES)])
        _add_dots(figure, points, dots, ~missing & ~colours.isin(commonest).to_numpy(), "Others", GREY)
        for level, colour in zip(commonest, SERIES, strict=False):
            _add_dots(figure, points, dots, (colours == level).to_numpy(), str(level)[:40], colour)
    _add_dots(figure, points, dots, missing, "No value", translucent(GREY, 0.4))
    if dots.held_out.any():
        key = {"color": GREY, "symbol": "diamond"}
        figure.add_scatter(x=[None], y=[None], mode="markers", marker=key, name="Held out")
    return figure


def axis_titles(kept: Array) -> tuple[str, str]:
    first, second = (f"{share:.1%}" if min(share, 1 - share) < 0.02 else f"{share:.0%}" for share in kept)
    return f"First axis ({first} of the distance)", f"Second axis ({second})"


def _bar(name: str) -> dict[str, Any]:
    return {"title": {"text": text(name[:40]), "side": "right"}, "thickness": 10, "outlinewidth": 0}


def _add_dots(figure: go.Figure, points: Array, dots: Dots, chosen: Array, name: str, colour: str | None) -> None:
    """A trace for each symbol and opacity, since Plotly is slow with either given point by point."""
    scatter = go.Scattergl if len(dots.shown) > WEBGL_POINTS else go.Scatter
    size = 7 if len(dots.shown) < 700 else 5 if len(dots.shown) < 3000 else 4
    candidates = pd.Series(dots.shown[chosen])
    in_focus = candidates.isin(dots.focus) | (len(dots.focus) == 0)
    parts = list(candidates.groupby([in_focus, ~dots.held_out[candidates]]))
    for place, ((is_in_focus, is_training), part) in enumerate(parts, 1):
        rows = part.to_numpy()
        values, (x, y) = dots.colours.iloc[rows], points[rows].T.astype(np.float32)
        marker: dict[str, Any] = (
            {"color": colour} if colour else {"color": values.to_numpy(np.float32), "coloraxis": "coloraxis"}
        )
        marker |= {
            "symbol": "circle" if is_training else "diamond",
            "size": size + (not is_training),
            "opacity": 0.8 if is_in_focus else 0.15,
        }
        shown = (text(value) if colour else f"{value:.4g}" for value in values.astype(object).fillna("none"))
        lines = [
            f"<b>{text(key)}</b><br>{text(dots.colour_name)}: {value}"
            for key, value in zip(dots.ids[rows], shown, strict=True)
        ]
        hover = {"text": np.array(lines, dtype=object), "hoverinfo": "text", "customdata": rows.astype(np.int32)}
        legend = {"name": text(name), "legendgroup": text(name), "showlegend": bool(name) and place == len(parts)}
        figure.add_trace(scatter(x=x, y=y, mode="markers", marker=marker, **hover, **legend))


def binned_map(points: Array, labels: Array, name: str, titles: tuple[str, str], least: int = 5) -> go.Figure:
    """The mean label in square cells, without any cell of under `least` rows: a map that shows no single row."""
    side = np.ptp(np.percentile(points, [1, 99], axis=0), axis=0).max() / 16 or 1.0
    cells = pd.Series(labels).groupby(list(np.round(points / side).T)).agg(["mean", "count"])
    cells = cells[cells["count"] >= least]
    x, y = (cells.index.get_level_values(axis) * side for axis in (0, 1))
    colours = {"color": cells["mean"], "colorscale": PROBABILITY_SCALE, "cmin": 0, "cmax": 1, "colorbar": _bar(name)}
    marker = {"symbol": "square", "size": 13, **colours}
    return new_figure(*titles, 380, yaxis_scaleanchor="x").add_scatter(
        x=x, y=y, mode="markers", marker=marker, hoverinfo="skip"
    )
