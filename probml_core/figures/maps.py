"""Rows on a two-dimensional map."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from probml_core.arrays import Array
from probml_core.figures.style import CLASS_COLOURS, GREY, PROBABILITY_SCALE, new_figure, text, translucent
from probml_core.labels.arrays import is_known
from probml_core.labels.naming import Naming
from probml_core.labels.targets import TWO_CLASSES

NUMBER_SCALE = [(0.0, "#7B52AB"), (0.5, "#21918C"), (1.0, "#D9C400")]


@dataclass(frozen=True, eq=False)
class Dots:
    """What a map shows of each row of the dataset, and `shown`, the rows that it plots.

    Where `colours` are likeliest classes, `sureness` is their probability. Where they are labels, `naming` says them.
    """

    shown: Array
    ids: Array
    held_out: Array
    colour_name: str = ""
    colours: pd.Series = field(default_factory=pd.Series)
    naming: Naming | None = None
    sureness: Array | None = None

    def of_labels(self, name: str, labels: Array, naming: Naming) -> Self:
        """A copy that is coloured by the label as one number, or by the likeliest of classes that have no order."""
        if not naming.is_unordered:
            return replace(self, colour_name=name, colours=pd.Series(naming.numbers(labels)), naming=naming)
        likeliest = as_classes(np.where(is_known(labels), labels.argmax(axis=1), np.nan), naming)
        return replace(self, colour_name=name, colours=likeliest, sureness=labels.max(axis=1))

    def strengths(self, rows: Array) -> Array:
        """How sure each row's class is: from 0 where every class is as likely, to 1 where one is certain."""
        if self.sureness is None:
            return np.ones(len(rows))
        even = 1 / len(self.colours.cat.categories)
        return np.asarray(np.nan_to_num((self.sureness[rows] - even) / (1 - even), nan=1).clip(0, 1))

    @property
    def is_numeric(self) -> bool:
        return bool(pd.api.types.is_numeric_dtype(self.colours))

    def colour_scale(self) -> tuple[list[tuple[float, str]], float, float]:
        """The colour scale for numbers, and the values at its two ends."""
        if self.naming:
            return PROBABILITY_SCALE, self.naming.values[0], self.naming.values[-1]
        low, high = self.colours.quantile([0.01, 0.99])
        return NUMBER_SCALE, low, high

    def level_colours(self) -> dict[Any, str]:
        """A colour for each of the commonest categories."""
        commonest = self.colours.value_counts().index[: len(CLASS_COLOURS)].sort_values()
        return dict(zip(commonest, CLASS_COLOURS, strict=False))

    def describe(self, rows: Array) -> list[str]:
        values = self.colours.iloc[rows]
        as_number = self.naming.amount if self.naming else "{:.4g}".format
        shown = values.map(as_number, "ignore").tolist() if self.is_numeric else values.tolist()
        if self.sureness is not None:
            shown = [f"{value} ({sure:.0%})" for value, sure in zip(shown, self.sureness[rows].tolist(), strict=True)]
        known = zip(shown, values.notna().tolist(), strict=True)
        return [f"{self.colour_name}: {value if is_there else 'none'}" for value, is_there in known]


def as_classes(numbers: Array, naming: Naming) -> pd.Series:
    names = naming.classes or (naming.ends if len(set(naming.ends)) == 2 else TWO_CLASSES)
    return pd.Series(pd.Categorical.from_codes(np.nan_to_num(numbers, nan=-1).astype(int), names))


def row_map(points: Array, dots: Dots, axis_titles: tuple[str, str], height: int = 430) -> go.Figure:
    """A scatter plot of up to about 1,500 rows. Each point's `customdata` is its row."""
    legend = {"itemsizing": "constant", "y": 0, "yref": "container", "yanchor": "bottom"}
    figure = new_figure(*axis_titles, height, yaxis_scaleanchor="x", legend=legend, showlegend=True)
    colours = dots.colours.iloc[dots.shown]
    missing = colours.isna().to_numpy()
    if dots.is_numeric:
        scale, low, high = dots.colour_scale()
        figure.update_layout(
            coloraxis={"colorscale": scale, "cmin": low, "cmax": high, "colorbar": _bar(dots.colour_name)}
        )
        _add_dots(figure, points, dots, ~missing, "", None)
    else:
        levels = dots.level_colours()
        _add_dots(figure, points, dots, ~missing & ~colours.isin(list(levels)).to_numpy(), "Others", GREY)
        for level, colour in levels.items():
            _add_dots(figure, points, dots, (colours == level).to_numpy(), str(level)[:40], colour)
    _add_dots(figure, points, dots, missing, "No value", translucent(GREY, 0.4))
    if dots.held_out.any():
        key = {"color": GREY, "symbol": "diamond"}
        figure.add_scatter(x=[None], y=[None], mode="markers", marker=key, name="Held out")
    return figure


def ranges_for(*maps: Array) -> dict[str, Any]:
    """A layout that shows several maps at one scale, apart from their farthest outliers."""
    low, high = np.percentile(np.vstack(maps), [0.1, 99.9], axis=0)
    across, up = np.column_stack([low - 0.05 * (high - low), high + 0.05 * (high - low)]).tolist()
    return {"xaxis_range": across, "yaxis_range": up}


def _bar(name: str) -> dict[str, Any]:
    return {"title": {"text": text(name[:40]), "side": "right"}, "thickness": 10, "outlinewidth": 0}


def _add_dots(figure: go.Figure, points: Array, dots: Dots, chosen: Array, name: str, colour: str | None) -> None:
    """A trace for each symbol, since Plotly is slow with symbols given point by point."""
    size = 7 if len(dots.shown) < 700 else 5
    candidates = pd.Series(dots.shown[chosen])
    parts = list(candidates.groupby(~dots.held_out[candidates]))
    for place, (is_training, part) in enumerate(parts, 1):
        rows = part.to_numpy()
        x, y = points[rows].T.astype(np.float32)
        marker: dict[str, Any] = {"symbol": "circle" if is_training else "diamond", "size": size, "opacity": 0.8}
        if dots.sureness is not None:
            marker["opacity"] = 0.25 + 0.65 * dots.strengths(rows)
        if colour:
            marker["color"] = colour
        else:
            marker |= {"color": dots.colours.iloc[rows].to_numpy(), "coloraxis": "coloraxis"}
        lines = [
            f"<b>{text(key)}</b><br>{text(words)}"
            for key, words in zip(dots.ids[rows], dots.describe(rows), strict=True)
        ]
        hover = {"text": np.array(lines, dtype=object), "hoverinfo": "text", "customdata": rows.astype(np.int32)}
        legend = {"name": text(name), "legendgroup": text(name), "showlegend": bool(name) and place == len(parts)}
        figure.add_scatter(x=x, y=y, mode="markers", marker=marker, **hover, **legend)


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
