"""What map.js draws."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.figures.maps import Dots
from probml_core.figures.style import GREEN, GREY, N_SHADES, shades, translucent
from probml_core.inspection.regions import Region

SYMBOLS = {"circle": "○", "square": "□", "star": "☆"}
MAX_POINTS, MAX_MARKS = 4000, 1500
OPACITIES = (1.0, 0.75, 0.5, 0.3)


class Mark(NamedTuple):
    """Outlines round some rows. Without a colour they take that of the text."""

    name: str
    rows: Array
    shape: str
    colour: str | None
    radius: int


def case_marks(row: int, nearest: Array) -> list[Mark]:
    return [Mark("Its nearest", nearest, "circle", GREEN, 6), Mark("This case", np.array([row]), "star", None, 9)]


def map_data(
    points: Array,
    dots: Dots,
    titles: tuple[str, str],
    marks: Sequence[Mark] = (),
    *,
    description: str,
    regions: Sequence[Region] = (),
    note: str = "",
    focus: Array | tuple[()] = (),
    arrows: pd.DataFrame | None = None,
    frames: Mapping[str, Array] | None = None,
) -> dict[str, Any]:
    """The last mark is the chosen row, and the one before it its neighbours. Rows outside any `focus` are dimmed.

    `points` may have more rows than `dots`, for new cases. `frames` hold other places for the shown rows, to play.
    All of it is plain lists, but for the data frame under "dots".
    """
    marks = [mark._replace(rows=mark.rows[:MAX_MARKS]) for mark in marks if len(mark.rows)]
    framed = np.vstack(list(frames.values())) if frames else points[dots.shown]
    notes = [note] if note else []
    if len(dots.shown) < len(dots.ids):
        notes.append(f"A random {len(dots.shown):,} of {len(dots.ids):,} cases")
    # A marked row is drawn even if it is not in the sample, so that a click on it finds it.
    rows = np.unique(np.concatenate([dots.shown, *(mark.rows[mark.rows < len(dots.ids)] for mark in marks)]))
    dots, shown = replace(dots, shown=rows), points[rows]
    colours, palette, legend = _colours(dots)
    legend += [{"name": mark.name, "symbol": SYMBOLS[mark.shape], "colour": mark.colour} for mark in marks]
    if dots.held_out.any():
        legend.append({"name": "Not learned from", "symbol": "◆", "colour": GREY})
    tips = []
    if arrows is not None:
        ends = arrows.sort_values("x") * np.percentile(np.abs(shown), 98) / (arrows.abs().max().max() or 1)
        tips = [{"name": name[:30], "tip": tip} for name, *tip in ends.itertuples()]
    table = {
        "row": rows.astype(np.int32),
        "x": shown[:, 0],
        "y": shown[:, 1],
        "colour": colours.astype(np.uint8),
        "heldOut": dots.held_out[rows],
        "dimmed": ~np.isin(rows, focus) & bool(len(focus)),
        "id": list(map(str, dots.ids[rows].tolist())),
        "words": dots.describe(rows),
    }
    return {
        "description": description,
        "frames": [{"name": name, "points": each.round(4).tolist()} for name, each in (frames or {}).items()],
        "bounds": np.column_stack([framed.min(axis=0), framed.max(axis=0)]).tolist(),
        "titles": titles,
        "dots": pd.DataFrame(table),
        "radius": 3.5 if len(rows) < 700 else 2.6 if len(rows) < 3000 else 2,
        "palette": palette,
        "marks": [{**mark._asdict(), "rows": None, "points": points[mark.rows].tolist()} for mark in marks],
        "regions": [region._asdict() for region in regions],
        "arrows": tips,
        "legend": legend + [{"name": each, "symbol": ""} for each in notes],
    }


def _colours(dots: Dots) -> tuple[Array, list[str], list[dict[str, Any]]]:
    """Each shown row's place in a palette, the palette, and the legend."""
    values = dots.colours.iloc[dots.shown]
    legend: list[dict[str, Any]]
    if dots.is_numeric:
        scale, low, high = dots.colour_scale()
        palette = shades(*(colour for _, colour in scale))
        places = np.round(((values.to_numpy(float) - low) / (high - low or 1)).clip(0, 1) * (N_SHADES - 1))
        ends = dots.naming.ends if dots.naming else (f"{low:.3g}", f"{high:.3g}")
        name = "" if dots.colour_name.lower() == ends[1].lower() else dots.colour_name
        legend = [{"name": name[:60], "ramp": palette, "ends": [end[:40] for end in ends]}]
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
