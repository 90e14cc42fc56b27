"""The verdict in plain sentences: what the metric is good for, and when not to use it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from probml_core.evaluation.standing import AFRESH, EUCLIDEAN, LEARNED, Gain, Outcome, Standing, note_close_call
from probml_core.labels.targets import Targets
from probml_core.methods import METHODS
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
LOW_RESEMBLANCE = 0.6
MAX_RARE_SHARE = 0.4
LEAST_SHARE_OF_ERROR = 0.02


@dataclass(frozen=True)
class Advice:
    """`outcome` and `headline` are about finding similar cases. `lines` answer the other questions, by title.

    Precinct totals hold no single cases, so theirs is about predicting.
    """

    outcome: Outcome
    headline: str
    lines: dict[str, str]
    warns_against_predicting: bool

    @classmethod
    def of(cls, standing: Standing, targets: Targets) -> Self:
        """`targets` are those of the held-out rows."""
        predicts = _by_a_margin(standing.gain(targets.error, None))
        if targets.is_counted and (line := _predicting(standing, targets.error)):
            return cls(predicts, OF_TOTALS[predicts], {"Predicting": line}, predicts != "better")
        outcome = standing.gain("outcome", EUCLIDEAN).outcome
        if outcome == "better" and standing.gain("outcome", None).outcome != "better":
            outcome = "unclear"
        lines = {
            "Neighbours": _neighbours(standing),
            "Plain rivals": _rivals(standing, targets),
            "Predicting": _predicting(standing, targets.error),
            "The earlier model": _against_afresh(standing, targets.error),
            "The rarer class": _rarer_class(standing, targets),
        }
        lines = {title: line for title, line in lines.items() if line}
        return cls(outcome, HEADLINES[outcome], lines, predicts != "better")

    def __str__(self) -> str:
        return "\n".join([self.headline, *(f"{title}: {line}" for title, line in self.lines.items())])


def _by_a_margin(errors: Gain) -> Outcome:
    """Two nearly flat predictions can differ clearly by next to nothing."""
    return errors.outcome if abs(errors.gain) > LEAST_SHARE_OF_ERROR * errors.theirs else "unclear"


def _named(name: str) -> str:
    title = METHODS[name].title.lower()
    return title if title.endswith("s") else f"a plain {title}"


def _neighbours(standing: Standing) -> str:
    outcome, looks = (standing.gain(score, EUCLIDEAN) for score in ("outcome", "resemblance"))
    if np.isnan(outcome.gain):
        return "The cases are too few, or too much alike, to judge the lists."
    unlike = " They hardly look like the case itself." if looks.ours < LOW_RESEMBLANCE * looks.theirs else ""
    return (
        f"The nearest cases score {outcome.ours:z.2f} for outcome and {looks.ours:z.2f} for resemblance, against "
        f"{outcome.theirs:z.2f} and {looks.theirs:z.2f} by Euclidean distance."
        f"{note_close_call(outcome.low, outcome.high)}{unlike}"
    )


def _rivals(standing: Standing, targets: Targets) -> str:
    gains = {name: standing.gain(targets.ordering, name) for name in standing.rivals}
    if not gains or any(np.isnan(gain.low) for gain in gains.values()):
        return ""
    unbeaten = [name for name, gain in gains.items() if gain.outcome != "better"]
    if not unbeaten:
        return f"It orders the cases clearly better than {joined(map(_named, gains))}."
    ways = {"worse": "better", "unclear": "as well", "better": "less well"}
    by_way = {way: [name for name in gains if gains[name].outcome == outcome] for outcome, way in ways.items()}
    said = ", and ".join(f"{way} by {joined(map(_named, names))}" for way, names in by_way.items() if names)
    adds = [
        words
        for score, words in (("outcome", "end more alike"), ("resemblance", "look more alike"))
        if all(standing.gain(score, name).outcome == "better" for name in unbeaten)
    ]
    added = f"What the metric adds is neighbours that {joined(adds)}." if adds else "The metric adds nothing clear."
    return f"The cases are ordered {said}. {added}"


def _predicting(standing: Standing, error: str) -> str:
    if error not in standing.tallied:
        return ""
    over_mean = standing.gain(error, None)
    figures = f"error {over_mean.ours:.3f} against {over_mean.theirs:.3f}"
    if np.isnan(over_mean.low):
        return f"The cases are too few to tell whether it beats the overall mean ({figures})."
    if _by_a_margin(over_mean) != "better":
        how = "worse than" if over_mean.gain < -0.001 else "not clearly better than"
        return f"Do not use it to predict. It is {how} always saying the overall mean ({figures})."
    lead = f"It beats the overall mean ({figures})"
    if not standing.rivals:
        return f"{lead}."
    best = min(standing.rivals, key=lambda name: standing.values(error, name)[0])
    gain = standing.gain(error, best)
    links = {"better": "and also", "unclear": "and is about level with", "worse": "but for this use prefer"}
    return f"{lead}, {links[_by_a_margin(gain)]} {_named(best)} ({gain.theirs:.3f})."


def _against_afresh(standing: Standing, error: str) -> str:
    """By the predictions, which the dial does not move."""
    if AFRESH not in standing.entries:
        return ""
    gain = standing.gain(error, AFRESH)
    how = {"better": "helped", "unclear": "made no clear difference", "worse": "did harm"}[_by_a_margin(gain)]
    caution = " That holds only if it was not trained on these same cases." * (how == "helped")
    return f"Starting from it {how}: the error is {gain.ours:.3f}, against {gain.theirs:.3f} starting afresh.{caution}"


def _rarer_class(standing: Standing, targets: Targets) -> str:
    share, outcome = (standing.gain(score, EUCLIDEAN) for score in ("rare_share", "rare_outcome"))
    if np.isnan(share.gain) or (usual := standing.values("rare_share")[1]) > MAX_RARE_SHARE:
        return ""
    guessed = "likeliest classes" if targets.class_names else "labels cut at 0.5"
    classes = "true classes" if targets.has_truth else guessed
    table, warning = standing.table(), ""
    if "worse" in (share.outcome, outcome.outcome):
        warning = " For these cases, prefer Euclidean distance."
    elif "g_mean" in table.index and (g_mean := table.loc["g_mean"])[LEARNED] < g_mean[EUCLIDEAN] - 0.15:
        figures = f"G-mean {g_mean[LEARNED]:.2f} against {g_mean[EUCLIDEAN]:.2f}"
        warning = f" A vote of the neighbours misses them more often ({figures}), so do not use it to find them."
    return (
        f"By {classes}, {share.ours:.0%} of a rare case's neighbours are of its class, against {share.theirs:.0%} by "
        f"Euclidean distance and {usual:.0%} by chance.{warning}"
    )
