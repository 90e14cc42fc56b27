"""A numeric column's cells in new rows, each read by itself with the training column's unit and treatment.

A training column is read as a whole, since its cells settle those together. A new row has to give the same result
alone as in any batch.
"""

import re

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.columns.cases import ReadingLog
from probml_core.tables.cell_rules import CellRules
from probml_core.tables.column import Column
from probml_core.tables.formats.cells import MISSING
from probml_core.tables.formats.numerals import (
    NONE,
    QUALIFIED,
    TRUTH_WORDS,
    UNIT,
    Numerals,
    bare_numbers,
    number_inside,
    with_leading_minus,
)
from probml_core.wording import listed, quoted


def read_numbers(column: Column, rules: CellRules, median: float, log: ReadingLog) -> Array:
    """Floats, with NaN for a gap or a refused cell. The training `median` tells what the numbers there were like."""
    unit, treatment = rules.unit, rules.treatment
    if unit != "%" and (plain := bare_numbers(column.cells, column.decimal)) is not None:
        return plain
    cells = column.text.str.normalize("NFKC").str.lower()
    bare, own_units = _without_units(cells)
    bare = bare if treatment else with_leading_minus(bare)
    # Left in, a cap such as 50.0+ would change how another row's 10.0- is read.
    is_cap = bare.str.endswith(("+", "-") if treatment else "+")
    numerals = Numerals.of(bare.mask(is_cap | bare.isin([*TRUTH_WORDS, NONE]), ""))
    values, is_unsettled = numerals.preferring(column.decimal), numerals.ambiguous & (column.decimal is None)
    values = np.where(own_units == "%", np.round(values / 100, 15), values)
    if not unit and median in (0, 0.5, 1):  # Otherwise this was no column of yes and no.
        words = TRUTH_WORDS if treatment else TRUTH_WORDS | {NONE: "0"}
        is_word = cells.isin(list(words)).to_numpy()
        values[is_word] = cells[is_word].map(words).astype(float)

    is_odd = np.isnan(values) & ~cells.isin(MISSING).to_numpy() & ~is_unsettled
    if treatment != "missing":
        is_read = is_odd
        if not treatment:
            is_read = is_odd & cells.str.replace("−", "-").str.fullmatch(f"{QUALIFIED}|{NONE}").to_numpy()
        values[is_read] = number_inside(column.text[is_read], column.decimal)
    is_unreadable = is_odd & np.isnan(values) & (treatment is None)
    if len(odd := column.text[is_odd & ~is_unreadable]):
        log.notes.append(column.describe_odd_cells(treatment or "number", odd))

    clashes = _clashing_units(own_units, values, unit, median)
    is_named = np.isin(own_units, ["", "%", *re.split(r"[\s_()\[\],]", column.name.lower())])
    if not unit and len(stray := column.text[~is_named & ~np.isnan(values)]):
        log.notes.append(
            f"In {quoted(column.name)}, the unit of {listed(stray.unique(), 3)} is ignored, since the training cells "
            "had none. If they were in another unit, convert the number."
        )
    written = f"with {quoted(unit)}" if unit else "without a unit"
    log.refuse(column, is_unreadable, "The model needs numbers there, or yes and no if it was trained on those.")
    log.refuse(
        column, is_unsettled, "That could be a fraction or over a thousand. Choose the decimal mark (`decimal`)."
    )
    log.refuse(column, clashes, f"{quoted(column.name)} was written {written} for training. Write it as it was.")
    return np.where(is_unreadable | is_unsettled | clashes, np.nan, values)


def _without_units(cells: pd.Series) -> tuple[pd.Series, Array]:
    bare = cells.str.replace(rf"(\d)(?: ?%|{UNIT})$", r"\1", regex=True)
    has_unit, units = (bare != cells).to_numpy(), np.full(len(cells), "", dtype=object)
    units[has_unit] = cells[has_unit].str.replace(r"^.*\d ?", "", regex=True)
    units[np.isin(units, list("$€£¥"))] = ""
    return bare, units


def _clashing_units(own_units: Array, values: Array, trained: str, median: float) -> Array:
    # 45% is read as 0.45, which agrees with a bare 0.45 but not with a bare 45.
    if not trained:
        clashes = (own_units == "%") & (abs(median) > 1)
    else:
        too_large = (np.abs(values) > 1) & (trained == "%" and abs(median) <= 1)
        clashes = np.where(own_units == "", too_large, own_units != trained)
    return np.asarray(clashes & ~np.isnan(values))
