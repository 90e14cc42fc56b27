"""A user's program, written against release 0.2's docs. It uses the names there that `program.py` does not.

Never edit it to suit a change. `python program_0_2.py`, run with that release installed, wrote figures_0_2.json.
That release's held-out scores were wrong for kept-together rows, precinct totals and taught runs, so none is a figure.
"""

import json
import tempfile
import warnings
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline

from probml_core import FeedbackML, InML, MetricModel, MetricPredictor, ProfileML, ProportionML, RaterModel, load_model
from probml_core.inspection.rates import counted_rates
from probml_core.methods import METHODS
from probml_core.methods.from_answers import IMet, TransferML
from probml_core.model import fit_model
from probml_core.model_file import save_model
from probml_core.project import Project, load_project, save_project
from probml_core.report import render_report
from probml_core.studies.fitting import Training
from probml_core.studies.noise import Noise
from probml_core.studies.run import Conditions, train
from probml_core.tables.dataset import Setup, build_dataset
from probml_core.tables.group_labels import Choice, GroupShare
from probml_core.tables.labels import NoLabel, Parties, Raters, Score, Votes
from probml_core.tables.reading import read_table
from probml_core.tables.samples import load_sample
from probml_core.teaching.answers import Feedback, read_answers
from probml_core.teaching.source import Source

SAMPLES = Path(__file__).resolve().parents[2] / "sample_data"
VOTES = Votes("malignant_votes", "votes")
SCORE_COLUMNS = ["predicted_probability", "predicted_score", "score_low", "score_high", "range_low", "range_high"]


def numbers(values):
    return np.asarray(values, dtype=float).ravel().tolist()


def by_name(scores):
    return {name: row.dropna().to_dict() for name, row in scores.iterrows()}


def gaps(coordinates):
    """From the first row to the others. These do not depend on how the axes are turned."""
    points = np.asarray(coordinates, dtype=float)
    return numbers(np.linalg.norm(points[1:] - points[0], axis=1))


def saved(frame, name):
    frame.to_csv(name, index=False)
    return read_table(name)


def nodules():
    return pd.read_csv(SAMPLES / "lung_nodules.csv")[:620]


def concrete():
    return pd.read_csv(SAMPLES / "concrete.csv").sample(640, random_state=0, ignore_index=True)


def nodule_arrays():
    rows = nodules()[:200]
    return rows.loc[:, "diameter_mm":"calcified_share"], rows["probability"]


def front_page():
    rows = nodules().drop(columns=["malignant_votes", "votes"])
    past, new = rows[:520], rows[520:]
    fitted = MetricModel("probability", id="nodule", keep_together="patient").fit(past)
    coordinates, probabilities = fitted.transform(new), fitted.predict(new)
    matches = fitted.model_.similar(new, among=past, id="nodule")
    fitted.save("nodules.probml")
    return {
        "advice": "similar cases" in str(fitted.run_.advice),
        "coordinates": gaps(coordinates[:4]),
        "probabilities": numbers(probabilities[:4]),
        "matches": list(matches["match_id"][:5]),
        "checked": "Checked 100 rows" in str(fitted.model_.evaluate(new)),
        "saved": bool(np.allclose(load_model("nodules.probml").predict(new), probabilities)),
    }


def frame_to_model():
    past, new = nodules()[:520], nodules()[520:]
    fitted = MetricModel(VOTES, id="nodule", keep_together="patient", ignore=["probability"], tune=False)
    save_model(fitted.fit(past), "nodules.probml")
    model = load_model("nodules.probml")
    pipeline = make_pipeline(model, KNeighborsRegressor()).fit(past, past["probability"])
    matches = model.similar(new[:2], among=past, id="nodule", k=3)
    return {
        "predict": numbers(model.fit(new).predict(new[:4])),
        "transform": gaps(model.transform(new[:4])),
        "score": fitted.score(new, new["probability"]),
        "notes": len(fitted.notes_),
        "pipeline": numbers(pipeline.predict(new[:4])),
        "matches": matches[["nodule", "row", "rank", "match_id", "nothing_close", "match_votes"]].to_dict("list"),
        "nearness": numbers(matches[["closeness", "squared_distance", "predicted_probability"]]),
        "drift": list(model.evaluate(new.assign(diameter_mm=3 * new["diameter_mm"])).drift.columns),
    }


def estimator_with_y():
    rows, voters = concrete(), pd.read_csv(SAMPLES / "voters.csv")[::8]
    X, strength = rows.iloc[:, :-1], rows["strength_mpa"]
    names = pd.cut(strength, [0, 25, 45, 100], labels=["weak", "usual", "strong"]).astype(str)
    people = voters.loc[:, "age":"race_asian"]
    weighted = MetricModel(tune=False).fit(X, strength, sample_weight=np.arange(len(X)) % 3 + 1)
    classes = MetricModel(tune=False).fit(X, names)
    shares = MetricModel(tune=False).fit(people, voters["state_share"], groups=voters["state"])
    return {
        "score": numbers(weighted.predict(X[:3])),
        "classes": numbers(classes.predict(X[:2])),
        "columns": sorted(classes.model_.apply(X[:1]).filter(regex="^(predicted|range)_")),
        "shares": numbers(shares.predict(people[:3])),
    }


def run_and_new_rows():
    past, new, seen = concrete()[:520], concrete()[520:], []
    dataset = build_dataset(saved(past, "past.csv"), Setup(Score("strength_mpa")))
    run = train(dataset, Training("inml"), Conditions(stable=True), callback=seen.append)
    model = fit_model(run, callback=seen.append)
    odd = new[:3].copy()
    odd.iloc[1, 0], odd.iloc[2, 0] = np.nan, 1e5
    scored, checked = model.apply(odd), model.evaluate(new)
    renamed = model.evaluate(new.rename(columns={"strength_mpa": "measured"}), label="measured")
    stopped = train(dataset, Training("inml"), callback=lambda progress: True)
    return {
        "advice": [run.advice.outcome, list(run.advice.lines)],
        "all_scores": by_name(run.all_scores),
        "thresholds": run.thresholds is not None,
        "progress": sorted({key for progress in seen for key in progress}),
        "stopped": "stopped" in stopped.warnings[0].lower(),
        "scored": numbers(scored[SCORE_COLUMNS]),
        "marks": scored[["filled_in", "out_of_range", "unusual"]].to_dict("list"),
        "about": {key: model.about[key] for key in ("method", "labelled_rows", "held_out", "seed", "stable_split")},
        "saved thresholds": model.about["thresholds"]["table"],
        "batch": [bool(checked.drift), checked.n_unusual, checked.coverage, checked.advice.outcome, len(checked.notes)],
        "batch scores": by_name(checked.scores),
        "calibration": numbers(checked.calibration[["predicted", "observed", "size"]]),
        "batch thresholds": checked.thresholds is not None,
        "as JSON": sorted(checked.to_dict()),
        "named label": renamed.scores.loc["prediction_error", "learned"],
    }


def profile_learner():
    X, y = nodule_arrays()
    curved = ProfileML(profile=0.15, random_state=0).fit(X, y, sample_weight=np.arange(len(X)) % 3 + 1)
    probability, std = curved.predict(X[:3], return_std=True)
    return {
        "predict": numbers([probability, std]),
        "distances": numbers(curved.pairwise_distances(X[:1], X[1:4])),
        "matrix": numbers(curved.get_mahalanobis_matrix().diagonal()),
        "dial": gaps(curved.at_dial(0.8).transform(X[:4])),
        "linear dial": gaps(InML(random_state=0).fit(X, y).at_dial(0.8).transform(X[:4])),
        "log loss": gaps(InML(loss="log", n_components=3, n_bins=5, random_state=0).fit(X, y).transform(X[:4])),
    }


def classes_and_counts():
    X, y = nodule_arrays()
    three = np.column_stack([(1 - y) ** 2, 2 * y * (1 - y), y**2])
    groups, counts = y.rank(method="first").to_numpy(int) // 10, np.arange(len(X)) % 4 + 1
    shares = y.groupby(groups).transform("mean")
    predictor = MetricPredictor(ProportionML()).fit(X, shares, groups=groups)
    return {
        "inml": gaps(InML(ordered=True, random_state=0).fit(X, three).transform(X[:4])),
        "profile": numbers(ProfileML(ordered=True, random_state=0).fit(X, three).predict(X[:2])),
        "profile of shares": numbers(ProfileML(random_state=0).fit(X, shares, groups=groups).predict(X[:3])),
        "counts": numbers(ProportionML().fit(X, shares, groups=groups, counts=counts).probabilities_[:4]),
        "score of shares": predictor.score(X, shares, groups=groups),
    }


def teaching_learners():
    X, y = nodule_arrays()
    first = ProfileML().next_rows(X, 20)
    learner = ProfileML().fit(X.iloc[first], y.iloc[first])
    more = learner.next_rows(X, 5)
    learner.partial_fit(X.iloc[more], y.iloc[more])
    untaught = FeedbackML(learner).fit(X, pairs=[], alike=[])
    pairs = untaught.next_pairs(X, 3)
    coordinates = untaught.with_answers(pairs, alike=[True, False, False]).transform(X)
    warm = ProfileML(source=learner).fit(X[:15], y[:15])
    return {
        "rows": numbers([*first, *more]),
        "predict": numbers(learner.predict(X[:3])),
        "pairs": numbers(pairs),
        "taught": gaps(coordinates[:4]),
        "warm": numbers(warm.predict(X[20:23])),
    }


def other_methods():
    X, y = nodule_arrays()
    pairs = np.arange(60).reshape(30, 2)
    alike = np.abs(np.diff(y.to_numpy()[pairs])).ravel() < 0.3
    fitted = {name: METHODS[name].build().fit(X, y) for name in ("regression", "trees", "pola", "bayesian")}
    fitted["threshold"] = METHODS["lda"].build().set_params(threshold=0.3).fit(X, y)
    for name in ("pola", "online_itml", "bayesian"):
        fitted[f"{name} from answers"] = METHODS[name].build().fit_pairs(X, pairs, alike)
    distances = {name: numbers(learner.pairwise_distances(X[:1], X[1:4])) for name, learner in fitted.items()}
    return distances | {"credited": bool(METHODS["pola"].source)}


def peers_of_teaching():
    X, y = nodule_arrays()
    learners = IMet().fit(X, y), TransferML().fit(X, y)
    return [list(learner.pairwise_distances(X[:1], X[1:4]).shape) for learner in learners]


def rater_model():
    answers = pd.read_csv(SAMPLES / "lung_ratings.csv")[:600].set_axis(["item", "rater", "answer"], axis=1)
    raters = RaterModel(random_state=0).fit(answers)
    places = answers.assign(item=pd.factorize(answers["item"])[0])
    with_features = RaterModel(random_state=0).fit(places, nodule_arrays()[0])
    return {
        "probabilities": numbers(raters.probabilities_[:2]),
        "accuracy": numbers(raters.raters_["accuracy"]),
        "confusions": numbers(raters.confusions_[:2]),
        "with features": numbers(with_features.probabilities_[:2]),
    }


def teaching_a_run():
    rows, new = nodules()[:520], nodules()[520:524]
    dataset = build_dataset(saved(rows, "nodules.csv"), Setup(VOTES, id="nodule", ignore=("probability", "patient")))
    ids, size = rows["nodule"].to_numpy(), rows["diameter_mm"].to_numpy()
    said = np.where(np.abs(size[:20] - size[20:40]) < 4, "alike", "not alike")
    pairs = pd.DataFrame({"case": ids[:20], "other_case": ids[20:40], "answer": said, "expert": "first"})
    labels = pd.DataFrame({"case": ids[40:50], "answer": ["yes", "no"] * 5})
    feedback = Feedback.of(read_answers(saved(pd.concat([pairs, labels]), "answers.csv")), dataset)
    run = train(dataset.with_votes(feedback.votes), Training("inml", tune=False)).taught(feedback.pairs)
    model = fit_model(run)
    later = build_dataset(saved(nodules()[90:], "later.csv"), Setup(VOTES, ignore=("probability", "patient", "nodule")))
    warm = train(later, Training("profile", tune=False, source=Source("earlier.probml", model)))
    return {
        "answers": [len(feedback.pairs), len(feedback.votes), model.about["taught_pairs"], model.about["added_labels"]],
        "predict": numbers(model.predict(new)),
        "taught": gaps(model.transform(new)),
        "report": "<html" in render_report(run),
        "warm error": warm.all_scores.loc["prediction_error"].to_dict(),
        "warm": [fit_model(warm).about["started_from"], "The earlier model" in warm.advice.lines],
    }


def precinct_totals():
    rng = np.random.default_rng(0)
    people = rng.multinomial(rng.integers(300, 900, 40), rng.dirichlet([0.8, 0.8], 40))
    votes = rng.multinomial(people, [[0.5, 0.2, 0.3], [0.2, 0.7, 0.1]]).sum(axis=1)
    totals = pd.DataFrame(np.hstack([people, votes[:, :2]]), columns=["young", "old", "Red", "Blue"])
    setup = Setup(Parties("Red", ("Blue",)), people=("young", "old"), non_voters=True)
    rates = counted_rates(build_dataset(saved(totals, "precincts.csv"), setup))
    return {"rates": numbers(rates.table[["rate", "low", "high", "least", "most", "goodman"]])}


def label_forms():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(540, 2)).round(3), columns=["x", "y"])
    rows["ward"] = [f"w{place // 10}" for place in rows["x"].rank(method="first").astype(int) - 1]
    said = np.digitize(rows[["x"]].to_numpy() + rng.normal(size=(540, 3)), [-0.6, 0.6])
    rated = rows[["x", "y"]].join(pd.DataFrame(np.array(["low", "middle", "high"])[said], columns=["a", "b", "c"]))
    results = rated.groupby([rows["ward"], "a"]).size().reset_index(name="count")

    def predicted(dataset, method, noise=None):
        model = fit_model(train(dataset, Training(method, tune=False), Conditions(noise=noise)))
        return model, numbers(model.predict(rows[:2]))

    ordered = Setup(Raters(("a", "b", "c")), class_order=("low", "middle", "high"), rater_model=True)
    long = Setup(GroupShare("ward", Choice("count", "a", ("high",)), "ward"))
    by_ward, of_wards = predicted(
        build_dataset(saved(rows, "rows.csv"), long, saved(results, "long.csv")), "proportion"
    )
    unlabelled = build_dataset(saved(rows[["x", "y"]], "new.csv"), Setup(NoLabel(("benign", "malignant"))))
    answers = pd.DataFrame({"case": [f"row {row + 2}" for row in rows.index]})
    answers["answer"] = np.where(said[:, 0] == 2, "malignant", "benign")
    votes = Feedback.of(read_answers(saved(answers, "answers.csv")), unlabelled).votes
    return {
        "raters": predicted(build_dataset(saved(rated, "rated.csv"), ordered), "inml", Noise("confusion", 0.2))[1],
        "choice": of_wards,
        "second table": by_ward.evaluate(rows, second=results).scores.loc["share_error", "learned"],
        "no label": predicted(unlabelled.with_votes(votes), "inml")[1],
    }


def project_file():
    save_project(Project(load_sample("heart")), "work.probmlproj")
    project = load_project("work.probmlproj")
    return [project.dataset.setup.label.column, len(project.answers), [str(run.advice) for run in project.runs]]


PARTS = {
    part.__name__: part
    for part in (
        front_page,
        frame_to_model,
        estimator_with_y,
        run_and_new_rows,
        profile_learner,
        classes_and_counts,
        teaching_learners,
        other_methods,
        peers_of_teaching,
        rater_model,
        teaching_a_run,
        precinct_totals,
        label_forms,
        project_file,
    )
}


def figures(part):
    with tempfile.TemporaryDirectory() as folder, chdir(folder), warnings.catch_warnings(action="ignore"):
        return PARTS[part]()


if __name__ == "__main__":
    found = {part: figures(part) for part in PARTS}
    Path(__file__).with_name("figures_0_2.json").write_text(json.dumps(found, indent=1) + "\n")
