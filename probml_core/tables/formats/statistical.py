"""SPSS and Stata files, with their value labels and the codes that they declare missing."""

import io
from functools import partial
from typing import Any

import pandas as pd
import pyreadstat
from joblib.externals.loky import ProcessPoolExecutor

from probml_core.tables import limits
from probml_core.tables.formats.cells import spell
from probml_core.wording import counted, listed


def read_statistical(content: bytes, form: str, encoding: str | None) -> tuple[pd.DataFrame, list[str]]:
    """The table in a file of the `form` "sav" or "dta", and notes on it."""
    # Some damaged files crash pyreadstat, so it gets a process of its own.
    try:
        with ProcessPoolExecutor(1, env={"PYTHONFAULTHANDLER": ""}) as pool:
            read: tuple[pd.DataFrame, list[str]] = pool.submit(_read, content, form, encoding).result()
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise ValueError(str(error)) from error
    return read


def _read(content: bytes, form: str, encoding: str | None) -> tuple[pd.DataFrame, list[str]]:
    read = partial(getattr(pyreadstat, f"read_{form}"), encoding=encoding)
    stated = read(io.BytesIO(content), metadataonly=True)[1]
    limits.check_shape(stated.number_rows or 0, stated.number_columns)
    frame, about = read(io.BytesIO(content), user_missing=True, row_limit=limits.most_rows(stated.number_columns) + 1)
    gaps, labelled, value_labels = {}, [], {}
    for name, cells in frame.items():
        is_gap = _is_declared_missing(cells, about)
        if is_gap.any():
            gaps[name] = int(is_gap.sum())
            frame[name] = cells = cells.mask(is_gap).infer_objects()
        if about.readstat_variable_types[name] == "float" and cells.dtype == float:
            frame[name] = cells.astype("float32")
        labels = about.variable_value_labels.get(name, {})
        codes = pd.Series(list(labels), name=name)
        words = {code: labels[code] or spell(code) for code in sorted(codes[~_is_declared_missing(codes, about)])}
        value_labels[name] = {spell(code): word for code, word in words.items()}
        # Where only some values have labels, such as the ends of a scale, the numbers are what counts.
        used = set(cells.dropna().unique()) - {""}
        if used and used <= words.keys():
            frame[name] = cells.map(words)
            labelled.append(name)
    frame.attrs["value labels"] = value_labels
    notes = [f"Used the file's value labels in {listed(labelled)}."] if labelled else []
    if gaps:
        notes.append(f"The file declares {counted(sum(gaps.values()), 'cell')} missing, in {listed(gaps)}.")
    return frame, notes


def _is_declared_missing(cells: pd.Series, about: Any) -> pd.Series:
    """Which cells the file declares missing. Stata's codes, .a to .z, stand as letters among the numbers."""
    is_gap = cells.isin(about.missing_user_values.get(cells.name, []))
    if about.readstat_variable_types[cells.name] != "string" and cells.dtype == object:
        is_gap |= cells.map(lambda value: isinstance(value, str))
    for span in about.missing_ranges.get(cells.name, []):
        is_gap |= cells.between(span["lo"], span["hi"])
    return is_gap
