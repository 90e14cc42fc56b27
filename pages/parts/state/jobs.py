"""Long work in a pool of threads, which outlives reruns and page switches and never calls Streamlit."""

import logging
import math
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any

from probml_core.errors import InputError
from probml_core.parallel import one_blas_thread
from probml_core.progress import Progress, Stopped, abandoned_when, narrated_to, not_started

MAX_RUNNING = 8
POOL = ThreadPoolExecutor(MAX_RUNNING, "job")

Work = Callable[["Job"], Any]


def each_of(make: Callable[[], Iterable[Any]], total: int) -> Work:
    """Work whose results are its updates."""

    def work(job: Job) -> None:
        for item in make():
            job.add(item, total)

    return work


class Job:
    """A piece of work that runs in the pool, with its progress and its result.

    `work` gets the job, to report to. `inputs` is whatever the result depends on, which tells when it is stale.

    A stopped job is over at once, and keeps the updates that it had. Its thread ends at the next checkpoint, or if
    it is inside a library's long call, after that.
    """

    def __init__(self, title: str, inputs: Any, work: Work | None) -> None:
        self.title, self.inputs = title, inputs
        self.started: float | None = None
        self.progress = not_started()
        # A download or an embedding that the work is waiting for, and how far that is.
        self.errand: tuple[str, float] | None = None
        self.updates: list[Any] = []
        self.result: Any = None
        self.error: str | None = None
        self.stopped = self.discarded = False
        self._deadline = math.inf
        self._ended = Event()
        if work:
            POOL.submit(self._run, work)

    @classmethod
    def ended(cls, title: str, inputs: Any, updates: Iterable[Any], *, stopped: bool) -> "Job":
        job = cls(title, inputs, None)
        job.updates, job.stopped = list(updates), stopped
        job._ended.set()
        return job

    @property
    def running(self) -> bool:
        return not self._ended.is_set() and time.monotonic() < self._deadline

    def stop(self) -> None:
        self.abandon()

    def abandon(self) -> None:
        if self.running:
            self.stopped = True
            self._deadline = -math.inf

    def discard(self) -> None:
        """Have the workspace take this job for stale, so that it is started anew."""
        self.discarded = True

    def wait(self, seconds: float | None = None) -> None:
        """Wait until the thread has ended."""
        self._ended.wait(seconds)

    def report(self, progress: Progress) -> bool:
        """The callback for the core."""
        if not self.running:
            raise Stopped
        self.progress = progress
        return False

    def add(self, update: Any, total: int) -> None:
        if self.running:
            self.updates.append(update)
            self.progress["done"] = len(self.updates) / total

    def _hear(self, title: str, done: float) -> None:
        self.errand = (title, done) if done < 1 else None

    def _run(self, work: Work) -> None:
        try:
            if self.running:
                self.started = time.monotonic()
                with one_blas_thread(), abandoned_when(lambda: not self.running), narrated_to(self._hear):
                    result = work(self)
                self.result = result if self.running else None
        except Stopped:
            pass
        except InputError as error:
            self.error = str(error)
        except Exception as error:  # A fault of ours. In a pool it would otherwise vanish without a trace.
            logging.getLogger(__name__).exception("%s failed", self.title)
            self.error = f"{self.title} failed with {type(error).__name__}. The server's log has the details."
        finally:
            self._ended.set()


class TrainingJob(Job):
    """A fit, whose updates are its iterations. When stopped, it keeps the best metric so far, if one comes in time."""

    # How long a stopped fit gets to answer. One that has made an iteration has a metric to lose, on a busy server too.
    PATIENCE_SECONDS = 1.0
    PATIENCE_WITH_A_METRIC = 10.0

    def stop(self) -> None:
        if self.progress["stage"] not in ("fitting", "judging"):
            self.abandon()
        elif self.running and not self.stopped:
            patience = self.PATIENCE_WITH_A_METRIC if self.updates else self.PATIENCE_SECONDS
            self._deadline = time.monotonic() + patience
            self.stopped = True

    def report(self, progress: Progress) -> bool:
        super().report(progress)
        if not math.isnan(progress["objective"]) and progress["iteration"] == len(self.updates):
            self.updates.append(progress)
        if self.stopped:
            # The fit has heard, and what is left is short.
            self._deadline = math.inf
        return self.stopped
