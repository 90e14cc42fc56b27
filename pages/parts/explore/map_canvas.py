"""The Explore page's map. Streamlit rebuilds a Plotly chart at every click, which takes seconds and loses the zoom."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import streamlit as st
from plotly.colors import sample_colorscale

from pages.parts.common.charts import figure_format
from pages.parts.state.workspace import Workspace
from probml_core.arrays import Array
from probml_core.figures.maps import Dots
from probml_core.figures.style import GREY, translucent

FILES = "map_canvas.html", "map_canvas.css", "map_canvas.js", "map_saving.js"
HTML, CSS, *SCRIPTS = (Path(__file__).with_name(name).read_text(encoding="utf-8") for name in FILES)
SYMBOLS = {"circle": "○", "square": "□", "star": "☆"}
MAX_MARKS = 1500
N_SHADES = 32
OPACITIES = (1.0, 0.75, 0.5, 0.3)


class Mark(NamedTuple):
    """Outlines round some rows. Without a colour they take that of the text."""

    name: str
    rows: Array
    shape: str
    colour: str | None
    radius: int


class Actions(NamedTuple):
    """`on_click` gets a row, and `on_lasso` the outline's corners in the map's coordinates."""

    on_click: Callable[[int], None]
    on_lasso: Callable[[Array], None]


def map_canvas(
    points: Array,
    dots: Dots,
    titles: tuple[str, str],
    marks: Sequence[Mark] = (),
    *,
    key: str,
    description: str,
    focus: Array | tuple[()] = (),
    arrows: pd.DataFrame | None = None,
    actions: Actions | None = None,
    frames: Mapping[str, Array] | None = None,
) -> None:
    """The last mark is the chosen row, and the one before it its neighbours. Rows outside any `focus` are dimmed.

    `points` may have more rows than `dots`, for new cases. `frames` hold other places for the shown rows, to play.
    """
    marks = [mark._replace(rows=mark.rows[:MAX_MARKS]) for mark in marks if len(mark.rows)]
    framed = np.vstack(list(frames.values()) if frames else [points[dots.shown], points[len(dots.ids) :]])
    bounds = np.column_stack([framed.min(axis=0), framed.max(axis=0)]).tolist()
    # A marked row is drawn even if it is not in the sample, so that a click on it finds it.
    rows = np.unique(np.concatenate([dots.shown, *(mark.rows[mark.rows < len(dots.ids)] for mark in marks)]))
    dots, shown = replace(dots, shown=rows), points[rows]
    colours, palette, legend = _colours(dots)
    legend += [{"name": "Held out", "symbol": "◆", "colour": GREY}]
    legend += [{"name": mark.name, "symbol": SYMBOLS[mark.shape], "colour": mark.colour} for mark in marks]
    tips = []
    if arrows is not None:
        ends = arrows.sort_values("x") * np.percentile(np.abs(shown), 98) / (arrows.abs().max().max() or 1)
        tips = [{"name": name[:30], "tip": tip} for name, *tip in ends.itertuples()]
    # A table travels as Arrow, several times as fast as lists in JSON.
    table = pa.table(
        {
            "row": rows.astype(np.int32),
            "x": shown[:, 0],
            "y": shown[:, 1],
            "colour": colours.astype(np.uint8),
            "heldOut": dots.held_out[rows],
            "dimmed": ~np.isin(rows, focus) & bool(len(focus)),
            "id": list(map(str, dots.ids[rows].tolist())),
            "words": dots.describe(rows),
        }
    )
    data = {
        "description": description,
        "format": figure_format(),
        "canSelect": actions is not None,
        "frames": [{"name": name, "points": each.round(4).tolist()} for name, each in (frames or {}).items()],
        "bounds": bounds,
        "titles": titles,
        "dots": table,
        "radius": 3.5 if len(rows) < 700 else 2.6 if len(rows) < 3000 else 2,
        "palette": palette,
        "marks": [{**mark._asdict(), "rows": None, "points": points[mark.rows].tolist()} for mark in marks],
        "arrows": tips,
        "legend": legend,
    }

    def clicked() -> None:
        if actions and (row := st.session_state[key].get("row")) is not None:
            actions.on_click(int(row))

    def lassoed() -> None:
        if actions and (corners := st.session_state[key].get("lasso")):
            actions.on_lasso(np.array(corners, dtype=float))

    component = st.components.v2.component("map_canvas", html=HTML, css=CSS, js="".join(SCRIPTS))
    component(data=data, key=key, on_row_change=clicked, on_lasso_change=lassoed)


def share_faces(space: Workspace, dots: Dots) -> None:
    """Give the page's maps the faces for their tips. Sent apart, they are cached, and do not travel with each click."""
    faces, rows = space.dataset.faces, dots.shown

    def by_row() -> str:
        drawn = zip(faces.captions(rows), faces.thumbnails(rows), strict=True)
        return json.dumps(dict(zip(rows.tolist(), drawn, strict=True)) if faces.columns else {})

    script = "export default ({ data }) => { window.probmlFaces = JSON.parse(data.faces); };"
    st.components.v2.component("faces", js=script)(data={"faces": space.remember("faces", faces, by_row)})


@cache
def _shades(*colours: str) -> list[str]:
    return sample_colorscale(list(colours), N_SHADES)


def _colours(dots: Dots) -> tuple[Array, list[str], list[dict[str, Any]]]:
    """Each shown row's place in a palette, the palette, and the legend."""
    values = dots.colours.iloc[dots.shown]
    legend: list[dict[str, Any]]
    if dots.is_numeric:
        scale, low, high = dots.colour_scale()
        palette = _shades(*(colour for _, colour in scale))
        places = np.round(((values.to_numpy(float) - low) / (high - low or 1)).clip(0, 1) * (N_SHADES - 1))
        legend = [{"name": dots.colour_name[:40], "ramp": palette, "ends": [f"{low:.3g}", f"{high:.3g}"]}]
    else:
        levels = dots.level_colours()
        palette = [*levels.values(), GREY]
        places = values.astype(object).map({level: place for place, level in enumerate(levels)}).fillna(len(levels))
        named = {**levels, **({"Others": GREY} if (places[values.notna()] == len(levels)).any() else {})}
        legend = [{"name": str(name)[:40], "symbol": "●", "colour": colour} for name, colour in named.items()]
        if dots.sureness is not None:
            places += len(palette) * np.round((1 - dots.strengths(dots.shown)) * (len(OPACITIES) - 1))
            palette = [translucent(colour, opacity) for opacity in OPACITIES for colour in palette]
            legend.append({"name": "Paler when unsure", "symbol": "●", "colour": translucent(GREY, OPACITIES[-1])})
    missing = translucent(GREY, 0.4)
    if values.isna().any():
        legend.append({"name": "No value", "symbol": "●", "colour": missing})
    return np.where(values.isna(), len(palette), places).astype(int), [*palette, missing], legend
