"""Which columns should not be features, and why."""

import re
from collections.abc import Iterable
from itertools import permutations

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
TRUTH_NAME += r"|(final )?(diagnosis|biopsy|histology|pathology)( result)?"
VOTE_NAME = r"((n|num|number of|positive|negative|total|yes|no) )?(votes|raters|readers|ratings)( \w+)?"
MAX_SCREENED_ROWS = 20_000
MAX_ANSWERS = 7
# A label may have been written with two decimals.
ROUNDING = 0.011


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


def repeated_subject(columns: Iterable[Column]) -> str | None:
    """A column that names a patient or the like, some of whom have several rows."""
    subjects = (column for column in columns if is_named(column, SUBJECT_NAME))
    return next((column.name for column in subjects if 10 < column.n_distinct < (column.text != "").sum()), None)


def screen(columns: Iterable[Column], labels: Labels) -> dict[str, str]:
    """Reasons to leave columns out, each worded to follow the column's name."""
    rows = np.flatnonzero(~np.isnan(labels.values))
    if labels.groups is None:
        rows = rows[:: -(-len(rows) // MAX_SCREENED_ROWS)]
    groups = None if labels.groups is None else pd.factorize(labels.groups[rows])[0]
    reasons, few_valued, counts = {}, {}, {}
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
        elif labels.truth is not None and _gives_away(values, is_number, labels.truth[rows], None):
            reasons[column.name] = "is a copy of the true class"
        else:
            if pd.Series(values[:1000]).nunique() <= MAX_ANSWERS:
                few_valued[column.name] = values
            if is_number and not np.nansum(values % 1):
                counts[column.name] = values
    votes = [*_summands(few_valued, labels.values[rows]), *_ratios(counts, labels.values[rows])]
    return reasons | dict.fromkeys(votes, "holds votes from which the label was worked out")


def _codes(column: Column, rows: Array) -> Array:
    if column.kind != "category":
        return np.full(len(rows), np.nan)
    cells = column.categories.iloc[rows]
    return np.where(cells == "", np.nan, cells.factorize()[0])


def _gives_away(values: Array, is_number: bool, labels: Array, groups: Array | None) -> bool:
    known = ~np.isnan(values) & ~np.isnan(labels)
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


def _summands(columns: dict[str, Array], labels: Array) -> list[str]:
    """The few-valued columns of which the label is exactly a sum, with any weight for each answer."""
    complete = pd.DataFrame(columns).head(2000).dropna()
    dummies = [pd.get_dummies(complete[name], drop_first=True).to_numpy(float) for name in complete]
    sources = np.repeat(list(complete), [part.shape[1] for part in dummies])
    if not 2 <= len(sources) <= min(200, len(complete) // 5):
        return []
    design, target = np.column_stack([*dummies, np.ones(len(complete))]), labels[complete.index]
    slopes = np.linalg.lstsq(design, target)[0]
    return sources[np.abs(slopes[:-1]) > 0.02].tolist() if np.abs(design @ slopes - target).max() < ROUNDING else []


def _ratios(counts: dict[str, Array], labels: Array) -> list[str]:
    """Two counts whose a / b or a / (a + b) is the label."""
    for (first, a), (second, b) in permutations([(name, values[:200]) for name, values in counts.items()][:60], 2):
        with np.errstate(all="ignore"):
            gaps = np.abs([a / b - labels[:200], a / (a + b) - labels[:200]])
        if np.ptp(labels[:200]) > 0.1 and np.mean(gaps < ROUNDING, axis=1).max() > 0.97:
            return [first, second]
    return []
