"""The features of a training table. Each column is read as a whole, since its cells settle their rules together."""

from dataclasses import replace

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.embedding.hub import WORDS, Medium
from probml_core.errors import InputError
from probml_core.tables.cell_rules import CellRules
from probml_core.tables.column import Column
from probml_core.tables.dates import as_seconds, may_start_with_the_year, open_cells, order_shown, orders_of
from probml_core.tables.embedded import embedded_cells, embedder_for, picture_problems
from probml_core.tables.limits import MAX_EMBEDDED_ROWS, MAX_LEVELS, check_shape
from probml_core.tables.missing_codes import meant_for
from probml_core.tables.setup import Setup
from probml_core.tables.table import Table
from probml_core.tables.vectors import lengths_of, read_vectors
from probml_core.wording import counted, listed, quoted

MAX_LISTED_PICTURES = 20


def read_features(
    table: Table, columns: list[Column], setup: Setup, notes: list[str]
) -> tuple[pd.DataFrame, dict[str, CellRules]]:
    """The values with their gaps, and how each column was read. What there is to say is added to the notes."""
    if not columns:
        raise InputError("No column is left to be a feature. Choose at least one that describes the rows.")
    treatments, kinds = table.by_column(setup.treat), setup.kinds
    features, rules = {}, {}
    for column in columns:
        name, treatment = column.name, treatments.get(column)
        missing = tuple(meant_for(column, table, setup.missing).values())
        rules[name] = CellRules(treatment, column.unit if column.kind == "number" else "", missing)
        if name in kinds:
            features[name], own = READERS[kinds[name]](column, setup, notes)
            rules[name] = replace(own, missing=missing)
        elif column.kind == "number" and treatment != "category":
            features[name] = column.numbers(treatment)
            if column.odd.any():
                notes.append(column.describe_odd_cells(treatment))
        else:
            features[name] = column.categories_with_minus.array
    frame = pd.DataFrame(features, copy=False)
    _check_plain(frame.drop(columns=[name for name in frame if name in kinds]), notes)
    for name in (name for name in frame if name in kinds and rules[name].content != "words"):
        if n_gaps := int(frame[name].isna().sum()):
            notes.append(f"{counted(n_gaps, 'row lacks', 'rows lack')} {quoted(name)}, which is taken to be average.")
    return frame, rules


def _check_plain(frame: pd.DataFrame, notes: list[str]) -> None:
    levels = frame.select_dtypes("str").nunique()
    for name, count in levels[levels > MAX_LEVELS].items():
        notes.append(
            f"{quoted(name)} has {count:,} categories, which would make fitting slow. Only the commonest, fewer than "
            f"{MAX_LEVELS}, are kept apart, and the rest are pooled as one."
        )
    width = frame.shape[1] - len(levels) + int(levels.clip(upper=MAX_LEVELS).sum())
    check_shape(len(frame), width, "That is with a column for each level of a category. Leave some columns out.")
    if len(gaps := frame.columns[frame.isna().any().to_numpy(bool)]):
        cells = counted(int(frame.isna().sum().sum()), "missing number")
        notes.append(f"Filled {cells} with the training rows' median, in {listed(gaps)}.")


def _dates(column: Column, setup: Setup, notes: list[str]) -> tuple[Array, CellRules]:
    name, orders, order = quoted(column.name), orders_of(column), order_shown(column) or setup.date_order
    if "dmy" in orders and "mdy" in orders:
        day_first, month_first = (_first(column, orders == each) for each in ("dmy", "mdy"))
        raise InputError(f"In {name}, {day_first} has its day first, and {month_first} its month. Write them alike.")
    if order is None and (is_open := open_cells(column)).any():
        other = "year" if may_start_with_the_year(column) else "month"
        raise InputError(
            f"In {name}, {_first(column, is_open)} may have its day or its {other} first, and no cell settles "
            "that. Say which (`date_order`)."
        )
    seconds = as_seconds(column, order)
    if np.isnan(seconds).all():
        raise InputError(f"{name} holds no dates. Write them as 2020-03-04, or leave the column out.")
    if (is_odd := np.isnan(seconds) & column.is_filled).any():
        cells = counted(int(is_odd.sum()), "cell that is", "cells that are")
        notes.append(f"{name} has {cells} no date, first {_first(column, is_odd)}.")
    return seconds, CellRules(content="date", date_order=order)


def _vectors(column: Column, setup: Setup, notes: list[str]) -> tuple[Array, CellRules]:
    name, (vectors, problems) = quoted(column.name), read_vectors(column)
    if (is_odd := problems != "").any():
        raise InputError(f"In {name}, {_first(column, is_odd)} {problems[is_odd][0]}.")
    lengths = lengths_of(vectors)
    if not lengths.any():
        raise InputError(f"{name} is blank. Leave it out.")
    usual = int(np.bincount(lengths[lengths > 0]).argmax())
    if (is_uneven := ~np.isin(lengths, (0, usual))).any():
        raise InputError(
            f"The lists in {name} are of uneven length: most have {counted(usual, 'number')}, and row "
            f"{column.cells.index[is_uneven][0]} has {lengths[is_uneven][0]:,}. Give every row as many, or a blank."
        )
    check_shape(len(vectors), usual, f"That is with a column for each number in {name}. Keep fewer.")
    return vectors, CellRules(content="vector", length=usual)


def _texts(column: Column, setup: Setup, notes: list[str]) -> tuple[Array, CellRules]:
    if setup.text_model != WORDS:
        return _embedded(column, "text", setup.text_model)
    _check_length(column)
    return column.text.where(column.is_filled, "").array, CellRules(content="words")


def _pictures(column: Column, setup: Setup, notes: list[str]) -> tuple[Array, CellRules]:
    vectors, rules = _embedded(column, "picture", setup.picture_model)
    problems = picture_problems(column, vectors)
    found = [
        f"In {quoted(column.name)}, {counted(len(cells), 'picture')} cannot be used, as each {problem}: "
        f"{listed(cells, MAX_LISTED_PICTURES)}."
        for problem, cells in column.text[problems != ""].groupby(problems[problems != ""])
    ]
    if pd.isna(vectors).all():
        raise InputError(f"{' '.join(found)} Check the names, and the zip or folder (`pictures`).")
    notes += found
    return vectors, rules


def _embedded(column: Column, medium: Medium, model: str | None) -> tuple[Array, CellRules]:
    _check_length(column)
    embedder = embedder_for(column, medium, model)
    vectors = embedded_cells(column, embedder)
    return vectors, CellRules(content=medium, embedder=embedder, length=int(lengths_of(vectors).max()))


def _check_length(column: Column) -> None:
    if not column.is_filled.any():
        raise InputError(f"{quoted(column.name)} is blank. Leave it out.")
    if len(column.cells) > MAX_EMBEDDED_ROWS:
        raise InputError(f"With text or pictures, the limit is {MAX_EMBEDDED_ROWS:,} rows. Keep fewer.")


def _first(column: Column, marked: Array) -> str:
    return f"{quoted(column.text[marked].iloc[0], 40)} in row {column.cells.index[marked][0]}"


READERS = {"date": _dates, "vector": _vectors, "text": _texts, "picture": _pictures}
