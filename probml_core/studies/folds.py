"""The training and held-out rows by which a plan is judged, and the scores of models on them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from probml_core.evaluation.rows import Rows
from probml_core.evaluation.scoreboard import Repeats
from probml_core.evaluation.scoring import Scored, score
from probml_core.evaluation.split import Split, folds
from probml_core.fitted.metric import WIDE
from probml_core.learners.agreement import SCORED_TRIPLETS
from probml_core.model import Model
from probml_core.parallel import two_at_a_time
from probml_core.progress import do_nothing
from probml_core.studies.fitting import fit
from probml_core.studies.plan import Conditions, Plan

N_FOLDS = 5
N_REPEATS = 3
# A fold of which the answers leave fewer independent rows is not scored.
MIN_UNTOUCHED = 4


class Fold(NamedTuple):
    """Training rows, held-out rows and a model of the first. A project keeps no model of a method that is no matrix."""

    train: Rows
    test: Rows
    model: Model | None = None


# Each repeat's folds. A single split is one repeat of one fold.
Folds = Sequence[Sequence[Fold]]
T = TypeVar("T")
Part = TypeVar("Part", Fold, Split)


@dataclass(frozen=True)
class Scorer:
    """Scores models on the held-out rows of some folds. `advance` is called before each, and may raise `Stopped`."""

    folds: Folds
    advance: Callable[[], object] = do_nothing
    triplets: int = SCORED_TRIPLETS

    def own_models(self) -> Repeats:
        return self.models(lambda fold: fold.model)

    def plan(self, plan: Plan) -> Repeats:
        """Score a plan that is fitted to each fold's training rows, which have any noise already."""
        return self.models(lambda fold: fit(plan, fold.train))

    def models(self, model_of: Callable[[Fold], Model | None]) -> Repeats:
        def score_one(fold: Fold) -> Scored:
            model = model_of(fold)
            assert model is not None
            return score(model.metric, fold.train, fold.test, model.predictor, self.triplets // count(self.folds))

        return for_each_fold(score_one, self.folds, self.advance)


def for_each_fold(
    work: Callable[[Part], T], repeats: Sequence[Sequence[Part]], advance: Callable[[], object]
) -> list[list[T]]:
    """The work's results, repeat by repeat. On narrow tables it is mostly Python's own, which threads cannot share."""
    every = [fold for repeat in repeats for fold in repeat]
    if len(every) > 1 and every[0].train.X.shape[1] > WIDE:
        results = two_at_a_time(work, every, advance)
    else:
        results = []
        for fold in every:
            advance()
            results.append(work(fold))
    in_turn = iter(results)
    return [[next(in_turn) for _ in repeat] for repeat in repeats]


def count(repeats: Sequence[Sequence[object]]) -> int:
    return sum(map(len, repeats))


def repeated_splits(split: Split, conditions: Conditions) -> list[list[Split]]:
    """Each repeat's folds with their noise, or none where enough is held out.

    A small table's are the same for every seed, so that its verdict cannot be changed by trying seeds.
    """
    repeats: list[Iterator[Split]] = []
    if split.is_small:
        # So that each fold trains on about as many rows as the run itself.
        n_folds = int(np.clip(round(1 / conditions.held_out), 3, N_FOLDS))
        n_repeats = 1 if split.dataset.targets.is_by_time else N_REPEATS
        repeats = [folds(split.dataset, n_folds, repeat) for repeat in range(n_repeats)]
    elif not split.has_enough_held_out:
        repeats = [folds(split.dataset, N_FOLDS, conditions.seed)]
    return [list(map(conditions.add_noise, own)) for own in repeats]


def untouched(repeats: Folds, plan: Plan) -> Folds:
    """The folds without the held-out rows that the plan's answers are about, nor those that go with such a row."""

    def rest(repeat: Sequence[Fold]) -> Iterator[Fold]:
        for fold in repeat:
            targets = fold.test.targets
            answered = targets.take(np.isin(fold.test.index, plan.answered_rows))
            is_left = np.asarray(targets.may_be_neighbours(answered).all(axis=1))
            if is_left.all():
                yield fold
            elif len(np.unique(targets.cv_groups[is_left & targets.labelled])) >= MIN_UNTOUCHED:
                yield fold._replace(test=fold.test.take(is_left))

    return list(filter(None, (list(rest(repeat)) for repeat in repeats)))
