"""A study's CSV on disk, which grows as fits finish and says what is still missing."""

import csv
import hashlib
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import portalocker

from probml_core.errors import InputError
from probml_core.labels.targets import HiddenClasses
from probml_core.studies.runner import Row
from probml_core.studies.study import COLUMNS, KEY_COLUMNS, Cell, Study
from probml_core.tables.dataset import Dataset, as_first_released
from probml_core.tables.export import csv_rows, to_csv
from probml_core.tables.writing import is_stream, naming

# Earlier files have to resume, so a format's columns and the fingerprint never change. The header tells the format.
FORMAT_1 = [
    *("method", "noise", "level", "train_size", "repeat", "split_seed", "noise_seed", "held_out", "tuned"),
    *("labelled_rows", "triplet_agreement", "prediction_error", "share_error", "pair_auc", "knn_accuracy", "g_mean"),
    *("pair_accuracy", "relative_accuracy", "row_auc", "brier", "fit_seconds", "parameters", "error", "fingerprint"),
]
FORMAT_2 = [*FORMAT_1, "dial_by", "outcome", "resemblance", "rare_outcome", "rare_share", "accuracy"]


def fingerprint(dataset: Dataset, study: Study) -> str:
    """Stands for everything that decides a cell's result, apart from the cell's own key."""
    targets = dataset.targets
    arrays = (
        *targets.labels.reshape(len(targets), -1).T,
        targets.weights,
        targets.group_names,
        targets.truth,
        dataset.together,
    )
    roles = pd.DataFrame(dict(enumerate(values for values in arrays if values is not None)))
    size = targets.size if isinstance(targets, HiddenClasses) else None
    settings = size, targets.population, study.held_out, study.seed, study.tune, study.predict, study.threshold
    later = targets.ordered, study.named, dataset.setup.rater_model
    digest = hashlib.sha256(repr(later).encode() if any(later) else b"")
    for frame in (dataset.features, roles):
        digest.update(pd.util.hash_pandas_object(frame).to_numpy().tobytes())
    digest.update(repr(settings).encode())
    return "x" + digest.hexdigest()[:12]


@contextmanager
def open_results(path: Path, dataset: Dataset, study: Study) -> Iterator["ResultsFile"]:
    """The file, locked against other studies until the block ends or the process does."""
    if is_stream(path):
        raise InputError(f"{path} is a pipe or a device, and a study has to read its results back. Name a file.")
    # Without a buffer, a full disk fails the write that meets it, and not the closing too.
    with path.open("a+b", buffering=0) as file:
        try:
            portalocker.lock(file, portalocker.LOCK_EX | portalocker.LOCK_NB)
        except portalocker.AlreadyLocked:
            raise InputError(f"Another study is writing {path}. Wait until it ends, or choose another name.") from None
        except portalocker.LockException as error:
            raise InputError(f"{path} cannot be locked against other studies. Choose a local folder.") from error
        yield ResultsFile(file, dataset, study)


class ResultsFile:
    """A file of format 1 goes on as it began: with that release's features and tuning, and without the newer scores."""

    def __init__(self, file: BinaryIO, dataset: Dataset, study: Study) -> None:
        self._file = file
        content = self._content()
        self.is_format_1 = content.startswith(to_csv(pd.DataFrame(columns=FORMAT_1)))
        self.dataset = as_first_released(dataset) if self.is_format_1 else dataset
        self._fingerprint = own = fingerprint(self.dataset, study)
        self.study = replace(study, dial_by="triplets") if self.is_format_1 else study
        self._columns = FORMAT_1 if self.is_format_1 else FORMAT_2
        header = to_csv(pd.DataFrame(columns=self._columns))
        # An interruption may have left half a line.
        whole_lines = content[: content.rfind(b"\n") + 1]
        earlier = csv.DictReader(io.StringIO(whole_lines.decode(errors="replace")))
        if not header.startswith(content[: len(header)]) or any(row["fingerprint"] != own for row in earlier):
            raise InputError(
                f"{file.name} holds something else than this study of this data. Choose another name, or delete it."
            )
        file.truncate(len(whole_lines))
        self._write(b"" if whole_lines else header)

    def read(self) -> pd.DataFrame:
        return pd.read_csv(io.BytesIO(self._content())).reindex(columns=COLUMNS)

    def missing(self) -> list[Cell]:
        done = set(_keys(self.read()))
        return [cell for cell in self.study.cells() if _key(cell) not in done]

    def own_rows(self) -> pd.DataFrame:
        """Without those that an earlier, larger study left."""
        rows, wanted = self.read(), set(map(_key, self.study.cells()))
        return rows[[key in wanted for key in _keys(rows)]]

    def append(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Write each row as it comes, and pass it on."""
        for row in rows:
            self._write(csv_rows(pd.DataFrame([row | {"fingerprint": self._fingerprint}], columns=self._columns)))
            yield row

    def _content(self) -> bytes:
        self._file.seek(0)
        return self._file.read()

    def _write(self, content: bytes) -> None:
        with naming(self._file.name):
            while content:
                content = content[self._file.write(content) :]


def _key(cell: Cell) -> tuple[object, ...]:
    return cell.method, *vars(cell.scenario).values(), cell.repeat


def _keys(rows: pd.DataFrame) -> list[tuple[object, ...]]:
    keys = rows[KEY_COLUMNS].astype(object)
    return list(keys.where(keys.notna(), None).itertuples(index=False, name=None))
