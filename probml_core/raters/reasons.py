"""Which values and words go with disagreement, beyond what a case's mean rating implies.

Each half of the cases proposes a few, and only the other half's figures count.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.preprocessing import SplineTransformer

from probml_core.arrays import Array
from probml_core.labels.panel import Panel
from probml_core.progress import checkpoint
from probml_core.raters.agreement import disagreement
from probml_core.raters.resampling import halves, mean_and_error
from probml_core.tables.dataset import Dataset
from probml_core.tables.texts import CommonWords
from probml_core.tables.vectors import as_matrix
from probml_core.wording import quoted

MIN_CASES, MAX_CASES = 60, 20_000
# On either side of a marker, in each half.
MIN_MARKED = 10
N_PROPOSED = 5
FALSE_ALARMS = 0.05
# A smaller share of the mean disagreement is not worth a mention.
LEAST_EXCESS = 0.1
MAX_LEVELS = 100


class Reason(NamedTuple):
    """Where a column is as these `words` say, two answers lie further apart by the `excess`, on held-out cases."""

    column: str
    words: str
    excess: float
    low: float
    high: float
    n_cases: int


class Markers(NamedTuple):
    """Things that may be true of a case's column, and a sparse matrix of shape (n_cases, n_markers) that says where."""

    column: str
    words: list[str]
    present: sparse.csc_array
    are_alternatives: bool = True


def find_reasons(panel: Panel, dataset: Dataset) -> list[Reason] | None:
    """The surest first, or None if too few cases have two answers."""
    has_two = panel.counts.sum(axis=1)[dataset.order] > 1
    rows = np.random.default_rng(0).permutation(dataset.order[has_two])[:MAX_CASES]
    if len(rows) < MIN_CASES or len(panel.classes) < 2:
        return None
    gaps, excess = _disagreement(panel, rows)
    groups = dataset.targets.cv_groups[rows]
    is_first, plain = halves(groups), list(_markers(dataset, rows))
    found: dict[tuple[str, str], tuple[float, Reason]] = {}
    for proposing in (is_first, ~is_first):
        markers = [*plain, *_learned_markers(dataset, rows, excess, proposing)]
        for own, place in _proposed(markers, excess, proposing):
            marked = own.present[:, [place]].toarray()[~proposing, 0] > 0
            gap, error = _gap(excess[~proposing], marked, groups[~proposing])
            freedom = min(len(np.unique(groups[~proposing][side])) for side in (marked, ~marked)) - 1
            needed, reach = stats.t.isf([FALSE_ALARMS / (2 * N_PROPOSED), 0.025], max(1, freedom)) * error
            key = own.column, "" if own.are_alternatives else own.words[place]
            if gap > max(needed, LEAST_EXCESS * gaps.mean()) and key not in found:
                reason = Reason(own.column, own.words[place], gap, gap - reach, gap + reach, int(marked.sum()))
                found[key] = gap / error, reason
    return [reason for _, reason in sorted(found.values(), reverse=True)]


def has_middle(panel: Panel) -> bool:
    """Whether raters can agree on a middling answer. With a choice of classes, only a split vote is middling."""
    return panel.scale is not None and len(panel.scale) > 2


def _disagreement(panel: Panel, rows: Array) -> tuple[Array, Array]:
    """The mean gap between two of a case's answers, and what is left of it once their mean is allowed for."""
    if panel.scale is None or not has_middle(panel):
        gaps = disagreement(panel)[rows]
        return gaps, gaps - gaps.mean()
    gaps = disagreement(panel)[rows] * np.ptp(panel.scale)
    curves = SplineTransformer(n_knots=6).fit_transform(panel.shares[rows] @ panel.scale[:, None])
    return gaps, gaps - LinearRegression().fit(curves, gaps).predict(curves)


def _proposed(markers: list[Markers], excess: Array, proposing: Array) -> list[tuple[Markers, int]]:
    """Those that correlate most with the excess, and of a column's alternatives only one."""
    scored = []
    for own in markers:
        counts = own.present[proposing].sum(axis=0)
        held_out = own.present.sum(axis=0) - counts
        sides = [counts, proposing.sum() - counts, held_out, np.sum(~proposing) - held_out]
        ties = CommonWords(np.empty(0), own.present).correlations(np.flatnonzero(proposing), excess[proposing])
        ties = np.where(np.min(sides, axis=0) >= MIN_MARKED, ties, 0)
        best = np.argsort(-ties, kind="stable")[: 1 if own.are_alternatives else N_PROPOSED]
        scored += [(ties[place], own, int(place)) for place in best if ties[place] > 0]
    return [(own, place) for _, own, place in sorted(scored, key=lambda each: -each[0])[:N_PROPOSED]]


def _gap(values: Array, marked: Array, groups: Array) -> tuple[float, float]:
    """The marked cases' mean less the others', and the larger of its plain and its robust standard error."""
    inside, outside = (mean_and_error(values[side], groups[side]) for side in (marked, ~marked))
    plain = values.std() * np.sqrt(1 / marked.sum() + 1 / np.sum(~marked))
    return inside[0] - outside[0], max(plain, np.hypot(inside[1], outside[1]), 1e-12)


def _markers(dataset: Dataset, rows: Array) -> Iterator[Markers]:
    kinds = dataset.setup.kinds
    for name, values in dataset.features.iloc[rows].items():
        checkpoint()
        if values.isna().all():
            continue
        if kinds.get(name) == "text":
            texts = dataset.table[name].text.iloc[rows]
            common, lengths = CommonWords.of(texts), texts.str.len()
            yield Markers(name, [f"has {quoted(word)}" for word in common.words], common.present.tocsc(), False)
            yield _as_markers(name, {f"{words} characters long": own for words, own in _ends(lengths).items()})
        elif kinds.get(name) == "date":
            days = pd.to_datetime(values, unit="s", errors="coerce")
            marks = _levels(days.dt.month_name(), "is in {}".format) | _levels(days.dt.day_name(), "is a {}".format)
            early, late = days.quantile([1 / 3, 2 / 3])
            marks |= {f"is before {early:%Y-%m-%d}": days < early, f"is after {late:%Y-%m-%d}": days > late}
            yield _as_markers(name, marks)
        elif name not in kinds and pd.api.types.is_numeric_dtype(values):
            yield _as_markers(name, _ends(values) | {"is blank": values.isna()})
        elif name not in kinds:
            yield _as_markers(name, _levels(values, lambda level: f"is {quoted(level) if level else 'blank'}"))


def _learned_markers(dataset: Dataset, rows: Array, excess: Array, proposing: Array) -> Iterator[Markers]:
    """A vector or a picture has no value to name. The third of them are marked that are most like the disputed ones."""
    for name in (name for name in (*dataset.setup.vector, *dataset.setup.picture) if name in dataset.features):
        vectors = pd.DataFrame(as_matrix(dataset.candidates[name].iloc[rows]))
        X = (vectors - vectors.mean()).fillna(0).to_numpy()
        ridge = RidgeCV(np.sum(X.var(axis=0) + 1e-12) * np.logspace(-1, 3, 5)).fit(X[proposing], excess[proposing])
        predicted = pd.Series(ridge.predict(X))
        yield _as_markers(name, {"is like that of other disputed cases": predicted > predicted.quantile(2 / 3)})


def _ends(values: pd.Series) -> dict[str, pd.Series]:
    """The lowest and the highest third, those between, and the outermost tenths."""
    ends = values.quantile([0.1, 1 / 3, 2 / 3, 0.9], interpolation="nearest")
    digits = 2 - int(np.floor(np.log10(values.std()))) if values.std() > 0 else 0
    lowest, low, high, highest = ends.round(max(0, digits - 1)) if values.nunique() > MAX_LEVELS else ends
    marks = {f"is {end:,.6g} or less": values <= end for end in (low, lowest)}
    marks |= {f"is {end:,.6g} or more": values >= end for end in (high, highest)}
    return marks | {f"is between {low:,.6g} and {high:,.6g}": values.between(low, high, "neither")}


def _levels(values: pd.Series, describe: Callable[[str], str]) -> dict[str, pd.Series]:
    return {describe(level): values == level for level in sorted(values.value_counts().index[:MAX_LEVELS])}


def _as_markers(column: str, marks: dict[str, pd.Series]) -> Markers:
    return Markers(column, list(marks), sparse.csc_array(np.column_stack(list(marks.values())), dtype=float))
