"""Made-up data whose true metric is known."""

import numpy as np
import pandas as pd
from scipy.special import expit

DIRECTION = np.array([2.0, -1.0, 0.0, 0.0, 0.0])


def planted_rows(n_rows=60, seed=0, noise=0.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, len(DIRECTION)))
    return X, expit(0.5 * X @ DIRECTION + noise * rng.normal(size=n_rows))


def planted_groups(n_rows=240, size=4, seed=0):
    """Features, each row's group share, its group, and its true class."""
    X, probability = planted_rows(n_rows, seed)
    truth = (probability > 0.5).astype(float)
    groups = np.arange(n_rows) // size
    return X, group_means(truth, groups), groups, truth


def group_means(values, groups):
    return pd.DataFrame(values).groupby(groups).transform("mean").to_numpy(copy=True).reshape(np.shape(values))


def alignment(learner):
    """The cosine between the learner's main direction and the planted one."""
    main = learner.components_[0]
    return abs(main @ DIRECTION) / np.linalg.norm(main) / np.linalg.norm(DIRECTION)


def standardised(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


def numerical_gradient(function, point, step=1e-6):
    gradient = np.zeros_like(point)
    for index in np.ndindex(point.shape):
        nudge = np.zeros_like(point)
        nudge[index] = step
        gradient[index] = (function(point + nudge) - function(point - nudge)) / (2 * step)
    return gradient
