"""`MetricModel` as scikit-learn expects an estimator to be."""

import numpy as np
import pandas as pd
import pytest
from made_up import cases, election
from scipy.sparse import csr_array
from sklearn.inspection import partial_dependence
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from probml_core import MetricModel, load_model
from probml_core.errors import InputError
from probml_core.studies.judging import judge_quickly
from probml_core.tables.group_labels import GroupShare
from probml_core.tables.labels import Probability

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
FRAME = cases(60)[["age", "income", "p"]]
X, Y = FRAME[["age", "income"]], FRAME["p"]
DO_NOT_APPLY = {
    "check_sample_weight_equivalence_on_dense_data": "A weight is the votes behind one row's label, and no more rows."
}


@pytest.fixture(autouse=True)
def without_the_rivals(monkeypatch):
    """The verdict is no part of this contract, and its folds and rivals are nearly all of a small fit's time."""
    monkeypatch.setattr(
        "probml_core.studies.run.judge", lambda plan, split, model, _: judge_quickly(plan, split, model)
    )


def quick(*label, **settings):
    return MetricModel(*label, tune=False, **settings)


@parametrize_with_checks([quick(method="euclidean")], expected_failed_checks=lambda _: DO_NOT_APPLY, xfail_strict=True)
def test_scikit_learns_own_checks(estimator, check, monkeypatch):
    # In several checks every column gives the label away, and so would be left out.
    monkeypatch.setattr("probml_core.tables.screening.find_giveaways", lambda *_: {})
    check(estimator)


def test_a_label_in_x_is_scored_as_y_would_be():
    gaps = FRAME.assign(p=(100 * Y).mask(Y.index % 7 == 0))
    by_name = cross_val_score(quick("p"), gaps, cv=2, error_score="raise")
    np.testing.assert_allclose(by_name, cross_val_score(quick(), X, gaps["p"], cv=2))


def test_shares_in_x_are_scored_by_each_groups_mean_prediction():
    people, _, red = election(12)
    people["share"] = pd.Series(red).groupby(people["district"]).transform("mean")
    fitted = quick(GroupShare("district", Probability("share"))).fit(people)
    groups = people.assign(predicted=fitted.predict(people)).groupby("district")
    expected = r2_score(groups["share"].mean(), groups["predicted"].mean(), sample_weight=groups.size())
    assert fitted.score(people) == pytest.approx(expected)


def test_a_word_for_no_label_is_none_in_the_score_too():
    said = np.where(Y.index < 15, "unknown", np.where(Y > 0.5, "yes", "no"))
    fitted = quick().fit(X, said)
    assert fitted.score(X, said) == pytest.approx(fitted.score(X[15:], said[15:]))


@pytest.mark.parametrize("seed", [np.int64(3), np.random.RandomState(3)])
def test_numpys_own_numbers_are_saved(tmp_path, seed):
    fitted = quick(random_state=seed, held_out=np.float32(0.25), parameters={"alpha": np.float32(0.5)}).fit(X, Y)
    fitted.save(tmp_path / "model")
    about = load_model(tmp_path / "model").about
    assert (about["seed"], about["held_out"], about["parameters"]["alpha"]) == (fitted.run_.conditions.seed, 0.25, 0.5)


def test_an_arrays_columns_are_known_by_position():
    rows = np.column_stack([np.arange(60) // 2, np.arange(60) % 7, FRAME])
    fitted = quick(ignore=None).fit(X, Y)
    assert fitted.feature_names_in_.tolist() == ["age", "income"]
    fitted.set_params(label=4, keep_together=0, ignore=[1]).fit(rows)
    assert not hasattr(fitted, "feature_names_in_") and fitted.model_.encoder.columns == ["2", "3"]
    assert fitted.run_.split.dataset.setup.keep_together == "0"
    with pytest.raises(InputError, match="X has 6 features, but MetricModel is expecting 5"):
        fitted.predict(np.column_stack([Y, rows]))


def test_it_serves_in_a_pipeline_with_a_blank_row_and_for_partial_dependence():
    gaps = X.astype(float).mask((X.index == 3)[:, None] & [True, True])
    pipeline = make_pipeline(quick(), KNeighborsRegressor()).fit(gaps, Y)
    fitted = pipeline[0]
    np.testing.assert_allclose(fitted.transform(gaps)[3], fitted.transform(gaps.median().to_frame().T)[0])
    assert (
        np.isnan(fitted.predict(gaps)[3]) and np.isnan(fitted.transform(X.assign(age=["old", *X["age"][1:]]))[0]).all()
    )
    for estimator in (fitted, fitted.model_):
        assert partial_dependence(estimator, X.astype(float), ["age"], grid_resolution=3)["average"].shape == (1, 3)


def test_what_cannot_be_used_is_named():
    with pytest.raises(InputError, match="sparse.*X.toarray()"):
        quick().fit(csr_array(X), Y)
    with pytest.raises(InputError, match="random_state is -1. Give"):
        quick(random_state=-1).fit(X, Y)
