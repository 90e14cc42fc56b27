import numpy as np
import pytest
from planted import planted_rows

from probml_core import FeedbackML, InML

X, Y = planted_rows(200, noise=0.2)
UNTAUGHT = FeedbackML(InML(shrinkage=0.1).fit(X, Y)).fit(X, [], [])
LAST = X.shape[1] - 1


def taught_by(columns, n_each):
    """Simulated experts take turns. Each goes by one column, and answers the pairs that they are asked."""
    taught, pairs, alike, experts = UNTAUGHT, [], [], []
    for expert in np.repeat(range(len(columns)), n_each):
        values, (pair,) = X[:, columns[expert]], taught.next_pairs(X)
        pairs.append(pair)
        alike.append(np.ptp(values[pair]) < 0.4 * values.std())
        experts.append(expert)
        taught = taught.with_answers(pairs, alike, experts)
    return taught, pairs, alike, experts


def test_experts_who_go_by_different_columns_each_get_their_part():
    taught, pairs, alike, _ = taught_by([LAST, LAST - 1], 15)
    own = [UNTAUGHT.with_answers(pairs[part], alike[part]).shares_["after"] for part in (slice(15), slice(15, 30))]
    assert taught.shares_["after"].to_numpy() == pytest.approx(np.mean(own, axis=0), abs=0.02)
    assert taught.shares_["after"][[LAST, LAST - 1]].min() > 0.3


def test_experts_who_agree_add_to_each_others_answers():
    assert taught_by([LAST] * 4, 5)[0].shares_["after"][LAST] > 0.85
