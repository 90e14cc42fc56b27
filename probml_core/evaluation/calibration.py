"""Whether predicted probabilities can be taken at face value."""

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.labels.targets import Targets


def calibration(predictions: Array, targets: Targets) -> pd.DataFrame:
    """Mean prediction against mean label, in up to ten equally full bins of held-out rows or groups.

    Several classes are pooled.
    """
    pairs = enumerate(predictions.reshape(len(predictions), -1).T)
    cases = pd.concat([targets.of_class(number).errors(own) for number, own in pairs], ignore_index=True)
    cases = cases.rename(columns={"label": "observed"})
    n_bins = int(np.clip(len(cases) // 3, 1, 10))
    bins = (cases["predicted"].rank(method="first") - 1) * n_bins // len(cases)
    sums = cases[["predicted", "observed"]].mul(cases["size"], axis=0).groupby(bins).sum()
    sizes = cases["size"].groupby(bins).sum()
    return sums.div(sizes, axis=0).assign(size=sizes)
