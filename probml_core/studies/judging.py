"""A plan's metric beside Euclidean distance and the plain rivals, on one split or on several."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import count
from typing import NamedTuple

import numpy as np

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.evaluation.comparison import Comparison
from probml_core.evaluation.rows import Rows
from probml_core.evaluation.scoreboard import AFRESH, EUCLIDEAN, LEARNED, UNTAUGHT, Repeats
from probml_core.evaluation.scores import class_scores, uninformed_scores
from probml_core.evaluation.scoring import Scored, score
from probml_core.evaluation.split import Split, folds
from probml_core.evaluation.thresholds import Thresholds
from probml_core.labels.targets import Targets
from probml_core.learners.agreement import SCORED_TRIPLETS
from probml_core.methods.table import RIVALS
from probml_core.model import Model
from probml_core.model.label_range import LabelRange
from probml_core.progress import Reporter, Stopped
from probml_core.studies.fitting import LazyPredictor, fit, fitted_predictor
from probml_core.studies.plan import Conditions, Plan

N_FOLDS = 5
N_REPEATS = 3
MAX_QUICK_ROWS = 1000
QUICK_TRIPLETS = 1_000_000
MAX_YARDSTICK_ROWS = 300
# A fold of which the answers leave fewer independent rows is not scored.
MIN_UNTOUCHED = 4


class Fold(NamedTuple):
    """Training rows, held-out rows, and a model of the first. A project keeps no model of a method that is no matrix."""

    train: Rows
    test: Rows
    model: Model | None = None


# Each repeat's folds. A single split is one repeat of one fold.
Folds = Sequence[Sequence[Fold]]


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
        Whether an earlier release scored these labels in a way that has since been corrected.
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
    def thresholds(self) -> Thresholds | None:
        return Thresholds.of(self.predictions, self.targets)


def judge(plan: Plan, split: Split, model: Model, reporter: Reporter) -> Judgement:
    """Judge the model of a split. Where that holds out too little, the whole training is repeated on several folds."""
    repeats, tried = repeated_splits(split, plan.conditions), _as_tried(plan, split)
    others = [EUCLIDEAN, *RIVALS[split.train.targets.case], *([AFRESH] if plan.training.source else [])]
    n_splits = sum(map(len, repeats))
    advance = _steps(reporter, n_splits + (n_splits or 1) * (1 + len(others)))

    def fitted(splits: Sequence[Split]) -> Iterator[Fold]:
        for each in splits:
            advance()
            # A fold may be too small, or have one label only, where the whole does not.
            with suppress(InputError):
                if len(np.unique(each.train.targets.case_labels(), axis=0)) > 1:
                    yield Fold(each.train, each.test, fit(tried, each.train))

    judged = list(filter(None, (list(fitted(splits)) for splits in repeats)))
    if sum(map(len, judged)) < 2:
        judged = [[Fold(split.train, split.test.enough_to_score(), model)]]
    entries = _entries(others, tried, untouched(judged, plan), advance)
    return _judgement(plan, judged, entries, supervised_pair_accuracy, advance)


def judge_quickly(plan: Plan, split: Split, model: Model) -> Judgement:
    """Against Euclidean distance alone, with a predictor from so few rows that it all takes under a second."""

    def few(rows: Rows) -> Rows:
        rows = rows.at_most(MAX_QUICK_ROWS, 0)
        # Whole groups can still be too many rows.
        return rows.take(np.arange(0, len(rows), max(1, len(rows) // MAX_QUICK_ROWS)))

    train, test = few(split.train), few(split.test.enough_to_score())
    judged = [[Fold(train, test, replace(model, predictor=LazyPredictor(model.learner, train)))]]
    entries = _entries([EUCLIDEAN], plan, untouched(judged, plan), triplets=QUICK_TRIPLETS)
    return _judgement(plan, judged, entries, lambda *_: np.nan, triplets=QUICK_TRIPLETS)


def judge_again(earlier: Judgement, plan: Plan, split: Split, model: Model, reporter: Reporter) -> Judgement:
    """Judge the same training at another dial or with other pairs. `model` is the plan's own of the whole split."""
    tried, before = _as_tried(plan, split), earlier.comparison
    others = [name for name in before.entries if name not in (LEARNED, UNTAUGHT)]
    n_splits = sum(map(len, earlier.folds))
    advance = _steps(reporter, n_splits * (2 + len(others)))

    def revised(fold: Fold) -> Fold:
        advance()
        return fold._replace(model=fit(tried, fold.train, like=fold.model) if n_splits > 1 else model)

    judged = [list(map(revised, own)) for own in earlier.folds]
    scored = untouched(judged, plan)
    kept = {}
    if not earlier.is_outdated and _held_out(scored) == _held_out(untouched(judged, earlier.plan)):
        kept = {name: before.entries[name] for name in others if name != AFRESH}
    entries = _entries([name for name in others if name not in kept], tried, scored, advance) | kept
    yardstick = supervised_pair_accuracy if np.isfinite(before.yardstick) and not kept else lambda *_: before.yardstick
    return _judgement(plan, judged, {name: entries[name] for name in others}, yardstick, advance)


def untouched(judged: Folds, plan: Plan) -> Folds:
    """The folds without the held-out rows that the plan's answers are about, nor those that go with such a row."""
    answered = [row for pair in plan.pairs if pair.alike is not None for row in (pair.first, pair.second)]

    def rest(folds: Sequence[Fold]) -> Iterator[Fold]:
        for fold in folds:
            cv_groups = fold.test.targets.cv_groups
            is_touched = np.isin(cv_groups, cv_groups[np.isin(fold.test.index, answered)])
            if not is_touched.any():
                yield fold
            elif len(np.unique(cv_groups[~is_touched & fold.test.targets.labelled])) >= MIN_UNTOUCHED:
                yield fold._replace(test=fold.test.take(~is_touched))

    return list(filter(None, (list(rest(own)) for own in judged)))


def score_plan(
    plan: Plan | None, judged: Folds, advance: Callable[[], object] = tuple, triplets: int = SCORED_TRIPLETS
) -> Repeats:
    """Score a plan that is fitted to each fold's rows, with the same noise, or without one each fold's own model."""
    n_splits = sum(map(len, judged))

    def scored(fold: Fold) -> Scored:
        advance()
        model = fit(plan, fold.train) if plan else fold.model
        assert model is not None
        return score(model.metric, fold.train, fold.test, model.predictor, triplets // n_splits)

    return [list(map(scored, own)) for own in judged]


def compare(plan: Plan, judged: Folds, entries: dict[str, Repeats], yardstick: float) -> Comparison:
    """The comparison of the scores on the rows that the plan's answers left untouched."""
    uninformed = [uninformed_scores(fold.train, fold.test) for own in untouched(judged, plan) for fold in own]
    return Comparison(entries, judged[0][0].test.targets, uninformed, yardstick)


def repeated_splits(split: Split, conditions: Conditions) -> list[list[Split]]:
    """Each repeat's folds with their noise, or none where enough is held out.

    A small table's are the same for every seed, so that its verdict cannot be changed by trying seeds.
    """
    repeats: list[Iterator[Split]] = []
    if split.is_small:
        # So that each fold trains on about as many rows as the run itself.
        n_folds = int(np.clip(round(1 / conditions.held_out), 3, N_FOLDS))
        repeats = [folds(split.dataset, n_folds, repeat) for repeat in range(N_REPEATS)]
    elif not split.has_enough_held_out:
        repeats = [folds(split.dataset, N_FOLDS, conditions.seed)]
    return [list(map(conditions.add_noise, own)) for own in repeats]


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


def _as_tried(plan: Plan, split: Split) -> Plan:
    """A small table has one verdict, whatever the seed."""
    return plan.with_training(seed=0) if split.is_small else plan


def _entries(
    names: Sequence[str],
    plan: Plan,
    scored: Folds,
    advance: Callable[[], object] = tuple,
    triplets: int = SCORED_TRIPLETS,
) -> dict[str, Repeats]:
    """The scores of those that the plan is set beside."""

    def plan_of(name: str) -> Plan:
        return plan.with_training(source=None) if name == AFRESH else Plan.of(name, tune=False, seed=plan.training.seed)

    return {name: score_plan(plan_of(name), scored, advance, triplets) for name in names}


def _judgement(
    plan: Plan,
    judged: Folds,
    others: dict[str, Repeats],
    yardstick: Callable[[Rows, Rows], float],
    advance: Callable[[], object] = tuple,
    triplets: int = SCORED_TRIPLETS,
) -> Judgement:
    scored = untouched(judged, plan)
    entries = {LEARNED: score_plan(None, scored, advance, triplets), **others}
    if plan.pairs:
        untaught = [[_without_pairs(fold, plan) for fold in own] for own in scored]
        entries[UNTAUGHT] = score_plan(None, untaught, triplets=triplets)
        predictions = [fitted_predictor(fold.model).predict(fold.test.X) for fold in judged[0] if fold.model]
    else:
        predictions = [np.asarray(each.predictions) for each in entries[LEARNED][0]]
    first = yardstick(scored[0][0].train, scored[0][0].test) if scored else np.nan
    return Judgement(plan, judged, compare(plan, judged, entries, first), np.concatenate(predictions))


def _without_pairs(fold: Fold, plan: Plan) -> Fold:
    return fold._replace(model=fit(replace(plan, pairs=()), fold.train, like=fold.model))


def _held_out(judged: Folds) -> list[bytes]:
    return [fold.test.index.tobytes() for own in judged for fold in own]


def _steps(reporter: Reporter, n_steps: int) -> Callable[[], None]:
    """What to call before each step. It raises `Stopped` on request."""
    done = count()

    def advance() -> None:
        if reporter("judging", next(done) / n_steps):
            raise Stopped

    return advance
