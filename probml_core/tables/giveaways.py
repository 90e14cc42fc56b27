"""Columns that would give the label away."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.feature_selection import r_regression

from probml_core.arrays import Array
from probml_core.labels.shares import GroupShares
from probml_core.labels.targets import Targets
from probml_core.tables.texts import CommonWords

MIN_ROWS = 12
MAX_ANSWERS = 7
# A label may have been written with two decimals.
ROUNDING = 0.011
MAX_TELLING_WORDS = 3
# The correlation from which words do not merely go with a class, but state it.
STATED = 0.95
HOLDS_VOTES = "holds votes from which the label was worked out"


def find_giveaways(columns: Mapping[str, Array], numeric: Collection[str], targets: Targets) -> dict[str, str]:
    """A reason for each such column, from labelled rows. Those that are not `numeric` hold codes of categories."""
    groups = np.unique(targets.cases, return_inverse=True)[1] if isinstance(targets, GroupShares) else None
    reasons, few_valued, counts = {}, {}, {}
    for name, values in columns.items():
        if _follows(values, name in numeric, targets.labels, groups):
            reasons[name] = "follows the label so closely that it would give it away"
        elif _follows(values, name in numeric, targets.truth, None):
            reasons[name] = "is a copy of the true class"
        else:
            if np.isfinite(pd.unique(values[:1000])).sum() <= MAX_ANSWERS:
                few_valued[name] = values
            if name in numeric and not np.nansum(values % 1):
                counts[name] = values
    votes = [*_summands(few_valued, targets.labels), *_ratios(counts, targets.labels)]
    return reasons | dict.fromkeys(votes, HOLDS_VOTES)


def telling_words(words: CommonWords, rows: Array, targets: Targets) -> list[str]:
    """A few words or pairs of them by which alone these rows' texts tell their class, true or likeliest, or none."""
    classes = [targets.truth, 1.0 * (targets.labels > 0.5)] if targets.labels_each_row else [targets.truth]
    for own in classes:
        known = ~np.isnan(own)
        for side in (own[known], 1 - own[known]):
            if min(side.sum(), (1 - side).sum()) >= MIN_ROWS / 2 and (found := _naming(words, rows[known], side)):
                return found
    return []


def _naming(words: CommonWords, rows: Array, is_of_class: Array) -> list[str]:
    """Take the word that best marks the class among the rows that have none so far, until those words mark it."""
    found: list[str] = []
    is_marked = np.zeros(len(rows), bool)
    while len(found) < MAX_TELLING_WORDS and len(words.words) and not is_marked.all():
        best = int(words.correlations(rows[~is_marked], is_of_class[~is_marked]).argmax())
        found.append(str(words.words[best]))
        is_marked |= words.present[rows][:, [best]].toarray()[:, 0] > 0
        if _correlation(is_marked, is_of_class) >= STATED:
            return found
    return []


def has_telling_place(vectors: Array, targets: Targets) -> bool:
    """Whether one of the vectors' numbers follows the label or the true class."""
    for labels in (targets.labels, targets.truth):
        known = ~np.isnan(vectors[:, 0]) & ~np.isnan(labels)
        if known.sum() >= MIN_ROWS:
            best = np.abs(r_regression(vectors[known], labels[known])).argmax()
            if _follows(vectors[:, best].astype(float), True, labels, None):
                return True
    return False


def _follows(values: Array, is_number: bool, labels: Array, groups: Array | None) -> bool:
    known = ~np.isnan(values) & ~np.isnan(labels)
    values, labels = values[known], labels[known]
    if len(values) < MIN_ROWS or np.ptp(values) == 0 or np.ptp(labels) == 0:
        return False
    levels = pd.unique(values)
    if len(levels) <= 5 and _is_cut_from([labels[values == level] for level in levels]):
        return True
    if groups is not None and len(levels) == 2:
        groups = groups[known]
        means = np.bincount(groups, values == levels.max())[groups] / np.bincount(groups)[groups]
        return bool(min(np.abs(means - labels).mean(), np.abs(1 - means - labels).mean()) < 0.01)
    # Ranking is slow, and a few hundred rows are enough to rule most columns out.
    few = slice(None, None, len(values) // 500 + 1)
    may_rise_with_it = not abs(_correlation(_ranks(values[few]), _ranks(labels[few]))) < 0.8
    return is_number and (
        _correlate(values, labels) or (may_rise_with_it and _correlate(rankdata(values), rankdata(labels)))
    )


def _is_cut_from(labels_by_level: list[Array]) -> bool:
    """Whether the levels cover stretches of the label that do not overlap."""
    spans = np.array(sorted((labels.min(), labels.max()) for labels in labels_by_level))
    return bool((spans[:-1, 1] < spans[1:, 0]).all())


def _correlate(first: Array, second: Array) -> bool:
    return abs(_correlation(first, second)) >= 0.98


def _correlation(first: Array, second: Array) -> float:
    first, second = first - first.mean(), second - second.mean()
    with np.errstate(all="ignore"):
        return float(first @ second / np.sqrt(first @ first) / np.sqrt(second @ second))


def _ranks(values: Array) -> Array:
    """Twice the mean ranks. On a few hundred values, SciPy's take ten times as long."""
    ordered = np.sort(values)
    return np.asarray(ordered.searchsorted(values) + ordered.searchsorted(values, "right"))


def _summands(columns: dict[str, Array], labels: Array) -> list[str]:
    """The few-valued columns of which the label is exactly a sum, with any weight for each answer."""
    complete = pd.DataFrame({name: values[:2000] for name, values in columns.items()}).dropna()
    dummies = [values[:, None] == np.unique(values)[1:] for values in complete.to_numpy().T]
    sources = np.repeat(list(complete), [part.shape[1] for part in dummies])
    if not 2 <= len(sources) <= min(200, len(complete) // 5):
        return []
    design, target = np.column_stack([*dummies, np.ones(len(complete))]), labels[complete.index]
    slopes = np.linalg.lstsq(design, target)[0]
    is_exact = np.abs(design @ slopes - target).max() < ROUNDING
    return sources[np.abs(slopes[:-1]) > 0.02].tolist() if is_exact else []


def _ratios(counts: dict[str, Array], labels: Array) -> list[str]:
    """Two counts whose a / b or a / (a + b) is the label."""
    names, labels = list(counts)[:60], labels[:200]
    if len(names) < 2 or np.ptp(labels) <= 0.1:
        return []
    others = np.array([counts[name][:200] for name in names])
    for place, own in enumerate(others):
        with np.errstate(all="ignore"):
            gaps = np.abs([own / others - labels, own / (own + others) - labels])
        fits = np.mean(gaps < ROUNDING, axis=2).max(axis=0) > 0.97
        fits[place] = False
        if fits.any():
            return [names[place], names[fits.argmax()]]
    return []
