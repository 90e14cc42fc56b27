"""The cells of a data frame or a Parquet file that hold a list of numbers or a picture."""

import io
from contextlib import suppress

import numpy as np
import pandas as pd
from PIL import Image

from probml_core.embedding.pictures import name_for
from probml_core.tables.vectors import written


def from_objects(values: pd.Series) -> tuple[pd.Series, dict[str, bytes]]:
    """Lists written out in full, and for pictures their names, with their files by those names. Others stay."""
    if values.dtype.kind not in "OV" or isinstance(values.dtype, pd.StringDtype | pd.CategoricalDtype):
        return values, {}
    some = values.dropna().head(20).tolist()
    if some and all(isinstance(each, list | tuple | np.ndarray) for each in some):
        with suppress(TypeError, ValueError):
            if not any(isinstance(item, str) for each in some for item in each[:1]):
                return values.astype(object).map(written, "ignore"), {}
    if not any(name_for(_content(each)) for each in some):
        return values, {}
    contents = [_content(each) for each in values]
    names = [
        name_for(own) or (f"row {row}.png" if own else "") for row, own in zip(values.index, contents, strict=True)
    ]
    return pd.Series(names, values.index), {name: own for name, own in zip(names, contents, strict=True) if name}


def _content(cell: object) -> bytes:
    """Hugging Face's data sets hold a picture as a record of its bytes and its path."""
    if isinstance(cell, Image.Image):
        buffer = io.BytesIO()
        cell.save(buffer, "PNG")
        return buffer.getvalue()
    content = cell.get("bytes") if isinstance(cell, dict) else cell
    return content if isinstance(content, bytes) else b""
