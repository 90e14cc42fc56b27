"""Refitting a run to resampled training rows, to see how firm its results are."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from probml_core.errors import InputError
from probml_core.evaluation.rows import Rows
from probml_core.model import Model
from probml_core.progress import Callback, Reporter
from probml_core.studies.fitting import fit
from probml_core.studies.run import Run

MAX_RESAMPLED_ROWS = 20_000


def resample(rows: Rows, rng: np.random.Generator) -> Rows:
    """Draw whole CV groups with replacement. A group that is drawn twice counts as two."""
    rows = rows.labelled()
    cv_groups = rows.targets.cv_groups
    members = list(pd.Series(cv_groups).groupby(cv_groups).indices.values())
    count = min(len(members), max(30, len(members) * MAX_RESAMPLED_ROWS // len(rows)))
    drawn = [members[pick] for pick in rng.integers(len(members), size=count)]
    copies = np.repeat(np.arange(count), list(map(len, drawn)))
    rows = rows.take(np.concatenate(drawn))
    return replace(rows, targets=rows.targets.as_copies(copies))


def refits(run: Run, rows: Rows, count: int, callback: Callback | None = None) -> Iterator[tuple[Model, Rows]]:
    """Models of the run's plan and parameters, each with its resample of these rows. The callback may stop them."""
    # Tuning's loose tolerance and few landmarks would pass off rough fits as spread.
    quicker = {name: value for name, value in run.method.while_tuning.items() if name not in ("tol", "n_landmarks")}
    plan = run.plan.settled(run.parameters | quicker)
    rng, reporter = np.random.default_rng(plan.training.seed), Reporter(callback)
    for done in range(1, count + 1):
        resampled = resample(rows, rng)
        # A resample of few rows may hold one label only.
        with suppress(InputError):
            yield fit(plan, resampled), resampled
        if reporter("working", done / count):
            return
