"""Runs in metric-learn's own environment: fits one of its learners to each problem in a file."""

import sys
import time
import warnings

import metric_learn
import numpy as np

warnings.simplefilter("ignore")
name, source, destination = sys.argv[1:]
build = {"itml": metric_learn.ITML_Supervised, "lmnn": metric_learn.LMNN, "mlkr": metric_learn.MLKR}[name]
results = {}
with np.load(source) as problems:
    for key, problem in problems.items():
        started = time.perf_counter()
        try:
            results[key] = build(random_state=0).fit(problem[:, :-1], problem[:, -1]).components_
        except (ValueError, np.linalg.LinAlgError):
            results[key] = np.empty(0)
        results[f"{key} seconds"] = time.perf_counter() - started
np.savez(destination, **results)
