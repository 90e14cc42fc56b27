"""Which columns should not be features, and why."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.tables.labels import Labels
from probml_core.tables.table import Column, plain_name

UNUSABLE = {"date": "holds dates", "text": "holds free text or ids", "empty": "is empty"}
ID_NAME = r"(.* )?(id|uid|uuid|mrn|identifier|index)|id .*|unnamed: 0|row|no\.?|nr\.?|#"
SUBJECT_NAME = r"(patient|subject|participant|person|household|respondent|case|record)( ?(id|no\.?|number|code))?"
RATER_NAME = r"(rater|reader|radiologist|pathologist|annotator|judge|reviewer|expert|observer|vote|dr\.?)(\d+| \w+)"
TRUTH_NAME = r"truth|ground truth|true (class|label|diagnosis|outcome)|gold standard|target|label|class|outcome"
VOTE_NAME = r"((n|num|number of|positive|negative|total|yes|no) )?(votes|raters|readers|ratings)( \w+)?"
MAX_SCREENED_ROWS = 20_000


def is_named(column: Column, pattern: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|-", " ", column.name)
    return bool(re.fullmatch(pattern, plain_name(spaced)))


def looks_like_id(column: Column) -> bool:
    values = column.values[~np.isnan(column.values)]
    if (values % 1).any():
        return False
    counts_up = len(values) >= 10 and bool((np.diff(values) == 1).all())
    # A body mass index or a deprivation index repeats its values.
    named = is_named(column, ID_NAME) and (not is_named(column, ".* index") or column.n_distinct == len(column.text))
    return counts_up or named or (is_named(column, SUBJECT_NAME) and column.n_distinct > 20)


def screen(columns: Iterable[Column], labels: Labels) -> dict[str, str]:
    """Reasons to leave columns out, each worded to follow the column's name."""
    rows = np.flatnonzero(~np.isnan(labels.values))
    if labels.groups is None:
        rows = rows[:: -(-len(rows) // MAX_SCREENED_ROWS)]
    groups = None if labels.groups is None else pd.factorize(labels.groups[rows])[0]
    reasons, two_valued = {}, {}
    for column in columns:
        is_number = column.kind == "number"
        values = column.values[rows] if is_number else _codes(column, rows)
        if column.kind in UNUSABLE:
            reasons[column.name] = UNUSABLE[column.kind]
        elif looks_like_id(column):
            reasons[column.name] = "looks like an id"
        elif column.n_distinct == 1 and (column.text != "").all():
            reasons[column.name] = "has one value only"
        elif is_named(column, f"{TRUTH_NAME}|{VOTE_NAME}") or (is_named(column, RATER_NAME) and column.n_distinct < 12):
            reasons[column.name] = "is named like a vote or a true class, which would give the label away"
        elif _gives_away(values, is_number, labels.values[rows], groups):
            reasons[column.name] = "follows the label so closely that it would give it away"
        elif pd.Series(values).nunique() == 2:
            two_valued[column.name] = values == np.nanmax(values), np.isnan(values)
    return reasons | dict.fromkeys(_summands(two_valued, labels.values[rows]), "is one of the votes behind the label")


def _codes(column: Column, rows: Array) -> Array:
    if column.kind != "category":
        return np.full(len(rows), np.nan)
    cells = column.categories.iloc[rows]
    return np.where(cells == "", np.nan, cells.factorize()[0])


def _gives_away(values: Array, is_number: bool, labels: Array, groups: Array | None) -> bool:
    known = ~np.isnan(values)
    if known.sum() < 20 or np.ptp(values[known]) == 0 or np.ptp(labels[known]) == 0:
        return False
    column, label = pd.Series(values[known]), pd.Series(labels[known])
    spans = label.groupby(column).agg(["min", "max"]).sort_values(["min", "max"])
    # A class cut from the label: its values cover stretches of the label that do not overlap.
    if len(spans) <= 5 and (spans["max"].to_numpy()[:-1] < spans["min"].to_numpy()[1:]).all():
        return True
    if groups is not None and len(spans) == 2:
        means = (column == column.max()).groupby(groups[known]).transform("mean")
        return bool(min(np.abs(means - label).mean(), np.abs(1 - means - label).mean()) < 0.01)
    return is_number and max(abs(column.corr(label)), abs(column.rank().corr(label.rank()))) >= 0.98


def _summands(two_valued: dict[str, tuple[Array, Array]], labels: Array) -> list[str]:
    """The two-valued columns of which the label is, give or take a blank, exactly a weighted sum."""
    if not 2 <= len(two_valued) <= min(200, len(labels) // 5):
        return []
    values, blanks = (np.array(part).T for part in zip(*two_valued.values(), strict=True))
    complete = ~blanks.any(axis=1)
    if complete.sum() < 5 * len(two_valued):
        return []
    design = np.column_stack([values[complete], np.ones(complete.sum())])
    slopes = np.linalg.lstsq(design, labels[complete])[0]
    exact = np.abs(design @ slopes - labels[complete]).max() < 0.011
    return [name for name, slope in zip(two_valued, slopes[:-1], strict=True) if exact and abs(slope) > 0.02]
