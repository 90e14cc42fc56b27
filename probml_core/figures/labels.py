"""The labels themselves, and what noise does to them."""

import math
from collections.abc import Sequence
from itertools import cycle

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from probml_core.arrays import Array
from probml_core.figures.style import BLUE, CLASS_COLOURS, GREY, ORANGE, PROBABILITY_SCALE, new_figure, text
from probml_core.labels.naming import Naming

# Bins are centred on twentieths, so that the usual vote shares fall in the middle of one.
CENTRES = np.linspace(0, 1, 21)
LABEL_RANGE = (-0.04, 1.04)
# A browser takes most of a second to draw a thousand dots.
MAX_POINTS = 300
PER_ROW = 5
NEAR = "%{y:,} near %{x:.2f}<extra></extra>"


def _counts(labels: Array) -> Array:
    return np.bincount(np.round(labels[~np.isnan(labels)] * 20).astype(int), minlength=21)


def _class_histograms(labels: Array, name: str, unit: str, classes: Sequence[str]) -> go.Figure:
    n_rows = math.ceil(len(classes) / PER_ROW)
    n_columns = math.ceil(len(classes) / n_rows)
    titles = [text(each[:20]) for each in classes]
    figure = new_figure("", "", 70 + 130 * n_rows, showlegend=False, bargap=0.08, margin={"t": 25, "l": 65, "b": 55})
    grid = {
        "subplot_titles": titles,
        "x_title": text(name),
        "y_title": text(unit),
        "shared_xaxes": True,
        "shared_yaxes": "all",
    }
    figure.set_subplots(n_rows, n_columns, **grid).update_annotations(font_size=13)
    for place, (own, colour) in enumerate(zip(labels.T, cycle(CLASS_COLOURS))):
        bars = go.Bar(x=CENTRES, y=_counts(own), marker_color=colour, hovertemplate=NEAR)
        figure.add_trace(bars, place // n_columns + 1, place % n_columns + 1)
    return figure.update_xaxes(range=LABEL_RANGE, tickvals=[0, 0.5, 1])


def label_histogram(labels: Array, naming: Naming, unit: str, height: int = 260) -> go.Figure:
    if naming.is_unordered:
        return _class_histograms(labels, naming.title, unit, naming.classes)
    colours = {"color": CENTRES, "colorscale": PROBABILITY_SCALE, "cmin": 0, "cmax": 1}
    bars = go.Bar(x=naming.at_level(CENTRES), y=_counts(naming.levels(labels)), marker=colours, hovertemplate=NEAR)
    axis = {"range": naming.at_level(np.array(LABEL_RANGE)), "tickformat": "" if naming.is_on_a_scale else ".0%"}
    return new_figure(naming.title, unit, height, bargap=0.08).update_xaxes(axis).add_trace(bars)


def noise_histogram(changes: pd.DataFrame, name: str, unit: str) -> go.Figure:
    figure = new_figure(name, unit, xaxis_range=LABEL_RANGE, bargap=0.15)
    for column, colour in (("before", GREY), ("after", BLUE)):
        figure.add_bar(x=CENTRES, y=_counts(changes[column].to_numpy()), name=column.title(), marker_color=colour)
    return figure


def noise_scatter(changes: pd.DataFrame, name: str, threshold: float) -> go.Figure:
    ranges = {"xaxis_range": LABEL_RANGE, "yaxis_range": LABEL_RANGE}
    figure = new_figure(f"{name} before", f"{name} after", showlegend=True, **ranges)
    shown = changes.sample(min(len(changes), MAX_POINTS), random_state=0)
    for crossed, title, colour in ((False, "Stayed on its side", GREY), (True, "Crossed the threshold", ORANGE)):
        points = shown[shown["crossed"] == crossed]
        marker = {"color": colour, "size": 6, "opacity": 0.55}
        figure.add_scatter(x=points["before"], y=points["after"], mode="markers", name=title, marker=marker)
    line = {"color": GREY, "dash": "dot", "width": 1}
    return figure.add_hline(threshold, line=line).add_vline(threshold, line=line)


def feature_scatter(before: Array, after: Array, x_title: str, y_title: str) -> go.Figure:
    marker = {"color": BLUE, "size": 5, "opacity": 0.5}
    step = math.ceil(len(before) / MAX_POINTS)
    return new_figure(x_title, y_title).add_scatter(x=before[::step], y=after[::step], mode="markers", marker=marker)
