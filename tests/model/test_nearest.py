import numpy as np
import pytest
from scipy.spatial.distance import cdist

from probml_core.model.nearest import NeighbourIndex

RNG = np.random.default_rng(0)
POINTS = {
    "normal": RNG.normal(size=(20_000, 6)),
    "far from 0, and in unlike units": 1e6 + RNG.normal(size=(9000, 3)) * [1e3, 1, 1e-3],
    "two tight and distant clumps": 1e4 * RNG.integers(2, size=(9000, 1)) + 1e-2 * RNG.normal(size=(9000, 3)),
    "copies": RNG.integers(3, size=(12_000, 3)).astype(float),
    "few": RNG.normal(size=(12, 2)),
    "an outlier past single precision": np.vstack([[1e30, 0], RNG.normal(size=(500, 2))]),
}


@pytest.mark.parametrize("name", POINTS)
def test_it_finds_what_sorting_every_distance_finds(name):
    points = POINTS[name]
    asked = np.vstack([points[:100], points[-50:] + 0.5])
    places, distances = NeighbourIndex(points).nearest(asked, 10)
    every = cdist(asked, points, "sqeuclidean")
    np.testing.assert_array_equal(places, every.argsort(kind="stable")[:, :10])
    np.testing.assert_allclose(distances, np.take_along_axis(every, places, axis=1))


def test_copies_do_not_make_every_new_case_lonely():
    assert NeighbourIndex(POINTS["copies"]).lonely_distance == 1


@pytest.mark.parametrize("seed", range(5))
def test_rounding_does_not_decide_between_equally_distant_rows(seed):
    rng = np.random.default_rng(seed)
    whole, factor = rng.integers(30, size=(700, 3)), rng.integers(-3, 4, size=(3, 3))
    past, asked = np.split(whole @ factor, [500])
    past_scaled, asked_scaled = np.split((whole - 11.3) / 7.7 @ factor, [500])
    exact = np.sum((asked[:, None] - past) ** 2, axis=2)
    places, distances = NeighbourIndex(past_scaled).nearest(asked_scaled, 5)
    np.testing.assert_array_equal(places, exact.argsort(kind="stable")[:, :5])
    assert (np.diff(distances) >= 0).all()
