"""Teaching a learned metric with answers about pairs of a split's rows.

Several experts' answers are pooled. Their neighbourhoods are not merged as Comdi does, since that method is patented.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.evaluation.rows import Rows
from probml_core.fitted.metric import Mahalanobis, Metric
from probml_core.learners.feedback import FeedbackML
from probml_core.teaching.answers import Pair
from probml_core.teaching.course import AnswerByAnswer, Forecast
from probml_core.wording import counted, joined, quoted

# In shares of the mean distance.
LEAST_RISE = 0.02
LEAST_DISAGREEMENT = 0.15
# At full strength, one rejected neighbour typically moves a third of the distance to a single column.
WARM_UP = 5
MIN_FORECASTS = 5
MIN_ANSWERS_EACH = 10

Pairs = tuple[Pair, ...]


class PairTeacher:
    """A metric that was learned from these rows, ready for answers about any rows of their table."""

    def __init__(self, learner: Metric, rows: Rows) -> None:
        self._rows, self._X = rows, rows.table.encoded()
        self._untaught = FeedbackML(learner, columns=rows.encoder.sources, warm_up=WARM_UP).fit(self._X, [], [])
        self._course = AnswerByAnswer(self._untaught, lambda _, pairs, __: self._fit(pairs), self._forecast)
        self._last: tuple[Pairs, FeedbackML] = (), self._untaught

    def metric(self, pairs: Pairs) -> Metric:
        """The metric that follows these pairs. Without an answer that counts, it is the learner's own."""
        return self._fit(pairs).metric_

    def next_pair(self, pairs: Pairs) -> tuple[int, int] | None:
        """Two training rows, unless none is left to ask about."""
        found = self._rows.index[self._fit(pairs).next_pairs(self._rows.X)].tolist()
        return (found[0][0], found[0][1]) if found else None

    def shares(self, pairs: Pairs) -> pd.DataFrame:
        """Each column's own share of the distance, `before` and `after`."""
        return self._fit(pairs).shares_

    def shares_by_expert(self, pairs: Pairs) -> pd.DataFrame:
        """The shares that each expert's answers alone give, with a column for each."""
        experts = dict.fromkeys(pair.expert for pair in pairs if pair.alike is not None)
        own = {name: [pair for pair in pairs if pair.expert == name] for name in experts}
        return pd.DataFrame({name: self._untaught.with_answers(*_arrays(own[name])).shares_["after"] for name in own})

    def forecasts(self, pairs: Pairs) -> Array:
        """The probability that each answer had before it was given, with the teaching so far and without."""
        return np.array(self._course.after(pairs)[1]).reshape(-1, 2)

    def _fit(self, pairs: Pairs) -> FeedbackML:
        if (last := self._last)[0] != pairs:
            self._last = last = pairs, self._untaught.with_answers(*_arrays(pairs))
        return last[1]

    def _forecast(self, fitted: FeedbackML, pairs: Pairs) -> list[Forecast]:
        places, said, _ = _arrays(pairs)
        chances = (fitted.predict_alike(self._X, places, taught=taught) for taught in (True, False))
        return list(zip(*(1 - np.abs(said - chance) for chance in chances), strict=True))


def taught_metric(learner: Metric, rows: Rows, pairs: Pairs) -> Metric:
    """The learner's metric with any answers, as a `FittedMap` if it is a matrix."""
    metric = PairTeacher(learner, rows).metric(pairs) if pairs else learner
    return metric.fitted_map() if isinstance(metric, Mahalanobis) else metric


def _arrays(pairs: Sequence[Pair]) -> tuple[Array, Array, list[str]]:
    said = np.array([pair.alike for pair in pairs], dtype=float)
    return np.array([pair[:2] for pair in pairs]), said, [pair.expert for pair in pairs]


def with_the_rest(shares: pd.DataFrame) -> pd.DataFrame:
    """The shares with a row for what the learned metric has beyond single columns, so that they add up to 1."""
    return pd.concat([shares, (1 - shares.sum()).clip(lower=0).to_frame("(learned from the labels)").T])


def describe_shift(shares: pd.DataFrame) -> str:
    rises = (shares["after"] - shares["before"]).nlargest(3)
    if not len(names := rises.index[rises >= LEAST_RISE]):
        return "No column counts for much more than it did."
    words = [f"{quoted(name)} ({shares['before'][name]:.0%} → {shares['after'][name]:.0%})" for name in names]
    return f"{joined(words)} now {'counts' if len(names) == 1 else 'count'} for more of the distance."


def describe_forecasts(forecasts: Array) -> str:
    if len(known := forecasts[~np.isnan(forecasts[:, 0])]) < MIN_FORECASTS:
        return f"After {MIN_FORECASTS} answers of alike or not alike, this says how well they were predicted."
    taught, untaught = (known > 0.5).sum(axis=0)
    doubt = " So far, teaching has not helped with that." if taught <= untaught else ""
    return (
        f"Before each was given, the taught metric predicted {taught:,} of {counted(len(known), 'answer')}, and the "
        f"untaught one {untaught:,}.{doubt}"
    )


def describe_experts(shares: pd.DataFrame, pairs: Pairs) -> str:
    """Where the two who differ most do so. `shares` has a column for each expert."""
    first, second = max(combinations(shares, 2), key=lambda two: (shares[two[0]] - shares[two[1]]).abs().sum())
    gaps, words = shares[first] - shares[second], []
    for name, column, gap in ((first, gaps.idxmax(), gaps.max()), (second, gaps.idxmin(), -gaps.min())):
        if gap >= LEAST_DISAGREEMENT:
            words.append(f"{quoted(name or 'no name')} gives {quoted(column)} more weight")
    fewest = min(sum(pair.expert == name and pair.alike is not None for pair in pairs) for name in (first, second))
    doubt = f" With under {MIN_ANSWERS_EACH} answers from one of them, that is a rough guess."
    said = f"{', and '.join(words)}." if words else "The experts weigh the columns much alike."
    return said + doubt if fewest < MIN_ANSWERS_EACH else said
