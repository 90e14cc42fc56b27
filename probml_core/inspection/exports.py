"""A run's results as tables to take away."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.evaluation.split import Split
from probml_core.fitted.metric import FittedMap
from probml_core.studies.run import Run
from probml_core.tables.column import plain_name


def embedding_table(run: Run, mapped: Array, points: Array) -> pd.DataFrame:
    """Every row's id, face, label, side of the split, place on the map, and coordinates in the whole space."""
    split, noise = run.split, run.conditions.noise
    is_noisy = noise is not None and not noise.changes_features
    places = {"map_x": points[:, 0], "map_y": points[:, 1]}
    frame = pd.DataFrame({"id": split.dataset.ids, "held_out": split.held_out, **places})
    frame = frame.join(pd.DataFrame(mapped).rename(columns=lambda axis: f"z{axis + 1}"))
    labels = split.dataset.naming.in_columns(split.all_labels(), "with noise: " if is_noisy else "")
    for place, (name, values) in enumerate(labels.items(), 1):
        frame.insert(place, f"{name} (label)" if name in frame else name, values)
    return with_faces(frame, split.dataset.faces.written(np.arange(len(frame))))


def with_faces(table: pd.DataFrame, faces: Mapping[str, Any]) -> pd.DataFrame:
    """A table of cases, with their faces after its first column, which names them."""
    added = pd.DataFrame(
        {f"{name} (input)" if name in table else name: own for name, own in faces.items()}, table.index
    )
    return pd.concat([table.iloc[:, :1], added, table.iloc[:, 1:]], axis=1)


def components_table(metric: FittedMap, split: Split) -> pd.DataFrame:
    """M, with a row for each coordinate and a column for each feature. A linear metric's are in the table's units."""
    table = pd.DataFrame(metric.whole(), columns=metric.features.names(split.encoder.names))
    table.insert(0, "coordinate", [f"z{axis}" for axis in np.arange(len(table)) + 1], allow_duplicates=True)
    return table


def listing(split: Split, rows: Array, names: Iterable[str], **figures: Array) -> pd.DataFrame:
    """Rows with their id, their label and these figures, and then the named columns as they were written."""
    dataset = split.dataset
    cells = {name: dataset.table[name].text.array[rows] for name in names}
    added, taken = {}, set(map(plain_name, cells))
    for name, values in {
        "Id": dataset.ids[rows],
        dataset.naming.title: dataset.naming.in_short(split.all_labels()[rows]),
        **figures,
        **dataset.targets.answers_column("Answers", rows),
    }.items():
        while plain_name(name) in taken:
            name += " (ProbML)"
        added[name] = values
    return pd.DataFrame(added | cells)
