"""Fit times against U, the time of scikit-learn's NCA on 2,000 × 20, and peak memory, in one run."""

import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from subprocess import DEVNULL, Popen, TimeoutExpired, run
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from peers import run_peer
from protocol import arguments, hard_to_sample, seconds, synthetic, target
from sklearn.neighbors import NearestNeighbors, NeighborhoodComponentsAnalysis

from probml_core import GrML, InML, MetricPredictor, ProfileML, ProportionML
from probml_core.columns.encoder import Encoder
from probml_core.evaluation.rows import EncodedTable, Rows
from probml_core.labels.targets import Targets
from probml_core.learners.solvers import lbfgs
from probml_core.learners.triplets import TripletHinge, cut_into_blocks
from probml_core.model.nearest import NeighbourIndex
from probml_core.studies.fitting import fit
from probml_core.studies.plan import Plan

PEER_SECONDS = 360


def nca_seconds():
    X, y = synthetic(2000, 20)
    unit = seconds(lambda: NeighborhoodComponentsAnalysis().fit(X, y > 0.5), times=3)
    print(f"U = {unit:.2f} s")
    return unit


def _measure(learner, source):
    if isinstance(source, tuple):
        X, y = synthetic(*source)
        extras = {}
    else:
        frame = pd.read_csv(source)
        X, y, extras = (
            frame.iloc[:, :-2],
            frame.groupby("group")["target"].transform("mean"),
            {"groups": frame["group"]},
        )
    return seconds(lambda: learner.fit(X, y, **extras)), _peak()


def _peak(process="self"):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process}/status").read_text())[1]) / 2**20


def in_new_process(learner, source):
    """Seconds, and the whole process's peak memory in GB (Linux only)."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure, learner, source).result()


def gaps_to_exact_optimum(X, y, *learners):
    """The exact objective, over all 4 billion triplets, of each learner's fit against that of the exact fit."""
    scaled = (X - X.mean(axis=0)) / X.std(axis=0)
    hinge = TripletHinge(scaled, y, np.arange(len(y))[None])
    return _gaps(hinge, *(learner.fit(scaled, y).components_ for learner in learners))


def _gaps(hinge, *maps):
    def objective(M):
        loss, gradient = hinge.in_map(M)
        return loss + 0.01 * np.sum(M**2), gradient + 0.02 * M

    # The problem is convex in W, so any start of full rank leads to the one optimum.
    optimum, _ = lbfgs(objective, maps[0] + 0.01 * np.eye(hinge.n_features), max_iter=100, tol=1e-5)
    least = objective(optimum)[0]
    return [objective(M)[0] / least - 1 for M in maps]


def sampling_costs():
    """The objective over all 1,000,000 rows, of the default fit against that of a fit without samples."""
    for name, (X, y) in hard_to_sample(*synthetic(1_000_000, 20)).items():
        scaled = (X - X.mean(axis=0)) / X.std(axis=0)
        hinge = TripletHinge(scaled, y, cut_into_blocks(y, 32, np.random.RandomState(0)))
        taken = seconds((learner := InML()).fit, scaled, y)
        how = f"{taken:.1f} s, on {learner.history_['n_rows'].max():,} rows"
        title = f"InML, 1,000,000 × 20, {name} ({how}), above the optimum"
        target(title, _gaps(hinge, learner.components_)[0], most=0.005)


def timed_command(*words):
    """Seconds from start to exit, and peak memory in GB."""
    started = time.perf_counter()
    with Popen([sys.executable, "-m", "probml_core", *map(str, words)], stdout=DEVNULL, stderr=DEVNULL) as child:
        peak = 0
        while child.poll() is None:
            with suppress(OSError, TypeError):
                peak = _peak(child.pid)
            time.sleep(0.005)
    assert child.returncode == 0
    return time.perf_counter() - started, peak


def commands(unit):
    with TemporaryDirectory() as folder:
        table, model, out = (Path(folder, name) for name in ("table.csv", "model", "out.csv"))
        for shape, most_gb in {(50_000, 20): 0.5, (1_000_000, 12): 2}.items():
            X, y = synthetic(*shape)
            frame = pd.DataFrame(X).add_prefix("x").assign(p=y).round(4)
            frame.to_csv(table, index=False)
            taken, memory = timed_command("fit", table, "--probability", "p", "-o", model)
            target(f"probml fit, {shape[0]:,} × {shape[1]}, seconds", taken, most=5 * unit)
            target("  GB", memory, most=most_gb)
        taken, memory = timed_command("apply", model, table, "-o", out)
        target(f"probml apply on those ({memory:.2f} GB), seconds", taken, most=1.5 * unit)
        frame[:100].to_csv(table, index=False)
        target(
            "probml apply, 100 rows",
            min(timed_command("apply", model, table, "-o", out)[0] for _ in range(3)),
            most=1.5,
        )
        print(f"  importing scikit-learn: {seconds(run, [sys.executable, '-c', 'import sklearn.base'], times=3):.2f}")
        target("probml --help", timed_command("--help")[0], most=1.5)


def similar_cases():
    X, y = synthetic(1_001_000, 20)
    new, past = np.split(InML(shrinkage=0.5).fit(X, y).transform(X), [1000])
    found = {}
    theirs = seconds(
        lambda: found.update(theirs=NearestNeighbors(n_neighbors=10).fit(past).kneighbors(new)[1]), times=3
    )
    ours = seconds(lambda: found.update(ours=NeighbourIndex(past).nearest(new, 10)[0]), times=3)
    target("Ten similar cases for 1,000 rows among 1,000,000, seconds", ours, most=1.5 * theirs)
    target("  the share that scikit-learn lists too", np.mean(found["ours"] == found["theirs"]), least=1)


if __name__ == "__main__":
    given = arguments(__doc__, peer=None)
    X, y = synthetic(2000, 20)
    unit = nca_seconds()
    features = pd.DataFrame(X).add_prefix("x")
    rows = Rows(np.arange(2000), X, Targets.of(y), EncodedTable(features, Encoder.fit(features)))
    target("InML, 2,000 × 20, seconds", seconds(lambda: InML().fit(X, y), times=15), most=unit / 150)
    target("  with tol=0.003", seconds(lambda: InML(tol=0.003).fit(X, y), times=15), most=unit / 150)
    target("  tuned", seconds(lambda: fit(Plan.of("inml"), rows), times=3), most=unit / 5)
    target("ProfileML, 2,000 × 20, seconds", seconds(lambda: ProfileML().fit(X, y), times=3), most=unit / 4)
    for learner, shape, units, most_gb in (
        (InML(), (100_000, 50), 1, 1),
        (InML(), (1_000_000, 20), 0.5, 2),
        (InML(), (10_000_000, 20), 2, 1 + 21 * 8e7 / 2**30),
        (ProfileML(), (1_000_000, 20), 2, 2),
    ):
        taken, memory = in_new_process(learner, shape)
        target(f"{learner}, {shape[0]:,} × {shape[1]}, seconds", taken, most=units * unit)
        target("  GB", memory, most=most_gb)
    commands(unit)
    similar_cases()
    target("InML, 5,000 × 1,199, seconds", in_new_process(InML(), (5000, 1199))[0], most=3 * unit)
    for learner in (GrML(), ProportionML()):
        taken, memory = in_new_process(learner, given.data / "vote_2016.csv")
        target(f"{type(learner).__name__}, all of vote_2016, seconds", taken, most=unit)
        target("  GB", memory, most=1)
    for n_rows in (10_000, 1_000_000):
        taken, memory = in_new_process(MetricPredictor(InML()), (n_rows, 20))
        print(f"MetricPredictor with InML, {n_rows:,} × 20: {taken:.1f} s, {memory:.2f} GB", flush=True)
    usual, hasty = gaps_to_exact_optimum(X, y, InML(), InML(tol=0.003))
    target("InML, 2,000 × 20, above the exact optimum", usual, most=0.01)
    target("  with tol=0.003", hasty, most=0.01)
    sampling_costs()
    for name, labels in {"lmnn": 1.0 * (y > 0.5), "mlkr": y}.items() if given.peer else ():
        try:
            taken = f"{run_peer(given.peer, name, [(X, labels)], PEER_SECONDS)[0][1]:.1f} s"
        except TimeoutExpired:
            taken = f"unfinished after {PEER_SECONDS} s"
        print(f"metric-learn's {name}, 2,000 × 20: {taken}", flush=True)
