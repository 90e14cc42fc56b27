"""Setting today's figures beside those that a release gave."""

import numpy as np
import pytest

# Of a figure's size, or of 1. Two seeds of one release differ by as much.
USUAL_GAP = 0.1


def leaves(value, path=""):
    """An empty list is a leaf, so that it has to stay empty."""
    if not isinstance(value, dict | list) or not value:
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: leaf for key, item in items for name, leaf in leaves(item, f"{path}/{key}").items()}


def assert_alike(found, expected, on_another_split=False):
    """Words, counts and names are the same. So are figures, or on another split two in three are near."""
    figures = {name: leaf for name, leaf in expected.items() if isinstance(leaf, float) and np.isfinite(leaf)}
    near = figures if on_another_split else {}
    exact = {name: leaf for name, leaf in expected.items() if name not in near}
    for name, leaf in exact.items():
        if isinstance(leaf, float):
            exact[name] = pytest.approx(leaf, rel=1e-5, abs=1e-9, nan_ok=True)
    assert {name: found.get(name, "absent") for name in exact} == exact
    if near:
        gaps = [abs(found[name] - leaf) / max(1, abs(leaf)) for name, leaf in near.items()]
        assert np.isfinite(gaps).all() and np.quantile(gaps, 2 / 3) < USUAL_GAP
