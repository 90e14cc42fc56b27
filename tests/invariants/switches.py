"""The features that a user can combine, and a few set-ups in which every two of them meet."""

import random
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

from invariants.columns import COLUMN_KINDS

SWITCHES = {
    "form": ("probability", "votes", "raters", "score", "shares", "totals"),
    "classes": (2, 3),
    "together": (None, "patient", "time"),
    "noise": (None, "labels", "features"),
    "taught": (None, "pairs", "votes"),
    "dial": (False, True),
    "source": (False, True),
    "profile": (False, True),
    "tune": (False, True),
    "small": (False, True),
    "column": tuple(COLUMN_KINDS),
    "content": (None, "spelled", "embedded"),
    "exported": (False, True),
}


class Switches(NamedTuple):
    form: str = "probability"
    classes: int = 2
    together: str | None = None
    noise: str | None = None
    taught: str | None = None
    dial: bool = False
    source: bool = False
    profile: bool = False
    tune: bool = False
    small: bool = False
    column: str = "numbers"
    content: str | None = None
    exported: bool = False

    @property
    def labels_each_row(self):
        return self.form not in ("shares", "totals")

    @property
    def is_feasible(self):
        if self.form == "score" and self.classes > 2:
            return False
        if self.source and not self.profile:
            return False
        if self.taught == "votes" and not self.labels_each_row:
            return False
        # A group's label is its own, and follows no time.
        if self.together == "time" and not self.labels_each_row:
            return False
        # Totals hold no single cases, to compare or to describe.
        return not ((self.taught == "pairs" or self.content) and self.form == "totals")

    @property
    def pairs(self):
        return set(combinations(self._asdict().items(), 2))

    @property
    def cost(self):
        slow = self.small, self.content, self.content, self.profile, self.taught, self.noise == "features"
        return 1.5 ** (0.3 * sum(map(bool, slow)))

    def __str__(self):
        words = [self.form, self.column, *filter(None, [self.content])]
        if self.classes > 2:
            words.append(f"{self.classes}_classes")
        if self.noise:
            words.append(f"noisy_{self.noise}")
        if self.taught:
            words.append(f"taught_{self.taught}")
        if self.together:
            words.append(f"by_{self.together}")
        words += [name for name, value in self._asdict().items() if value is True]
        return "-".join(words)


@cache
def every_feasible():
    every = (Switches(**dict(zip(SWITCHES, values, strict=True))) for values in product(*SWITCHES.values()))
    return [switches for switches in every if switches.is_feasible]


def pairs_in(set_ups):
    named_values = [[(name, getattr(switches, name)) for switches in set_ups] for name in SWITCHES]
    return {pair for first, second in combinations(named_values, 2) for pair in zip(first, second, strict=True)}


def cover():
    """Again and again, the candidate that brings the most new pairs for its time."""
    candidates = {switches: switches.pairs for switches in random.Random(20).sample(every_feasible(), 1500)}
    # Three switches have to meet before an added rating is cut into two classes.
    chosen = [
        Switches("raters", classes=2, taught="votes", together="patient", dial=True, column="gaps", exported=True)
    ]
    missing = pairs_in(candidates) - pairs_in(chosen)
    while missing:
        best = max(candidates, key=lambda switches: len(candidates[switches] & missing) / switches.cost)
        chosen.append(best)
        missing -= best.pairs
    return chosen


def cheapened(set_ups):
    """With the slow switches off wherever no pair needs them. A small table is fitted ten times."""
    wanted = pairs_in(set_ups)
    for name in ("small", "content", "tune", "noise", "source", "profile"):
        for place in range(len(set_ups)):
            cheaper = set_ups[place]._replace(**{name: Switches._field_defaults[name]})
            trial = [*set_ups[:place], cheaper, *set_ups[place + 1 :]]
            if cheaper.is_feasible and pairs_in(trial) >= wanted:
                set_ups = trial
    return set_ups


# A wide table is slow, so it meets only the switches that handle the metric itself.
WIDE_SET_UP = Switches(taught="pairs", dial=True, content="wide")
SET_UPS = [*cheapened(cover()), WIDE_SET_UP]
