"""A wide table takes short cuts, each of which is checked against the long way."""

import threading
import time

import numpy as np
import pandas as pd
import pytest
from made_up import dataset_of, quick_model, rows_of, when_judging
from scipy.spatial.distance import cdist

from probml_core import InML, ProfileML, ProportionML
from probml_core.errors import InputError
from probml_core.fitted.metric import MAPPED, WIDE, FittedMap
from probml_core.inspection.explain import importances, weight_matrix
from probml_core.inspection.maps import project_2d
from probml_core.learners import gaussian_process, span
from probml_core.model_file import from_bytes, to_bytes
from probml_core.parallel import two_at_a_time
from probml_core.progress import Stopped, abandoned_when, checkpoint, do_nothing
from probml_core.studies import folds
from probml_core.studies.fitting import fit
from probml_core.studies.plan import Plan
from probml_core.studies.pseudo_inputs import draw_points
from probml_core.studies.run import Training, train
from probml_core.tables.labels import Probability
from probml_core.tables.limits import MAX_SQUARE_COLUMNS

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RNG = np.random.default_rng(1)
X, NEW = (RNG.normal(size=(n_rows, WIDE + 20)) * np.linspace(1, 3, WIDE + 20) for n_rows in (80, 30))
Y = 1 / (1 + np.exp(-2 * X[:, 0]))
FRAME = pd.DataFrame(X).add_prefix("x").assign(p=(Y + RNG.random(80)) / 2)


def test_a_fit_in_the_span_of_the_rows_is_the_fit_to_all_columns(monkeypatch):
    groups = np.arange(80) // 4
    shares = pd.Series(Y).groupby(groups).transform("mean")

    def results():
        metric = InML(alpha=1, tol=1e-8, max_iter=2000).fit(X, Y)
        return metric.pairwise_distances(NEW), ProportionML().fit(X, shares, groups).probabilities_

    short = results()
    monkeypatch.setattr(span, "spares_work", lambda *_: False)
    for found, expected in zip(short, results(), strict=True):
        assert np.abs(found - expected).max() < 0.02 * expected.max()


@pytest.mark.parametrize("learner", [InML(shrinkage=0.4), ProfileML()], ids=str)
def test_directions_and_a_diagonal_give_the_distances_of_their_square_matrix(learner):
    metric = learner.fit(X, Y).fitted_map()
    assert metric.diagonal is not None and len(metric.matrix) <= len(X)
    features = metric.features(NEW)
    expected = cdist(features, features, "mahalanobis", VI=learner.get_mahalanobis_matrix()) ** 2
    np.testing.assert_allclose(learner.pairwise_distances(NEW), expected, atol=1e-9)
    np.testing.assert_allclose(learner.transform(NEW), features @ metric.whole().T, atol=1e-9)


def test_shrinkage_blends_with_the_identity_of_equal_trace():
    learner, scale = InML().fit(X, Y), np.outer(X.std(axis=0), X.std(axis=0))
    plain, blended = (learner.at_dial(amount).get_mahalanobis_matrix() * scale for amount in (0, 0.4))
    np.testing.assert_allclose(blended, 0.6 * plain + 0.4 * plain.diagonal().mean() * np.eye(len(plain)), atol=1e-12)


@pytest.mark.parametrize("width", [6, None])
@pytest.mark.parametrize("learner", [InML(), ProfileML()], ids=str)
def test_the_ends_of_the_dial_give_every_setting(learner, width):
    learner.fit(X[:, :width], Y)
    first, between, last = (learner.at_dial(amount).pairwise_distances(NEW[:, :width]) for amount in (0, 0.3, 1))
    np.testing.assert_allclose(between, 0.7 * first + 0.3 * last, atol=1e-9)


def test_folds_side_by_side_give_the_verdict_of_one_after_another(monkeypatch):
    monkeypatch.setattr(folds, "N_REPEATS", 1)
    dataset, training = dataset_of(FRAME, Probability("p")), Training("inml", tune=False)
    together = train(dataset, training).all_scores
    monkeypatch.setattr(folds, "WIDE", np.inf)
    pd.testing.assert_frame_equal(together, train(dataset, training).all_scores)


def test_a_stop_abandons_the_jobs_that_are_running_and_starts_no_more():
    started, reporters = [], set()

    def endless(item):
        started.append(item)
        while not checkpoint():
            time.sleep(0.01)

    def is_stopped():
        reporters.add(threading.current_thread())
        return len(started) == 2

    with pytest.raises(Stopped), abandoned_when(is_stopped):
        two_at_a_time(endless, range(9), do_nothing)
    assert len(started) < 9 and reporters == {threading.current_thread()}


def test_the_one_iterate_that_a_very_wide_fit_keeps_is_from_its_middle():
    learner = InML().fit(np.random.default_rng(0).normal(size=(80, 9000)), Y)
    (step,) = learner.path_
    assert 0 < step < learner.n_iter_


def test_nearly_equal_rows_keep_their_digits():
    near = X + 1e-7 * RNG.normal(size=X.shape)
    np.testing.assert_allclose(MAPPED.pairwise_distances(X, near), cdist(X, near, "sqeuclidean"), rtol=1e-6)
    assert not MAPPED.pairwise_distances(X).diagonal().any()


def test_a_few_mixtures_of_the_bumps_find_the_same_kernel(monkeypatch):
    short = ProfileML().fit(X, Y).predict(NEW)
    monkeypatch.setattr(gaussian_process, "MAX_EXACT_COLUMNS", np.inf)
    np.testing.assert_allclose(short, ProfileML().fit(X, Y).predict(NEW), atol=0.005)


def test_the_map_has_the_principal_axes():
    flat, (_, lengths, axes) = project_2d(X, Y), np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    np.testing.assert_allclose(np.abs(axes[:2] @ flat.axes), np.eye(2), atol=1e-8)
    np.testing.assert_allclose(flat.shares[:2], lengths[:2] ** 2 / np.sum(lengths**2))


def test_made_up_points_do_not_lie_in_the_span_of_the_rows():
    def profile(rows):
        return np.arcsinh((rows - X.mean(axis=0)) / X.std(axis=0))

    points = profile(draw_points(X, np.arange(80), 300))
    assert np.linalg.lstsq(profile(X).T, points.T, rcond=1e-12)[1].sum() > 0.3 * np.sum(points**2)


def test_importances_count_the_diagonal():
    run = train(
        dataset_of(FRAME, Probability("p")), Training("inml", {"shrinkage": 0.5}, tune=False), None, when_judging
    )
    weights = np.sum((run.linear.whole() * run.split.train.X.std(axis=0)) ** 2, axis=0)
    table = importances(run.model, run.method, run.split).loc[run.split.encoder.names]
    np.testing.assert_allclose(table["importance"], weights / weights.sum())
    pd.testing.assert_frame_equal(
        *(weight_matrix(own, run.split) for own in (run.linear, FittedMap(run.linear.whole())))
    )


@pytest.mark.parametrize("method", ["inml", "profile", "euclidean"])
def test_a_saved_model_opens_the_same(method):
    model = quick_model(dataset_of(FRAME, Probability("p")), Training(method, tune=False))
    pd.testing.assert_frame_equal(from_bytes(to_bytes(model)).apply(FRAME), model.apply(FRAME))


def test_a_method_that_needs_a_square_matrix_refuses_too_many_columns():
    rows = rows_of(RNG.normal(size=(30, MAX_SQUARE_COLUMNS + 1)), Y[:30])
    with pytest.raises(InputError, match="at most 5,000 columns"):
        fit(Plan.of("itml"), rows)
