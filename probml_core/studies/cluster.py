"""Running a study's cells on a Dask cluster."""

import pkgutil
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError

from probml_core.errors import InputError
from probml_core.studies.runner import CellResult, run_quietly, without_text
from probml_core.studies.study import Cell, Study
from probml_core.tables.dataset import Dataset
from probml_core.wording import quoted

CONNECT_SECONDS = 5


def run_on_cluster(dataset: Dataset, study: Study, cells: list[Cell], address: str) -> Iterator[CellResult]:
    """Yield each row as it finishes. The scheduler and its workers need this version of ProbML."""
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
            # The scheduler unpickles every task too. Asking for this module also shows up an older version.
            for ask in (client.run_on_scheduler, client.run):
                ask(pkgutil.resolve_name, f"{__name__}:__name__")
            # As a task's result, unlike scattered data, the dataset is made again when its worker dies.
            shared = client.submit(without_text, without_text(dataset), pure=False)
            futures = [
                client.submit(run_quietly, shared, study, cell, priority=-place) for place, cell in enumerate(cells)
            ]
            yield from (future.result() for future in as_completed(futures))
        except ImportError as error:
            raise InputError(
                f"The cluster lacks this version of ProbML ({error}). Install it on the scheduler and every worker."
            ) from error
        except (KilledWorker, OSError, CancelledError) as error:
            raise InputError(
                f"The cluster could not finish ({type(error).__name__}). Check that it runs, and run again to do "
                "what is missing."
            ) from error
