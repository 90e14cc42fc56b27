from dataclasses import dataclass

import numpy as np
import pytest
from planted import planted_rows

from probml_core.fitted.metric import FittedMap, Iterative, Linear, Mapper, Metric
from probml_core.methods import METHODS


@dataclass
class Squashed:
    scale: np.ndarray

    def __call__(self, X):
        return np.arcsinh(X / self.scale)

    def arrays(self):
        return {"scale": self.scale}


def test_a_fitted_map_is_a_matrix_on_a_feature_map_and_all_of_it_is_arrays():
    rng = np.random.default_rng(0)
    M, scale, X = rng.normal(size=(2, 3)), np.array([1.0, 2, 3]), rng.normal(size=(4, 3))
    fitted = FittedMap(M, Squashed(scale))
    step = M @ (np.arcsinh(X[0] / scale) - np.arcsinh(X[3] / scale))
    assert fitted.pairwise_distances(X)[0, 3] == pytest.approx(step @ step)
    assert fitted.arrays().keys() == {"components", "scale"}


@pytest.mark.parametrize(
    ("name", "offers"), [("inml", 4), ("lda", 3), ("kpca", 2), ("r2ml", 1), ("laplacian", 0)], ids=str
)
def test_each_protocol_adds_to_the_last(name, offers):
    learner = METHODS[name].build().fit(*planted_rows())
    found = [isinstance(learner, protocol) for protocol in (Metric, Mapper, Linear, Iterative)]
    assert found == [place < offers for place in range(4)]
