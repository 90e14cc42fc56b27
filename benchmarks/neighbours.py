"""Whether neighbours end alike and look alike, beside the plain rivals, with one setting for all tables."""

from collections import Counter

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from protocol import SIX, arguments, dataset_of, halves, parts_to_run, row_table, show, target

from probml_core.evaluation.split import folds
from probml_core.model.nearest import NeighbourIndex
from probml_core.studies.fitting import Training, fit
from probml_core.studies.plan import Plan
from probml_core.studies.run import Conditions, train
from probml_core.studies.study import Scenario
from probml_core.tables.dataset import build_dataset
from probml_core.tables.labels import Probability
from probml_core.tables.samples import load_sample
from probml_core.tables.table import Table

METHODS = ["euclidean", "regression", "trees", "inml", "profile"]
SCORES = ["triplet_agreement", "outcome", "resemblance"]
VOTES = ("lung_nodules", "colposcopy", "music")


def held_out_lists(folder):
    scenarios, parts = [Scenario("gaussian", level, 100) for level in (0.0, 0.3)], []
    for name in (*SIX, "lung_nodules"):
        dataset, _ = row_table(folder, name)
        untuned = halves(dataset, ["inml", "profile"], scenarios, tune=False)
        both = pd.concat([halves(dataset, METHODS, scenarios), untuned.assign(method="untuned " + untuned["method"])])
        parts.append(both.assign(table="six" if name in SIX else name))
    table = pd.concat(parts).groupby(["table", "level", "method"])[SCORES].mean()
    show("100 training rows", table)
    for method in ("profile", "untuned profile"):
        for where, floors in {"six": (0.795, 0.625, 0.82), "lung_nodules": (0.725, 0.5, 0.9)}.items():
            for score, least in zip(SCORES, floors, strict=True):
                target(f"{method}, {where}: {score}", table.loc[(where, 0, method), score], least=least)
        target(f"{method}, six at noise 0.3", table.loc[("six", 0.3, method), SCORES[0]], least=0.72)


def _look_up(split, method, genres):
    learner = fit(Plan.of(method), split.train).metric
    nearest, _ = NeighbourIndex(learner.transform(split.train.X)).nearest(learner.transform(split.test.X), 10)
    found = {"gap": np.abs(split.train.labels[nearest] - split.test.labels[:, None]).mean()}
    if genres is not None:
        own = genres[split.test.index]
        same = genres[split.train.index][nearest] == own[:, None]
        found |= {"same genre": same.mean(), "rock beside rock": same[own == "rock"].mean()}
    return {"method": method} | found


def past_cases(folder):
    clips = pd.read_csv(folder / "music_answers.csv").groupby("item")["clip"].first()
    tables = {}
    for name in VOTES:
        genres = clips.str.extract("([a-z]+)")[0].to_numpy(object) if name == "music" else None
        splits = [split for seed in range(3) for split in folds(row_table(folder, name)[0], 5, seed)]
        found = Parallel(-1)(delayed(_look_up)(split, method, genres) for split in splits for method in METHODS)
        tables[name] = pd.DataFrame(found).groupby("method").mean()
    show("The ten nearest past cases, five folds three times", pd.concat(tables, axis=1))
    for name, table in tables.items():
        for method, most in (("profile", 0.95), ("inml", 1)):
            target(
                f"{method}'s gap over Euclidean, {name}", table["gap"][method] / table["gap"]["euclidean"], most=most
            )
    target("Tuned InML, same genre", tables["music"]["same genre"]["inml"], least=0.45)


def _verdicts(dataset, method, seed):
    run = train(dataset, Training(method, seed=seed), Conditions(seed=seed))
    return {
        "neighbours": run.advice.outcome,
        "ordering": run.verdict.outcome,
        "no predicting": run.advice.warns_against_predicting,
    }


def _count(title, datasets, method):
    found = pd.DataFrame(Parallel(-1)(delayed(_verdicts)(each, method, seed) for seed, each in enumerate(datasets)))
    print(f"\n{title}:", {name: dict(Counter(outcomes)) for name, outcomes in found.items()}, flush=True)
    return found


def other_splits(folder):
    frame = pd.read_csv(folder / "colposcopy.csv").drop(columns="votes")
    tables = (dataset_of(frame.sample(frac=1, random_state=seed), Probability("probability")) for seed in range(10))
    _count("InML on colposcopy, its rows in ten orders", tables, "inml")
    _count("InML on Concrete, twenty seeds", [load_sample("concrete")] * 20, "inml")


def _with_shuffled_label(dataset, seed):
    frame, name = dataset.table.to_frame(), dataset.setup.label.column
    frame[name] = np.random.default_rng(seed).permutation(frame[name].to_numpy())
    return build_dataset(Table.from_frame(frame), dataset.recipe.setup)


def shuffled(folder):
    for title, dataset, method in (
        ("Concrete, InML", load_sample("concrete"), "inml"),
        ("Concrete, ProfileML", load_sample("concrete"), "profile"),
        ("Machine, which is small, InML", row_table(folder, "machine")[0], "inml"),
        ("Heart's shares", load_sample("heart"), "proportion"),
    ):
        found = _count(f"Shuffled: {title}", (_with_shuffled_label(dataset, seed) for seed in range(100)), method)
        target("  'better'", (found[["neighbours", "ordering"]] == "better").sum().max(), most=5)


PARTS = [held_out_lists, past_cases, other_splits, shuffled]

if __name__ == "__main__":
    given = arguments(__doc__, only=None)
    for part in parts_to_run(PARTS, given.only):
        part(given.data)
