"""A study's CSV on disk, which grows as fits finish and says what is still missing."""

import csv
import hashlib
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from probml_core.errors import InputError
from probml_core.labels.shares import GroupShares, HiddenClasses
from probml_core.studies.runner import CellResult
from probml_core.studies.study import COLUMNS, KEY_COLUMNS, Cell, Study
from probml_core.tables.dataset import Dataset
from probml_core.tables.export import csv_rows, to_csv
from probml_core.tables.keys import keys_of
from probml_core.tables.locking import lock
from probml_core.tables.writing import is_stream, naming

# Earlier files have to open, so a format's columns and the fingerprint never change. The header tells the format.
FORMAT_1 = [
    *("method", "noise", "level", "train_size", "repeat", "split_seed", "noise_seed", "held_out", "tuned"),
    *("labelled_rows", "triplet_agreement", "prediction_error", "share_error", "pair_auc", "knn_accuracy", "g_mean"),
    *("pair_accuracy", "relative_accuracy", "row_auc", "brier", "fit_seconds", "parameters", "error", "fingerprint"),
]
FORMAT_2 = [*FORMAT_1, "dial_by", "outcome", "resemblance", "rare_outcome", "rare_share", "accuracy"]
FORMAT_3 = [*FORMAT_1, "outcome", "resemblance", "rare_outcome", "rare_share", "accuracy", "metric_share_error"]


def fingerprint(dataset: Dataset, study: Study) -> str:
    """Stands for everything that decides a cell's result, apart from the cell's own key."""
    targets, together = dataset.targets, dataset.setup.keep_together
    arrays = (
        *targets.labels.reshape(len(targets), -1).T,
        targets.people if targets.is_counted else targets.votes,
        targets.group_names if isinstance(targets, GroupShares) else None,
        targets.truth if targets.has_truth else None,
        keys_of(dataset.table[together]).to_numpy(object) if together else None,
        None if dataset.is_as_in_0_2 else targets.cv_groups,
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
    """Open or begin the file, locked against other studies until the block ends or the process does."""
    if is_stream(path):
        raise InputError(f"{path} is a pipe or a device, and a study has to read its results back. Name a file.")
    # Without a buffer, a full disk fails the write that meets it, and not the closing too.
    with path.open("a+b", buffering=0) as file:
        lock(file, path, if_taken=f"Another study is writing {path}. Wait until it ends, or choose another name.")
        yield ResultsFile(file, dataset, study)


class ResultsFile:
    """One study's results. A file of an earlier format is read as it is, and never written to."""

    def __init__(self, file: BinaryIO, dataset: Dataset, study: Study) -> None:
        self._file, self.dataset, self.study = file, dataset, study
        file.seek(0)
        content = file.read()
        self.is_outdated = content.startswith((_header(FORMAT_1), _header(FORMAT_2)))
        self._fingerprint = fingerprint(dataset.rebuilt(as_in_0_2=True) if self.is_outdated else dataset, study)
        header, whole_lines = _header(FORMAT_3), self._whole_lines()
        is_results = self.is_outdated or header.startswith(content[: len(header)])
        earlier = csv.DictReader(io.StringIO(whole_lines.decode(errors="replace")))
        if not is_results or any(row["fingerprint"] != self._fingerprint for row in earlier):
            raise InputError(
                f"{file.name} holds something else than this study of this data. Choose another name, or delete it."
            )
        if not self.is_outdated:
            file.truncate(len(whole_lines))
            self._write(b"" if whole_lines else header)

    def read(self) -> pd.DataFrame:
        rows = pd.read_csv(io.BytesIO(self._whole_lines()))
        if self.is_outdated:
            rows = rows.rename(columns=self.study.renamed_scores)
        return rows.reindex(columns=COLUMNS)

    def missing(self) -> list[Cell]:
        done = set(_keys(self.read()))
        return [cell for cell in self.study.cells() if _key(cell) not in done]

    def own_rows(self) -> pd.DataFrame:
        """The rows of this study, without those that an earlier, larger one left."""
        rows, wanted = self.read(), set(map(_key, self.study.cells()))
        return rows[[key in wanted for key in _keys(rows)]]

    def append(self, rows: Iterable[CellResult]) -> Iterator[CellResult]:
        """Write each row as it comes, and pass it on."""
        assert not self.is_outdated
        for row in rows:
            self._write(csv_rows(pd.DataFrame([row | {"fingerprint": self._fingerprint}], columns=FORMAT_3)))
            yield row

    def _whole_lines(self) -> bytes:
        """The content, less the half line that an interruption may have left."""
        self._file.seek(0)
        content = self._file.read()
        return content[: content.rfind(b"\n") + 1]

    def _write(self, content: bytes) -> None:
        with naming(self._file.name):
            while content:
                content = content[self._file.write(content) :]


def _header(columns: list[str]) -> bytes:
    return to_csv(pd.DataFrame(columns=columns))


def _key(cell: Cell) -> tuple[object, ...]:
    return cell.method, *vars(cell.scenario).values(), cell.repeat


def _keys(rows: pd.DataFrame) -> list[tuple[object, ...]]:
    keys = rows[KEY_COLUMNS].astype(object)
    return list(keys.where(keys.notna(), None).itertuples(index=False, name=None))
