"""A fit's curves, drawn with ECharts because Streamlit blanks a Plotly chart at every update."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from probml_core.figures.style import GREY


class Curve(NamedTuple):
    name: str
    colour: str
    history: pd.DataFrame


def live_curve(curves: Sequence[Curve], column: str, title: str, threshold: float | None = None) -> None:
    """With a threshold, the scale is logarithmic."""
    series: list[dict[str, Any]] = []
    for name, colour, history in curves:
        points = history.reindex(columns=["iteration", column]).dropna()
        points = points[points[column] > 0] if threshold else points
        line = {"type": "line", "showSymbol": len(points) == 1, "itemStyle": {"color": colour}}
        series.append({"name": name, "data": points.to_numpy().tolist(), **line})
    y_axis: dict[str, Any] = {"type": "value", "scale": True}
    if threshold:
        label = {"formatter": "Converged below this", "position": "insideStartTop", "color": GREY}
        mark = {"symbol": "none", "data": [{"yAxis": threshold}], "label": label, "lineStyle": {"color": GREY}}
        # Its one invisible point keeps the threshold inside the axis.
        series.append(
            {
                "type": "line",
                "data": [[0, threshold / 2]],
                "symbol": "none",
                "markLine": mark,
                "tooltip": {"show": False},
            }
        )
        y_axis = {"type": "log", "axisLabel": {"formatter": "%.0e"}}
    centred = {"nameLocation": "middle"}
    chart = {
        "animation": False,
        "grid": {"left": 62, "right": 16, "top": 34, "bottom": 42},
        "legend": {"top": 0, "type": "scroll", "show": len(curves) > 1},
        "tooltip": {"trigger": "axis", "valueFormatter": "%.4g"},
        "xAxis": {"type": "value", "name": "Iteration", "nameGap": 26, "minInterval": 1, **centred},
        "yAxis": {"name": title, "nameGap": 48, **centred, **y_axis},
        "series": series,
    }
    st.echarts_chart(chart, height=250, key=f"curve {column}", alt=f"{title} at each iteration")
