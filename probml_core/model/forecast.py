"""A prediction as one number with its range, in the label's own words."""

from typing import NamedTuple, Self

import numpy as np

from probml_core.arrays import Array
from probml_core.labels.naming import Naming
from probml_core.model.label_range import LabelRange


class Forecaster(NamedTuple):
    """`reach` is the range round the one number that `naming` makes of a prediction, if there is any."""

    naming: Naming
    reach: LabelRange | None

    @classmethod
    def of(cls, naming: Naming, label_range: LabelRange | None, rating_range: LabelRange | None) -> Self:
        return cls(naming, rating_range if naming.classes and naming.rungs else label_range)

    def levels(self, predicted: Array, is_unusual: Array) -> Array:
        """Three rows, from 0 to 1: the predictions and their ranges' ends. An unusual case's range is the whole."""
        levels = self.naming.levels(predicted)
        if self.reach is None:
            return np.vstack([levels, np.full((2, len(levels)), np.nan)])
        if self.naming.classes:
            ends = np.array(self.reach.around(levels))
        else:  # Measured on the probability, whose steps between grades are even, as their numbers need not be.
            ends = self.naming.levels(np.array(self.reach.around(predicted)))
        return np.vstack([levels, np.where(is_unusual, [[0], [1]], ends)])

    def ranges_in_words(self, predicted: Array, is_unusual: Array) -> list[str]:
        """Such as "40% to 100%", or nothing where no range can be given."""
        _, lows, highs = self.naming.at_level(self.levels(predicted, is_unusual))
        return [
            "" if unusual or np.isnan(low) else f"{self.naming.amount(low)} to {self.naming.amount(high)}"
            for low, high, unusual in zip(lows, highs, is_unusual, strict=True)
        ]
