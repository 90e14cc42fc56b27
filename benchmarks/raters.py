"""RaterModel beside the majority and crowd-kit, which runs in an environment of its own."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from classes import music
from protocol import arguments, show, target
from reading import apart

from probml_core import RaterModel
from probml_core.evaluation.split import make_split
from probml_core.labels.panel import Panel
from probml_core.raters.labels import modelled, recommend

PEER = """
import json, sys, time
import pandas as pd
from crowdkit import aggregation
answers = pd.read_parquet(sys.argv[1]).set_axis(["task", "worker", "label"], axis=1)
for name in sys.argv[2:]:
    started = time.perf_counter()
    labels = getattr(aggregation, name)().fit_predict(answers)
    print(json.dumps([name, time.perf_counter() - started, labels.sort_index().astype(int).tolist()]))
"""


def crowd_kit(python, path, *names):
    """Each method's seconds and classes."""
    found = subprocess.run([python, "-c", PEER, path, *names], capture_output=True, check=True) if python else None
    return {
        name: (took, np.array(labels))
        for name, took, labels in map(json.loads, found.stdout.splitlines() if found else ())
    }


def genres(folder, scratch, python):
    dataset = music(folder)
    panel, truth, X = dataset.targets.panel, dataset.targets.truth, make_split(dataset, 0).all_features()
    ties = panel.counts == panel.counts.max(axis=1, keepdims=True)
    accuracy = {"Majority": np.mean(ties[np.arange(len(X)), truth.astype(int)] / ties.sum(axis=1))}
    panel.answers.assign(rater=panel.answers["rater"].cat.codes, answer=panel.answers["answer"].cat.codes).to_parquet(
        scratch, index=False
    )
    peers = crowd_kit(python, scratch, "DawidSkene", "OneCoinDawidSkene", "GLAD", "MACE")
    accuracy |= {name: np.mean(labels == truth) for name, (_, labels) in peers.items()}
    for name, features in {"RaterModel": None, "RaterModel with features": X}.items():
        accuracy[name] = np.mean(modelled(panel, features).argmax(axis=1) == truth)
    show("Music, ten genres: accuracy", pd.Series(accuracy))
    print(recommend(panel, X))
    for name in list(accuracy)[-2:]:
        target(name, accuracy[name], least=0.8)


def two_classes(folder):
    for name in ("music", "polyps"):
        rows, answers = pd.read_csv(folder / f"{name}.csv"), pd.read_csv(folder / f"{name}_answers.csv").iloc[:, :3]
        answers = answers.set_axis(["item", "rater", "answer"], axis=1).astype(
            {"rater": "category", "answer": "category"}
        )
        panel, X = Panel(answers, len(rows)), rows.drop(columns=["probability", "votes", "truth"]).to_numpy()
        votes, model = (np.mean((each[:, 1] - rows["truth"]) ** 2) for each in (panel.shares, modelled(panel, X)))
        advice = recommend(panel, X)
        print(f"\n{name}: Brier score against the truth {votes:.4f} by votes, {model:.4f} by the model. {advice}")
        target("The recommended labels' less the vote shares'", (model - votes) * advice.prefers_model, most=0.005)


def fit_file(path):
    RaterModel().fit(pd.read_parquet(path))


def million(scratch, python):
    rng = np.random.default_rng(0)
    items = np.repeat(np.arange(200_000), 5)
    raters = (rng.integers(1000, size=200_000)[items] + np.tile([0, 7, 101, 333, 611], 200_000)) % 1000
    is_right = rng.random(len(items)) < rng.uniform(0.4, 0.9, 1000)[raters]
    said = np.where(is_right, rng.integers(5, size=200_000)[items], rng.integers(5, size=len(items)))
    pd.DataFrame({"item": items, "rater": raters, "answer": said}).to_parquet(scratch, index=False)
    took, peak = apart(fit_file, scratch)
    target(f"A million answers in {took:.1f} s: peak GB", peak, most=2)
    for name, (theirs, _) in crowd_kit(python, scratch, "DawidSkene").items():
        target(f"Its time over that of {name} ({theirs:.1f} s)", took / theirs, most=1)


if __name__ == "__main__":
    given = arguments(__doc__, python=None)
    with tempfile.TemporaryDirectory() as folder:
        genres(given.data, Path(folder, "answers"), given.python)
        two_classes(given.data)
        million(Path(folder, "answers"), given.python)
