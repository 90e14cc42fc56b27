"""Tables on their way out."""

import os
import tempfile
from pathlib import Path

import pandas as pd

FORMULA_START = r"\s*[=+\-@]|[\t\r]"
SIGNED_NUMBER = r"[+-][0-9.,]+(?:[eE][+-]?[0-9]+)? ?%?"


def to_csv(frame: pd.DataFrame) -> bytes:
    """CSV in which no text can become a spreadsheet formula. The byte-order mark tells Excel it is UTF-8."""
    safe = frame.apply(lambda cells: cells if pd.api.types.is_numeric_dtype(cells) else _as_text(cells))
    header = _as_text(pd.Series(frame.columns)).tolist()
    return str(safe.to_csv(index=False, header=header, lineterminator="\r\n")).encode("utf-8-sig")


def write_atomically(path: str | Path, content: bytes) -> None:
    """Replace the file only once all of its new content is on disk."""
    path = Path(path).resolve()
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".probml-") as folder:
        draft = Path(folder, path.name)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)


def _as_text(cells: pd.Series) -> pd.Series:
    text = cells.astype("str").fillna("")
    return text.mask(text.str.match(f"(?:{FORMULA_START})") & ~text.str.fullmatch(SIGNED_NUMBER), "'" + text)
