"""How good the predictors and the learners from shares are, with one setting for all tables."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
from protocol import (
    GROUPED,
    REGRESSION,
    REPEATS,
    arguments,
    halves,
    hard_to_sample,
    in_own_groups,
    in_random_groups,
    parts_to_run,
    row_table,
    show,
    synthetic,
    target,
)
from sklearn.metrics import roc_auc_score

from probml_core import GrML, InML, MetricPredictor, ProfileML, ProportionML
from probml_core.evaluation.split import make_split
from probml_core.inspection.second_look import second_look
from probml_core.learners import gaussian_process, growing
from probml_core.studies.fitting import Training, fit
from probml_core.studies.noise import Noise
from probml_core.studies.plan import Plan
from probml_core.studies.run import train
from probml_core.tables.samples import load_sample


def prediction(folder):
    rows = []
    for name in REGRESSION:
        dataset, threshold = row_table(folder, name)
        for size in (50, 100):
            for seed in range(REPEATS):
                split = make_split(dataset, 0.5, seed, size)
                seen, test = split.train.labelled(), split.test
                trainings = {
                    "InML": Training("inml", tune=False),
                    "tuned InML": Training("inml"),
                    "Euclidean": Training("euclidean"),
                    "ProfileML": Training("profile", tune=False),
                    "regression": Training("regression"),
                    "extra trees": Training("trees", seed=seed),
                }
                predictors = {title: fit(Plan(training), seen).predictor for title, training in trainings.items()}
                calls = {title: predictor.predict(test.X) > threshold for title, predictor in predictors.items()}
                calls["majority rule"] = seen.targets.truth.mean() > 0.5
                rows.append(
                    {"rows": size} | {title: np.mean(call == test.targets.truth) for title, call in calls.items()}
                )
    table = pd.DataFrame(rows).groupby("rows").mean()
    show("Accuracy of MetricPredictor", table)
    for size, least in ((50, 0.86), (100, 0.88)):
        target(f"Tuned InML with {size} rows", table.loc[size, "tuned InML"], least=least)
    target("ProfileML with 100 rows", table.loc[100, "ProfileML"], least=0.9)


def shares(folder):
    parts = []
    for name in GROUPED:
        for size in (4, 16):
            dataset = in_random_groups(folder, name, size)
            plain = halves(
                dataset, ["euclidean", "share_regression", "grml", "proportion", "profile"], tune=False, predict=True
            )
            parts.append(plain.assign(table=name, size=size))
    results, scores = pd.concat(parts), ["pair_auc", "knn_accuracy", "row_auc", "outcome", "resemblance"]
    by_table, mean = (
        results.groupby(["table", "size", "method"])[scores].mean(),
        results.groupby("method")[scores].mean(),
    )
    show("Random groups", by_table.unstack()["pair_auc"])
    show("Their mean", mean)
    ionosphere = by_table.loc["ionosphere", 4]["pair_auc"]
    target("GrML's gain in pair AUC, Ionosphere in fours", ionosphere["grml"] - ionosphere["euclidean"], least=0.05)
    splits = (make_split(in_random_groups(folder, "ionosphere", 4), 0.5, seed).train for seed in range(REPEATS))
    last = [GrML().fit(rows.X, rows.labels, rows.targets.cases).history_["kl_divergence"].iloc[-1] for rows in splits]
    target("  its largest final KL divergence", max(last), most=1e-6)
    for score, least in zip(scores[:3], (0.70, mean.loc["euclidean", "knn_accuracy"], 0.845), strict=True):
        target(f"ProportionML's {score}", mean.loc["proportion", score], least=least)


def states(folder):
    frame, areas = pd.read_csv(folder / "vote_2016.csv"), []
    for seed in range(REPEATS):
        # Rows are split first here, and the shares come from the training rows.
        shuffled = frame.sample(frac=1, random_state=seed)
        seen, test = shuffled[:6000], shuffled[len(frame) // 2 :]
        features, by_state = frame.columns[:-2], seen.groupby("group")["target"].transform("mean")
        predictor = MetricPredictor(ProportionML()).fit(seen[features], by_state, groups=seen["group"])
        areas.append(roc_auc_score(test["target"], predictor.predict(test[features])))
    print()
    target("ProportionML's row AUC, vote_2016 by state", np.mean(areas), least=0.90)


def weak_shares(folder):
    run = train(in_own_groups(folder, "contraception"), Training("proportion"))
    print("\ncontraception:", run.advice, *run.warnings)


def flipped_labels(_):
    dataset, areas = load_sample("lung_nodules"), []
    for seed in range(REPEATS):
        flipped = Noise("flip", 0.1, seed).apply(make_split(dataset, 0)).all_labels()
        ranked = second_look(
            train(replace(dataset, targets=dataset.targets.with_labels(flipped)), Training("inml"))
        ).sort_values("row")
        change = np.abs(flipped - dataset.labels)
        areas.append(roc_auc_score(change >= 0.5, ranked["surprise"]))
    print()
    target("AUC of finding large flips among all lung nodules", np.mean(areas), least=0.95)


def _on_new_rows(learner, X, y):
    """On 100,000 rows: triplet agreement, and where there are classes the predictions' AUC."""
    new, old = np.split(np.random.default_rng(0).permutation(len(X)), [100_000])
    fitted = MetricPredictor(learner).fit(X[np.sort(old)], y[np.sort(old)])
    predicted = fitted.predict(X[new])
    found = {"triplets": fitted.learner_.score(X[new], y[new]), "error": np.sqrt(np.mean((predicted - y[new]) ** 2))}
    return found | ({"row AUC": roc_auc_score(y[new], predicted)} if len(set(y[new])) == 2 else {})


def large_tables(_):
    """What the short cuts for large tables cost: InML's samples, and ProfileML's single precision."""
    found = {}
    for name, case in hard_to_sample(*synthetic(400_000, 20)).items():
        for learner, short_cut in (
            (InML(), (growing, "FIRST_ROWS")),
            (ProfileML(), (gaussian_process, "MAX_PRECISE_ROWS")),
        ):
            found[name, str(learner)] = _on_new_rows(learner, *case)
            with patch.object(*short_cut, len(case[0])):
                found[name, f"{learner} without"] = _on_new_rows(learner, *case)
    show("300,000 training rows, with and without the short cut", pd.DataFrame(found).T)


PARTS = [prediction, shares, states, weak_shares, flipped_labels, large_tables]

if __name__ == "__main__":
    given = arguments(__doc__, only=None)
    for part in parts_to_run(PARTS, given.only):
        part(given.data)
