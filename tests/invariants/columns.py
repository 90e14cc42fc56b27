"""The kinds of column. Each writes down a hidden standard normal number, on which the label depends.

A kind returns its cells, and any fields of `Setup` that it needs. The command's flags follow from those.
"""

import numpy as np


def numbers(hidden, rng):
    return (50 + 10 * hidden).round(2), {}


def categories(hidden, rng):
    return np.array(["low", "middling", "high"])[np.digitize(hidden, [-0.5, 0.5])], {}


def gaps(hidden, rng):
    return np.where(rng.random(len(hidden)) < 0.15, np.nan, hidden.round(3)), {}


COLUMN_KINDS = {"numbers": numbers, "categories": categories, "gaps": gaps}
