"""A fitted metric beside Euclidean distance and the plain rivals, on one split or on several."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count

import numpy as np

from probml_core.errors import InputError
from probml_core.evaluation.held_out import HeldOut, Scored
from probml_core.evaluation.rows import Rows
from probml_core.evaluation.scores import class_scores
from probml_core.evaluation.split import Split, folds
from probml_core.evaluation.standing import AFRESH, EUCLIDEAN, LEARNED, Repeats, Standing
from probml_core.labels.targets import Targets
from probml_core.learners.agreement import SCORED_TRIPLETS
from probml_core.methods.table import RIVALS
from probml_core.progress import Reporter, Stopped
from probml_core.studies.fitting import Training, fit, fit_on_split

N_FOLDS = 5
N_REPEATS = 3
MAX_QUICK_ROWS = 1000
QUICK_TRIPLETS = 1_000_000
MAX_YARDSTICK_ROWS = 300

# The fits by which a metric is judged: each repeat's folds, or one repeat of the one split.
Judged = Sequence[Sequence[HeldOut]]


def judge(
    held_out: HeldOut, split: Split, training: Training, repeats: Sequence[Sequence[Split]], reporter: Reporter
) -> tuple[Judged, Standing]:
    """With `repeats`, the training is done anew on each of their folds, and those fits are judged in its place."""
    training = replace(training, seed=0) if split.is_small else training
    names = EUCLIDEAN, *RIVALS[split.train.targets.case]
    others = {name: Training(name, tune=False, seed=training.seed) for name in names}
    others |= {AFRESH: replace(training, source=None)} if training.source else {}
    n_splits, steps = sum(map(len, repeats)), count()

    def advance() -> None:
        if reporter("judging", next(steps) / (n_splits + (n_splits or 1) * (1 + len(others)))):
            raise Stopped

    def refitted(own: Sequence[Split]) -> Iterator[HeldOut]:
        for fold in own:
            advance()
            # A fold may be too small, or have one label only, where the whole does not.
            with suppress(InputError):
                if len(np.unique(fold.train.targets.case_labels(), axis=0)) > 1:
                    yield fit_on_split(training.on(fold), fold.train, fold.test).held_out

    judged = [fits for own in repeats if (fits := list(refitted(own)))] or [[held_out]]
    entries = {name: score_each(judged, other, advance) for name, other in others.items()}
    return judged, Standing({LEARNED: score_each(judged, None, advance), **entries})


def judge_quickly(held_out: HeldOut) -> tuple[Judged, Standing]:
    """Against Euclidean distance alone, on so few rows that it takes under a second."""

    def few(rows: Rows) -> Rows:
        rows = rows.at_most(MAX_QUICK_ROWS, 0)
        # Whole groups can still be too many rows.
        return rows.take(np.arange(0, len(rows), max(1, len(rows) // MAX_QUICK_ROWS)))

    judged = [[replace(held_out, train=few(held_out.train), test=few(held_out.test))]]
    trainings = {LEARNED: None, EUCLIDEAN: Training(EUCLIDEAN, tune=False)}
    return judged, Standing(
        {name: score_each(judged, each, triplets=QUICK_TRIPLETS) for name, each in trainings.items()}
    )


def score_each(
    judged: Judged,
    rival: Training | None = None,
    advance: Callable[[], object] = tuple,
    triplets: int = SCORED_TRIPLETS,
) -> Repeats:
    """Score each fit, or in its place a rival that is fitted to the same rows with the same noise."""
    n_splits = sum(map(len, judged))

    def score(held_out: HeldOut) -> Scored:
        advance()
        held_out = fit_on_split(rival, held_out.train, held_out.test).held_out if rival else held_out
        return held_out.score(held_out.predictor(), triplets // n_splits)

    return [[score(held_out) for held_out in own] for own in judged]


def supervised_pair_accuracy(train: Rows, test: Rows) -> float:
    """The yardstick of the paper's relative accuracy: LMNN's pair accuracy, from a sample of the true classes."""
    truth = train.targets.truth
    if train.targets.labels_each_row or train.targets.class_names:
        return np.nan
    told = replace(train, targets=Targets.of(truth, truth=truth)).labelled()
    told = told.take(np.random.default_rng(0).permutation(len(told))[:MAX_YARDSTICK_ROWS])
    if not 2 <= told.labels.sum() <= len(told) - 2:
        return np.nan
    return class_scores(fit(Training("lmnn", tune=False), told), told, test).get("pair_accuracy", np.nan)


def folds_to_judge_by(split: Split, held_out: float, seed: int) -> list[Iterator[Split]]:
    """Each repeat's folds, or none where enough is held out.

    A small table's are the same for every seed, so that its verdict cannot be changed by trying seeds.
    """
    if split.is_small:
        # So that each fold trains on about as many rows as the run itself.
        n_folds = int(np.clip(round(1 / held_out), 3, N_FOLDS))
        return [folds(split.dataset, n_folds, repeat) for repeat in range(N_REPEATS)]
    return [] if split.has_enough_held_out else [folds(split.dataset, N_FOLDS, seed)]
