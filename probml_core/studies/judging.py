"""A plan's metric beside Euclidean distance and the plain rivals, on one split or on several."""

import itertools
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.evaluation.comparison import Comparison
from probml_core.evaluation.rows import Rows
from probml_core.evaluation.scoreboard import AFRESH, EUCLIDEAN, LEARNED, UNTAUGHT, Repeats
from probml_core.evaluation.scores import class_scores, uninformed_scores
from probml_core.evaluation.split import Split
from probml_core.evaluation.thresholds import Thresholds
from probml_core.labels.naming import Naming
from probml_core.labels.targets import Targets
from probml_core.learners.base import IterativeMetric
from probml_core.methods.table import RIVALS
from probml_core.model import Model
from probml_core.model.label_range import LabelRange
from probml_core.progress import Reporter, Stopped, do_nothing
from probml_core.studies.fitting import LazyPredictor, fit, fitted_predictor
from probml_core.studies.folds import Fold, Folds, Scorer, count, for_each_fold, repeated_splits, untouched
from probml_core.studies.plan import Plan

MAX_QUICK_ROWS = 1000
QUICK_TRIPLETS = 1_000_000
MAX_YARDSTICK_ROWS = 300


@dataclass(frozen=True, eq=False)
class Judgement:
    """What held-out rows say of one plan.

    Attributes
    ----------
    plan : Plan
    folds : list of lists of Fold
        On a small table those of repeated splits, and otherwise the run's own split.
    comparison : Comparison
        On the held-out rows that none of the plan's pairs touched.
    predictions : ndarray
        For the held-out rows of the first repeat, which predicts each row once. Teaching does not change them.
    is_outdated : bool
        Whether an earlier release split or scored these rows in a way that has since been corrected.
    """

    plan: Plan
    folds: Folds
    comparison: Comparison
    predictions: Array
    is_outdated: bool = False

    @property
    def targets(self) -> Targets:
        """The targets of the predicted rows."""
        return reduce(lambda first, other: first.joined(other), (fold.test.targets for fold in self.folds[0]))

    @cached_property
    def label_range(self) -> LabelRange | None:
        """The range round a prediction. Shares have none, since a group's error says nothing of a row's."""
        targets = self.targets
        known = targets.labelled
        return LabelRange.fit(self.predictions[known], targets.labels[known]) if targets.labels_each_row else None

    @cached_property
    def rating_range(self) -> LabelRange | None:
        """Of ordered classes, the range round an expected rating that is scaled from 0 to 1."""
        targets, known = self.targets, self.targets.labelled
        if not (targets.class_names and targets.ordered and targets.labels_each_row):
            return None
        levels = Naming("", classes=targets.class_names, rungs=targets.class_names).levels
        return LabelRange.fit(levels(self.predictions[known]), levels(targets.labels[known]))

    @cached_property
    def thresholds(self) -> Thresholds | None:
        return Thresholds.of(self.predictions, self.targets)


def judge(plan: Plan, split: Split, model: Model, reporter: Reporter) -> Judgement:
    """Judge the model of a split. Where that holds out too little, the whole training is repeated on several folds."""
    repeats, fold_plan = repeated_splits(split, plan.conditions), _plan_for_folds(plan, split)
    others = [EUCLIDEAN, *RIVALS[split.train.targets.case]]
    if plan.training.source:
        others.append(AFRESH)
    advance = _steps(reporter, count(repeats) + (count(repeats) or 1) * (1 + len(others)))

    def fit_one(each: Split) -> Fold | None:
        # A fold may be too small, or have one label only, where the whole does not.
        with suppress(InputError):
            if len(np.unique(each.train.targets.case_labels(), axis=0)) > 1:
                return Fold(each.train, each.test, _without_path(fit(fold_plan, each.train)))
        return None

    folds = [list(filter(None, repeat)) for repeat in for_each_fold(fit_one, repeats, advance) if any(repeat)]
    if count(folds) < 2:
        folds = [[Fold(split.train, split.test.enough_to_score(), model)]]
    scorer = Scorer(untouched(folds, plan), advance)
    entries = {name: scorer.plan(_plan_of(name, fold_plan)) for name in others}
    return _judgement(plan, folds, scorer, entries, _yardstick(scorer.folds))


def judge_quickly(plan: Plan, split: Split, model: Model) -> Judgement:
    """Judge against Euclidean distance alone, with a predictor from so few rows that it all takes under a second."""

    def few(rows: Rows) -> Rows:
        rows = rows.at_most(MAX_QUICK_ROWS, 0)
        # Whole groups can still be too many rows.
        return rows.take(np.arange(0, len(rows), max(1, len(rows) // MAX_QUICK_ROWS)))

    train, test = few(split.train), few(split.test.enough_to_score())
    folds = [[Fold(train, test, replace(model, predictor=LazyPredictor(model.learner, train)))]]
    scorer = Scorer(untouched(folds, plan), triplets=QUICK_TRIPLETS)
    return _judgement(plan, folds, scorer, {EUCLIDEAN: scorer.plan(_plan_of(EUCLIDEAN, plan))}, np.nan)


def judge_again(earlier: Judgement, plan: Plan, split: Split, model: Model, reporter: Reporter) -> Judgement:
    """Judge the same training at another dial or with other pairs. `model` is the plan's own of the whole split."""
    fold_plan, before = _plan_for_folds(plan, split), earlier.comparison
    others = [name for name in before.entries if name not in (LEARNED, UNTAUGHT)]
    advance = _steps(reporter, count(earlier.folds) * (2 + len(others)))

    def revised(fold: Fold) -> Fold:
        advance()
        return fold._replace(model=fit(fold_plan, fold.train, like=fold.model) if count(earlier.folds) > 1 else model)

    folds = [list(map(revised, repeat)) for repeat in earlier.folds]
    scorer = Scorer(untouched(folds, plan), advance)
    are_still_right = not earlier.is_outdated and _held_out(scorer.folds) == _held_out(untouched(folds, earlier.plan))
    entries = {}
    for name in others:
        # Starting afresh is scored at the plan's own dial and with its pairs.
        is_kept = are_still_right and name != AFRESH
        entries[name] = before.entries[name] if is_kept else scorer.plan(_plan_of(name, fold_plan))
    yardstick = before.yardstick
    if np.isfinite(yardstick) and not are_still_right:
        yardstick = _yardstick(scorer.folds)
    return replace(_judgement(plan, folds, scorer, entries, yardstick), is_outdated=earlier.is_outdated)


def compare(plan: Plan, folds: Folds, entries: dict[str, Repeats], yardstick: float) -> Comparison:
    """The comparison of the scores on the rows that the plan's answers left untouched."""
    uninformed = [uninformed_scores(fold.train, fold.test) for repeat in untouched(folds, plan) for fold in repeat]
    return Comparison(entries, folds[0][0].test.targets, uninformed, yardstick)


def supervised_pair_accuracy(train: Rows, test: Rows) -> float:
    """The yardstick of the paper's relative accuracy: LMNN's pair accuracy, from a sample of the true classes."""
    if train.targets.labels_each_row or train.targets.class_names:
        return np.nan
    truth = train.targets.truth
    told = replace(train, targets=Targets.of(truth, truth=truth)).labelled()
    told = told.take(np.random.default_rng(0).permutation(len(told))[:MAX_YARDSTICK_ROWS])
    if not 2 <= told.labels.sum() <= len(told) - 2:
        return np.nan
    return class_scores(fit(Plan.of("lmnn", tune=False), told).metric, told, test).get("pair_accuracy", np.nan)


def _without_path(model: Model) -> Model:
    """Nobody watches a fold's iterations, and on a wide table they outweigh its rows."""
    if isinstance(model.learner, IterativeMetric):
        model.learner.path_.clear()
    return model


def _yardstick(folds: Folds) -> float:
    return supervised_pair_accuracy(folds[0][0].train, folds[0][0].test) if folds else np.nan


def _plan_for_folds(plan: Plan, split: Split) -> Plan:
    """A small table has one verdict, whatever the seed."""
    return plan.with_training(seed=0) if split.is_small else plan


def _plan_of(name: str, plan: Plan) -> Plan:
    """The plan of one of those that this plan is set beside."""
    return plan.with_training(source=None) if name == AFRESH else Plan.of(name, tune=False, seed=plan.training.seed)


def _judgement(plan: Plan, folds: Folds, scorer: Scorer, others: dict[str, Repeats], yardstick: float) -> Judgement:
    entries = {LEARNED: scorer.own_models(), **others}
    if plan.answered_rows:
        untaught = replace(plan, pairs=())
        entries[UNTAUGHT] = replace(scorer, advance=do_nothing).models(
            lambda fold: fit(untaught, fold.train, like=fold.model)
        )
        predictions = [fitted_predictor(fold.model).predict(fold.test.X) for fold in folds[0] if fold.model]
    else:
        predictions = [np.asarray(each.predictions) for each in entries[LEARNED][0]]
    return Judgement(plan, folds, compare(plan, folds, entries, yardstick), np.concatenate(predictions))


def _held_out(folds: Folds) -> list[bytes]:
    return [fold.test.index.tobytes() for repeat in folds for fold in repeat]


def _steps(reporter: Reporter, n_steps: int) -> Callable[[], None]:
    """What to call before each step. It raises `Stopped` on request."""
    done = itertools.count()

    def advance() -> None:
        if reporter("judging", next(done) / n_steps):
            raise Stopped

    return advance
