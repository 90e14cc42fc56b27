"""Rows on a two-dimensional map."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from probml_core.arrays import Array
from probml_core.figures.style import GREY, PROBABILITY_SCALE, SERIES, new_figure, text

MAX_POINTS = 6000
WEBGL_POINTS = 1500
NUMBER_SCALE = [(0.0, "#7B52AB"), (0.5, "#21918C"), (1.0, "#D9C400")]


@dataclass(frozen=True, eq=False)
class Dots:
    """What a map shows of each row of the dataset, and `shown`, the rows that it plots."""

    shown: Array
    ids: Array
    held_out: Array
    colour_name: str
    colours: pd.Series
    is_probability: bool = False


def rows_to_plot(n_rows: int, most: int = MAX_POINTS) -> Array:
    return np.sort(np.random.default_rng(0).permutation(n_rows)[:most])


def row_map(points: Array, dots: Dots, axis_titles: tuple[str, str], height: int = 430) -> go.Figure:
    """Each point's `customdata` is its row, which is how a selection names it."""
    legend = {"itemsizing": "constant"}
    figure = new_figure(*axis_titles, height, yaxis_scaleanchor="x", legend=legend, showlegend=True)
    colours = dots.colours.iloc[dots.shown]
    missing = colours.isna().to_numpy()
    if pd.api.types.is_numeric_dtype(colours):
        low, high = (0, 1) if dots.is_probability else colours.quantile([0.01, 0.99])
        bar = {"title": {"text": text(dots.colour_name), "side": "right"}, "thickness": 10, "outlinewidth": 0}
        scale = PROBABILITY_SCALE if dots.is_probability else NUMBER_SCALE
        figure.update_layout(coloraxis={"colorscale": scale, "cmin": low, "cmax": high, "colorbar": bar})
        _add_dots(
            figure, points, dots, ~missing, None, {"color": colours.to_numpy()[~missing], "coloraxis": "coloraxis"}
        )
    else:
        commonest = sorted(colours.value_counts().index[: len(SERIES)])
        _add_dots(figure, points, dots, ~missing & ~colours.isin(commonest).to_numpy(), "Others", {"color": GREY})
        for level, colour in zip(commonest, SERIES, strict=False):
            _add_dots(figure, points, dots, (colours == level).to_numpy(), str(level), {"color": colour})
    _add_dots(figure, points, dots, missing, "No value", {"color": GREY, "opacity": 0.35})
    if dots.held_out.any():
        key = {"color": GREY, "symbol": "diamond"}
        figure.add_scatter(x=[None], y=[None], mode="markers", marker=key, name="Held out")
    return figure


def axis_titles(kept: Array) -> tuple[str, str]:
    return f"First axis ({kept[0]:.0%} of the distance)", f"Second axis ({kept[1]:.0%})"


def _add_dots(
    figure: go.Figure, points: Array, dots: Dots, chosen: Array, name: str | None, marker: dict[str, Any]
) -> None:
    rows = dots.shown[chosen]
    if not len(rows):
        return
    held_out, values = dots.held_out[rows], dots.colours.iloc[rows]
    shown = values.map("{:.4g}".format) if pd.api.types.is_numeric_dtype(values) else values.astype(object).map(text)
    colour_name = text(dots.colour_name)
    lines = [
        f"<b>{text(name)}</b><br>{colour_name}: {value}"
        for name, value in zip(dots.ids[rows], shown.where(values.notna(), "none"), strict=True)
    ]
    hover = {"text": np.array(lines, dtype=object), "hoverinfo": "text", "customdata": rows.astype(np.int32)}
    size = 7 if len(dots.shown) < 700 else 5 if len(dots.shown) < 3000 else 4
    # Symbol 0 is a circle and 2 a diamond.
    look = {"symbol": 2 * held_out.astype(int), "size": size + held_out, "opacity": 0.8, "line": {"width": 0}, **marker}
    scatter = go.Scattergl if len(dots.shown) > WEBGL_POINTS else go.Scatter
    x, y = points[rows].T.astype(np.float32)
    figure.add_trace(scatter(x=x, y=y, mode="markers", marker=look, name=text(name), showlegend=bool(name), **hover))


def binned_map(points: Array, labels: Array, name: str, titles: tuple[str, str], least: int = 5) -> go.Figure:
    """The mean label in square cells, without any cell of under `least` rows: a map that shows no single row."""
    side = np.ptp(np.percentile(points, [1, 99], axis=0), axis=0).max() / 16 or 1.0
    cells = pd.Series(labels).groupby(list(np.round(points / side).T)).agg(["mean", "count"])
    cells = cells[cells["count"] >= least]
    x, y = (cells.index.get_level_values(axis) * side for axis in (0, 1))
    bar = {"title": {"text": text(name), "side": "right"}, "thickness": 10, "outlinewidth": 0}
    colours = {"color": cells["mean"], "colorscale": PROBABILITY_SCALE, "cmin": 0, "cmax": 1, "colorbar": bar}
    marker = {"symbol": "square", "size": 13, **colours}
    return new_figure(*titles, 380, yaxis_scaleanchor="x").add_scatter(
        x=x, y=y, mode="markers", marker=marker, hoverinfo="skip"
    )
