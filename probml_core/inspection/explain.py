"""Why a metric calls rows alike."""

from collections.abc import Iterable
from typing import cast

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.evaluation.split import Split
from probml_core.fitted.metric import Linear, Mahalanobis, Mapper
from probml_core.inspection.resampling import refits
from probml_core.progress import Callback
from probml_core.studies.run import Run
from probml_core.teaching.pairs import teach
from probml_core.wording import listed

# Past this share of the distance in one direction, a metric is little more than a score.
DOMINANT_SHARE = 0.9
N_RESAMPLES = 20
N_ORDERS = 32
MAX_TRIED_ROWS = 4000


def contributions(learner: Mahalanobis, split: Split, first: Array, second: Array) -> pd.Series:
    """Each raw column's signed part of the distance between two encoded rows, largest first. They add up to it.

    On the way from one row to the other, each column moves the coordinates by some Δⱼ, and its part is Δⱼ · Δ.
    """
    metric, sources = learner.fitted_map(), pd.Index(split.encoding.sources)
    columns = sources.unique()
    members = sources.to_numpy() == columns.to_numpy()[:, None]
    if isinstance(learner, Linear):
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


def standardised_map(learner: Linear, split: Split) -> Array:
    """M for features in standard deviations of the training rows, where its entries can be compared."""
    return np.asarray(learner.components_ * split.train.labelled().X.std(axis=0))


def importances(learner: Mahalanobis, split: Split) -> pd.Series:
    """Each raw column's share of how far rows move when that column alone is changed, largest first.

    For a linear metric that is its share of W's diagonal, for standardised features.
    """
    if isinstance(learner, Linear):
        weights = pd.Series(np.sum(standardised_map(learner, split) ** 2, axis=0)).groupby(split.encoding.sources).sum()
    else:
        metric, sources, X = learner.fitted_map(), np.array(split.encoding.sources), split.train.labelled().X
        X = X[np.random.default_rng(0).permutation(len(X))[: np.clip(MAX_TRIED_ROWS // len(split.columns), 8, 400)]]
        places = metric.transform(X)
        swapped = {name: np.where(sources == name, np.roll(X, 1, axis=0), X) for name in split.encoding.columns}
        weights = pd.Series({name: np.sum((metric.transform(rows) - places) ** 2) for name, rows in swapped.items()})
    return (weights / (weights.sum() or 1)).sort_values(ascending=False)


def importance_ranges(run: Run, callback: Callback | None = None) -> pd.DataFrame:
    """The importances, and the range from `low` to `high` that holds nine in ten refits to resampled rows."""
    taught = (teach(learner, run.split, run.pairs) for learner, _ in refits(run, N_RESAMPLES, callback))
    again = pd.DataFrame([importances(cast(Mahalanobis, learner), run.split) for learner in taught])
    assert run.mahalanobis
    table = importances(run.mahalanobis, run.split).to_frame("importance")
    return table.assign(low=again.quantile(0.05), high=again.quantile(0.95))


def weight_matrix(learner: Linear, split: Split, most: int = 16) -> pd.DataFrame:
    """W for the heaviest standardised features, scaled so that its largest entry is 1."""
    M = standardised_map(learner, split)
    heaviest = np.argsort(-np.sum(M**2, axis=0))[:most]
    W, names = M[:, heaviest].T @ M[:, heaviest], np.array(split.encoding.names)[heaviest]
    return pd.DataFrame(W / (W.max() or 1), names, names)


def feature_arrows(learner: Linear, split: Split, axes: Array, most: int = 5) -> pd.DataFrame:
    """Where one more standard deviation of a feature moves a row on the map with these axes."""
    moves = pd.DataFrame(standardised_map(learner, split).T @ axes, split.encoding.names, ["x", "y"])
    return moves.iloc[np.argsort(-np.hypot(moves["x"], moves["y"]).to_numpy())[:most]]


def count_holding(shares: Array | pd.Series, total: float) -> int:
    """How many of these shares, largest first, it takes to reach the total."""
    return int(np.searchsorted(shares.cumsum(), total)) + 1


def describe_metric(weights: pd.Series) -> str:
    needed = count_holding(weights, 0.75)
    if needed > 4:
        return f"Likeness rests on many columns, led by {listed(weights.index[:3])}."
    return f"Rows are alike mainly when they agree in {listed(weights.index[:needed])}."


def describe_dominance(shares: Array) -> str:
    """Empty unless the first of the directions with these shares of the distance outweighs the rest."""
    if shares[0] < DOMINANT_SHARE:
        return ""
    return (
        f"One direction makes up {min(shares[0], 0.999):.1%} of the learned distance, so neighbours share a "
        "score more than a profile."
    )


def differences(split: Split, X: Array, names: Iterable[str], first: int, second: int) -> pd.DataFrame:
    """Two rows' values as the distance used them, and the gap where both are numbers. X holds all the rows."""
    table, encoding, pair = split.dataset.table, split.encoding, [first, second]
    lines = []
    for name in names:
        used = X[pair][:, np.array(encoding.sources) == name]
        written = table[name].text.iloc[pair].tolist() if name in table.columns else ["", ""]
        if name in encoding.medians:
            read = split.dataset.candidates[name].to_numpy()[pair] if name in table.columns else [np.inf] * 2
            cells = list(map(_as_used, written, read, used[:, 0], [encoding.medians[name]] * 2))
            gap = f"{used[1, 0] - used[0, 0]:+.4g}" if np.ptp(used) else "0"
        else:
            cells = [
                cell + " (with noise)" * bool((values % 1).any()) for cell, values in zip(written, used, strict=True)
            ]
            gap = ""
        lines.append([name, *cells, gap])
    return pd.DataFrame(lines, columns=["Column", "Chosen", "Other", "Difference"])


def _as_used(written: str, read: float, used: float, median: float) -> str:
    if used == read:
        return written
    if np.isnan(read):
        return f"{used:.4g} (filled in{'' if used == median else ', with noise'})"
    return f"{used:.4g} (with noise{f', from {written}' if written else ''})"


def region_profile(split: Split, X: Array, inside: Array) -> pd.DataFrame:
    """Each encoded feature's mean inside and outside some rows, the largest gap in standard deviations first."""
    chosen = np.isin(np.arange(len(X)), inside)
    table = pd.DataFrame({"inside": X[chosen].mean(axis=0), "outside": X[~chosen].mean(axis=0)}, split.encoding.names)
    table["gap"] = ((table["inside"] - table["outside"]) / X.std(axis=0)).fillna(0)
    return table.sort_values("gap", key=abs, ascending=False)
