"""The kinds of column. Each writes down a hidden standard normal number, on which the label depends.

A kind returns its cells, and any fields of `Setup` that it needs. The command's flags follow from those.
"""

import os
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from made_up_cases import picture, reviews, tiny_encoder, zipped

from probml_core.fitted.metric import WIDE


def numbers(hidden, rng):
    return (50 + 10 * hidden).round(2), {}


def categories(hidden, rng):
    return np.array(["low", "middling", "high"])[np.digitize(hidden, [-0.5, 0.5])], {}


def gaps(hidden, rng):
    return np.where(rng.random(len(hidden)) < 0.15, np.nan, hidden.round(3)), {}


COLUMN_KINDS = {"numbers": numbers, "categories": categories, "gaps": gaps}


@cache
def supplies():
    """A folder with a small sentence encoder, and a zip with pictures in forty greys."""
    folder = Path(tempfile.mkdtemp(dir=os.environ["PROBML_CACHE"]))
    tiny_encoder(folder / "encoder")
    rng = np.random.default_rng(0)
    (folder / "greys.zip").write_bytes(zipped({f"{grey}.png": picture(grey / 40, rng) for grey in range(40)}))
    return folder


def spelled(hidden, rng):
    """Text that is read without an encoder, and a date whose season follows the number."""
    days = 365 * rng.integers(3, size=len(hidden)) + (90 + 40 * hidden).round()
    born = (pd.Timestamp("1960-01-01") + pd.to_timedelta(days, "D")).strftime("%d/%m/%Y")
    roles = {"text": ("note",), "text_model": "words", "date": ("born",), "date_order": "dmy"}
    return {"note": reviews(hidden, rng), "born": born}, roles


def embedded(hidden, rng):
    """Text and pictures that go through encoders, and a run of columns that is one vector."""
    greys = [f"{grey:.0f}.png" for grey in (20 + 6 * hidden).clip(0, 39)]
    vectors = {f"e{place}": (hidden + rng.normal(size=len(hidden))).round(3) for place in range(3)}
    roles = {"text": ("note",), "picture": ("scan",), "vector": ("e0..e2",), "picture_model": "pixels"}
    roles |= {"text_model": str(supplies() / "encoder"), "pictures": str(supplies() / "greys.zip")}
    return {"note": reviews(hidden, rng), "scan": greys, **vectors}, roles


def wide(hidden, rng):
    """So many numbers that a metric is a few directions and a diagonal."""
    vectors = (0.5 * hidden[:, None] + rng.normal(size=(len(hidden), WIDE))).round(2)
    return {"e": list(map(str, vectors.tolist()))}, {"vector": ("e",)}


# Further columns, which return several cells each.
CONTENTS = {None: lambda hidden, rng: ({}, {}), "spelled": spelled, "embedded": embedded, "wide": wide}
