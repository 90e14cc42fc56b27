"""Choosing a method's parameters by cross-validation on the training rows."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import ParameterGrid

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.evaluation.neighbours import Lists
from probml_core.evaluation.rows import Rows, fold_indices
from probml_core.evaluation.scoring import mapped_once
from probml_core.fitted.metric import Metric
from probml_core.learners.agreement import tally_triplets
from probml_core.methods import Method
from probml_core.model import Model
from probml_core.parallel import in_pieces
from probml_core.progress import Reporter

N_FOLDS = 3
MAX_ROWS = 5000
NOTHING_TUNED = "Nothing was tuned"
TRIPLETS = 500_000
# A point of outcome is worth three of resemblance. Outcome alone hardly tells the settings apart.
WORTH_OF_RESEMBLANCE = 1 / 3

# Fits with these parameters to these rows.
Attempt = Callable[[Mapping[str, Any], Rows], Model]


class Trial(NamedTuple):
    """A model of some training rows, and the other training rows, on which it is scored."""

    model: Model
    seen: Rows
    unseen: Rows

    def metric_at(self, amount: float) -> Metric:
        metric: Metric = self.model.learner.at_dial(amount).fitted_map()
        return metric


class Tuned(NamedTuple):
    """The values for the parameters that were not given, and what to say if they could not be compared."""

    parameters: dict[str, Any]
    warnings: tuple[str, ...] = ()


def tune(
    method: Method,
    given: Mapping[str, Any],
    rows: Rows,
    attempt: Attempt,
    reporter: Reporter,
) -> Tuned:
    """Choose the parameters that are not given. The dial comes last, so the rest do not depend on where it is set."""
    if method.settings_tried(rows.targets) == 1:
        return Tuned({})
    seed = given.get("random_state", 0)
    rows = rows.at_most(MAX_ROWS, seed)
    whole = dict(method.scale_grid(method.grid, rows.X, rows.labels) if method.scale_grid else method.grid)
    # The dial needs no refit, so one fit serves all its values.
    amounts = whole.pop(method.dial or "", ())
    grid = {name: values for name, values in whole.items() if name not in given}
    fixed = {name: values[0] for name, values in grid.items() if len(values) == 1}
    dial = method.dial if amounts and method.dial not in given else None
    if len(fixed) == len(grid) and not dial:
        return Tuned(fixed)
    if len(np.unique(rows.labelled().targets.cv_groups)) < 2 * N_FOLDS:
        return Tuned(fixed, (f"{NOTHING_TUNED}, which takes {2 * N_FOLDS} independent training rows or groups.",))

    candidates = list(ParameterGrid(grid))
    fits: list[list[Trial]] = [[] for _ in candidates]
    scores = np.full((N_FOLDS, len(candidates), len(amounts) or 1), -np.inf)
    is_settled = len(candidates) == 1
    for fold, (train, test) in enumerate(fold_indices(rows.targets, N_FOLDS, seed)):
        seen, unseen = rows.take(train), rows.take(test).labelled()
        if len(np.unique(seen.targets.case_labels(), axis=0)) < 2 or not len(unseen):
            continue
        for place, candidate in enumerate(candidates):
            if reporter("tuning", (fold + place / len(candidates)) / N_FOLDS):
                return Tuned({})
            # A fold may be too small for a method that the whole suits. A bad parameter fails again at the end.
            with suppress(InputError):
                trial = Trial(attempt({**given, **method.while_tuning, **candidate}, seen), seen, unseen)
                scores[fold, place] = 0 if is_settled else CRITERIA[rows.targets.case](trial, amounts)
                fits[place] += [trial] if dial else []
    if (best := _best(scores)) is None:
        return Tuned(fixed, (f"{NOTHING_TUNED}, as no setting could be scored on a part of the training rows.",))
    if not dial:
        return Tuned(candidates[best])
    return Tuned(candidates[best] | {dial: _best_for_lists(fits[best], method.dial_values)})


def _best(scores: Array) -> int | None:
    """The candidate whose sum over the folds is highest at its best dial value.

    To fail in a fold is to lose, unless every setting failed there.
    """
    worked = np.isfinite(scores)
    telling = worked.any(axis=(1, 2))
    totals = np.where(worked, scores, -np.inf)[telling].sum(axis=0)
    if not telling.any() or np.isinf(totals.max()):
        return None
    return int(totals.max(axis=1).argmax())


def _best_for_lists(fits: Sequence[Trial], amounts: Sequence[float]) -> float:
    """The dial's best value for each left-out row's ten nearest among the others, as a new case is looked up."""

    def worth(part: slice) -> Array:
        (trial,), sums = fits[part], np.zeros(len(amounts))
        if not (lists := Lists(trial.seen, trial.unseen, past=True)):
            return sums
        # A squared distance is linear in the dial, so its two ends give every setting.
        first, last = (lists.distances(trial.metric_at(end), trial.seen, trial.unseen) for end in (0, 1))
        # New arrays for every setting would spend a quarter of a sweep's time on page faults.
        blend, spare = np.empty_like(first), np.empty_like(last)
        for place, amount in enumerate(amounts):
            np.multiply(first, 1 - amount, out=blend)
            blend += np.multiply(last, amount, out=spare)
            tallies = lists.tallies_by(blend)
            outcome, resemblance = (tallies[name].values()[0] for name in ("outcome", "resemblance"))
            sums[place] = np.nan_to_num(outcome) + WORTH_OF_RESEMBLANCE * resemblance
        return sums

    by_fold = in_pieces(worth, len(fits), 1, weight=10 * sum(len(trial.unseen) for trial in fits))
    return amounts[int(np.argmax(sum(by_fold, np.zeros(len(amounts)))))]


def _triplet_agreements(trial: Trial, amounts: Sequence[float]) -> Array:
    metrics, rows = list(map(trial.metric_at, amounts)), trial.unseen
    if not metrics:
        metric, _, rows = mapped_once(trial.model.metric, trial.seen, rows)
        metrics = [metric]
    targets = rows.targets
    total, right = tally_triplets(
        metrics, rows.X, targets.points, budget=TRIPLETS, strict=True, subjects=targets.subjects
    )
    return np.asarray(right.sum(axis=1) / max(1, total.sum()))


def _minus_squared_error(trial: Trial, _: Sequence[float]) -> Array:
    errors = trial.unseen.targets.errors(trial.model.probabilities(trial.unseen.X))
    return np.asarray(-errors["size"] @ errors["residual"] ** 2)


CRITERIA = {"row": _triplet_agreements, "group": _minus_squared_error}
