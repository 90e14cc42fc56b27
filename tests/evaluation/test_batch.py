import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up import ONE_SPLIT, RATERS, answer_rows, cases, clinic, dataset_of, election, precincts, quick_model
from sklearn import metrics

from probml_core import load_model
from probml_core.errors import InputError
from probml_core.evaluation.thresholds import Thresholds
from probml_core.labels.targets import Targets
from probml_core.model import fit_model
from probml_core.model_file import from_bytes, to_bytes
from probml_core.studies.fitting import Training
from probml_core.studies.run import train
from probml_core.tables.group_labels import GroupShare, RandomGroups
from probml_core.tables.labels import Answers, OrderedClass, Parties, Probability, Raters, Score
from probml_core.tables.saved_setup import remember

SAVED = Path(__file__).parents[1] / "released" / "saved_models"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def model_of(frame, label, second=None, method="euclidean", **roles):
    return from_bytes(to_bytes(quick_model(dataset_of(frame, label, second, **roles), Training(method, tune=False))))


def judged_model_of(frame, label, method, **roles):
    return from_bytes(to_bytes(fit_model(train(dataset_of(frame, label, **roles), Training(method, tune=False)))))


def root_mean_square(gaps):
    return pytest.approx(np.sqrt(np.nanmean(np.square(gaps))))


@pytest.fixture(scope="module")
def model():
    return judged_model_of(clinic(ONE_SPLIT), Raters(RATERS), "inml", id="Patient ID", treat={"CRP": "number"})


def test_on_a_runs_own_held_out_rows_it_gives_the_runs_scores():
    frame = cases(600).assign(truth=lambda rows: 1 * (rows["p"] > 0.6))
    run = train(dataset_of(frame, Probability("p"), id="id", truth="truth"), Training("inml", tune=False))
    found = replace(run.model, predictor=run.predictor, about=remember(run.split.dataset)).evaluate(
        frame.iloc[run.split.test.index]
    )
    same = ["outcome", "triplet_agreement", "prediction_error", "pair_auc", "row_auc", "brier"]
    np.testing.assert_allclose(found.scores.loc[same, "learned"], run.scores.loc[same, "learned"])


def test_a_batch_is_scored_beside_the_saved_figures_and_the_rivals(model):
    batch = clinic(200, seed=1)
    found, scored = model.evaluate(batch), model.apply(batch)
    labels = batch[list(RATERS)].map({"Malignant": 1, "Benign": 0}.get).astype(float).mean(axis=1)
    error = found.scores.loc["prediction_error"]
    assert error["learned"] == root_mean_square(labels - scored["predicted_probability"])
    assert error["uninformed"] == root_mean_square(labels - model.about["mean_label"])
    assert error["saved"] == model.about["scores"]["prediction_error"]["learned"]
    assert found.coverage == pytest.approx(
        labels.between(scored["range_low"], scored["range_high"])[labels.notna() & ~scored["unusual"]].mean()
    )
    assert found.scores.loc["triplet_agreement", "learned"] > found.scores.loc["triplet_agreement", "euclidean"]
    assert found.thresholds.cuts("") == model.claims.thresholds.cuts("") and not found.drift
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["drifted"] is False
    assert "flattered" not in str(found.notes) and "flattered" in str(model.evaluate(clinic(ONE_SPLIT)).notes)


def test_it_says_so_when_the_model_has_stopped_working(model):
    batch = clinic(200, seed=1)
    batch[list(RATERS)] = batch[list(RATERS)].to_numpy()[::-1]
    assert "Do not use it to predict" in str(model.evaluate(batch))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda rows: rows.drop(columns="Rater C"), "lacks “Rater C”"),
        (lambda rows: rows.assign(**{name: rows[name][:6] for name in RATERS}), "only 6 rows have"),
        (lambda rows: rows.replace("Malignant", "Bad"), "Say which count as positive"),
    ],
)
def test_without_usable_labels_it_still_checks_for_drift(model, change, reason):
    found = model.evaluate(change(clinic(100, seed=1).assign(Age=25)))
    assert found.drift.columns == ["Age"] and found.scores is None and reason in str(found)


def test_a_named_label_that_is_not_there_is_an_error(model):
    with pytest.raises(InputError, match="lacks “risk”"):
        model.evaluate(clinic(50), "risk")
    assert model.evaluate(clinic(50).assign(risk=0.0), "risk").scores.loc["prediction_error", "learned"] > 0.3


def test_a_score_and_ordered_classes_keep_the_training_scale():
    frame = cases(200).assign(score=lambda rows: 10 + 40 * rows.pop("p"))
    frame["grade"] = frame["score"] // 10
    batch = frame[frame["grade"].between(2, 3)]
    model = model_of(frame.drop(columns="grade"), Score("score"))
    gaps = (batch["score"] - model.predict(batch)) / np.ptp(model.scale)
    assert model.evaluate(batch).scores.loc["prediction_error", "learned"] == root_mean_square(gaps)
    model = model_of(frame.drop(columns="score"), OrderedClass("grade"))
    gaps = (batch["grade"] - 1) / np.ptp(frame["grade"]) - model.predict(batch)
    assert model.evaluate(batch).scores.loc["prediction_error", "learned"] == root_mean_square(gaps)


def test_a_batch_may_lack_a_class_but_not_bring_a_new_one():
    frame = cases(200).assign(said=lambda rows: pd.cut(rows.pop("p"), 4, labels=list("abcd")).astype(str))
    model = model_of(frame, Raters(("said",)), all_classes=True)
    batch = frame[frame["said"] != "a"]
    gaps = model.predict(batch) - (batch["said"].to_numpy(object)[:, None] == list("abcd"))
    found = model.evaluate(batch)
    assert found.scores.loc["prediction_error", "learned"] == root_mean_square(np.linalg.norm(gaps, axis=1) / 2**0.5)
    assert set(found.thresholds.table["class"]) == set("abcd")
    assert "Spell them alike" in model.evaluate(frame.replace("a", "e")).why_no_scores
    assert model.evaluate(frame[frame["said"] > "b"]).scores is not None
    two = frame.assign(said=np.where(frame["said"] > "b", "malignant", "benign"))
    model = model_of(two, Raters(("said",)), all_classes=True)
    assert "Spell them alike" in model.evaluate(two.replace("benign", "normal")).why_no_scores
    assert "same values" in model.evaluate(two.assign(age=50, income=9)).why_no_scores


def test_labels_in_other_shapes():
    model = model_of(answer_rows(cases(60)), Answers("id", "annotator", "verdict"))
    assert (found := model.evaluate(answer_rows(cases(50, 1)))).n_rows == 50 and "outcome" in found.scores.index

    label = GroupShare("district", Parties("Red", ("Blue", "Green")), "District")
    model, (people, results, _) = model_of(election(20)[0], label, election(20)[1]), election(20, seed=1)
    found = model.evaluate(people, second=results)
    assert found.scores.loc["share_error", "learned"] < found.scores.loc["share_error", "uninformed"]
    assert found.coverage is found.thresholds is None and "second table" in model.evaluate(people).why_no_scores

    frame = cases(200).assign(ill=lambda rows: 1 * (rows.pop("p") > 0.5))
    assert model_of(frame, RandomGroups("ill")).evaluate(frame).scores.loc["row_auc", "learned"] > 0.7


def test_precincts_drift_by_their_people_and_a_swing_is_named():
    label, batch = Parties("Red", ("Blue", "Green")), precincts(seed=1)[0]
    model = judged_model_of(precincts()[0], label, "proportion", id="precinct", people=("young", "old"))
    assert "share in a group" in model.describe_meaning()
    found = model.evaluate(batch)
    assert found.scores.loc["share_error", "learned"] < 0.05 and not found.drift
    assert "Checked 60 precincts" in str(found) and "helps to predict" in str(found)
    assert not any("flattered" in note or "worse" in note for note in found.notes)

    younger = batch.assign(young=batch["young"] + batch["old"] - batch["old"] // 10, old=batch["old"] // 10)
    change = model.evaluate(younger).drift.changes.iloc[0]
    old = younger["old"].sum() / younger[["young", "old"]].sum(axis=None)
    assert min(change["batch"], 1 - change["batch"]) == pytest.approx(old, abs=1 / 60)

    moved = batch[["Blue", "Green"]] // 3
    swung = batch.assign(Red=batch["Red"] + moved.sum(axis=1), **dict((batch[moved.columns] - moved).items()))
    found = model.evaluate(swung)
    assert not found.drift and any("predicts worse" in note and "“Red”" in note for note in found.notes)


def test_a_metric_only_model_and_one_of_format_1_give_what_they_can(model):
    found = model.metric_only().evaluate(clinic(100, seed=1))
    assert (
        found.drift is found.calibration is None and "outcome" in found.scores.index and "Predicting" not in str(found)
    )
    old, rows = load_model(SAVED / "v1_rows.probml"), pd.concat([pd.read_csv(SAVED / "v1_rows.csv")] * 3)
    found = old.evaluate(rows.assign(risk=np.linspace(0, 1, len(rows))), "risk")
    assert found.scores.loc["prediction_error"].notna().tolist() == [True, True, False, True]
    assert "cannot check for drift" in str(found) and "this batch's own" in str(found.notes)


def test_thresholds_agree_with_scikit_learn_and_reach_below_a_half():
    rng = np.random.default_rng(0)
    predictions = 0.4 * rng.random(500) ** 2
    truth = 1.0 * (rng.random(500) < predictions)
    table = Thresholds.of(predictions, Targets.of(predictions, truth=truth)).table.set_index("threshold")
    assert table.loc[0.5, "flagged"] == 0 and np.isnan(table.loc[0.5, "precision"]) and len(table) == 8
    for cut, row in table.drop(0.5).iterrows():
        precision, recall, _, _ = metrics.precision_recall_fscore_support(truth, predictions >= cut)
        assert list(row) == pytest.approx([np.mean(predictions >= cut), recall[1], precision[1], recall[0]])
