"""The `probml` command. This module imports next to nothing, so that Ctrl-C is handled from the start."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence

from probml_core.cli.startup import loading


def main(arguments: Sequence[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        # A redirected console may have an encoding, such as cp1252, that lacks letters in the user's names.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Python would spend a tenth of a second collecting what the end of the process frees anyway.
    atexit.register(gc.freeze)
    with loading():
        from probml_core.cli.failures import run
    run(arguments)
