"""Alpha's interval covers, or there is none."""

import numpy as np
import pytest

from probml_core.raters.agreement import agreement_of_counts, beats_chance, describe_interval

ITEMS_A_GROUP, N_RATERS = 20, 3


def alpha_of(n_groups, rng):
    """The raters are more accurate in some groups than in others."""
    accuracy = rng.uniform(0.6, 0.95, n_groups).repeat(ITEMS_A_GROUP)
    positive = rng.binomial(N_RATERS, np.where(rng.random(len(accuracy)) < 0.5, accuracy, 1 - accuracy))
    counts = np.column_stack([N_RATERS - positive, positive])
    return agreement_of_counts(counts, cv_groups=np.arange(n_groups).repeat(ITEMS_A_GROUP))


@pytest.mark.parametrize("n_groups", [5, 10])
def test_it_covers_with_few_groups(n_groups):
    # Two raters of accuracy a agree beyond chance by (2a − 1)², and 2a − 1 is uniform from 0.2 to 0.9.
    truth, rng = (0.9**3 - 0.2**3) / (3 * 0.7), np.random.default_rng(0)
    _, low, high = np.transpose([alpha_of(n_groups, rng).iloc[0] for _ in range(200)])
    assert np.mean((low <= truth) & (truth <= high)) > 0.91


@pytest.mark.parametrize("n_groups", [1, 2, 4])
def test_there_is_none_with_fewer(n_groups):
    figures = alpha_of(n_groups, np.random.default_rng(1))
    assert "too few" in describe_interval(figures) and beats_chance(figures) == (figures["value"].iloc[0] >= 0.2)
