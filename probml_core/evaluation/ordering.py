"""Does the learned metric order the cases better than standardised Euclidean distance?"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from probml_core.evaluation.scoreboard import EUCLIDEAN, Outcome, Scoreboard, note_close_call, outcome_of
from probml_core.wording import counted

HEADLINES: dict[Outcome, str] = {
    "better": "The learned metric is better than Euclidean distance.",
    "worse": "The learned metric is worse than Euclidean distance, so it did not help.",
    "unclear": "There is no clear difference between the learned metric and Euclidean distance.",
}


@dataclass(frozen=True)
class Ordering:
    """A held-out score of both metrics, and a 95% interval for the learned one's gain.

    `uninformed` is the score reached with no features. `n_units` counts the independent rows, patients or groups.
    A `score` of "share_error" is that of one fixed predictor in both spaces.
    """

    score: str
    learned: float
    euclidean: float
    uninformed: float
    gain: float
    low: float
    high: float
    n_units: int
    cross_validated: bool = False

    @classmethod
    def of(cls, scoreboard: Scoreboard, score: str) -> Self:
        ours, theirs, *interval, n_units = scoreboard.gain(score, EUCLIDEAN)
        gain, low, high = interval
        name, uninformed = score.removeprefix("metric_"), scoreboard.values(score)[1]
        return cls(name, ours, theirs, uninformed, gain, low, high, n_units, scoreboard.n_splits > 1)

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.low, self.high)

    @property
    def headline(self) -> str:
        return HEADLINES[self.outcome]

    @property
    def evidence(self) -> str:
        if np.isnan(self.gain):
            return "The held-out labels are too few, or too much alike, to compare the two."
        interval = f"95% interval {100 * self.low:+z.1f} to {100 * self.high:+z.1f}"
        gain = f"{100 * self.gain:+z.1f} points ({'too few for an interval' if np.isnan(self.low) else interval})"
        gain += f".{note_close_call(self.low, self.high)}"
        if self.score == "triplet_agreement":
            return (
                f"Of two held-out rows, the one more alike in label is also the closer {self.learned:.1%} of the time, "
                f"against {self.euclidean:.1%}: a gain of {gain}"
            )
        groups = counted(self.n_units, "cross-validated group" if self.cross_validated else "held-out group")
        return (
            f"One fixed predictor gets the shares of {groups} to within {100 * self.learned:.1f} points with the "
            f"learned metric, against {100 * self.euclidean:.1f}: a gain of {gain}"
        )

    @property
    def warnings(self) -> list[str]:
        if self.score == "share_error" and min(self.learned, self.euclidean) > 0.85 * self.uninformed:
            return [
                "The shares carry almost no signal: neither metric predicts them much better than their overall mean "
                f"does ({100 * self.uninformed:.1f} points)."
            ]
        return []

    def __str__(self) -> str:
        return f"{self.headline} {self.evidence}"
