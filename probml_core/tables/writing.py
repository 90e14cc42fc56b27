"""Files that are written whole or not at all."""

import errno
import os
import secrets
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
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
            draft = _draft_beside(path.resolve())
            draft.touch(exist_ok=False)
            draft.unlink()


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
        draft = _draft_beside(target)
        file = draft.open("xb")
        try:
            with file:
                _copy_permissions(target, draft)
                file.writelines(parts)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
        _sync_folder(target.parent)


@contextmanager
def naming(path: str | Path) -> Iterator[None]:
    """Make an error in writing name the user's path, and not a draft's or none."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def _draft_beside(path: Path) -> Path:
    """An unused name. On Windows, `tempfile` keeps trying in a read-only folder, and its folders shut others out."""
    return path.with_name(f".probml-{secrets.token_hex(8)}")


def _copy_permissions(target: Path, draft: Path) -> None:
    """Give the draft the group and mode of the file that it replaces. On Windows it has its folder's permissions."""
    if sys.platform != "win32" and target.exists():
        status = target.stat()
        with suppress(OSError):  # Only a member may give a file to a group.
            os.chown(draft, -1, status.st_gid)
        draft.chmod(stat.S_IMODE(status.st_mode))


def _sync_folder(folder: Path) -> None:
    """Make a renaming outlast a power cut. Windows and some network folders refuse, with the file in place."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
