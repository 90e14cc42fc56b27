"""Files that are written whole or not at all."""

import errno
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


def is_stream(path: Path) -> bool:
    """Whether this is a pipe or a device, which is written to and must never be replaced."""
    return path.exists() and not (path.is_file() or path.is_dir())


def check_writable(path: Path) -> None:
    """Raise now what `write_atomically` would, as far as that can be known."""
    with naming(path):
        if path.exists() and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        if not is_stream(path):
            _draft_folder(path.resolve()).cleanup()


def write_atomically(path: str | Path, content: bytes | Iterable[bytes]) -> None:
    """Replace the file only once all of its new content is on disk."""
    path = Path(path)
    parts = [content] if isinstance(content, bytes) else content
    with naming(path):
        if is_stream(path):
            with path.open("wb") as stream:
                stream.writelines(parts)
            return
        target = path.resolve()
        with _draft_folder(target) as folder:
            draft = Path(folder, target.name)
            with draft.open("wb") as file:
                file.writelines(parts)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)


@contextmanager
def naming(path: str | Path) -> Iterator[None]:
    """Make an error in writing name the user's path, and not a draft's or none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def _draft_folder(path: Path) -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(dir=path.parent, prefix=".probml-")
