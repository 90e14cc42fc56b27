"""Cases as an expert is shown them."""

import pandas as pd

from probml_core.arrays import Array
from probml_core.evaluation.split import Split
from probml_core.tables.dataset import Dataset
from probml_core.tables.faces import LARGE, drawn_cells
from probml_core.tables.kinds import kind_of
from probml_core.tables.roles import free_columns

MAX_SHOWN_COLUMNS = 200


def side_by_side(dataset: Dataset, rows: list[int]) -> pd.DataFrame:
    """The face, the features, and any notes and dates. Whatever would give the label away is left out."""
    table, setup, features = dataset.table, dataset.setup, set(dataset.passing(dataset.screened))
    free = free_columns(table, setup)
    notes = {own.name for own in free if own.kind in ("text", "date") and kind_of(own) != "vector"}
    others = (features | notes - {*setup.ignore, *setup.kinds}) - set(setup.vector)
    told = {table[name] for name in (*setup.label.columns, setup.truth) if name and name != setup.id}
    told |= {own for own in free if own.name in setup.kinds and own.name not in features}
    face = [column for column in dataset.faces.columns if column not in told]
    shown = list(dict.fromkeys([*face, *(own for own in free if own.name in others)]))[:MAX_SHOWN_COLUMNS]
    cells = [[column.name, *drawn_cells(column, rows, LARGE)] for column in shown]
    titles = ["Column", *(["First", "Second"] if len(rows) > 1 else ["Value"])]
    return pd.DataFrame(cells, [column.name for column in shown], titles)


def gaps(split: Split, X: Array, first: int, second: int) -> pd.Series:
    """How far two of all the rows X differ in each feature, from 0 to 1."""
    encoder, some = split.encoder, split.train.X[:: 1 + len(split.train) // 5000]
    places = encoder.places.items()
    return pd.Series({name: encoder[name].gap(X[first, own], X[second, own], some[:, own]) for name, own in places})
