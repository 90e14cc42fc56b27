"""Whether a saved model's ranges, marks and drift alarms mean what they say, on rows that it never saw."""

import warnings
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from protocol import REGRESSION, SIX, arguments, dataset_of, parts_to_run, row_table, show, target
from scipy import special

from probml_core import MetricModel
from probml_core.columns.encoder import Encoder
from probml_core.labels.arrays import as_columns
from probml_core.model import fit_model
from probml_core.model.drift import clumping_of, find_drift
from probml_core.studies.fitting import fit, fitted_predictor
from probml_core.studies.run import Training, train
from probml_core.tables.labels import Probability
from probml_core.tables.samples import load_sample

RANGES = ("lung_nodules", "colposcopy", *REGRESSION)
OTHERS = ("music", "cancer", "stock", "machine", "diabetes", "ionosphere", "heart", "polyps")
METHODS = ("inml", "profile")
N_FOLDS, N_BATCHES, BATCH_ROWS = 5, 100, 200
INCHES = 2.54


def frame_of(folder, name):
    dataset, _ = row_table(folder, name)
    return dataset.features, dataset.labels


def _fold(X, y, method, fold, tune):
    warnings.simplefilter("ignore")
    is_new = np.random.default_rng(0).permutation(len(X)) % N_FOLDS == fold
    scored = MetricModel(method=method, tune=tune).fit(X[~is_new], y[~is_new]).model_.apply(X[is_new])
    low, high = scored["range_low"] - 1e-9, scored["range_high"] + 1e-9
    return pd.DataFrame(
        {"covered": (low <= y[is_new]) & (y[is_new] <= high), "width": high - low, "unusual": scored["unusual"]}
    )


def _means(scored):
    """An unusual row's range is 0 to 1, which would flatter the coverage."""
    return scored[scored["unusual"] == 0].mean().to_dict() | {"unusual": scored["unusual"].mean()}


def rows(folder):
    found = {}
    for name in (*RANGES, *OTHERS):
        X, y = frame_of(folder, name)
        for method in METHODS:
            folds = Parallel(-1)(delayed(_fold)(X, y, method, fold, name in RANGES) for fold in range(N_FOLDS))
            found[name, method] = pd.concat(folds).astype(float).pipe(_means)
    table = pd.DataFrame(found).T
    show("Each row scored by a model of the other four fifths", table)
    target("Lowest coverage", table.loc[list(RANGES), "covered"].min(), least=0.75)
    target("Highest coverage, regression tables", table.loc[list(REGRESSION), "covered"].max(), most=0.87)
    target("Highest share marked unusual", table["unusual"].max(), most=0.02)


def nine_ratings(n_rows, n_raters, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 6))
    level = 4 + X[:, :2] @ [1.6, 0.8] + 0.4 * rng.normal(size=n_rows)
    ratings = (level[:, None] + 0.9 * rng.normal(size=(n_rows, n_raters))).round().clip(0, 8).astype(int)
    return pd.DataFrame(X).add_prefix("x"), np.eye(9)[ratings].mean(axis=1)


def _near_the_ends(X, y, method, fold):
    warnings.simplefilter("ignore")
    is_new = np.random.default_rng(0).permutation(len(X)) % N_FOLDS == fold
    model = MetricModel(method=method, tune=False).fit(X[~is_new], y[~is_new]).model_
    encoded, labels = model.encoder.encode(X[is_new]), y[is_new]
    predicted, without = (each.predict(encoded) for each in (model.predictor, replace(model.predictor, floor=0)))
    low, high = model.label_range.around(predicted)
    covered = (low - 1e-9 <= labels) & (labels <= high + 1e-9)
    losses = [
        -special.xlogy(as_columns(labels), as_columns(each).clip(min=1e-12)).sum(axis=1).mean()
        for each in (predicted, without)
    ]
    found = {"least": predicted.min(), "log loss": losses[0], "without the floor": losses[1]}
    return found, pd.Series(covered.ravel(), pd.cut(predicted.ravel(), [0, 0.02, 0.1, 0.9, 1]))


def ends(folder):
    answers = pd.read_csv(folder / "music_answers.csv")
    cases = {name: frame_of(folder, name) for name in ("lung_nodules", "colposcopy", "music")}
    cases["ten genres"] = (
        cases["music"][0],
        pd.crosstab(answers["item"], answers["genre_answer"], normalize="index").to_numpy(),
    )
    cases |= {f"nine ratings by {count}": nine_ratings(1000, count, seed=0) for count in (3, 20)}
    found = {}
    for (name, (X, y)), method in product(cases.items(), METHODS):
        figures, covered = zip(
            *Parallel(-1)(delayed(_near_the_ends)(X, y, method, fold) for fold in range(N_FOLDS)), strict=True
        )
        by_band = pd.concat(covered).groupby(level=0).agg(lambda own: own.mean() if len(own) >= 30 else np.nan)
        found[name, method] = pd.DataFrame(figures).mean().to_dict() | {
            str(band): share for band, share in by_band.items()
        }
    show("Log loss on new rows, and the ranges' coverage by the prediction", pd.DataFrame(found).T)


def _with_and_without_rows(X, y, method, n_labels, seed):
    warnings.simplefilter("ignore")
    old, new = np.split(np.random.default_rng(seed).permutation(len(X)), [min(n_labels, 3 * len(X) // 4)])
    dataset = dataset_of(X.assign(p=y).iloc[old], Probability("p"))
    run = train(dataset, Training(method, tune=False), callback=lambda progress: progress["stage"] == "judging")
    rows, batch = run.whole_split().train, X.assign(p=y).iloc[new]
    saved, plain = fit_model(run), fit(run.plan, rows)
    found = {}
    for name, model in ("saved", saved), ("plain", replace(plain, predictor=fitted_predictor(plain))):
        scores = model.evaluate(batch, "p").scores["learned"]
        found[name] = scores[["outcome", "resemblance", "triplet_agreement", "prediction_error"]]
        found[name]["r2"] = 1 - scores["prediction_error"] ** 2 / y[new].var()
    return found["saved"] - found["plain"]


def made_up_points(folder):
    found = {}
    for name in ("lung_nodules", "colposcopy", "music", "ionosphere", *SIX):
        X, y = frame_of(folder, name)
        for method, n_labels in product(METHODS, (100, 1000)):
            changes = Parallel(-1)(
                delayed(_with_and_without_rows)(X, y, method, n_labels, seed) for seed in range(10, 20)
            )
            found[method, n_labels, name] = pd.DataFrame(changes).mean()
    table = pd.DataFrame(found).T.sort_index()
    show("A saved model's scores on new rows, less those of one that holds its rows", table)
    show("Their means", table.groupby(level=[0, 1]).mean())
    losses = table.drop(columns="r2") * [-1, -1, -1, 1]
    target("The largest loss in a headline score", losses.max(axis=None), most=0.01)


def _drifted(training, batch, together=None):
    """By the counts that a model of those training rows would hold."""
    clumping = 1.0 if together is None else clumping_of(together)
    return find_drift(Encoder.fit(training).with_counts(training), clumping, batch).columns


def _batch(X, units, seed):
    """Each batch has training rows of its own. Rows of one unit, such as a patient, stay together."""
    rng = np.random.default_rng(seed)
    order = np.argsort(rng.permutation(units.max() + 1)[units], kind="stable")
    batch, training = X.iloc[order[:BATCH_ROWS]], X.iloc[order[BATCH_ROWS:]]
    together = units[order[BATCH_ROWS:]]
    name = rng.choice(X.columns[X.nunique() > 2])
    named = _drifted(training, batch.assign(**{name: INCHES * batch[name]}), together)
    return {"false alarm": bool(_drifted(training, batch, together)), "another unit, named first": named[:1] == [name]}


def batches(folder):
    tables = {name: frame_of(folder, name)[0] for name in ("lung_nodules", *REGRESSION, "music", "stock", "diabetes")}
    cases = {name: (X, np.arange(len(X))) for name, X in tables.items()}
    nodules = load_sample("lung_nodules")
    cases["lung_nodules, by patient"] = nodules.features, nodules.targets.cv_groups
    found = {
        name: pd.DataFrame(Parallel(-1)(delayed(_batch)(X, units, seed) for seed in range(N_BATCHES))).sum()
        for name, (X, units) in cases.items()
    }
    table = pd.DataFrame(found).T
    show(f"Of {N_BATCHES} batches of {BATCH_ROWS} held-out rows", table)
    target("Most false alarms", table["false alarm"].max(), most=5)
    target("Fewest found in another unit", table["another unit, named first"].min(), least=95)


def _of_genres(X, genres, pair, n_held_out, seed):
    rng = np.random.default_rng(seed)
    new, old = np.split(rng.permutation(len(X)), [n_held_out])
    pair = pair or rng.permutation(np.unique(genres))[:2]
    return bool(_drifted(X.iloc[old], X.iloc[new[np.isin(genres[new], pair)]]))


def genres(folder):
    clips = pd.read_csv(folder / "music_answers.csv").groupby("item")["clip"].first()
    X, names = frame_of(folder, "music")[0], clips.str.extract("([a-z]+)")[0].to_numpy(object)
    for pair, n_held_out in product((["classical", "jazz"], None), (BATCH_ROWS, len(X) // 2)):
        found = Parallel(-1)(delayed(_of_genres)(X, names, pair, n_held_out, seed) for seed in range(N_BATCHES))
        target(f"Found, about {n_held_out // 5} clips of {pair or 'two random genres'}", sum(found), least=95)


if __name__ == "__main__":
    given = arguments(__doc__, only=None)
    for part in parts_to_run((rows, ends, made_up_points, batches, genres), given.only):
        part(given.data)
