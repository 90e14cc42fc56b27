"""The form for a new case: a field for each column, and a past case's values to start from."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from probml_core.columns.block import Block
from probml_core.columns.category import OTHER, CategoryBlock
from probml_core.tables.dates import DAY

N_SLIDER_STEPS = 40
KINDS = {"words": "text", "vector": "text"}


def field_of(block: Block, values: pd.Series, meanings: Mapping[str, str]) -> dict[str, Any]:
    """`values` are those of the past cases, as the block reads them."""
    field: dict[str, Any] = {"name": block.name, "meaning": meanings.get(block.name, ""), "range": ""}
    if isinstance(block, CategoryBlock):
        return field | {"kind": "category", "options": [level for level in block.levels if level not in ("", OTHER)]}
    if (content := block.rules.content) not in (None, "date"):
        return field | {"kind": KINDS.get(content, content)}
    known = values.dropna() if values.notna().any() else pd.Series([0.0])
    low, high = float(known.min()), float(known.max())
    if content == "date":
        kind = "datetime-local" if (known % DAY).any() else "date"
        return field | {"kind": kind, "range": " to ".join(_as_time(end)[:10] for end in (low, high))}
    step = 10.0 ** np.floor(np.log10((high - low or 1) / N_SLIDER_STEPS))
    step = max(1.0, step) if (known % 1 == 0).all() else step
    ends = np.floor(low / step) * step, np.ceil(high / step) * step
    slider = {"min": f"{ends[0]:.12g}", "max": f"{ends[1]:.12g}", "step": f"{step:.12g}"}
    reach = " to ".join(f"{end:.0f}" if abs(end) >= 1000 else f"{end:.4g}" for end in (low, high))
    return field | {"kind": "number", "range": reach, "slider": slider}


def inputs_of(field: Mapping[str, Any], values: pd.Series) -> list[Any]:
    """Numbers, categories or dates, as that field holds them. A gap is None."""
    if field["kind"] in ("date", "datetime-local"):
        values = values.map(lambda seconds: _as_time(seconds)[: 10 if field["kind"] == "date" else None], "ignore")
    return list(values.astype(object).where(values.notna(), None))


def _as_time(seconds: float) -> str:
    return str(np.datetime64(int(seconds), "s"))
