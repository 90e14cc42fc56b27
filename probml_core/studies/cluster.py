"""Running a study's cells on a Dask cluster."""

import pkgutil
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from importlib.metadata import version
from typing import Any

from probml_core.errors import InputError
from probml_core.studies.runner import CellResult, run_quietly, without_text
from probml_core.studies.study import Cell, Study
from probml_core.tables.dataset import Dataset
from probml_core.wording import joined, quoted

CONNECT_SECONDS = 5
POLL_SECONDS = 0.2
INSTALL = "Install it on the scheduler and every worker."


def run_on_cluster(
    dataset: Dataset, study: Study, cells: list[Cell], address: str, tell: Callable[[str], None] = warnings.warn
) -> Iterator[CellResult]:
    """Yield each row as it finishes. The scheduler and its workers need this version of ProbML.

    `tell` gets a sentence whenever the study has to wait for a worker.
    """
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
        try:
            _wait_until_ready(client, tell)
            # As a task's result, unlike scattered data, the dataset is made again when its worker dies.
            shared = client.submit(without_text, without_text(dataset), pure=False)
            futures = [
                client.submit(run_quietly, shared, study, cell, priority=-place) for place, cell in enumerate(cells)
            ]
            finished = as_completed(futures)
            while not finished.is_empty():
                if finished.has_ready():
                    yield next(finished).result()
                elif client.scheduler_info()["workers"]:
                    time.sleep(POLL_SECONDS)
                else:
                    _wait_until_ready(client, tell)
        except ImportError as error:
            raise InputError(f"The cluster lacks this version of ProbML ({error}). {INSTALL}") from error
        except (KilledWorker, OSError, CancelledError) as error:
            raise InputError(
                f"The cluster could not finish ({type(error).__name__}). Check that it runs, and run again to do "
                "what is missing."
            ) from error


def _wait_until_ready(client: Any, tell: Callable[[str], None]) -> None:
    """Wait for a worker, and refuse another version of ProbML. The scheduler unpickles every task, so it counts too."""
    if not client.scheduler_info()["workers"]:
        address = client.scheduler.address
        tell(f"The scheduler has no workers, so this waits for one. Start one with: dask worker {address}")
        client.wait_for_workers(1)
    for ask in (client.run_on_scheduler, client.run):
        ask(pkgutil.resolve_name, f"{__name__}:__name__")
    ours = version("probml")
    theirs = {client.run_on_scheduler(version, "probml"), *client.run(version, "probml").values()}
    if others := sorted(theirs - {ours}):
        raise InputError(f"The cluster has ProbML {joined(others)}, and this is {ours}. {INSTALL}")
