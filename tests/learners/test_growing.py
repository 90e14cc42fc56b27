import numpy as np
import pytest
from planted import planted_rows

from probml_core import InML, ProfileML
from probml_core.learners import gaussian_process, growing
from probml_core.learners.base import Standardiser
from probml_core.learners.history import describe_samples
from probml_core.learners.triplets import TripletHinge, cut_into_blocks

N_ROWS = 20_000


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(growing, "FIRST_ROWS", 1000)


def table(kind):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(N_ROWS, 5))
    score = X[:, 0] - X[:, 1] + 0.5 * rng.normal(size=N_ROWS)
    if kind == "rare positives":
        return X, 1.0 * (score > np.quantile(score, 0.999))
    order = np.argsort(score) if kind == "sorted" else np.arange(N_ROWS)
    return X[order], 1 / (1 + np.exp(-score[order]))


@pytest.mark.parametrize("kind", ["plain", "sorted", "rare positives"])
def test_samples_end_near_the_fit_to_all_rows(kind, monkeypatch):
    X, y = table(kind)
    sampled = InML().fit(X, y)
    monkeypatch.setattr(growing, "FIRST_ROWS", N_ROWS)
    whole, standardiser = InML().fit(X, y), Standardiser(X)
    hinge = TripletHinge(standardiser(X), y, cut_into_blocks(y, 32, np.random.RandomState(0)))
    M = standardiser.from_units(sampled.components_)
    assert hinge.in_map(M)[0] + 0.01 * np.sum(M**2) < 1.005 * whole.history_["objective"].min()
    assert "n_rows" not in whole.history_ and sampled.history_["n_rows"].is_monotonic_increasing
    assert sampled.history_["n_rows"].min() < 1100 and "rows from iteration 0" in describe_samples(sampled.history_)


def test_a_rare_category_is_in_every_sample_and_counts_for_what_it_is():
    X, y = table("plain")
    X[:, 4] = np.arange(N_ROWS) < 10
    blocks = cut_into_blocks(y, 32, np.random.RandomState(0))
    for taken, emphasis in list(growing.growing_samples(blocks, X, Standardiser(X)))[:-1]:
        assert X[taken, 4].sum() == 10 and len(taken) < len(blocks) / 2
        assert np.average(X[taken, 4].mean(axis=1), weights=emphasis) == pytest.approx(10 / N_ROWS, rel=0.1)


def test_a_stop_in_a_later_sample_keeps_a_metric():
    X, y = table("plain")
    learner = InML(callback=lambda row: row["n_rows"] > 2000).fit(X, y)
    assert learner.status_ == "stopped" and learner.score(X[:300], y[:300]) > 0.75


def test_single_precision_changes_no_prediction_that_matters(monkeypatch):
    X, y = planted_rows(3000, noise=0.3)
    precise = ProfileML(n_landmarks=100).fit(X, y).predict(X)
    monkeypatch.setattr(gaussian_process, "MAX_PRECISE_ROWS", 1000)
    assert 0 < np.abs(ProfileML(n_landmarks=100).fit(X, y).predict(X) - precise).max() < 1e-3
