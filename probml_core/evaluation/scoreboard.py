"""The scores of several metrics on the same held-out rows, and the interval of any gap between them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from probml_core.arrays import Array
from probml_core.evaluation.scores import SCORES
from probml_core.evaluation.scoring import Scored
from probml_core.evaluation.tally import Tally

LEARNED, EUCLIDEAN, UNINFORMED = "learned", "euclidean", "uninformed"
# The learned metric without the model that it started from, and without the answers that it was taught.
AFRESH, UNTAUGHT = "afresh", "untaught"
MIN_CV_GROUPS = 4
# In cross-validation two rows meet twice, each being trained on while the other is scored, and the jackknife
# sees only one of these meetings.
CROSS_VALIDATED_VARIANCE = 1.5
CLOSE_CALL = 0.15
Outcome = Literal["better", "worse", "unclear"]
# Each repeat's folds. A single split is one repeat of one fold.
Repeats = Sequence[Sequence[Scored]]


class Gain(NamedTuple):
    """Two scores, and a 95% interval for how much better the first is. `n_units` counts the CV groups behind it."""

    ours: float
    theirs: float
    gain: float
    low: float
    high: float
    n_units: int

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.low, self.high)


def note_close_call(low: float, high: float) -> str:
    """A sentence for an interval that nearly ends at 0."""
    is_close = min(abs(low), abs(high)) < CLOSE_CALL * (high - low) and high - low > 1e-6
    return " This is a close call, which other cases could tip." if is_close else ""


def outcome_of(low: float, high: float) -> Outcome:
    return "better" if low > 0 else "worse" if high < 0 else "unclear"


@dataclass(frozen=True, eq=False, repr=False)
class Scoreboard:
    """The scores of the learned metric, of Euclidean distance and of any rivals, by name."""

    entries: Mapping[str, Repeats]

    @property
    def rivals(self) -> list[str]:
        return [name for name in self.entries if name not in (LEARNED, EUCLIDEAN, AFRESH, UNTAUGHT)]

    @property
    def n_splits(self) -> int:
        return sum(map(len, self.entries[LEARNED]))

    def table(self) -> pd.DataFrame:
        """A row for each score and a column for each entry. Tallied scores are pooled over the folds."""
        columns = {}
        for name, repeats in self.entries.items():
            columns[name] = pd.DataFrame([fold.scores for folds in repeats for fold in folds]).mean().to_dict()
            columns[name] |= {score: self.values(score, name)[0] for score in self._tallied(name)}
        return pd.DataFrame(columns)

    @property
    def tallied(self) -> list[str]:
        return self._tallied(LEARNED)

    def values(self, score: str, name: str = LEARNED) -> tuple[float, float]:
        """An entry's score, and that without features."""
        if score not in self.tallied:
            return np.nan, np.nan
        own, uninformed = np.mean([tally.values() for tally in self._pooled(score, name)], axis=0)
        return float(own), float(uninformed)

    def gain(self, score: str, over: str | None, of: str = LEARNED) -> Gain:
        """How much better an entry is than another, or with None than having no features.

        Rows of one CV group are not independent, so the interval leaves out one whole CV group at a time. Repeats
        reuse the rows, so they steady the gain and do not narrow the interval.
        """
        if score not in self.tallied:
            return Gain(np.nan, np.nan, np.nan, np.nan, np.nan, 0)
        sign = 1 if SCORES[score].higher_is_better else -1
        pairs = zip(self._pooled(score, of), self._pooled(score, over or of), strict=True)
        found = np.array([_compare(ours, theirs, 0 if over else 1) for ours, theirs in pairs])
        ours, theirs, variance, n_units = found.mean(axis=0).tolist()
        variance *= CROSS_VALIDATED_VARIANCE if self.n_splits > 1 else 1
        # The floor keeps rounding from deciding between two metrics that are the same.
        reach = float(stats.t.ppf(0.975, n_units - 1) * np.sqrt(variance)) + 1e-9
        gain = sign * (ours - theirs)
        return Gain(ours, theirs, gain, gain - reach, gain + reach, round(n_units))

    def _tallied(self, name: str) -> list[str]:
        folds = [fold for own in self.entries[name] for fold in own]
        return [score for score in SCORES if folds and all(score in fold.tallies for fold in folds)]

    def _pooled(self, score: str, name: str) -> list[Tally]:
        by_repeat = ([fold.tallies[score] for fold in folds] for folds in self.entries[name])
        return [Tally(np.vstack([each.parts for each in own]), own[0].value, own[0].overlap) for own in by_repeat]


def _compare(ours: Tally, theirs: Tally, column: int) -> tuple[float, float, float, int]:
    """Both scores, the variance of their difference, and the number of CV groups."""
    parts = np.column_stack([ours.parts[:, [0, -1]], theirs.parts[:, [column, -1]]])
    parts = parts[parts[:, 1] + parts[:, 3] > 0]

    def difference(*sums: Any) -> Any:
        return ours.value(*sums[:2]) - ours.value(*sums[2:])

    variance = jackknife_variance(difference, parts.sum(axis=0) / ours.overlap, parts)
    return ours.values()[0], theirs.values()[column], variance, len(parts)


def jackknife_variance(statistic: Callable[..., Any], sums: Array, parts: Array) -> float:
    """The variance of a statistic of some sums, from taking away each CV group's part of them in turn."""
    with np.errstate(invalid="ignore", divide="ignore"):
        without_each = statistic(*(sums - parts).T)
    if len(parts) < MIN_CV_GROUPS or not np.isfinite(without_each).all():
        return np.nan
    return float((len(parts) - 1) * without_each.var())
