"""How the cores are used: many rows on several threads, and each thread with one BLAS thread."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import islice
from threading import Event, Lock
from typing import TypeVar

from sklearn.utils import gen_batches
from threadpoolctl import ThreadpoolController

from probml_core.progress import REPEAT_SECONDS, abandoned_when, checkpoint

T = TypeVar("T")
Item = TypeVar("Item")
N_THREADS = min(4, os.cpu_count() or 1)
# Fewer are not worth the threads' start.
MANY_ROWS = 20_000

_controller = cache(ThreadpoolController)
_lock = Lock()
_limit = ExitStack()
_users = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Limit BLAS to one thread while a fit runs.

    NumPy and SciPy each ship a BLAS with its own spinning thread pool. L-BFGS alternates between the two, so with
    more threads they fight over the cores, and a fit takes up to four times as long. The limit is process-wide, so
    the first of overlapping fits sets it and the last one lifts it.
    """
    global _users
    with _lock:
        if _users == 0:
            # A library on one thread may be inside someone else's limit, as in scikit-learn's neighbour search.
            # Putting that 1 back after they had lifted it would make it last.
            libraries = _controller().select(user_api="blas").info()
            busy = [library["filepath"] for library in libraries if library["num_threads"] > 1]
            _limit.enter_context(_controller().select(filepath=busy).limit(limits=1))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _limit.close()


def in_pieces(work: Callable[[slice], T], n_rows: int, size: int, *, weight: int = 1) -> Iterator[T]:
    """Yield the work's result for each piece of `size` rows, in order, with a checkpoint between.

    Many rows are shared out among threads, which NumPy lets run while it works. A row is `weight` times the usual work.
    """
    pieces = gen_batches(n_rows, size) if n_rows else iter(())
    if n_rows * weight < MANY_ROWS:
        for piece in pieces:
            checkpoint()
            yield work(piece)
        return
    with one_blas_thread(), ThreadPoolExecutor(N_THREADS) as pool:
        while turn := list(islice(pieces, 4 * N_THREADS)):
            checkpoint()
            yield from pool.map(work, turn)


def two_at_a_time(work: Callable[[Item], T], items: Sequence[Item], advance: Callable[[], object]) -> list[T]:
    """The results of some long jobs. Only this thread reports, and when it is stopped the jobs are abandoned."""
    is_over, results = Event(), []

    def job(item: Item) -> T:
        with abandoned_when(is_over.is_set):
            return work(item)

    with one_blas_thread(), ThreadPoolExecutor(2) as pool:
        try:
            for future in [pool.submit(job, item) for item in items]:
                advance()
                while wait([future], REPEAT_SECONDS).not_done:
                    checkpoint()
                results.append(future.result())
        finally:
            is_over.set()
            pool.shutdown(cancel_futures=True)
    return results
