"""Would ProfileML have done clearly better than the method that was run?"""

from dataclasses import dataclass, replace
from itertools import count

from probml_core.evaluation.scoreboard import LEARNED, Scoreboard
from probml_core.evaluation.scores import SCORES
from probml_core.fitted.metric import WIDE
from probml_core.progress import Callback, Reporter
from probml_core.studies.folds import Scorer, untouched
from probml_core.studies.plan import Plan, Training
from probml_core.studies.run import Run

PROFILE = "profile"
# It is only a suggestion, and one that holds with fewer rows holds with all.
MAX_ROWS = 20_000
# A wide table is tried on one repeat of its splits with the usual dial, and one past this is not tried.
MAX_COLUMNS = 2_000


@dataclass(frozen=True)
class Alternative:
    training: Training
    reason: str


def has_alternative(run: Run) -> bool:
    # Outdated scores cannot be set beside new ones.
    if run.stopped_in or run.judgement().is_outdated or len(run.split.encoder.names) > MAX_COLUMNS:
        return False
    return run.method.name != PROFILE and not run.split.dataset.targets.is_counted


def better_alternative(run: Run, callback: Callback | None = None) -> Alternative | None:
    """Try it on the run's own splits. Its neighbours have to end more alike, or no less and be better ordered."""
    if not has_alternative(run):
        return None
    training = Training(PROFILE, seed=run.training.seed)
    reporter, steps = Reporter(callback), count()
    folds = untouched(run.judgement().folds, run.plan)
    tried = Plan(replace(training, seed=0) if run.split.is_small else training, pairs=run.pairs)
    if len(run.split.encoder.names) > WIDE:
        folds, tried = folds[:1], tried.with_training(tune=False)
    fewer = [[fold._replace(train=fold.train.at_most(MAX_ROWS, 0)) for fold in repeat] for repeat in folds]
    scored = Scorer(fewer, lambda: reporter("working", next(steps) / sum(map(len, folds)))).plan(tried)
    board = Scoreboard({LEARNED: run.advice.entries[LEARNED][: len(folds)], PROFILE: scored})
    scores = "outcome", "resemblance", run.split.test.targets.ordering
    outcome, looks, order = (board.gain(score, LEARNED, PROFILE) for score in scores)
    if outcome.outcome != "better" and not (order.outcome == "better" and outcome.gain > 0):
        return None
    how, shown = "find neighbours that end clearly more alike", {"outcome": outcome, "resemblance": looks}
    if outcome.outcome != "better":
        how, shown = "order the cases clearly better", {SCORES[scores[-1]].name_in_a_sentence: order, **shown}
    figures = "; ".join(f"{name} {gain.ours:z.2f} against {gain.theirs:z.2f}" for name, gain in shown.items())
    return Alternative(training, f"ProfileML would {how} here ({figures}).")
