"""Which way each column moves the predicted probability, in the column's own units."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.inspection.maps import rows_to_plot
from probml_core.inspection.words import words_at_each_end
from probml_core.labels.naming import Naming
from probml_core.studies.run import Run
from probml_core.wording import quoted

MAX_EFFECTS = 6
MAX_VALUES = 12
N_ROWS, N_TEXTS = 100, 5000


def effects(run: Run, names: Iterable[str], of_class: int = 0) -> dict[str, pd.Series]:
    """The mean prediction for some training rows, when one raw column is set to each of its usual values.

    This is partial dependence. A number runs from its 5th to its 95th percentile. Of many levels, a curve has
    the lowest and the highest, and its name says so. A text has its most telling words, with the mean prediction for
    the rows that have each. Vectors and pictures have no curve. Predictions are in the label's own units, and
    `of_class` counts only for classes without an order.
    """
    encoder, X = run.split.encoder, run.split.train.labelled().X
    rows, curves, naming = X[rows_to_plot(len(X), N_ROWS)], {}, run.split.dataset.naming

    def predict(X: Array) -> Array:
        predicted = run.predictor.predict(X)
        return predicted[:, of_class] if naming.is_unordered else naming.numbers(predicted)

    for name in names:
        if name in encoder.holding("text", "words"):
            some = run.split.train.labelled().at_most(N_TEXTS, 0)
            curves[name] = words_at_each_end(run.split.dataset.table[name], some.index, predict(some.X))
        if encoder[name].rules.is_wide:
            continue
        own = encoder.places[name]
        values, settings = encoder[name].usual_values(X[:, own])
        changed = np.tile(rows, (len(settings), 1))
        changed[:, own] = settings.repeat(len(rows), axis=0)
        curves[name] = _its_ends(pd.Series(predict(changed).reshape(len(settings), -1).mean(axis=1), values))
    return curves


def _its_ends(curve: pd.Series) -> pd.Series:
    if len(curve) <= MAX_VALUES:
        return curve
    ordered = curve.sort_values()
    ends = pd.concat([ordered.head(MAX_VALUES // 2), ordered.tail(MAX_VALUES // 2)])
    return ends.rename(f"{MAX_VALUES} of {len(curve)}")


def describe_effect(name: str, curve: pd.Series, naming: Naming, of_class: int = 0) -> str:
    what, amount = f"the prediction for {quoted(naming.followed(of_class))}", naming.amount
    if not pd.api.types.is_numeric_dtype(curve.index):
        low, high = (
            f"{amount(curve.iloc[at])} for {quoted(curve.index[at])}" for at in (curve.argmin(), curve.argmax())
        )
        return f"By {quoted(name)}, {what} goes from {low} to {high}."
    first, last, span = curve.iloc[0], curve.iloc[-1], np.ptp(curve)
    lead = f"As {quoted(name)} goes from {curve.index[0]:.3g} to {curve.index[-1]:.3g}, {what}"
    if span < 0.01 * np.ptp(naming.values):
        return f"{lead} hardly moves."
    if abs(last - first) < 0.75 * span:
        highest, lowest = (f"{value:.3g} ({amount(curve[value])})" for value in (curve.idxmax(), curve.idxmin()))
        return f"{lead} is highest at {highest} and lowest at {lowest}."
    return f"{lead} {'rises' if last > first else 'falls'} from {amount(first)} to {amount(last)}."
