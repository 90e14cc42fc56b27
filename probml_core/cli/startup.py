"""Ctrl-C while the libraries load."""

import gc
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# The exit code after Ctrl-C.
STOPPED = 130


@contextmanager
def loading() -> Iterator[None]:
    """Ctrl-C ends the process at once. Raised inside a library's import, it could surface as any error or none."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def stop(*_: object) -> None:
        os.write(2, b"\nError: Stopped.\n")
        os._exit(STOPPED)

    earlier = signal.signal(signal.SIGINT, stop)
    gc.disable()  # Imports make many objects and no garbage.
    try:
        yield
    finally:
        gc.enable()
        signal.signal(signal.SIGINT, earlier)
