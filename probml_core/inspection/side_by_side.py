"""Cases as an expert is shown them."""

import pandas as pd

from probml_core.arrays import Array
from probml_core.evaluation.split import Split
from probml_core.tables.dataset import Dataset
from probml_core.tables.formats.cells import to_text
from probml_core.tables.roles import free_columns

MAX_SHOWN_COLUMNS = 200


def side_by_side(dataset: Dataset, rows: list[int]) -> pd.DataFrame:
    """The features, and any notes and dates, as they were written. Whatever would give the label away is left out."""
    table, features = dataset.table, set(dataset.passing(dataset.screened))
    notes = {column.name for column in free_columns(table, dataset.setup) if column.kind in ("text", "date")}
    shown = [name for name in table.columns if name in features | notes - set(dataset.setup.ignore)][:MAX_SHOWN_COLUMNS]
    cells = [[name, *to_text(table[name].cells.iloc[rows])] for name in shown]
    return pd.DataFrame(cells, shown, ["Column", *(["First", "Second"] if len(rows) > 1 else ["Value"])])


def gaps(split: Split, X: Array, first: int, second: int) -> pd.Series:
    """How far two of all the rows X differ in each feature, from 0 to 1."""
    encoder, some = split.encoder, split.train.X[:: 1 + len(split.train) // 5000]
    places = encoder.places.items()
    return pd.Series({name: encoder[name].gap(X[first, own], X[second, own], some[:, own]) for name, own in places})
