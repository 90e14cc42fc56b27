"""Whether the default verdict praises labels that no column predicts, where rows are not independent."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from protocol import SIX, arguments, parts_to_run, row_table, show, target
from scipy import signal, special

from probml_core.studies.plan import Conditions, Training
from probml_core.studies.run import train
from probml_core.tables.dataset import Setup, build_dataset
from probml_core.tables.labels import Probability
from probml_core.tables.table import Table

N_COLUMNS = 6
# Up to 500 rows the verdict is from repeated splits, and beyond from one.
SIZES = (400, 1200)
REAL = (*SIX, "lung_nodules", "colposcopy", "music")


def copies(rng, n_rows, noise, each=4):
    case = np.arange(n_rows) // each
    X = rng.normal(size=(n_rows, N_COLUMNS))[case] + noise * rng.normal(size=(n_rows, N_COLUMNS))
    return pd.DataFrame(X).add_prefix("x").assign(p=rng.random(n_rows)[case])


def visits(rng, n_rows):
    """Too unlike to be found as copies."""
    frame = copies(rng, n_rows, noise=0.3, each=5)
    return frame.assign(patient=[f"P{row // 5}" for row in range(n_rows)])


def walks(rng, n_rows, persistence=1):
    *columns, label = signal.lfilter([1], [1, -persistence], rng.normal(size=(N_COLUMNS + 1, n_rows)))
    dates = pd.date_range("2020-01-01", periods=n_rows).strftime("%Y-%m-%d")
    frame = pd.DataFrame(np.transpose(columns)).add_prefix("x")
    return frame.assign(date=dates, p=special.expit((label - label.mean()) / label.std()))


KINDS = {
    "exact copies": lambda rng, n_rows: copies(rng, n_rows, 0),
    "near copies": lambda rng, n_rows: copies(rng, n_rows, 0.01),
    "visits": visits,
    "random walks": walks,
    "walks that return": lambda rng, n_rows: walks(rng, n_rows, persistence=0.9),
}


def _verdict(dataset, method, seed=0):
    warnings.simplefilter("ignore")
    run = train(dataset, Training(method, seed=seed), Conditions(seed=seed))
    praised = {"neighbours": run.advice.outcome == "better", "ordering": run.verdict.outcome == "better"}
    return praised | {"predicting": not run.advice.warns_against_predicting}


def _made_up(kind, n_rows, method, seed, has_signal):
    frame = KINDS[kind](np.random.default_rng(seed), n_rows)
    if has_signal:
        frame["p"] = 0.3 * frame["p"] + 0.7 * special.expit(2 * (frame["x0"] - frame["x0"].mean()) / frame["x0"].std())
    return _verdict(build_dataset(Table.from_frame(frame), Setup(Probability("p"))), method)


def _counts(given, n_seeds, has_signal):
    found = {}
    for kind in KINDS if given.kind is None else [given.kind]:
        for n_rows in SIZES:
            seeds = range(int(given.first_seed), int(given.first_seed) + n_seeds)
            verdicts = Parallel(-1)(delayed(_made_up)(kind, n_rows, given.method, seed, has_signal) for seed in seeds)
            found[kind, n_rows] = pd.DataFrame(verdicts).sum()
    return pd.DataFrame(found).T


def no_signal(given):
    n_seeds = int(given.seeds)
    table = _counts(given, n_seeds, has_signal=False)
    show(f"Praised, of {n_seeds} tables with no signal", table)
    target("Most often praised", table.max(axis=None) / n_seeds, most=0.05)


def with_signal(given):
    show("Praised, of 20 tables whose label follows one column", _counts(given, 20, has_signal=True))


def real_tables(given):
    found = {}
    for name in REAL:
        dataset = row_table(given.data, name)[0]
        independent = build_dataset(dataset.table, replace(dataset.recipe.setup, independent=True))
        seeds = range(1 if len(dataset.table) <= 500 else 10)
        for how, each in ("by default", dataset), ("as independent", independent):
            verdicts = pd.DataFrame(Parallel(-1)(delayed(_verdict)(each, given.method, seed) for seed in seeds))
            found[name, how] = {"seeds": len(seeds), "repeated rows": each.dependence.n_repeated, **verdicts.sum()}
    show("Praised", pd.DataFrame(found).T)


if __name__ == "__main__":
    given = arguments(__doc__, only=None, kind=None, method="inml", seeds=100, **{"first-seed": 0})
    for part in parts_to_run((no_signal, with_signal, real_tables), given.only):
        part(given)
