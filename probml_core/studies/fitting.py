"""The one way from a plan and some rows to a model, for Train, tuning, the dial, teaching, refits and studies."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import has_fit_parameter

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.evaluation import caveats
from probml_core.evaluation.rows import Rows
from probml_core.fitted.lookup import RowLookup
from probml_core.fitted.metric import Metric
from probml_core.fitted.predictor import Predictor
from probml_core.learners.predictor import fit_row_model
from probml_core.methods import METHODS
from probml_core.model import Model
from probml_core.parallel import one_blas_thread
from probml_core.progress import Reporter
from probml_core.studies.plan import Plan, Training
from probml_core.studies.tuning import Tuned, tune
from probml_core.teaching.pairs import taught_metric

# A learner is given these by the fit itself, and never by a user.
SUPPLIED_PARAMETERS = ("blocks", "callback", "scores", "source")


@dataclass(eq=False)
class LazyPredictor:
    """A learner's predictor for some rows. It is fitted at its first use, since much work needs only the metric."""

    learner: Metric
    rows: Rows
    _fitted: Predictor | None = None

    def fitted(self) -> Predictor:
        if self._fitted is None:
            rows = self.rows
            self._fitted = fit_row_model(self.learner, rows.X, rows.labels, **rows.targets.predictor_arguments())
        return self._fitted

    def predict(self, X: Array) -> Array:
        return self.fitted().predict(X)


@one_blas_thread()
def fit(plan: Plan, rows: Rows, reporter: Reporter | None = None, *, like: Model | None = None) -> Model:
    """Tune and fit the plan's method, set its dial, teach it its pairs, and give it a predictor.

    Parameters
    ----------
    plan : Plan
    rows : Rows
        They have any noise already.
    reporter : Reporter, optional
    like : Model, optional
        The same training's model of the same rows, perhaps at another dial or with other pairs. It spares the
        learning, and changes no result.

    Returns
    -------
    Model
    """
    model = like or _learn(plan, rows, reporter or Reporter())
    dial = plan.method.dial
    if dial and plan.dial not in (None, model.parameters.get(dial)):
        learner, parameters = model.learner.at_dial(plan.dial), {**model.parameters, dial: plan.dial}
        model = replace(model, learner=learner, predictor=LazyPredictor(learner, rows), parameters=parameters)
    return replace(model, metric=taught_metric(model.learner, rows, plan.pairs))


def fit_to_score(plan: Plan, train: Rows, test: Rows) -> Model:
    """Fit to the training rows. A method that cannot place new rows is shown the others too, without their labels."""
    return fit(plan, train if plan.method.maps_new_rows else train.joined(test, hiding_its_labels=True))


def fitted_predictor(model: Model) -> Predictor:
    """The predictor itself, fitted now if it has not been used yet."""
    assert model.predictor is not None
    return model.predictor.fitted() if isinstance(model.predictor, LazyPredictor) else model.predictor


def _learn(plan: Plan, rows: Rows, reporter: Reporter) -> Model:
    method, training = plan.method, plan.training
    method.check_suits(rows.targets)
    seen = rows if method.uses_unlabelled_rows else rows.labelled()
    if method.max_rows and len(seen) > method.max_rows:
        raise InputError(f"{method.title} takes at most {method.max_rows:,} rows, and there are {len(seen):,}.")
    if method.max_columns and (width := seen.X.shape[1]) > method.max_columns:
        raise InputError(
            f"{method.title} takes at most {method.max_columns:,} columns, and there are {width:,}. "
            "Choose one of our own methods (`method`)."
        )

    def attempt(parameters: Mapping[str, Any], part: Rows) -> Model:
        return fit(Plan(training).settled(parameters), part)

    given, tuned = {"random_state": training.seed, **plan.fixed_parameters}, Tuned({})
    if training.tune:
        tuned = tune(method, given, seen, attempt, reporter)
    reporter("fitting", 0)
    estimator = _fit_estimator(training, given | tuned.parameters, seen, reporter)
    learner = estimator if method.maps_new_rows else RowLookup(seen.X, estimator.embedding_)
    return Model(
        rows.encoder,
        learner,
        LazyPredictor(learner, rows),
        rows.targets.class_names,
        rows.targets.scale,
        learner=learner,
        parameters=_chosen_parameters(estimator, plan, rows),
        fit_warnings=(*tuned.warnings, *caveats.fit_warnings(estimator)),
    )


def _fit_estimator(training: Training, parameters: Mapping[str, Any], rows: Rows, reporter: Reporter) -> BaseEstimator:
    method, targets = METHODS[training.method], rows.targets
    estimator = method.build()
    known = estimator.get_params()
    offered = {"random_state": 0, "callback": reporter.iteration, "blocks": rows.encoder.scaled_together}
    offered |= {"scores": rows.encoder.scores or None} | targets.learner_parameters()
    unwanted = offered.keys() - known.keys()
    estimator.set_params(**{name: value for name, value in {**offered, **parameters}.items() if name not in unwanted})
    if training.source and not method.takes_a_source:
        raise InputError(f"{method.title} cannot start from another model. Choose ProfileML (`method`).")
    if training.source:
        estimator.set_params(source=training.source.borrowed(rows))
    extras = {name: value for name, value in targets.fit_arguments().items() if has_fit_parameter(estimator, name)}
    if method.labels == "none":
        estimator.fit(rows.looks, targets.of_class(0).labels, **extras)
    else:
        estimator.fit(rows.X, rows.labels, **extras)
    # The callback belongs to this one fit, and would keep its caller alive.
    return estimator.set_params(callback=None) if "callback" in known else estimator


def _chosen_parameters(estimator: BaseEstimator, plan: Plan, rows: Rows) -> dict[str, Any]:
    """The parameters that were given or tuned. One that the labels set counts only if given, and then at any value."""
    defaults, from_labels = type(estimator)().get_params(), rows.targets.learner_parameters()
    chosen = {}
    for name, value in estimator.get_params(deep=False).items():
        if name in SUPPLIED_PARAMETERS:
            continue
        is_chosen = name in plan.fixed_parameters if name in from_labels else value != defaults[name]
        if is_chosen:
            chosen[name] = value
    return chosen
