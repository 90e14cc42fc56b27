"""The project file that the app was started on, and saves every change to."""

from pathlib import Path
from typing import ClassVar

from probml_core.errors import InputError
from probml_core.project import Project, load_project, save_project
from probml_core.tables.locking import lock
from probml_core.tables.writing import check_writable, is_stream
from probml_core.wording import quoted


class ProjectFile:
    """A project on disk, locked against other apps until it is closed. `project` is what it last held."""

    in_use: ClassVar["ProjectFile | None"] = None

    def __init__(self, path: Path) -> None:
        if is_stream(path):
            raise InputError(f"{path} is a pipe or a device, and a project has to be read back. Name a file.")
        check_writable(path)
        self.path = path.resolve()
        # Saving replaces the file, which would leave a lock on it behind.
        self._lock = self.path.with_name(f".{self.path.name}.lock").open("ab")
        try:
            lock(
                self._lock, path, if_taken=f"Another ProbML has {path} open. Use that one, stop it, or work on a copy."
            )
            self._stamp = self._stamp_now()
            self.project = _opened(path) if self._stamp else None
        except InputError:
            self.close()
            raise

    def save(self, project: Project) -> None:
        """Write the project, unless it is saved already. One thread at a time may call this."""
        if project == self.project:
            return
        try:
            if self._stamp_now() not in (self._stamp, None):
                raise InputError(f"Something else has changed {quoted(self.path.name)}, so it is not overwritten.")
            save_project(project, self.path)
            self.project, self._stamp = project, self._stamp_now()
        except OSError as error:
            raise InputError(f"{quoted(self.path.name)} could not be written: {error.strerror}.") from error

    def close(self) -> None:
        self._lock.close()

    def _stamp_now(self) -> tuple[int, int] | None:
        status = self.path.stat() if self.path.exists() else None
        return status and (status.st_mtime_ns, status.st_size)


def _opened(path: Path) -> Project:
    try:
        return load_project(path)
    except InputError as error:
        raise InputError(f"{path} was not opened, and is left as it is. {error}") from error
