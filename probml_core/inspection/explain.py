"""Why a metric calls rows alike."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.evaluation.split import Split
from probml_core.fitted.metric import FittedMap, Mapper
from probml_core.inspection.maps import rows_to_plot
from probml_core.inspection.resampling import refits
from probml_core.inspection.words import readable
from probml_core.labels.naming import Naming
from probml_core.methods import Method
from probml_core.model import Model
from probml_core.progress import Callback
from probml_core.studies.run import Run
from probml_core.tables.faces import drawn_cells
from probml_core.wording import counted, listed, quoted

# Past this share of the distance in one direction, a metric is little more than a score.
DOMINANT_SHARE = 0.9
N_RESAMPLES = 20
N_ORDERS = 32
MAX_TRIED_ROWS = 4000


def contributions(metric: FittedMap, split: Split, first: Array, second: Array) -> pd.Series:
    """Each raw column's signed part of the distance between two encoded rows, largest first. They add up to it.

    On the way from one row to the other, each column moves the coordinates by some Δⱼ, and its part is Δⱼ · Δ.
    """
    sources = pd.Index(split.encoder.sources)
    columns = sources.unique()
    members = sources.to_numpy() == columns.to_numpy()[:, None]
    if metric.is_linear:
        moves = metric.transform(members * (second - first))
    else:
        moves = _mean_moves(metric, first, second, members & (first != second))
    return pd.Series(moves @ moves.sum(axis=0), columns).sort_values(key=abs, ascending=False)


def _mean_moves(metric: Mapper, first: Array, second: Array, members: Array) -> Array:
    """Under a curved map a column's move depends on which went before, so it is averaged over orders (Shapley)."""
    differing, rng = np.flatnonzero(members.any(axis=1)), np.random.default_rng(0)
    orders = [rng.permutation(differing) for _ in range(max(1, min(N_ORDERS, MAX_TRIED_ROWS // len(members) // 2)))]
    orders += [order[::-1] for order in orders]
    ways = [np.vstack([first, np.where(members[order].cumsum(axis=0), second, first)]) for order in orders]
    places = np.split(metric.transform(np.vstack(ways)), len(orders))
    moves = np.zeros((len(members), places[0].shape[1]))
    for order, way in zip(orders, places, strict=True):
        moves[order] += np.diff(way, axis=0) / len(orders)
    return moves


def standardised_map(metric: FittedMap, split: Split) -> FittedMap:
    """A linear metric for features in standard deviations of the training rows, where its entries can be compared."""
    spreads = split.train.labelled().X.std(axis=0)
    return FittedMap(metric.matrix * spreads, diagonal=None if metric.diagonal is None else metric.diagonal * spreads)


def importances(model: Model, method: Method, split: Split) -> pd.DataFrame:
    """Each raw column's `importance`: the `floor` that the dial gives every column, and what was `learned` above it.

    The most learned come first. A category has the floor once, though the metric gives it to each of its levels.
    """
    shares = _shares_of_movement(model.fitted_map, split)
    floor = 0 * shares
    if dial := method.dial_in(model.parameters):
        floor = (dial * _shares_of_movement(model.learner.at_dial(1).fitted_map(), split)).clip(upper=shares)
    n_floors = pd.Series({own.name: 1 if own.is_scaled_as_a_whole else len(own.names) for own in split.encoder.blocks})
    table = pd.DataFrame({"learned": shares - floor, "floor": floor / n_floors})
    table["importance"] = table.sum(axis=1)
    return (table / (table["importance"].sum() or 1)).sort_values(["learned", "floor"], ascending=False)


def learned_shares(table: pd.DataFrame) -> pd.Series:
    """Each column's share of what was learned, from the table of `importances`. At dial 1, that is the floor."""
    parts = table["learned"] if table["learned"].sum() > 1e-6 else table["floor"].sort_values(ascending=False)
    return parts / (parts.sum() or 1)


def _shares_of_movement(metric: FittedMap, split: Split) -> pd.Series:
    """Each raw column's share of how far rows move when that column alone is changed.

    For a number under a linear metric that is its share of W's diagonal, for standardised features.
    """
    if metric.is_linear:
        X, blocks = split.train.labelled().X, split.encoder.places.items()
        # A category's levels exclude each other, so some of their weight moves no row.
        X = X - X.mean(axis=0)
        X = np.asarray(np.linalg.qr(X, mode="r")) if len(X) > X.shape[1] else X
        alone = metric.squared_diagonal * np.sum(X**2, axis=0)
        weights = pd.Series(
            {name: np.sum((X[:, own] @ metric.matrix[:, own].T) ** 2) + alone[own].sum() for name, own in blocks}
        )
    else:
        sources, X = np.array(split.encoder.sources), split.train.labelled().X
        X = X[np.random.default_rng(0).permutation(len(X))[: np.clip(MAX_TRIED_ROWS // len(split.columns), 8, 400)]]
        places = metric.transform(X)
        swapped = {name: np.where(sources == name, np.roll(X, 1, axis=0), X) for name in split.encoder.columns}
        weights = pd.Series({name: np.sum((metric.transform(rows) - places) ** 2) for name, rows in swapped.items()})
    return weights / (weights.sum() or 1)


def importance_ranges(run: Run, callback: Callback | None = None) -> pd.DataFrame:
    """The importances, and the range from `low` to `high` that holds nine in ten refits to resampled rows."""
    models = refits(run, run.split.train, N_RESAMPLES, callback)
    again = pd.DataFrame([importances(model, run.method, run.split)["importance"] for model, _ in models])
    table = importances(run.model, run.method, run.split)
    return table.assign(low=again.quantile(0.05), high=again.quantile(0.95))


def weight_matrix(metric: FittedMap, split: Split, most: int = 16) -> pd.DataFrame:
    """W for the heaviest standardised features, scaled so that its largest entry is 1."""
    standardised = standardised_map(metric, split)
    heaviest = np.argsort(-standardised.weights)
    heaviest = heaviest[split.encoder.has_meaning[heaviest]][:most]
    M = standardised.whole(heaviest)
    W, names = M.T @ M, np.array(split.encoder.names)[heaviest]
    return pd.DataFrame(W / (W.max(initial=0) or 1), names, names)


def feature_arrows(metric: FittedMap, split: Split, axes: Array, most: int = 5) -> pd.DataFrame:
    """Where one more standard deviation of a feature moves a row on the map with these axes."""
    moves = pd.DataFrame(standardised_map(metric, split).whole().T @ axes, split.encoder.names, ["x", "y"])
    moves = moves[split.encoder.has_meaning]
    return moves.iloc[np.argsort(-np.hypot(moves["x"], moves["y"]).to_numpy())[:most]]


def count_holding(shares: Array | pd.Series, total: float) -> int:
    """How many of these shares, largest first, it takes to reach the total."""
    return int(np.searchsorted(shares.cumsum(), total)) + 1


def describe_metric(weights: pd.Series, naming: Naming) -> str:
    if len(weights) == 1:
        return f"Alike here means a similar {listed(weights.index)}, and prediction for {quoted(naming.name)}."
    needed = count_holding(weights, 0.75)
    if needed > 4:
        return f"Likeness rests on many columns, led by {listed(weights.index[:3])}."
    return f"Cases are alike mainly when they agree in {listed(weights.index[:needed])}."


def describe_dominance(shares: Array) -> str:
    """A warning if the first of the directions with these shares of the distance outweighs the rest."""
    if shares[0] < DOMINANT_SHARE:
        return ""
    return (
        f"One direction makes up {min(shares[0], 0.999):.1%} of the learned distance, so neighbours share a "
        "score more than a profile."
    )


def differences(split: Split, X: Array, names: Iterable[str], first: int, second: int) -> pd.DataFrame:
    """Two rows' values as the distance used them, and the gap where both are numbers. X holds all the rows."""
    table, encoder, pair = split.dataset.table, split.encoder, [first, second]
    lines = []
    for name in names:
        written: list[Any] = ["", ""]  # For a column that noise has added.
        values = np.full(2, np.inf)
        if name in split.dataset.candidates:
            written, values = drawn_cells(table[name], pair), split.dataset.candidates[name].iloc[pair].to_numpy()
        lines.append([name, *encoder[name].pair_in_words(written, values, X[pair, encoder.places[name]])])
    return pd.DataFrame(lines, columns=["Column", "Chosen", "Other", "Difference"])


def region_profile(split: Split, X: Array, inside: Array) -> pd.DataFrame:
    """Each feature's or word's mean inside and outside some rows, the largest gap in standard deviations first."""
    is_inside, rows = np.isin(np.arange(len(X)), inside), np.arange(len(X))
    if split.encoder.holding("text", "words"):
        sides = (rows[is_inside], rows[~is_inside])
        rows = np.concatenate([side[rows_to_plot(len(side), MAX_TRIED_ROWS)] for side in sides])
    named, chosen = readable(split.encoder, split.dataset.table, X, rows), is_inside[rows]
    table = pd.DataFrame({"inside": named[chosen].mean(), "outside": named[~chosen].mean()})
    table["gap"] = ((table["inside"] - table["outside"]) / named.std(ddof=0)).fillna(0)
    return table.sort_values("gap", key=abs, ascending=False)


def describe_region(profile: pd.DataFrame, n_rows: int) -> str:
    how = "are chosen" if profile.empty else f"differ from the rest most in {listed(profile.index[:3])}"
    return f"These {counted(n_rows, 'case')} {how}."
