"""An earlier model's predictions, as the start of a new score."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from probml_core.arrays import Array
from probml_core.fitted.predictor import Predictor, SavedPredictor


@dataclass(frozen=True, eq=False)
class Borrowed:
    """The `predictor` is given X @ `take` + `fill`, and its predictions count by `slopes`, a row for each."""

    predictor: Predictor
    take: Array
    fill: Array
    slopes: Array | None = None

    def predictions(self, X: Array) -> Array:
        return np.asarray(self.predictor.predict(X @ self.take + self.fill)).reshape(len(X), -1)

    def __call__(self, X: Array) -> Array:
        assert self.slopes is not None
        return np.asarray(self.predictions(X) @ self.slopes)

    def arrays(self) -> dict[str, Array]:
        assert self.slopes is not None
        own = cast(SavedPredictor, self.predictor).arrays()
        return {"take": self.take, "fill": self.fill, "borrowed": self.slopes} | within("source/", own)


def within(folder: str, arrays: dict[str, Array]) -> dict[str, Array]:
    return {folder + name: values for name, values in arrays.items()}
