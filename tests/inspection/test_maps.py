import numpy as np
import pytest
from scipy.spatial import Delaunay
from scipy.spatial.distance import pdist

from probml_core.evaluation.split import make_split
from probml_core.fitted.metric import FittedMap
from probml_core.inspection import explain, maps
from probml_core.inspection.maps import project_2d
from probml_core.inspection.space import euclidean_of
from probml_core.methods import METHODS


def test_the_plotted_sample_has_its_fair_share_of_held_out_rows(sample):
    held_out = make_split(sample("concrete")).held_out
    assert held_out[maps.rows_to_plot(len(held_out), 300)].mean() == pytest.approx(0.3, abs=0.07)


def test_a_lasso_takes_the_rows_inside_it_and_names_what_sets_them_apart(clinic_run):
    points = np.random.default_rng(0).normal(size=(500, 2))
    corners = np.array([[-1, -1], [2, -1], [1.5, 1], [0, 2.0]])
    np.testing.assert_array_equal(
        maps.inside_polygon(points, corners), np.flatnonzero(Delaunay(corners).find_simplex(points) >= 0)
    )
    X = clinic_run.split.all_features()
    assert explain.region_profile(clinic_run.split, X, np.flatnonzero(X[:, 2] > 25)).index[0] == "CRP"


@pytest.mark.parametrize("name", ["clinic_run", "profile_run"])
def test_the_replay_runs_from_euclidean_through_real_iterates_to_the_map(name, request):
    run = request.getfixturevalue(name)
    X, labels, seen = run.split.all_features(), run.split.dataset.labels, run.split.train
    final = maps.project_2d(run.model.learner.transform(X), labels).points
    frames = maps.replay(run.model.learner, euclidean_of(run.split), X, final)
    stopped = run.method.build(**run.parameters, callback=lambda row: row["iteration"] == 2)
    stopped.fit(seen.X, seen.labels, seen.targets.votes)
    assert list(frames)[:: len(frames) - 1] == ["Start", "End"] and len(frames) > 5
    for name, metric in {"Start": euclidean_of(run.split), "2": stopped, "End": run.model.learner}.items():
        expected = pdist(maps.project_2d(metric.transform(X), labels).points)
        assert np.corrcoef(pdist(frames[name]), expected)[0, 1] > 0.9999


def test_a_metric_with_distances_only_is_laid_out_faithfully():
    X, metric = np.random.default_rng(0).normal(size=(300, 3)), FittedMap(np.diag([3.0, 1, 0.5]))
    np.testing.assert_allclose(pdist(maps.coordinates(metric, X)), pdist(X @ metric.matrix), atol=1e-5)


def test_a_curved_view_shows_the_learned_space_and_not_a_standardised_one():
    mapped = np.random.default_rng(0).normal(size=(120, 3)) * [10, 1, 0.1]
    points = maps.curved_view(METHODS["isomap"], mapped, np.arange(100))
    assert min(np.corrcoef(points[rows, 0], mapped[rows, 0])[0, 1] for rows in (slice(100), slice(100, None))) > 0.98


def test_a_map_states_the_distance_it_keeps_and_does_not_flip():
    rng = np.random.default_rng(0)
    Z, labels = rng.gamma(2, size=(80, 4)) * [3, 2, 1, 1], rng.random(80)
    flat = project_2d(Z, labels)
    assert flat.shares[:2].sum() == pytest.approx(
        pdist(flat.points, "sqeuclidean").sum() / pdist(Z, "sqeuclidean").sum()
    )
    rotation = np.linalg.qr(rng.normal(size=(4, 4))).Q
    np.testing.assert_allclose(project_2d(-Z @ rotation, labels).points, flat.points, atol=1e-9)
    np.testing.assert_allclose(project_2d(Z, labels, like=-flat.points).points, -flat.points)
    assert project_2d(Z[:, :1], labels).shares.tolist() == [1, 0]
