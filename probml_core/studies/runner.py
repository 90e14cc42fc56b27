"""Running a study's cells: in this process, or on all cores."""

import os
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from threading import Event, Thread
from typing import Any

import pandas as pd
from joblib import Parallel, delayed

from probml_core.errors import InputError
from probml_core.progress import Stopped, abandoned_when
from probml_core.studies.study import COLUMNS, Cell, Study, run_cell
from probml_core.tables.dataset import Dataset
from probml_core.tables.table import Table

CellResult = dict[str, Any]


def run_study(dataset: Dataset, study: Study, n_jobs: int = -1) -> pd.DataFrame:
    """Fit and score every cell of a study.

    Parameters
    ----------
    dataset : Dataset
    study : Study
        Such as one from `designs.sweep`.
    n_jobs : int
        Worker processes. By default one for each core.

    Returns
    -------
    DataFrame
        A row for each fit, with its settings, scores, parameters, and in `error` any reason for failing.
    """
    return tidy(run_locally(dataset, study, study.cells(), n_jobs))


def tidy(rows: Iterable[CellResult]) -> pd.DataFrame:
    table = pd.DataFrame(list(rows), columns=COLUMNS)
    return table.sort_values(["repeat", "level", "train_size", "method"], ignore_index=True)


def run_locally(
    dataset: Dataset, study: Study, cells: list[Cell], n_jobs: int = -1, stopped: Callable[[], bool] = lambda: False
) -> Iterator[CellResult]:
    """Yield each row as it finishes."""
    if not cells:
        return
    # Starting the workers takes seconds, and the first result need not wait for that.
    yield run_cell(dataset, study, cells[0])
    # Abandoning joblib's generator would kill the workers, which other visitors' studies share.
    # So a stop withholds the cells that have not been handed out, and the others end at their next checkpoint.
    wanted, arrays = takewhile(lambda _: not stopped(), cells[1:]), without_text(dataset)
    on_start = {"initializer": _end_with_parent, "initargs": (os.getpid(),)}
    workers = Parallel(n_jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None, **on_start)
    run = run_cell if n_jobs == 1 else run_quietly
    try:
        with _existing_until(stopped) as sign:
            yield from filter(None, workers(delayed(_while_exists)(sign, run, arrays, study, cell) for cell in wanted))
    except BrokenExecutor as error:
        raise InputError(
            "A worker process died, perhaps for lack of memory. The finished fits are kept. Run it again, with fewer "
            "workers or rows if this recurs."
        ) from error


@contextmanager
def _existing_until(stopped: Callable[[], bool]) -> Iterator[Path]:
    """An empty folder, by which other processes can tell whether to go on."""
    folder, finished = tempfile.TemporaryDirectory(prefix="probml-"), Event()

    def watch() -> None:
        while not (stopped() or finished.wait(0.1)):
            pass
        folder.cleanup()

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield Path(folder.name)
    finally:
        finished.set()
        watcher.join()


def _while_exists(sign: Path, run: Callable[..., CellResult], *arguments: Any) -> CellResult | None:
    try:
        with abandoned_when(lambda: not sign.exists()):
            return run(*arguments)
    except Stopped:
        return None


def _end_with_parent(parent: int) -> None:
    """The workers of a killed process would otherwise stay for good, with the data in their memory."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    # On Windows a launcher stands between the two, and a process keeps its parent's id for ever.
    if os.name == "posix":
        Thread(target=watch, daemon=True).start()


def without_text(dataset: Dataset) -> Dataset:
    """Workers need neither the raw cells nor the ids."""
    empty = Table(dataset.table.name, {})
    recipe = dataset.recipe._replace(table=empty, second=None)
    return replace(dataset, recipe=recipe, table=empty, second=None, reading_notes=(), unmatched=None)


def run_quietly(dataset: Dataset, study: Study, cell: Cell) -> CellResult:
    """Run a cell in a worker, where nobody reads the libraries' warnings."""
    with warnings.catch_warnings(action="ignore"):
        return run_cell(dataset, study, cell)
