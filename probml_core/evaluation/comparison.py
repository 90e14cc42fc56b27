"""The one verdict: what a metric is good for and when not to use it, with the scores and gaps behind that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from probml_core.evaluation.ordering import Ordering
from probml_core.evaluation.scoreboard import (
    AFRESH,
    EUCLIDEAN,
    LEARNED,
    UNINFORMED,
    UNTAUGHT,
    Gain,
    Outcome,
    Scoreboard,
    note_close_call,
)
from probml_core.evaluation.scores import SCORES
from probml_core.labels.targets import Targets
from probml_core.wording import joined

HEADLINES: dict[Outcome, str] = {
    "better": "Use it to find similar cases: its neighbours end more alike than Euclidean ones.",
    "unclear": "For finding similar cases, it is not clearly better than Euclidean distance.",
    "worse": "Do not use it to find similar cases: Euclidean neighbours end more alike.",
}
OF_TOTALS: dict[Outcome, str] = {
    "better": "The model helps to predict a precinct's result.",
    "unclear": "The model does not clearly help to predict a precinct's result.",
    "worse": "The model does not help to predict a precinct's result.",
}
ALL_TOUCHED = "It has no verdict: the answers are about nearly all the held-out rows, so none is left to judge it by."
RIVAL_NAMES = {
    "regression": "a plain regression",
    "share_regression": "a plain share-trained regression",
    "trees": "extra trees",
}
# "Use it" takes this outcome, where 0 is chance, this gain in it, and this share of Euclidean distance's resemblance.
USEFUL_OUTCOME, USEFUL_GAIN, LOW_RESEMBLANCE = 0.15, 0.02, 0.6
TELL_LITTLE = (
    "The columns tell little of the label: by either distance, neighbours end hardly more alike than by chance."
)
FOUND_BY_A_RIVAL = "It misses what the columns tell of the label: neighbours end clearly more alike by {}."
SLIGHT_GAIN = "For finding similar cases, it gains too little over Euclidean distance to matter."
LOOK_UNLIKE = "Its neighbours end more alike, but look too little like the case to be called similar."
MAX_RARE_SHARE = 0.4
LEAST_SHARE_OF_ERROR = 0.02


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Scoreboard):
    """`outcome` and `headline` are about finding similar cases. `lines` answer the other questions, by title.

    Precinct totals hold no single cases, so theirs is about predicting.

    Attributes
    ----------
    targets : Targets
        Those of some held-out rows.
    uninformed : list of dict
        For each fold, the scores that are reached with no features.
    yardstick : float
        The first fold's pair accuracy of a method that was told the true classes, or NaN.
    """

    targets: Targets
    uninformed: Sequence[Mapping[str, float]] = ()
    yardstick: float = np.nan

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each score, and a column for each entry and for having no features."""
        table, tallied = self.table(), {score: self.values(score)[1] for score in self.tallied}
        table[UNINFORMED] = pd.Series(pd.DataFrame(list(self.uninformed)).mean().to_dict() | tallied)
        if not np.isnan(self.yardstick):
            first = {name: repeats[0][0].scores for name, repeats in self.entries.items()}
            accuracies = pd.DataFrame({**first, UNINFORMED: self.uninformed[0]}).loc["pair_accuracy"]
            table.loc["relative_accuracy"] = accuracies / self.yardstick
        return table.reindex(list(SCORES)).dropna(subset=LEARNED)

    @cached_property
    def ordering(self) -> Ordering:
        return Ordering.of(self, self.targets.ordering)

    @cached_property
    def outcome(self) -> Outcome:
        if self._is_about_predicting:
            return self._predicts
        return "unclear" if self._reservation else self._by_the_intervals

    @cached_property
    def _by_the_intervals(self) -> Outcome:
        outcome = self.gain("outcome", EUCLIDEAN).outcome
        return "unclear" if outcome == "better" and self.gain("outcome", None).outcome != "better" else outcome

    @cached_property
    def _reservation(self) -> str:
        """Why a metric that is not clearly worse is not worth using, beyond a gain that is unclear."""
        outcome, looks = (self.gain(score, EUCLIDEAN) for score in ("outcome", "resemblance"))
        if self._is_about_predicting or self._by_the_intervals == "worse":
            return ""
        is_low = max(outcome.ours, outcome.theirs) < USEFUL_OUTCOME
        # A group's share says little of its rows, whatever the columns tell.
        if is_low and (self.targets.labels_each_row or self.targets.has_truth):
            gains = {name: self.gain("outcome", name) for name in self.rivals}
            ahead = [name for name, gain in gains.items() if gain.outcome == "worse" and gain.theirs >= USEFUL_OUTCOME]
            return FOUND_BY_A_RIVAL.format(joined(RIVAL_NAMES[name] for name in ahead)) if ahead else TELL_LITTLE
        if self._by_the_intervals == "unclear":
            return ""
        if is_low or outcome.gain < USEFUL_GAIN:
            return SLIGHT_GAIN
        return LOOK_UNLIKE if looks.ours < LOW_RESEMBLANCE * looks.theirs else ""

    @property
    def headline(self) -> str:
        if not self.n_splits:
            return ALL_TOUCHED
        if self._is_about_predicting:
            return OF_TOTALS[self.outcome]
        gain = self.gain("outcome", EUCLIDEAN)
        return self._reservation or HEADLINES[self.outcome] + note_close_call(gain.low, gain.high)

    @cached_property
    def lines(self) -> dict[str, str]:
        if not self.n_splits:
            return {}
        error = self.targets.error
        if self._is_about_predicting:
            return {"Predicting": _predicting(self, self.targets)}
        lines = {
            "Neighbours": _neighbours(self),
            "Plain rivals": _rivals(self, self.targets),
            "Predicting": _predicting(self, self.targets),
            "The earlier model": _against_afresh(self, error),
            "Teaching": _against_untaught(self),
            "The rarer class": _rarer_class(self, self.targets),
        }
        return {title: line for title, line in lines.items() if line}

    @property
    def warns_against_predicting(self) -> bool:
        """With no rows to judge by, there is no finding to warn of."""
        return self.n_splits > 0 and self._predicts != "better"

    @property
    def _predicts(self) -> Outcome:
        return _by_a_margin(self.gain(self.targets.error, None))

    @property
    def _is_about_predicting(self) -> bool:
        return self.targets.is_counted and self.targets.error in self.tallied

    def __str__(self) -> str:
        return "\n".join([self.headline, *(f"{title}: {line}" for title, line in self.lines.items())])

    def __repr__(self) -> str:
        return f"<Comparison: {self.headline}>"


def _by_a_margin(errors: Gain) -> Outcome:
    """Two nearly flat predictions can differ clearly by next to nothing."""
    return errors.outcome if abs(errors.gain) > LEAST_SHARE_OF_ERROR * errors.theirs else "unclear"


def _neighbours(board: Scoreboard) -> str:
    outcome, looks = (board.gain(score, EUCLIDEAN) for score in ("outcome", "resemblance"))
    if np.isnan(outcome.gain):
        return "The cases are too few, or too much alike, to judge the lists."
    unlike = " They hardly look like the case itself." if looks.ours < LOW_RESEMBLANCE * looks.theirs else ""
    return (
        f"The nearest cases score {outcome.ours:z.2f} for outcome and {looks.ours:z.2f} for resemblance, against "
        f"{outcome.theirs:z.2f} and {looks.theirs:z.2f} by Euclidean distance.{unlike}"
    )


def _rivals(board: Scoreboard, targets: Targets) -> str:
    gains = {name: board.gain(targets.ordering, name) for name in board.rivals}
    if not gains or any(np.isnan(gain.low) for gain in gains.values()):
        return ""
    unbeaten = [name for name, gain in gains.items() if gain.outcome != "better"]
    if not unbeaten:
        return f"It orders the cases clearly better than {joined(map(RIVAL_NAMES.__getitem__, gains))}."
    ways = {"worse": "better", "unclear": "as well", "better": "less well"}
    by_way = {way: [name for name in gains if gains[name].outcome == outcome] for outcome, way in ways.items()}
    said = ", and ".join(
        f"{way} by {joined(map(RIVAL_NAMES.__getitem__, names))}" for way, names in by_way.items() if names
    )
    adds = [
        words
        for score, words in (("outcome", "end more alike"), ("resemblance", "look more alike"))
        if all(board.gain(score, name).outcome == "better" for name in unbeaten)
    ]
    added = f"What the metric adds is neighbours that {joined(adds)}." if adds else "The metric adds nothing clear."
    return f"The cases are ordered {said}. {added}"


def _predicting(board: Scoreboard, targets: Targets) -> str:
    error, mean = targets.error, "the held-out stretch's own mean" if targets.is_by_time else "the overall mean"
    if error not in board.tallied:
        return ""
    over_mean = board.gain(error, None)
    figures = f"error {over_mean.ours:.3f} against {over_mean.theirs:.3f}"
    if np.isnan(over_mean.low):
        return f"The cases are too few to tell whether it beats {mean} ({figures})."
    if _by_a_margin(over_mean) != "better":
        how = "worse than" if over_mean.gain < -0.001 else "not clearly better than"
        return f"Do not use it to predict. It is {how} always saying {mean} ({figures})."
    lead = f"It beats {mean} ({figures})"
    if not board.rivals:
        return f"{lead}."
    best = min(board.rivals, key=lambda name: board.values(error, name)[0])
    gain = board.gain(error, best)
    links = {"better": "and also", "unclear": "and is about level with", "worse": "but for this use prefer"}
    return f"{lead}, {links[_by_a_margin(gain)]} {RIVAL_NAMES[best]} ({gain.theirs:.3f})."


def _against_afresh(board: Scoreboard, error: str) -> str:
    """Whether the earlier model helped, going by the predictions, which the dial does not move."""
    if AFRESH not in board.entries:
        return ""
    gain = board.gain(error, AFRESH)
    how = {"better": "helped", "unclear": "made no clear difference", "worse": "did harm"}[_by_a_margin(gain)]
    caution = " That holds only if it was not trained on these same cases." if how == "helped" else ""
    return f"Starting from it {how}: the error is {gain.ours:.3f}, against {gain.theirs:.3f} starting afresh.{caution}"


def _against_untaught(board: Scoreboard) -> str:
    if UNTAUGHT not in board.entries or np.isnan((gain := board.gain("outcome", UNTAUGHT)).gain):
        return ""
    return (
        f"Without the answers, outcome is {gain.theirs:z.2f} on the same rows, and with them {gain.ours:z.2f}. That "
        "score follows the labels, and the experts may have another idea of what is alike."
    )


def _rarer_class(board: Scoreboard, targets: Targets) -> str:
    share, outcome = (board.gain(score, EUCLIDEAN) for score in ("rare_share", "rare_outcome"))
    if np.isnan(share.gain) or (usual := board.values("rare_share")[1]) > MAX_RARE_SHARE:
        return ""
    guessed = "likeliest classes" if targets.class_names else "labels cut at 0.5"
    classes = "true classes" if targets.has_truth else guessed
    table, warning = board.table(), ""
    if "worse" in (share.outcome, outcome.outcome):
        warning = " For these cases, prefer Euclidean distance."
    elif "g_mean" in table.index and (g_mean := table.loc["g_mean"])[LEARNED] < g_mean[EUCLIDEAN] - 0.15:
        figures = f"G-mean {g_mean[LEARNED]:.2f} against {g_mean[EUCLIDEAN]:.2f}"
        warning = f" A vote of the neighbours misses them more often ({figures}), so do not use it to find them."
    return (
        f"By {classes}, {share.ours:.0%} of a rare case's neighbours are of its class, against {share.theirs:.0%} by "
        f"Euclidean distance and {usual:.0%} by chance.{warning}"
    )
