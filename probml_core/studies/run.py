"""One training run from a dataset to a verdict. The Train page and `probml fit` both do exactly this."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from probml_core.errors import InputError
from probml_core.evaluation import caveats
from probml_core.evaluation.comparison import Comparison
from probml_core.evaluation.ordering import Ordering
from probml_core.evaluation.scoreboard import EUCLIDEAN, LEARNED, UNINFORMED
from probml_core.evaluation.split import Split
from probml_core.evaluation.thresholds import Thresholds
from probml_core.fitted.metric import FittedMap, Iterative
from probml_core.fitted.predictor import Predictor
from probml_core.learners.checks import check_range
from probml_core.methods import Method
from probml_core.model import Model
from probml_core.model.forecast import Forecaster
from probml_core.parallel import one_blas_thread
from probml_core.progress import Callback, Reporter, Stage, Stopped, abandoned_when, ending_early_when
from probml_core.studies.fitting import fit, fitted_predictor
from probml_core.studies.folds import count, untouched
from probml_core.studies.judging import Judgement, judge, judge_again, judge_quickly
from probml_core.studies.noise import blaming
from probml_core.studies.plan import Conditions, Plan, Training
from probml_core.studies.refit import refit
from probml_core.tables.dataset import VERBATIM, Dataset, Setup
from probml_core.teaching.answers import Pair
from probml_core.wording import counted, quoted


@dataclass(eq=False, repr=False)
class Run:
    """A plan, its split, its model, and what held-out rows say of it.

    Attributes
    ----------
    plan : Plan
    split : Split
    model : Model
        Of the training rows. `fit_model(run)` gives that of all rows.
    advice : Comparison
        The verdict: what the metric is good for, beside Euclidean distance and the plain rivals.
    verdict : Ordering
        One part of that: whether it orders all cases better than Euclidean distance.
    scores : DataFrame
        A row for each score, and the columns learned, euclidean and uninformed. `all_scores` adds the rivals.
    stopped_in : {"tuning", "fitting", "judging"} or None
        The stage that was cut short. The first of `notes`, and of `warnings`, then says so.
    last_judgement : Judgement
        It may be of the plan before a turn of the dial or an answer. `judgement()` is always this plan's.
    """

    plan: Plan
    split: Split
    model: Model
    last_judgement: Judgement
    notes: tuple[str, ...]
    stopped_in: Stage | None
    seconds: float
    history: pd.DataFrame

    def __repr__(self) -> str:
        return f"<Run of {self.settings}, from {self.source}>"

    # Changing the plan

    def taught(self, pairs: Sequence[Pair]) -> "Run":
        """Correct the metric with these answers, beside any that it has been taught already.

        Parameters
        ----------
        pairs : sequence of Pair
            Those of a `Feedback`.

        Returns
        -------
        Run
            Its predictions are the same. Its scores are its own, on the held-out rows that no answer touched.
        """
        return self._revised(self.plan.with_pairs(pairs))

    def at_dial(self, amount: float) -> "Run":
        """Turn the dial, which needs no refit.

        Parameters
        ----------
        amount : float
            From alike in outcome (0) to alike in every column (1).

        Returns
        -------
        Run
        """
        if self.method.dial is None:
            raise InputError(f"{self.method.title} has no dial. Choose a method that has one, such as InML.")
        check_range("amount", amount, 0, 1)
        return self._revised(replace(self.plan, dial=amount))

    def presented_as(self, setup: Setup) -> "Run":
        """The same results, with this set-up's face and its names for the label."""
        dataset = self.split.dataset.presented_as(setup)
        return self if dataset is self.split.dataset else replace(self, split=replace(self.split, dataset=dataset))

    def _revised(self, plan: Plan) -> "Run":
        if plan == self.plan:
            return self
        # A stopped run's predictor rests on the sample that it was judged by.
        rows = self.last_judgement.folds[0][0].train if self.stopped_in else self.split.train
        return replace(self, plan=plan, model=fit(plan, rows, like=self.model))

    def refit(self, callback: Callback | None = None) -> Model:
        """The model to save, as `fit_model` describes it."""
        if not self.method.can_be_saved:
            raise InputError(f"{self.method.title} cannot be saved. Choose a linear method or ProfileML.")
        if self.stopped_in in ("tuning", "fitting"):
            raise InputError(
                "This fit was stopped early, so its scores would not describe a refitted model. Train again."
            )
        run = self.on_real_columns(callback)
        if run.last_judgement.is_outdated:
            run = carry_out(run.plan, run.split.dataset, callback)
        try:
            run.judgement(callback)
        except Stopped:
            notes = (caveats.STOPS["judging"], caveats.JUDGED_ON_A_SAMPLE, *run.notes)
            run = replace(run, last_judgement=judge_quickly(run.plan, run.split, run.model), notes=notes)
        return refit(run.judgement(), run.parameters, run.whole_split(), run.caveats, Reporter(callback))

    def on_real_columns(self, callback: Callback | None = None) -> "Run":
        """The run that a saved model is from: this one, or if it has noise on features, one trained without that."""
        conditions = self.conditions.on_real_columns
        if conditions == self.conditions:
            return self
        run = carry_out(replace(self.plan, conditions=conditions), self.split.dataset, callback)
        return replace(run, notes=(*run.notes, caveats.REAL_COLUMNS.format(noise=self.conditions.noise)))

    def whole_split(self) -> Split:
        """All the rows, as the model to save learns from them."""
        return self.conditions.whole(self.split.dataset, self.split.columns)

    # What was fitted

    @property
    def method(self) -> Method:
        return self.plan.method

    @property
    def training(self) -> Training:
        """The method and its parameters, with the dial if that was set by hand."""
        return replace(self.plan.training, parameters=self.plan.fixed_parameters)

    @property
    def conditions(self) -> Conditions:
        return self.plan.conditions

    @property
    def pairs(self) -> tuple[Pair, ...]:
        return self.plan.pairs

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters that were given or tuned."""
        return dict(self.model.parameters)

    @property
    def dial(self) -> float | None:
        """The setting from alike in outcome (0) to alike in every column (1), if the method has one."""
        return self.method.dial_in(self.parameters)

    @property
    def predictor(self) -> Predictor:
        return fitted_predictor(self.model)

    @property
    def mahalanobis(self) -> FittedMap | None:
        """The metric, if it is a matrix that can be explained and saved."""
        return self.model.fitted_map if self.method.can_be_saved else None

    @property
    def linear(self) -> FittedMap | None:
        """The metric, if it is a matrix on the columns themselves."""
        return self.mahalanobis if self.method.linear else None

    # How it did

    @property
    def is_judged(self) -> bool:
        """Whether the scores are at hand. If not, the first look at them takes a while."""
        return self.last_judgement.plan == self.plan

    def judgement(self, callback: Callback | None = None) -> Judgement:
        if not self.is_judged:
            self.last_judgement = self._judged_again(callback)
        return self.last_judgement

    @one_blas_thread()
    def _judged_again(self, callback: Callback | None) -> Judgement:
        with blaming(self.conditions.noise):
            return judge_again(self.last_judgement, self.plan, self.split, self.model, Reporter(callback))

    @property
    def advice(self) -> Comparison:
        return self.judgement().comparison

    @property
    def verdict(self) -> Ordering:
        return self.advice.ordering

    @property
    def all_scores(self) -> pd.DataFrame:
        return self.advice.scores

    @property
    def scores(self) -> pd.DataFrame:
        return self.all_scores[[LEARNED, EUCLIDEAN, UNINFORMED]]

    @property
    def forecaster(self) -> Forecaster:
        """Neither the dial nor an answer changes a prediction, so this needs no new judgement."""
        judgement = self.last_judgement
        return Forecaster.of(self.split.dataset.naming, judgement.label_range, judgement.rating_range)

    @property
    def thresholds(self) -> Thresholds | None:
        return self.judgement().thresholds

    # In words

    @property
    def warnings(self) -> tuple[str, ...]:
        warnings = list(self.notes)
        if self.plan.dial is not None:
            warnings.append(caveats.DIALLED)
        if self.judgement().is_outdated:
            warnings.append(caveats.OUTDATED)
        if self.split.dataset.recipe.setup.verbatim:
            warnings.append(VERBATIM)
        warnings += [*self.verdict.warnings, *self.split.train.targets.warnings(), *self.split.warnings()]
        return tuple(dict.fromkeys(warnings))

    @property
    def caveats(self) -> list[str]:
        """What has to travel with a saved model or a report."""
        return [*self.warnings, *self.split.train.targets.caveats]

    @property
    def basis(self) -> str:
        """What the scores rest on."""
        folds, sentences = self.judgement().folds, [self.split.dataset.describe_split()]
        n_splits, n_scored, n_held_out = self.advice.n_splits, len(folds[0][0].test), len(self.split.test)
        if self.conditions.stable and self.split.dataset.targets.is_by_time:
            sentences.append("So they do not keep their side as the table grows.")
        if n_splits > 1:
            sentences.append(
                f"So few are held out that the scores come from {n_splits} splits, each tuned and fitted by itself."
            )
            if self.split.is_small:
                sentences.append("They are the same for every seed.")
        elif count(folds) == 1 and n_scored < n_held_out:
            sentences.append(f"The scores are from a random {n_scored:,} of the {n_held_out:,} held-out rows.")
        if self.plan.answered_rows:
            n_all = sum(len(fold.test) for fold in folds[0])
            n_left = sum(len(fold.test) for repeat in untouched(folds[:1], self.plan) for fold in repeat)
            sentences.append(
                f"Held-out rows that an answer is about are not scored, which leaves {n_left:,} of {n_all:,}."
            )
        return " ".join([*sentences, self.split.test.targets.describe_outcomes()]).strip()

    @property
    def chosen_settings(self) -> list[str]:
        titles = {setting.parameter: setting.title.lower() for setting in self.method.settings}
        return [f"{titles[name]} {value}" for name, value in self.parameters.items() if name in titles]

    @property
    def settings(self) -> str:
        """The method, with what was given or tuned."""
        parts = [self.method.title, *self.chosen_settings]
        if source := self.plan.training.source:
            parts.append(f"started from {quoted(source.name)}")
        if self.pairs:
            parts.append(f"taught with {counted(len(self.pairs), 'answer')}")
        if self.stopped_in:
            parts.append("stopped early")
        return ", ".join(parts)

    @property
    def source(self) -> str:
        return self.conditions.describe(self.split.dataset)


def train(
    dataset: Dataset, training: Training, conditions: Conditions | None = None, callback: Callback | None = None
) -> Run:
    """Split, add any noise, tune, fit, and score against Euclidean distance and the plain rivals on the held-out rows.

    Parameters
    ----------
    dataset : Dataset
    training : Training
    conditions : Conditions, optional
        By default 30% are held out, with seed 0 and no noise.
    callback : callable, optional
        Gets a `Progress` again and again. Returning True stops the work: the best metric so far is then judged
        quickly, and the run says so.

    Returns
    -------
    Run
    """
    return carry_out(Plan(training, conditions or Conditions()), dataset, callback)


@one_blas_thread()
def carry_out(plan: Plan, dataset: Dataset, callback: Callback | None = None) -> Run:
    """What `train` does, for a plan that may also have a dial and pairs."""
    started, noise = time.perf_counter(), plan.conditions.noise
    reporter = Reporter(callback, first="tuning" if plan.training.tune else "fitting")
    if not plan.method.maps_new_rows:
        raise InputError(
            f"{plan.method.title} cannot place new rows, so it can only be compared. Choose another method."
        )
    split = plan.conditions.split(dataset.rebuilt() if dataset.is_as_in_0_2 else dataset)
    of_source = plan.training.source.warnings(split) if plan.training.source else []
    with blaming(noise), ending_early_when(reporter.again):
        model = fit(plan, split.train, reporter)

    judgement, notes = None, [*model.fit_warnings, *of_source]
    if not reporter("judging", 0):
        with suppress(Stopped), blaming(noise), abandoned_when(reporter.again):
            fitted_predictor(model)
            judgement = judge(plan, split, model, reporter)
    if judgement is None:
        judgement = judge_quickly(plan, split, model)
        ((sample,),) = judgement.folds
        stop = caveats.STOPS[reporter.stopped_in or "judging"]
        if len(sample.train) + len(sample.test) < len(dataset.targets):
            stop += f" {caveats.JUDGED_ON_A_SAMPLE}"
        model, notes = sample.model or model, [stop, *notes]
    history = model.learner.history_ if isinstance(model.learner, Iterative) else pd.DataFrame()
    seconds = time.perf_counter() - started
    return Run(plan, split, model, judgement, tuple(notes), reporter.stopped_in, seconds, history)
