"""Text, dates and pictures, through the product's own path, beside cosine distance and a ridge on the same split.

    python benchmarks/cases.py FOLDER [snippets words claims animals speed]

FOLDER holds product_snippets.csv, movie_snippets.csv, animals.csv and animals.zip.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import scale

from probml_core.inspection.effects import effects
from probml_core.inspection.space import Spaces
from probml_core.studies.plan import Conditions, Training
from probml_core.studies.run import train
from probml_core.tables.dataset import Setup, build_dataset
from probml_core.tables.labels import Parties, Votes
from probml_core.tables.proposal import propose_setup
from probml_core.tables.table import Table

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from made_up_cases import claims

SEEDS = range(3)
N_LABELS, N_HELD_OUT = 1500, 600
PENALTIES = np.logspace(-2, 3, 16)


def ridge_predictions(run, X):
    train_rows, test_rows = run.split.train, run.split.test
    return RidgeCV(PENALTIES).fit(X[train_rows.index], train_rows.labels).predict(X[test_rows.index])


def all_terms(run, texts):
    """TF-IDF of every run of three to five letters in the training rows."""
    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
    return vectoriser.fit(texts.iloc[run.split.train.index]).transform(texts)


def correlation(run, predictions):
    return np.corrcoef(predictions.ravel(), run.split.test.labels.ravel())[0, 1]


def neighbours(run):
    scores = run.all_scores
    return {
        "cosine": scores.loc["outcome", "euclidean"],
        "outcome": scores.loc["outcome", "learned"],
        "gain": scores.loc["outcome", "learned"] - scores.loc["outcome", "euclidean"],
        "resemblance": scores.loc["resemblance", "learned"],
        "dial": run.dial,
        "r": correlation(run, run.predictor.predict(run.split.test.X)),
    }


def snippets(folder, text_model=None):
    for name in ("product", "movie"):
        for seed in SEEDS:
            frame = pd.read_csv(folder / f"{name}_snippets.csv").sample(N_LABELS + N_HELD_OUT, random_state=seed)
            setup = Setup(Votes("positive", "votes"), id="id", text="text", text_model=text_model)
            conditions = Conditions(N_HELD_OUT / len(frame), seed)
            run = train(build_dataset(Table.from_frame(frame), setup), Training("profile"), conditions)
            X = all_terms(run, frame["text"]) if text_model else run.split.all_features()
            yield {"table": name, **neighbours(run), "ridge r": correlation(run, ridge_predictions(run, X))}


def words(folder):
    return snippets(folder, "words")


def made_up_claims(_):
    for text_model in (None, "words"):
        for seed in SEEDS:
            frame = claims(1500, seed)
            table = Table.from_frame(frame)
            setup = Setup(**vars(propose_setup(table)) | {"text_model": text_model})
            run = train(build_dataset(table, setup), Training("profile"))
            numbers = scale(frame.select_dtypes("number").drop(columns=["fraud_votes", "raters"]))
            levels = pd.get_dummies(frame.assign(month=frame["filed"].str[5:7])[["month", "region"]], dtype=float)
            X = sparse.hstack([sparse.csr_array(np.hstack([numbers, levels])), all_terms(run, frame["notes"])], "csr")
            ours, ridge = run.predictor.predict(run.split.test.X), ridge_predictions(run, X).clip(0, 1)
            errors = [np.sqrt(np.mean((each - run.split.test.labels) ** 2)) for each in (ours, ridge)]
            ranked, curves = list(Spaces.of(run).importances.index), effects(run, ["filed", "notes"])
            print(text_model or "encoder", ranked, {name: list(own.nlargest(3).index) for name, own in curves.items()})
            yield {
                "table": text_model or "encoder",
                **neighbours(run),
                "error": errors[0],
                "ridge error": errors[1],
                "planted on top": set(ranked[:3]) == {"filed", "notes", "amount"},
            }


def animals(folder):
    table = Table.from_frame(pd.read_csv(folder / "animals.csv"))
    for model in (None, "pixels"):
        roles = {"picture": "picture", "pictures": folder / "animals.zip", "picture_model": model}
        dataset = build_dataset(table, Setup(Parties("cat", ("dog", "deer", "horse")), all_classes=True, **roles))
        for seed in SEEDS:
            run = train(dataset, Training("profile"), Conditions(seed=seed))
            ridge = correlation(run, ridge_predictions(run, run.split.all_features()))
            yield {"table": model or "encoder", **neighbours(run), "ridge r": ridge}


def speed(folder):
    """`probml fit` with an empty cache, to the saved model. Past the real sentences, two halves make a new one."""
    frame = pd.read_csv(folder / "product_snippets.csv")
    for times in (1, 10):
        copies = [frame]
        for shift in range(1, times):
            halves = frame["text"].str[:40] + " " + np.roll(frame["text"].str[-40:], 100 * shift)
            copies.append(frame.assign(text=halves, id=frame["id"] + f"_{shift}"))
        with tempfile.TemporaryDirectory() as work:
            pd.concat(copies).to_csv(Path(work, "table.csv"), index=False)
            command = "fit table.csv --votes positive --total votes --id id --text text -o model.probml"
            for cache in ("empty", "filled"):
                started, env = time.perf_counter(), os.environ | {"PROBML_CACHE": work}
                subprocess.run(
                    [sys.executable, "-m", "probml_core", *command.split()],
                    cwd=work,
                    env=env,
                    check=True,
                    capture_output=True,
                )
                yield {
                    "table": f"{times * len(frame):,} rows, cache {cache}",
                    "seconds": time.perf_counter() - started,
                    "peak MB so far": resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024,
                }


PARTS = {"speed": speed, "snippets": snippets, "words": words, "claims": made_up_claims, "animals": animals}

if __name__ == "__main__":
    for part in sys.argv[2:] or PARTS:
        results = pd.DataFrame(PARTS[part](Path(sys.argv[1])))
        print(f"\n{part}\n{results.groupby('table', sort=False).mean().round(3).to_string()}", flush=True)
