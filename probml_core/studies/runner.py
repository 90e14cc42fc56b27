"""Running a study's cells: in this process, on all cores, or on a Dask cluster."""

import os
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import replace
from itertools import takewhile
from threading import Thread
from typing import Any

import pandas as pd
from joblib import Parallel, delayed

from probml_core.errors import InputError
from probml_core.studies.study import COLUMNS, Cell, Study, run_cell
from probml_core.tables.dataset import Dataset
from probml_core.tables.table import Table
from probml_core.wording import quoted

CONNECT_SECONDS = 5
Row = dict[str, Any]


def run_study(dataset: Dataset, study: Study, n_jobs: int = -1) -> pd.DataFrame:
    """The whole tidy table, a row for each fit."""
    return tidy(run_locally(dataset, study, study.cells(), n_jobs))


def tidy(rows: Iterable[Row]) -> pd.DataFrame:
    table = pd.DataFrame(list(rows), columns=COLUMNS)
    return table.sort_values(["repeat", "level", "train_size", "method"], ignore_index=True)


def run_locally(
    dataset: Dataset, study: Study, cells: list[Cell], n_jobs: int = -1, stopped: Callable[[], bool] = lambda: False
) -> Iterator[Row]:
    """Yield each row as it finishes."""
    if not cells:
        return
    # Starting the workers takes seconds, and the first result need not wait for that.
    yield run_cell(dataset, study, cells[0])
    # Abandoning joblib's generator would kill the workers, which other visitors' studies share.
    # So a stop only withholds the cells that have not been handed out.
    wanted, arrays = takewhile(lambda _: not stopped(), cells[1:]), _without_text(dataset)
    on_start = {"initializer": _end_with_parent, "initargs": (os.getpid(),)}
    workers = Parallel(n_jobs, return_as="generator_unordered", batch_size=1, max_nbytes=None, **on_start)
    yield from workers(delayed(run_cell if n_jobs == 1 else _run_quietly)(arrays, study, cell) for cell in wanted)


def run_on_cluster(dataset: Dataset, study: Study, cells: list[Cell], address: str) -> Iterator[Row]:
    """The same on an existing Dask cluster, whose workers need this version of ProbML."""
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise InputError("A cluster needs Dask. Install ProbML with its extra: pip install '.[cluster]'.") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {quoted(address)}. Check the address, and that it runs."
        ) from error
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        # As a task's result, unlike scattered data, the dataset is made again when its worker dies.
        shared = client.submit(_without_text, _without_text(dataset), pure=False)
        futures = [
            client.submit(_run_quietly, shared, study, cell, priority=-place) for place, cell in enumerate(cells)
        ]
        try:
            yield from (future.result() for future in as_completed(futures))
        except (KilledWorker, OSError, ImportError, CancelledError) as error:
            raise InputError(
                f"The cluster could not finish ({type(error).__name__}). Check that it runs, with this version of "
                "ProbML on every worker, and run again to do what is missing."
            ) from error


def _end_with_parent(parent: int) -> None:
    """The workers of a killed process would otherwise stay for good, with the data in their memory."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    # On Windows a launcher stands between the two, and a process keeps its parent's id for ever.
    if os.name == "posix":
        Thread(target=watch, daemon=True).start()


def _without_text(dataset: Dataset) -> Dataset:
    """Workers need neither the raw cells nor the ids."""
    return replace(dataset, table=Table(dataset.table.name, {}), second=None, ids=dataset.ids[:0], notes=())


def _run_quietly(dataset: Dataset, study: Study, cell: Cell) -> Row:
    """In a worker, where nobody reads the libraries' warnings."""
    with warnings.catch_warnings(action="ignore"):
        return run_cell(dataset, study, cell)
