"""Keeping two processes from writing one file."""

from pathlib import Path
from typing import BinaryIO

import portalocker

from probml_core.errors import InputError


def lock(file: BinaryIO, path: Path, if_taken: str) -> None:
    """Hold the open file until it is closed or the process ends. `path` is the one that the user named."""
    try:
        portalocker.lock(file, portalocker.LOCK_EX | portalocker.LOCK_NB)
    except portalocker.AlreadyLocked:
        raise InputError(if_taken) from None
    except portalocker.LockException as error:
        raise InputError(f"{path} cannot be locked against other programs. Choose a local folder.") from error
