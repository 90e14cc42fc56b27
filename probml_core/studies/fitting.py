"""Fitting any method of the table to training rows, with or without tuning."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import has_fit_parameter

from probml_core.errors import InputError
from probml_core.evaluation.held_out import HeldOut
from probml_core.evaluation.rows import Rows
from probml_core.evaluation.split import Split
from probml_core.methods import METHODS, Method
from probml_core.parallel import one_blas_thread
from probml_core.progress import Reporter
from probml_core.studies.tuning import Tuned, tune
from probml_core.teaching.source import Source


@dataclass(frozen=True)
class Training:
    """A method and its parameters.

    Parameters
    ----------
    method : str
        A name in `METHODS`.
    parameters : dict
        Values to fix.
    tune : bool
        Whether cross-validation picks those of the method's grid that are not fixed.
    seed : int
    source : Source or None
        An earlier model for ProfileML to start from.
    """

    method: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    tune: bool = True
    seed: int = 0
    source: Source | None = None

    def on(self, split: Split) -> "Training":
        """With any source matched to this split's columns, as a parameter."""
        if self.source is None:
            return self
        if not (method := METHODS[self.method]).takes_a_source:
            raise InputError(f"{method.title} cannot start from another model. Choose ProfileML (--method profile).")
        return replace(
            self, parameters={**self.parameters, "source": self.source.borrowed(split.encoding)}, source=None
        )


class Fit(NamedTuple):
    """A fitted estimator, and the same ready to be scored. `parameters` repeat the fit without tuning."""

    learner: BaseEstimator
    held_out: HeldOut
    parameters: dict[str, Any]
    warnings: tuple[str, ...]


def fit(training: Training, rows: Rows, reporter: Reporter | None = None) -> BaseEstimator:
    """The fitted estimator, for when nothing is held out."""
    return _tune_and_fit(training, rows, reporter or Reporter())[0]


def fit_on_split(training: Training, train: Rows, test: Rows, reporter: Reporter | None = None) -> Fit:
    """The one way to a held-out score: `fit_on_split(...).held_out.score()`.

    A method that cannot place new rows is shown the held-out rows too, without their labels.
    """
    maps_new_rows = METHODS[training.method].maps_new_rows
    rows = train if maps_new_rows else train.joined(test, hiding_its_labels=True)
    learner, tuned = _tune_and_fit(training, rows, reporter or Reporter())
    held_out = HeldOut(learner, train, test)
    if not maps_new_rows:
        held_out = held_out.placed_at(*np.split(learner.embedding_, [len(train)]))
    return Fit(learner, held_out, _chosen_parameters(learner, training, rows), tuned.warnings)


@one_blas_thread()
def _tune_and_fit(training: Training, rows: Rows, reporter: Reporter) -> tuple[BaseEstimator, Tuned]:
    method = METHODS[training.method]
    method.check_suits(rows.targets)
    rows = rows if method.uses_unlabelled_rows else rows.labelled()
    if method.max_rows and len(rows) > method.max_rows:
        raise InputError(f"{method.title} takes at most {method.max_rows:,} rows, and there are {len(rows):,}.")

    def attempt(parameters: Mapping[str, Any], seen: Rows, unseen: Rows) -> HeldOut:
        return fit_on_split(Training(method.name, parameters, tune=False), seen, unseen).held_out

    given = {"random_state": training.seed, **training.parameters}
    tuned = tune(method, given, rows, attempt, reporter) if training.tune else Tuned({})
    reporter("fitting", 0)
    return _fit(method, given | tuned.parameters, rows, reporter), tuned


def _fit(method: Method, parameters: Mapping[str, Any], rows: Rows, reporter: Reporter) -> BaseEstimator:
    learner = method.build()
    known = learner.get_params()
    offered = {"random_state": 0, "callback": reporter.iteration, **rows.targets.learner_parameters()}
    unwanted = offered.keys() - known.keys()
    learner.set_params(**{name: value for name, value in {**offered, **parameters}.items() if name not in unwanted})
    extras = {name: value for name, value in rows.targets.fit_arguments().items() if has_fit_parameter(learner, name)}
    learner.fit(rows.X, rows.targets.of_class(0).labels if method.labels == "none" else rows.labels, **extras)
    # The callback belongs to this one fit, and would keep its caller alive.
    return learner.set_params(callback=None) if "callback" in known else learner


def _chosen_parameters(learner: BaseEstimator, training: Training, rows: Rows) -> dict[str, Any]:
    """Those that were given or tuned. One that the labels set counts only if it was given, and then at any value."""
    defaults, from_labels = type(learner)().get_params(), rows.targets.learner_parameters()
    return {
        name: value
        for name, value in learner.get_params().items()
        if name != "source" and (name in training.parameters if name in from_labels else value != defaults[name])
    }
