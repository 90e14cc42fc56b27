"""The public tables as datasets, and the way that results are reported. See docs/paper.md for the files."""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from probml_core.studies.runner import run_study
from probml_core.studies.study import Scenario, Study
from probml_core.tables.dataset import Setup, build_dataset
from probml_core.tables.group_labels import GroupShare, RandomGroups
from probml_core.tables.labels import Probability
from probml_core.tables.table import Table

REGRESSION = ("concrete", "housing", "energy")
SIX = (*REGRESSION, "cancer", "stock", "machine")
GROUPED = ("ionosphere", "heart", "diabetes")
REPEATS = 10

warnings.simplefilter("ignore")


def arguments(description, data=True, **options):
    parser = argparse.ArgumentParser(description=description)
    if data:
        parser.add_argument("data", type=Path, help="the folder of public tables")
    for name, default in options.items():
        parser.add_argument(f"--{name}", default=default)
    return parser.parse_args()


def parts_to_run(parts, only):
    """All the functions, or the one that `--only` names."""
    by_name = {part.__name__: part for part in parts}
    if only and only not in by_name:
        raise SystemExit(f"--only takes one of {', '.join(by_name)}.")
    return [by_name[only]] if only else parts


def hard_to_sample(X, y):
    order = np.argsort(y)
    return {"plain": (X, y), "sorted": (X[order], y[order]), "0.1% positives": (X, 1.0 * (y > np.quantile(y, 0.999)))}


def dataset_of(frame, label, **roles):
    """Every other column is a feature, as in the paper: none is screened out."""
    return build_dataset(Table.from_frame(frame), Setup(label, keep=tuple(frame), **roles))


def row_table(folder, name, positive_share=0.3):
    """A dataset with a probability and a true class for each row, and the threshold between the classes."""
    frame = pd.read_csv(folder / f"{name}.csv").drop(columns="votes", errors="ignore")
    if "target" in frame:
        target = frame.pop("target")
        frame["probability"] = (target - target.min()) / (target.max() - target.min())
    threshold = {"cancer": 0.3, "stock": 0.6, "machine": 0.2}.get(name, 0.5)
    if name in REGRESSION:
        threshold = float(frame["probability"].quantile(1 - positive_share))
    if "truth" not in frame:
        frame["truth"] = (frame["probability"] > threshold).astype(int)
    return dataset_of(frame, Probability("probability"), truth="truth"), threshold


def in_random_groups(folder, name, size):
    return dataset_of(pd.read_csv(folder / f"{name}.csv"), RandomGroups("target", size))


def in_own_groups(folder, name):
    frame = pd.read_csv(folder / f"{name}.csv")
    frame["share"] = frame.groupby("group")["target"].transform("mean")
    return dataset_of(frame, GroupShare("group", Probability("share")), truth="target")


def halves(dataset, methods, scenarios=None, **settings):
    """Ten splits, each with a random half held out."""
    return run_study(dataset, Study(tuple(methods), tuple(scenarios or [Scenario()]), REPEATS, 0.5, **settings))


def synthetic(n_rows, n_features, seed=0):
    """Normal features, three of them informative, and noisy probabilities."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_features))
    return X, 1 / (1 + np.exp(-(X[:, :3] @ [1.5, -1.0, 0.8] + 0.7 * rng.normal(size=n_rows))))


def seconds(work, *inputs, times=1):
    found = []
    for _ in range(times):
        started = time.perf_counter()
        work(*inputs)
        found.append(time.perf_counter() - started)
    return float(np.median(found))


def show(title, table):
    print(f"\n{title}\n{table.round(3).to_string()}", flush=True)


def target(what, measured, *, least=-np.inf, most=np.inf):
    goal = f"at least {least:.4g}" if np.isfinite(least) else f"at most {most:.4g}"
    print(f"{'met   ' if least <= measured <= most else 'MISSED'} {what}: {measured:.4g} ({goal})", flush=True)
