"""A study's CSV on disk, which grows as fits finish and says what is still missing."""

import csv
import hashlib
import io
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from probml_core.errors import InputError
from probml_core.studies.runner import Row
from probml_core.studies.study import COLUMNS, KEY_COLUMNS, Cell, Study
from probml_core.tables.dataset import Dataset
from probml_core.tables.export import to_csv, write_atomically

FILE_COLUMNS = [*COLUMNS, "fingerprint"]


def fingerprint(dataset: Dataset, study: Study) -> str:
    """Stands for everything that decides a cell's result, apart from the cell's own key."""
    arrays = {name: getattr(dataset, name) for name in ("labels", "votes", "groups", "truth", "together")}
    roles = pd.DataFrame({name: values for name, values in arrays.items() if values is not None})
    digest = hashlib.sha256()
    for frame in (dataset.features, roles):
        digest.update(pd.util.hash_pandas_object(frame).to_numpy().tobytes())
    size = getattr(dataset.setup.label, "size", None)
    digest.update(
        repr(
            (size, dataset.population, study.held_out, study.seed, study.tune, study.predict, study.threshold)
        ).encode()
    )
    return "x" + digest.hexdigest()[:12]


class ResultsFile:
    def __init__(self, path: Path, dataset: Dataset, study: Study) -> None:
        self._path, self._study, self._fingerprint = path, study, fingerprint(dataset, study)
        header, content = to_csv(pd.DataFrame(columns=FILE_COLUMNS)), path.read_bytes() if path.exists() else b""
        # An interruption may have left half a line.
        whole_lines = content[: content.rfind(b"\n") + 1] or header
        earlier = {row.get("fingerprint") for row in csv.DictReader(io.StringIO(whole_lines.decode(errors="replace")))}
        if (content and not content.startswith(header)) or earlier - {self._fingerprint}:
            raise InputError(
                f"{path} holds something else than this study of this data. Choose another name, or delete it."
            )
        write_atomically(path, whole_lines)

    def read(self) -> pd.DataFrame:
        return pd.read_csv(self._path)

    def missing(self) -> list[Cell]:
        keys = self.read()[KEY_COLUMNS].astype(object)
        done = set(keys.where(keys.notna(), None).itertuples(index=False, name=None))
        return [
            cell
            for cell in self._study.cells()
            if (cell.method, *vars(cell.scenario).values(), cell.repeat) not in done
        ]

    def append(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Write each row as it comes, and pass it on."""
        with self._path.open("ab", buffering=0) as file:
            for row in rows:
                line = to_csv(pd.DataFrame([row | {"fingerprint": self._fingerprint}], columns=FILE_COLUMNS))
                file.write(line.partition(b"\n")[2])
                yield row
