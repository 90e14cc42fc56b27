"""What scikit-learn asks of a step that is fitted already."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.errors import InputError

if TYPE_CHECKING:
    from sklearn.utils import Tags


class FittedStep(ABC):
    """`fit` and `clone` leave it as it is, as with scikit-learn's `FrozenEstimator`."""

    _output: str | None = None

    @abstractmethod
    def coordinates(self, frame: pd.DataFrame) -> pd.DataFrame: ...

    @abstractmethod
    def get_feature_names_out(self, input_features: object = None) -> Array: ...

    def fit(self, X: object = None, y: object = None) -> Self:
        return self

    def transform(self, X: pd.DataFrame) -> Array | pd.DataFrame:
        """Place raw rows where squared Euclidean distance is the learned d.

        Parameters
        ----------
        X : DataFrame of shape (n_rows, n_columns)

        Returns
        -------
        ndarray of shape (n_rows, n_components)
            NaN for a row that is blank, or that has a cell which cannot be read.
        """
        from sklearn import get_config

        points = self.coordinates(pd.DataFrame(X))
        return points if (self._output or get_config()["transform_output"]) == "pandas" else np.array(points)

    def set_output(self, *, transform: str | None = None) -> Self:
        if transform not in (None, "default", "pandas"):
            raise InputError(f"A model cannot give {transform!r} output. Ask for 'default' or 'pandas'.")
        self._output = transform or self._output
        return self

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        takes = InputTags(allow_nan=True, string=True, categorical=True)
        return Tags(None, TargetTags(required=False), TransformerTags(), input_tags=takes)
