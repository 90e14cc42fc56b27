"""Columns that stand beside raters' answers and describe no case: further raters, and figures made from the answers."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, groupby

import numpy as np
import pandas as pd
from sklearn.metrics import cohen_kappa_score

from probml_core.errors import InputError
from probml_core.labels.panel import Panel
from probml_core.labels.targets import Targets
from probml_core.tables.arranging import Arranged
from probml_core.tables.column import Column
from probml_core.tables.giveaways import HOLDS_VOTES
from probml_core.tables.labels import Raters
from probml_core.tables.names import GOLD, is_named
from probml_core.tables.roles import arranged, read_labels
from probml_core.tables.setup import Setup
from probml_core.tables.spellings import BRIEF_YES_AND_NO, YES_AND_NO
from probml_core.tables.table import Table

ANOTHER_RATER = "looks like another rater's answers"
TEST_ANSWERS = "holds the right answers to test questions"
SAMPLED_ROWS, MAX_COMPARED, MAX_ANSWERS = 2000, 6, 19
# As kappa. Columns of words that agree less, and of numbers that agree less than the second, are taken for no raters.
AGREEING, AGREEING_NUMBERS = 0.3, 0.5
EXPLAINED = 0.98


def unfit_columns(tables: Arranged, targets: Targets, given: tuple[Table, Setup, Table | None]) -> dict[str, str]:
    """Why some columns cannot be features. `given` is what the tables were arranged from."""
    if targets.panel is None:
        return tables.unfit
    table, setup, second = given
    made = _made_from(targets.panel, tables.table)
    if setup.without_rater or setup.where:
        # The file's own means and counts may have been made from every answer.
        with suppress(InputError):
            whole = arranged(table, replace(setup, without_rater=(), where=()), second)
            made += _made_from(read_labels(whole).targets.panel or targets.panel, whole.table)
    reasons = dict.fromkeys(made, HOLDS_VOTES)
    gold = (column for column in table.columns.values() if is_named(column, GOLD) and _answers(column))
    reasons |= {column.name: TEST_ANSWERS for column in gold}
    if isinstance(setup.label, Raters) and len(setup.label.raters) > 1:
        reasons |= dict.fromkeys(_further_raters(table, [table[name] for name in setup.label.raters]), ANOTHER_RATER)
    return reasons | tables.unfit


def agreeing_columns(columns: Sequence[Column]) -> list[Column]:
    """Raters under their own names: three columns or more with the same few answers, most of which agree.

    Measurements may be on one scale too, so numbers have to stand side by side, after all others.
    """
    runs = [run for run in _runs(columns) if len(run) > 2]
    last_number = [column for column in columns if column.kind == "number"][-1:]
    alike: dict[frozenset[str], list[Column]] = {}
    for column in (column for column in columns if column.kind == "category" and _answers(column)):
        alike.setdefault(_answers(column), []).append(column)
    for found in sorted([*alike.values(), *runs], key=len, reverse=True):
        is_numeric = found[-1].kind == "number"
        if len(found) > 2 and (not is_numeric or found[-1:] == last_number):
            least = AGREEING_NUMBERS if is_numeric else AGREEING
            agreeing = [each for each in found if _agreement_with(each, found[-MAX_COMPARED:]) > least]
            if len(agreeing) > 2:
                # Raters come after the features, so one at the end who agrees with nobody is still a rater.
                return found[found.index(agreeing[0]) :]
    return []


def _further_raters(table: Table, raters: Sequence[Column]) -> list[str]:
    """Columns with the raters' answers that stand among theirs, or next to them and agree with them."""
    found = []
    for run in _runs(list(table.columns.values())):
        places = [place for place, column in enumerate(run) if column in raters]
        if len(places) < 2 or len(places) == len(run):
            continue
        chosen = [run[place] for place in places[:MAX_COMPARED]]
        least = max(AGREEING, 0.7 * np.median([_kappa(*pair) for pair in combinations(chosen, 2)]))
        for place, column in enumerate(run):
            may_be_feature = place < places[0] and _answers(column) <= set(BRIEF_YES_AND_NO)
            is_among = places[0] < place < places[-1]
            if place not in places and (is_among or (not may_be_feature and _agreement_with(column, chosen) > least)):
                found.append(column.name)
    return found


def _runs(columns: Sequence[Column]) -> list[list[Column]]:
    """Neighbouring columns that have much the same few answers."""
    numbers: list[int] = []
    seen = frozenset[str]()
    for column in columns:
        own = _answers(column)
        is_alike = len(own & seen) >= max(2, 0.6 * len(own | seen))
        numbers.append(numbers[-1] if is_alike else len(numbers))
        seen = seen | own if is_alike else own
    runs = groupby(zip(numbers, columns, strict=True), key=lambda pair: pair[0])
    return [[column for _, column in run] for _, run in runs]


def _answers(column: Column) -> frozenset[str]:
    has_few = column.sample.nunique() <= MAX_ANSWERS + 1 and column.n_distinct <= MAX_ANSWERS
    return frozenset(YES_AND_NO.get(level, level) for level in column.levels) if has_few else frozenset()


def _agreement_with(column: Column, others: Sequence[Column]) -> float:
    """With the middle one of the others, or with the better of two."""
    return float(np.quantile([_kappa(column, each) for each in others if each is not column], 0.5, method="higher"))


def _kappa(first: Column, second: Column) -> float:
    """Cohen's, with quadratic weights for numbers."""
    rows = np.flatnonzero(first.is_filled & second.is_filled)[:SAMPLED_ROWS]
    one, other = (each.categories.iloc[rows].replace(YES_AND_NO).tolist() for each in (first, second))
    if len(rows) < 10 or len({*one, *other}) < 2:
        return 0.0
    if first.kind == second.kind == "number" and not (first.odd.any() or second.odd.any()):
        one, other = np.unique([first.values[rows], second.values[rows]], return_inverse=True)[1]
        return float(cohen_kappa_score(one, other, weights="quadratic"))
    return float(cohen_kappa_score(one, other))


def _made_from(panel: Panel, table: Table) -> list[str]:
    """The numeric columns that follow from a case's answers, as their count, mean, median or spread does."""
    rows = np.flatnonzero(panel.counts.sum(axis=1))[:SAMPLED_ROWS]
    numbers = {name: column.values[rows] for name, column in table.columns.items() if column.kind == "number"}
    shares, values = panel.shares[rows], np.array(panel.ratings or range(len(panel.classes)), float)
    spread = np.sqrt((shares @ values**2 - (shares @ values) ** 2).clip(min=0))
    median = (
        values[(shares.cumsum(axis=1) >= 0.5).argmax(axis=1)] + values[(shares.cumsum(axis=1) > 0.5).argmax(axis=1)]
    )
    tallies = [panel.counts[rows], shares] if len(values) <= MAX_ANSWERS else [shares @ values, np.ones(len(rows))]
    design = np.column_stack([*tallies, spread, median, shares.max(axis=1)])
    frame = pd.DataFrame(numbers).dropna(axis=1, thresh=0.9 * len(rows))
    frame = frame.fillna(frame.mean()).loc[:, lambda each: each.nunique() > 2]
    if frame.empty or len(rows) < 3 * np.linalg.matrix_rank(design):
        return []
    residuals = frame - design @ np.linalg.lstsq(design, frame)[0]
    return list(frame.columns[residuals.var() < (1 - EXPLAINED) * frame.var()])
