"""Curves that grow while work runs."""

import html
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from pages.parts.common.charts import changing_chart
from probml_core.figures.studies import score_range, step_name
from probml_core.figures.style import GREY
from probml_core.methods import METHODS
from probml_core.studies.findings import REFERENCE

THRESHOLD = "Converged below this"


class Curve(NamedTuple):
    name: str
    colour: str
    history: pd.DataFrame


def live_curve(curves: Sequence[Curve], column: str, title: str, threshold: float | None = None) -> None:
    """Draw a curve that grows during training. With a threshold, its scale is logarithmic."""
    series: list[dict[str, Any]] = []
    for name, colour, history in curves:
        points = history.reindex(columns=["iteration", column]).dropna()
        points = points[points[column] > 0] if threshold else points
        line = {"type": "line", "showSymbol": len(points) == 1, "itemStyle": {"color": colour}}
        series.append({"name": name, "data": points.to_numpy().tolist(), **line})
    y_axis: dict[str, Any] = {"type": "value", "scale": True}
    if threshold:
        # A `markLine` would round so small a value to 0, which has no place on this axis.
        last = max(len(curve.history) - 1 for curve in curves)
        dashes = {"symbol": "none", "color": GREY, "lineStyle": {"type": "dashed", "width": 1.5}}
        series.append(
            {"type": "line", "name": THRESHOLD, "data": [[0, threshold], [max(last, 1), threshold]], **dashes}
        )
        y_axis = {"type": "log", "axisLabel": {"formatter": "%.0e"}}
    x_axis = {"type": "value", "name": "Iteration", "minInterval": 1}
    _chart(
        series, [THRESHOLD] if threshold else [], x_axis, {"name": title, **y_axis}, height=210, key=f"curve {column}"
    )


def show_legend(curves: Sequence[Curve]) -> None:
    """Below the chart, where long names can wrap."""
    lines = (f'<div><span style="color: {curve.colour}">━━</span> {html.escape(curve.name)}</div>' for curve in curves)
    st.html(f'<div style="font-size: 0.875rem">{"".join(lines)}</div>')


def study_curves(summary: pd.DataFrame, steps: Sequence[float], x_title: str, y_title: str, key: str) -> None:
    """Each method's mean at each step, inside the band of its interval."""
    series: list[dict[str, Any]] = []
    for name, own in summary.groupby("method"):
        method, points = METHODS[name], own.set_index("x").reindex(steps)
        shared = {"type": "line", "name": method.title, "itemStyle": {"color": method.colour}}
        edge = {
            "stack": name,
            "stackStrategy": "all",
            "symbol": "none",
            "lineStyle": {"opacity": 0},
            "tooltip": {"show": False},
        }
        dash = {"type": "dashed" if name == REFERENCE else "solid"}
        series += [
            shared | {"data": _values(points["mean"]), "symbolSize": 7, "symbol": "circle", "lineStyle": dash},
            shared | edge | {"data": _values(points["low"])},
            shared | edge | {"data": _values(points["high"] - points["low"]), "areaStyle": {"opacity": 0.13}},
        ]
    y_axis: dict[str, Any] = {"type": "value", "name": y_title}
    y_axis["min"], y_axis["max"] = score_range(summary["mean"]) if len(summary) else (0.5, 1)
    # The ends fall between the round values, and would crowd them.
    y_axis["axisLabel"] = {"showMinLabel": False, "showMaxLabel": False}
    x_axis = {"type": "category", "name": x_title, "data": list(map(step_name, steps))}
    _chart(series, list(dict.fromkeys(each["name"] for each in series)), x_axis, y_axis, height=340, key=key)


def _values(column: pd.Series) -> list[float | None]:
    return [None if math.isnan(value) else value for value in column]


def _chart(
    series: list[Any], legend: list[str], x_axis: dict[str, Any], y_axis: dict[str, Any], **options: Any
) -> None:
    chart = {
        "grid": {"left": 62, "right": 16, "top": 34 if legend else 8, "bottom": 42},
        "legend": {"top": 0, "type": "scroll", "data": legend, "show": bool(legend)},
        "tooltip": {"trigger": "axis", "valueFormatter": "%.4g"},
        "xAxis": {"nameLocation": "middle", "nameGap": 26, **x_axis},
        "yAxis": {"nameLocation": "middle", "nameGap": 48, **y_axis},
        "series": series,
    }
    changing_chart(chart, f"{y_axis['name']} against {x_axis['name']}", **options)
