"""How long work says where it is, and how it is stopped."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, NotRequired, TypedDict

Stage = Literal["tuning", "fitting", "judging", "working"]
# The part of a progress bar that each stage fills.
SPANS: dict[Stage, tuple[float, float]] = {
    "tuning": (0.0, 0.5),
    "fitting": (0.5, 0.8),
    "judging": (0.8, 1.0),
    "working": (0.0, 1.0),
}
REPEAT_SECONDS = 0.1


class Progress(TypedDict):
    """`done` runs from 0 to 1. The other figures are the final fit's latest, with a NaN objective before its start."""

    stage: Stage
    done: float
    iteration: int
    objective: float
    kl_divergence: NotRequired[float]
    n_rows: NotRequired[int]


# Returning True asks the work to end early with what it has. Raising `Stopped` abandons it.
Callback = Callable[[Progress], bool | None]


class Stopped(Exception):
    """Work was abandoned on request."""


def do_nothing() -> None:
    """The default for a hook that nobody needs."""


def not_started(stage: Stage = "working") -> Progress:
    return Progress(stage=stage, done=0.0, iteration=0, objective=math.nan)


class Reporter:
    """Tells a callback how far the work is. Each method returns whether to stop, and a stop is final."""

    def __init__(self, callback: Callback | None = None, first: Stage = "working") -> None:
        self.stopped_in: Stage | None = None
        self._callback, self._latest, self._sent = callback, not_started(first), time.monotonic()

    def __call__(self, stage: Stage, share: float) -> bool:
        start, end = SPANS[stage]
        self._latest["stage"], self._latest["done"] = stage, start + share * (end - start)
        return self._send()

    def iteration(self, row: Mapping[str, float]) -> bool:
        """The callback for a learner. A fit's length is unknown, so each iteration fills a part of what is left."""
        self._latest.update(row)  # type: ignore[typeddict-item]
        return self("fitting", 1 - 0.93 ** row["iteration"])

    def again(self) -> bool:
        """Repeat the last report now and then, so that the callback can stop work that has nothing new to say."""
        return self._send() if time.monotonic() - self._sent > REPEAT_SECONDS else bool(self.stopped_in)

    def _send(self) -> bool:
        self._sent = time.monotonic()
        if not self.stopped_in and self._callback and self._callback(self._latest.copy()):
            self.stopped_in = self._latest["stage"]
        return bool(self.stopped_in)


_watcher: ContextVar[Callable[[], bool]] = ContextVar("watcher", default=lambda: False)


def checkpoint() -> bool:
    """Whether a long loop, however deep, should end early if it can. It may raise `Stopped`."""
    return _watcher.get()()


@contextmanager
def ending_early_when(is_stopped: Callable[[], bool]) -> Iterator[None]:
    """Inside, in this thread, iterative fits end with their best so far once this is true."""
    token = _watcher.set(is_stopped)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def abandoned_when(is_stopped: Callable[[], bool]) -> Iterator[None]:
    """Inside, in this thread, the next checkpoint raises `Stopped` once this is true."""

    def interrupt() -> bool:
        if is_stopped():
            raise Stopped
        return False

    with ending_early_when(interrupt):
        yield


_listener: ContextVar[Callable[[str, float], object] | None] = ContextVar("listener", default=None)


def narrate(title: str, done: float) -> None:
    """Say how far a download or an embedding is, from 0 to 1. It may raise `Stopped`."""
    checkpoint()
    if listener := _listener.get():
        listener(title, done)


@contextmanager
def narrated_to(listener: Callable[[str, float], object]) -> Iterator[None]:
    """Inside, in this thread, the listener hears of such work, which may begin wherever a table is read."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
