"""Our ITML, LMNN and MLKR against metric-learn's, untuned, on the same rows."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from protocol import REPEATS, SIX, arguments, row_table, show, target

from probml_core.evaluation.scoring import score
from probml_core.evaluation.split import make_split
from probml_core.fitted.metric import FittedMap
from probml_core.learners.base import Standardiser
from probml_core.methods import METHODS
from probml_core.studies.study import SCORED_TRIPLETS


def run_peer(python, name, problems, timeout=None):
    """M and the seconds for each (X, labels). M is empty where metric-learn failed."""
    with tempfile.TemporaryDirectory() as folder:
        source, destination = Path(folder, "in.npz"), Path(folder, "out.npz")
        np.savez(source, *(np.column_stack(problem) for problem in problems))
        subprocess.run(
            [python, Path(__file__).with_name("peer_worker.py"), name, source, destination], check=True, timeout=timeout
        )
        with np.load(destination) as results:
            return [(results[f"arr_{k}"], float(results[f"arr_{k} seconds"])) for k in range(len(problems))]


def compare(python, name, splits):
    scalers = [Standardiser(split.train.labelled().X) for split in splits]
    sides = (split.train.labelled() for split in splits)
    problems = [
        (scale(seen.X), seen.labels if name == "mlkr" else seen.targets.truth)
        for scale, seen in zip(scalers, sides, strict=True)
    ]
    rows = []
    for split, scaler, problem, theirs in zip(splits, scalers, problems, run_peer(python, name, problems), strict=True):
        started = time.perf_counter()
        ours = METHODS[name].build().fit(*problem).components_, time.perf_counter() - started
        for whose, (M, seconds) in {"ours": ours, "metric-learn": theirs}.items() if theirs[0].size else ():
            scores = score(FittedMap(scaler.to_units(M)), split.train, split.test, None, SCORED_TRIPLETS).scores
            rows.append({"whose": whose, "seconds": seconds} | scores)
    print(f"\nmetric-learn's {name} fitted {len(rows) // 2} of {len(splits)} problems.")
    return pd.DataFrame(rows).groupby("whose")[["triplet_agreement", "knn_accuracy", "pair_auc", "seconds"]].mean()


if __name__ == "__main__":
    given = arguments(__doc__, peer=".venv-peer/bin/python")
    datasets = [row_table(given.data, name)[0] for name in SIX]
    splits = [make_split(dataset, 0.5, seed, 100) for dataset in datasets for seed in range(REPEATS)]
    for name in ("itml", "lmnn", "mlkr"):
        table = compare(given.peer, name, splits)
        show(name, table)
        gaps = table.loc["ours"] - table.loc["metric-learn"]
        target("Its worst gap in a score", gaps.drop("seconds").min(), least=-0.01)
        target("Its seconds", table.loc["ours", "seconds"], most=table.loc["metric-learn", "seconds"])
