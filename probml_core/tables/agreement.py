"""How far raters agree."""

from typing import NamedTuple

import numpy as np

from probml_core.arrays import Array


class Agreement(NamedTuple):
    """The chance that two votes on one row agree, Krippendorff's alpha, and the share of unanimous rows."""

    pairwise: float
    alpha: float
    unanimous: float


def rater_agreement(shares: Array, votes: Array) -> Agreement | None:
    """Over the rows with two or more votes, or None if those never differ."""
    several = (votes >= 2) & ~np.isnan(shares)
    counts = votes[several]
    positives, total = shares[several] * counts, counts.sum()
    if not 0 < positives.sum() < total:
        return None
    observed = np.sum(2 * positives * (counts - positives) / (counts - 1)) / total
    expected = 2 * positives.sum() * (total - positives.sum()) / (total * (total - 1))
    return Agreement(1 - observed, 1 - observed / expected, float(np.isin(shares[several], (0, 1)).mean()))
