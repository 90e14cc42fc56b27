"""Showing a figure so that it can be saved, in the format that the visitor chose."""

from typing import Any

import plotly.graph_objects as go
import streamlit as st

from pages.parts.common.settings import kept
from pages.parts.state.workspace import Workspace

KEY = "figure format"
FORMATS = {"png": "PNG, a picture for slides", "svg": "SVG, sharp at any size"}


def choose_figure_format(space: Workspace) -> None:
    help = "A map has *Save* in its menu. Any other figure shows a button in its corner when you point at it."
    kept(space, KEY, "png").show(st.radio, "Save figures as", FORMATS, format_func=FORMATS.__getitem__, help=help)
    if st.context.theme.type == "dark":
        st.caption("They are saved dark, as shown. The report has light ones.")


def figure_format() -> str:
    return str(st.session_state[KEY])


def plot(figure: go.Figure, description: str) -> None:
    saving = {"format": figure_format(), "filename": description, "scale": 3 if figure_format() == "png" else 1}
    config = {"modeBarButtons": [["toImage"]], "toImageButtonOptions": saving, "displaylogo": False}
    st.plotly_chart(figure, config=config, alt=description)


def changing_chart(chart: dict[str, Any], description: str, *, key: str, height: int) -> None:
    """Drawn by ECharts, which updates it in place. Streamlit builds a Plotly chart anew at every change."""
    is_svg = figure_format() == "svg"
    chart = {"animation": False, **(_fit_for_svg(chart) if is_svg else chart)}
    st.echarts_chart(chart, key=key, height=height, renderer="svg" if is_svg else "canvas", alt=description)


def _fit_for_svg(chart: dict[str, Any]) -> dict[str, Any]:
    """ECharts writes the quotation marks of Streamlit's font into the file unescaped, and gives it no background."""
    font = {"fontFamily": "Source Sans, sans-serif"}
    parts = {"legend": chart["legend"] | {"textStyle": font, "pageTextStyle": font}}
    for name in ("xAxis", "yAxis"):
        parts[name] = chart[name] | {"nameTextStyle": font, "axisLabel": chart[name].get("axisLabel", {}) | font}
    background = st.get_option("theme.dark.backgroundColor") if st.context.theme.type == "dark" else "white"
    return chart | parts | {"textStyle": font, "backgroundColor": background}
