"""Each compared method's map of the same held-out rows."""

import json
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from probml_core.arrays import Array
from probml_core.inspection.maps import coordinates, project_2d
from probml_core.methods import METHODS
from probml_core.studies.fitting import fit_to_score
from probml_core.studies.study import Study
from probml_core.tables.dataset import Dataset

MAX_ROWS = 500


class Picture(NamedTuple):
    method: str
    rows: Array
    points: Array


def gallery(dataset: Dataset, study: Study, results: pd.DataFrame) -> Iterator[Picture]:
    """A map for each method, in the study's last scenario and first repeat, refitted with its parameters there."""
    scenario = study.scenarios[-1]
    split = study.split(dataset, scenario, 0)
    same_size = results["train_size"].astype(float).fillna(0) == (scenario.train_size or 0)
    found = results[same_size & (results["repeat"] == 0)].dropna(subset="parameters").set_index("method")["parameters"]
    shown = slice(None, None, -(-len(split.test) // MAX_ROWS))
    for name in study.methods:
        if name in found and METHODS[name].has_map:
            model = fit_to_score(study.plan(name, 0).settled(json.loads(found[name])), split.train, split.test)
            mapped, rows = coordinates(model.metric, split.test.X[shown]), split.test.index[shown]
            yield Picture(name, rows, project_2d(mapped, dataset.labels[rows]).points)
