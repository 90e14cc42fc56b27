from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from made_up import changed, dataset_of, when_judging
from sklearn.metrics import roc_auc_score

from probml_core.inspection import explain, maps
from probml_core.inspection.effects import describe_effect, effects
from probml_core.inspection.second_look import second_look
from probml_core.inspection.space import Spaces
from probml_core.labels.naming import Naming
from probml_core.studies.fitting import Training
from probml_core.studies.noise import Noise
from probml_core.studies.run import Conditions, train
from probml_core.tables.labels import Probability


def test_each_importance_lies_in_its_own_range(sample):
    table = explain.importance_ranges(train(sample("concrete"), Training("inml"), callback=when_judging))
    assert table["importance"].between(table["low"], table["high"]).all()


@pytest.fixture(params=["clinic_run", "profile_run"])
def run(request):
    return request.getfixturevalue(request.param)


def test_contributions_sum_to_the_distance_with_categories_folded(run):
    X = run.split.all_features()
    for other in range(20):
        parts = explain.contributions(run.mahalanobis, run.split, X[0], X[other])
        assert sorted(parts.index) == sorted(run.split.dataset.features)
        assert parts.sum() == pytest.approx(run.model.learner.pairwise_distances(X[[0]], X[[other]]).item(), abs=1e-12)


def test_the_scores_part_goes_to_the_columns_by_their_shapley_values(profile_run):
    learner, split = profile_run.at_dial(0).mahalanobis, profile_run.split
    first, second = split.train.X[:2]
    sources, moves = np.array(split.encoder.sources), pd.Series(0.0, split.columns)
    for order in permutations(split.columns):
        way = [np.where(np.isin(sources, order[:count]), second, first) for count in range(5)]
        moves[list(order)] += np.diff(learner.transform(way)[:, 0]) / 24
    parts = explain.contributions(learner, split, first, second)
    np.testing.assert_allclose(parts[moves.index] / parts.sum(), moves / moves.sum(), atol=0.03)


def test_neighbours_are_the_nearest_other_rows(run):
    X = run.split.all_features()
    order = np.argsort(run.model.learner.pairwise_distances(X[[5]], X)[0])
    assert Spaces.of(run).after.neighbours(5).index.tolist() == order[1:11].tolist()


def test_effects_say_which_way_in_the_columns_own_units(run):
    assert explain.importances(run.model, run.method, run.split).index[0] == "Size (mm)"
    size, smoker = effects(run, ["Size (mm)", "Smoker"]).values()
    assert 3 < size.index[0] < 6 and 20 < size.index[-1] < 26 and size.iloc[0] < 0.2 and size.iloc[-1] > 0.85
    assert "rises from" in describe_effect("Size", size, Naming("ill")) and "falls from" in describe_effect(
        "Size", 1 - size, Naming("ill")
    )
    assert (
        "is highest at" in describe_effect("Size", size * (1 - size), Naming("ill"))
        and smoker["current"] > smoker["never"]
    )


def test_the_pair_table_marks_values_that_were_filled_in_or_changed_by_noise(clinic_run):
    split = clinic_run.split
    gap = int(split.dataset.features["CRP"].isna().argmax())
    plain, noisy = (
        explain.differences(each, each.all_features(), ["CRP", "Smoker"], 0, gap).iloc[:, 1:3].to_numpy().tolist()
        for each in (split, Noise("features", 1).apply(split))
    )
    written = split.dataset.table["CRP"].text.iloc[0]
    assert plain[0] == [written, f"{split.encoder['CRP'].median:.4g} (filled in)"] and "(" not in plain[1][0]
    assert noisy[0][0].endswith(f"(with noise, from {written})") and noisy[0][1].endswith("(filled in, with noise)")
    assert noisy[1][0].endswith("(with noise)")


def test_a_second_look_marks_the_labels_that_the_noise_changed(clinic_run):
    dataset = clinic_run.split.dataset
    run = train(dataset, Training("inml", tune=False), Conditions(noise=Noise("flip", 0.1)))
    marked = second_look(run).dropna(subset="label_before_noise")
    assert set(marked["row"]) == set(np.flatnonzero(np.abs(run.split.all_labels() - dataset.labels) > 1e-9))
    np.testing.assert_allclose(marked["label_before_noise"], 1 - marked["label"])


def test_importance_finds_the_columns_behind_the_votes_in_every_refit(clinic_run):
    table = explain.importance_ranges(clinic_run)
    assert table["importance"].sum() == pytest.approx(1)
    assert table.index[0] == "Size (mm)"
    assert table["low"].iloc[0] > table.loc["CRP", "high"] > table.loc["CRP", "low"]


def test_an_arrow_is_one_standard_deviations_move(clinic_run):
    X = clinic_run.split.all_features()
    flat = maps.project_2d(clinic_run.model.learner.transform(X), clinic_run.split.dataset.labels)
    step = np.eye(X.shape[1])[[1]] * clinic_run.split.train.labelled().X[:, 1].std()
    arrow = explain.feature_arrows(clinic_run.linear, clinic_run.split, flat.axes).loc["Size (mm)"]
    np.testing.assert_allclose(arrow, (clinic_run.model.learner.transform(step) @ flat.axes)[0])


def test_a_second_look_finds_flipped_labels_and_an_odd_group(lung_run, voters_run):
    dataset = lung_run.split.dataset
    flipped = np.where(np.arange(len(dataset.labels)) % 10 == 0, 1 - dataset.labels, dataset.labels)
    ranked = second_look(train(changed(dataset, labels=flipped), Training("inml"))).sort_values("row")
    assert roc_auc_score(np.abs(flipped - dataset.labels) >= 0.5, ranked["surprise"]) >= 0.95
    voters = voters_run.split.dataset
    altered = changed(voters, labels=np.where(voters.targets.group_names == "Ohio", 0.9, voters.labels))
    assert second_look(train(altered, Training("proportion", tune=False)))["id"][0] == "Ohio"


def quick_run(frame, method, **parameters):
    return train(dataset_of(frame, Probability("p")), Training(method, parameters, tune=False), callback=when_judging)


@pytest.mark.parametrize(("method", "dial"), [("inml", {"shrinkage": 0.9}), ("profile", {"profile": 0.9})])
def test_a_random_category_is_no_driver_however_high_the_dial(method, dial):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 4)), columns=list("abcd"))
    frame = frame.assign(colour=rng.choice(["red", "green", "blue"], 300), p=rng.random(300) / 2 + (frame["a"] > 0) / 2)
    run = quick_run(frame, method, **dial)
    table = explain.importances(run.model, run.method, run.split)
    assert table.index[0] == table["importance"].idxmax() == "a"
    assert explain.learned_shares(table)["colour"] < 0.1
    assert table.loc["colour", "floor"] == pytest.approx(table.loc["b", "floor"], rel=0.5)


def test_of_many_levels_the_effects_keep_the_one_that_matters_and_say_that_there_are_more():
    rng = np.random.default_rng(0)
    weeks = rng.choice(20, 500, p=np.append(np.full(19, 0.97 / 19), 0.03))
    frame = pd.DataFrame({"week": [f"week {each}" for each in weeks], "size": rng.normal(size=500)})
    curve = effects(quick_run(frame.assign(p=0.6 * (weeks == 19) + rng.random(500) / 4), "inml"), ["week"])["week"]
    assert curve.idxmax() == "week 19" and (len(curve), curve.name) == (12, "12 of 20")
