"""One training run from a dataset to a verdict. The Train page and `probml fit` both do exactly this."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.evaluation import caveats
from probml_core.evaluation.advice import Advice
from probml_core.evaluation.rows import Rows
from probml_core.evaluation.scores import SCORES, uninformed_scores
from probml_core.evaluation.split import Split, make_split
from probml_core.evaluation.standing import AFRESH, EUCLIDEAN, LEARNED, Standing
from probml_core.evaluation.thresholds import Thresholds
from probml_core.evaluation.verdict import Verdict
from probml_core.fitted.metric import Iterative, Linear, Mahalanobis, Metric
from probml_core.fitted.predictor import Predictor
from probml_core.labels.targets import Targets
from probml_core.learners.euclidean import Euclidean
from probml_core.methods import METHODS, Method
from probml_core.model.label_range import LabelRange
from probml_core.parallel import one_blas_thread
from probml_core.progress import Callback, Reporter, Stage, Stopped, abandoned_when, ending_early_when
from probml_core.studies.fitting import Training, fit_on_split
from probml_core.studies.judging import Judged, folds_to_judge_by, judge, judge_quickly, supervised_pair_accuracy
from probml_core.studies.noise import Noise, blaming
from probml_core.tables.dataset import Dataset
from probml_core.teaching.pairs import Pairs, PairTeacher
from probml_core.wording import counted, quoted


@dataclass(frozen=True)
class Conditions:
    """How a dataset is split, and what noise is added, before any method sees it.

    Parameters
    ----------
    held_out : float
        The share of the labelled rows, patients or groups to hold out.
    seed : int
    noise : Noise or None
    stable : bool
        Hold out by a hash of each row's group or id, so that a row stays on its side as labels and rows are added.
        The held-out share is then only about `held_out`.
    """

    held_out: float = 0.3
    seed: int = 0
    noise: Noise | None = None
    stable: bool = False

    def split(self, dataset: Dataset) -> Split:
        return self.add_noise(make_split(dataset, self.held_out, self.seed, stable=self.stable))

    def add_noise(self, split: Split) -> Split:
        return self.noise.apply(split) if self.noise else split

    def repeats(self, split: Split) -> list[list[Split]]:
        return [list(map(self.add_noise, own)) for own in folds_to_judge_by(split, self.held_out, self.seed)]

    def describe(self, dataset: Dataset) -> str:
        """The table, and whether its labels are clean."""
        return f"{quoted(dataset.table.name)} with {self.noise or 'clean labels'}"

    @property
    def clean(self) -> "Conditions":
        return replace(self, noise=None)


@dataclass(frozen=True, eq=False)
class Run:
    """A fitted metric with its verdict.

    Attributes
    ----------
    parameters : dict
        Those that were given or tuned.
    scored_rows : Rows
        The held-out rows, or a sample of them after a stop or if they are very many.
    test_predictions : ndarray of shape (n_scored_rows,)
    judged, standing
        The fits behind the scores, which on a small table are those of repeated splits, and their scores by rival.
    verdict : Verdict
        Whether it orders the cases better than Euclidean distance.
    advice : Advice
        What it is good for, beside the plain rivals too.
    scores : DataFrame
        A row for each score, and the columns learned, euclidean and uninformed. `all_scores` adds the rivals.
    stopped_in : {"tuning", "fitting", "judging"} or None
        The stage that was cut short. The first of `warnings` then says so.
    pairs, untaught
        The answers that `learner` has been taught, and the learner as it was before them.
    """

    conditions: Conditions
    training: Training
    split: Split
    learner: Metric
    parameters: dict[str, Any]
    euclidean: Euclidean
    row_model: Predictor
    scored_rows: Rows
    test_predictions: Array
    judged: Judged
    standing: Standing
    yardstick: float
    notes: tuple[str, ...]
    stopped_in: Stage | None
    seconds: float
    history: pd.DataFrame
    pairs: Pairs = ()
    untaught: Metric | None = None

    def taught(self, pairs: Pairs, teacher: PairTeacher | None = None) -> "Run":
        """This untaught run with its metric corrected. Its predictions and its scores stay as they are.

        Parameters
        ----------
        pairs : tuple of Pair
            Those of a `Feedback`.
        teacher : PairTeacher, optional
            One that was made for this run already.

        Returns
        -------
        Run
            The run itself, if no answer counts.
        """
        learner = (teacher or PairTeacher(self.learner, self.split)).metric(pairs) if pairs else self.learner
        if learner is self.learner:
            return self
        note = caveats.TAUGHT.format(answers=counted(len(pairs), "answer"))
        return replace(self, learner=learner, untaught=self.learner, pairs=pairs, notes=(*self.notes, note))

    def repeated(self, split: Split, **parameters: Any) -> Training:
        """The training that gives this metric again, without tuning, on any of that split's rows."""
        return Training(self.method.name, self.parameters | parameters, False, source=self.training.source).on(split)

    @property
    def method(self) -> Method:
        return METHODS[self.training.method]

    @property
    def verdict(self) -> Verdict:
        return Verdict.of(self.standing, self.scored_rows.targets.ordering)

    @cached_property
    def advice(self) -> Advice:
        return Advice.of(self.standing, self.scored_rows.targets)

    @cached_property
    def all_scores(self) -> pd.DataFrame:
        standing, fits = self.standing, [held_out for own in self.judged for held_out in own]
        without = [uninformed_scores(each.train, each.test) for each in fits]
        tallied = {score: standing.values(score)[1] for score in standing.tallied}
        table = standing.table().join(pd.Series(pd.DataFrame(without).mean().to_dict() | tallied, name="uninformed"))
        if not np.isnan(self.yardstick):
            first = {name: repeats[0][0].scores for name, repeats in standing.entries.items()} | {
                "uninformed": without[0]
            }
            table.loc["relative_accuracy"] = pd.DataFrame(first).loc["pair_accuracy"] / self.yardstick
        return table.reindex(list(SCORES)).dropna(subset=LEARNED)

    @property
    def compared(self) -> dict[str, Method]:
        """The method behind each of those columns."""
        return {LEARNED: self.method} | {name: METHODS[name] for name in (EUCLIDEAN, *self.standing.rivals)}

    @property
    def scores(self) -> pd.DataFrame:
        return self.all_scores[[LEARNED, EUCLIDEAN, "uninformed"]]

    @property
    def warnings(self) -> tuple[str, ...]:
        split = self.split
        return (
            *self.notes,
            *caveats.verdict_warnings(self.verdict),
            *split.train.targets.warnings(),
            *split.warnings(),
        )

    @cached_property
    def predicted_once(self) -> tuple[Array, Targets]:
        """The held-out predictions of the first repeat, which predicts each row once, and those rows' targets."""
        predictions = [np.asarray(scored.predictions) for scored in self.standing.entries[LEARNED][0]]
        targets = reduce(lambda first, other: first.joined(other), (fit.test.targets for fit in self.judged[0]))
        return np.concatenate(predictions), targets

    @cached_property
    def label_range(self) -> LabelRange | None:
        """A group's error says nothing of a row's."""
        predicted, targets = self.predicted_once
        known = targets.labelled
        return LabelRange.fit(predicted[known], targets.labels[known]) if targets.labels_each_row else None

    @cached_property
    def thresholds(self) -> Thresholds | None:
        return Thresholds.of(*self.predicted_once)

    @property
    def basis(self) -> str:
        """What the scores rest on, where that is not plain."""
        n_splits, targets = self.standing.n_splits, self.scored_rows.targets
        repeated = f"So few are held out that the scores come from {n_splits} splits, each tuned and fitted by itself."
        repeated += " They are the same for every seed." * self.split.is_small
        counts = len(self.scored_rows), len(self.split.test)
        sampled = "The scores are from a random {:,} of the {:,} held-out rows.".format(*counts) * (
            counts[0] < counts[1]
        )
        return " ".join(filter(None, [repeated if n_splits > 1 else sampled, targets.describe_outcomes()]))

    @property
    def dial(self) -> float | None:
        """From alike in outcome (0) to alike in every column (1), if the method has such a setting."""
        name = self.method.dial
        return self.parameters.get(name, getattr(self.method.build(), name)) if name else None

    @property
    def mahalanobis(self) -> Mahalanobis | None:
        return self.learner if isinstance(self.learner, Mahalanobis) else None

    @property
    def linear(self) -> Linear | None:
        return self.learner if isinstance(self.learner, Linear) else None

    @property
    def chosen_settings(self) -> list[str]:
        titles = {setting.parameter: setting.title.lower() for setting in self.method.settings}
        return [f"{titles[name]} {value}" for name, value in self.parameters.items() if name in titles]

    @property
    def settings(self) -> str:
        """The method, with what was given or tuned."""
        chosen = self.chosen_settings
        chosen += [f"started from {quoted(self.training.source.name)}"] if self.training.source else []
        chosen += [f"taught with {counted(len(self.pairs), 'answer')}"] if self.pairs else []
        return ", ".join([self.method.title, *chosen, *(["stopped early"] if self.stopped_in else [])])

    @property
    def source(self) -> str:
        return self.conditions.describe(self.split.dataset)

    @property
    def against_true_classes(self) -> str:
        """Shares judge a metric only weakly, so true classes get a say wherever they are known."""
        if "pair_auc" not in self.scores.index:
            return ""
        learned, euclidean = self.scores.loc["pair_auc", ["learned", "euclidean"]]
        return (
            "This table also has true classes, which this comparison leaves aside. Two rows of one class are closer "
            f"than a mixed pair {learned:.0%} of the time, against {euclidean:.0%} with Euclidean distance."
        )

    @property
    def caveats(self) -> list[str]:
        """What has to travel with a saved model or a report."""
        return [*self.warnings, *self.split.train.targets.caveats]

    def score_table(self) -> pd.DataFrame:
        """The scores under the names that users see."""
        columns = {name: method.title for name, method in METHODS.items()} | {
            LEARNED: "Learned",
            AFRESH: "Afresh",
            "uninformed": "No features",
        }
        return self.all_scores.rename(index=lambda name: SCORES[name].title, columns=columns)

    def explained_scores(self) -> pd.DataFrame:
        """The same as text, with each score's meaning."""
        table = self.score_table().map("{:.3f}".format).replace("nan", "")
        return table.assign(Meaning=[SCORES[name].meaning for name in self.scores.index]).reset_index(names="Score")


@one_blas_thread()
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
    started, conditions, reporter = time.perf_counter(), conditions or Conditions(), Reporter(callback)
    if not (method := METHODS[training.method]).maps_new_rows:
        raise InputError(f"{method.title} cannot place new rows, so it can only be compared. Choose another method.")
    split = conditions.split(dataset)
    of_source = training.source.warnings(split) if training.source else []
    with blaming(conditions.noise), ending_early_when(reporter.again):
        fitted = fit_on_split(training.on(split), split.train, split.test.enough_to_score(), reporter)
    euclidean = Euclidean().fit(split.train.labelled().X)

    held_out, standing, yardstick, notes = fitted.held_out, None, np.nan, []
    if not reporter("judging", 0):
        with suppress(Stopped), blaming(conditions.noise), abandoned_when(reporter.again):
            judged, found = judge(held_out, split, training, conditions.repeats(split), reporter)
            yardstick, predictor = supervised_pair_accuracy(judged[0][0].train, judged[0][0].test), held_out.predictor()
            standing = found
    if standing is None:
        judged, standing = judge_quickly(held_out)
        held_out, yardstick = judged[0][0], np.nan
        predictor = held_out.predictor()
        sampled = len(held_out.train) + len(held_out.test) < len(dataset.targets)
        notes = [caveats.STOPS[reporter.stopped_in or "judging"] + f" {caveats.JUDGED_ON_A_SAMPLE}" * sampled]
    return Run(
        conditions=conditions,
        training=training,
        split=split,
        learner=fitted.learner,
        parameters=fitted.parameters,
        euclidean=euclidean,
        row_model=predictor,
        scored_rows=held_out.test,
        test_predictions=predictor.predict(held_out.test.X),
        judged=judged,
        standing=standing,
        yardstick=yardstick,
        notes=(*notes, *fitted.warnings, *caveats.fit_warnings(fitted.learner), *of_source),
        stopped_in=reporter.stopped_in,
        seconds=time.perf_counter() - started,
        history=fitted.learner.history_ if isinstance(fitted.learner, Iterative) else pd.DataFrame(),
    )
