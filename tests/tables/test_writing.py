import errno
import os
import stat
import sys
from pathlib import Path

import pytest

from probml_core.errors import InputError
from probml_core.project import Project
from probml_core.project.on_disk import ProjectFile
from probml_core.tables.writing import check_writable, write_atomically

on_posix = pytest.mark.skipif(os.name != "posix", reason="needs groups and modes")


@on_posix
def test_a_replaced_file_has_its_group_and_mode_before_any_content(tmp_path):
    (path := tmp_path / "out").write_bytes(b"first")
    groups = {*os.getgroups(), *([4321] if os.geteuid() == 0 else [])} - {path.stat().st_gid}
    if not groups:
        pytest.skip("needs a second group")
    os.chown(path, -1, group := groups.pop())
    path.chmod(0o640)

    def permissions():
        return [(each.stat().st_gid, stat.S_IMODE(each.stat().st_mode)) for each in tmp_path.iterdir()]

    def content():
        assert permissions() == [(group, 0o640)] * 2
        yield b"second"

    write_atomically(path, content())
    assert (path.read_bytes(), permissions()) == (b"second", [(group, 0o640)])


@on_posix
def test_the_folder_is_synced_after_the_file_and_may_refuse(tmp_path, monkeypatch):
    synced = []

    def fsync(descriptor):
        is_folder = stat.S_ISDIR(os.fstat(descriptor).st_mode)
        synced.append((is_folder, (tmp_path / "out").exists()))
        if is_folder:
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(os, "fsync", fsync)
    write_atomically(tmp_path / "out", b"whole")
    assert synced == [(False, False), (True, True)]


def test_on_windows_the_draft_lies_beside_the_file_and_so_has_its_folders_permissions(tmp_path, monkeypatch):
    (path := tmp_path / "out").write_bytes(b"first")

    def content():
        assert [each.is_file() for each in tmp_path.iterdir()] == [True, True]
        yield b"second"

    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        windows.delattr(os, "chown", raising=False)
        write_atomically(path, content())
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"second"]


@pytest.mark.parametrize("attempt", [check_writable, lambda path: write_atomically(path, b"")])
def test_a_folder_that_may_not_be_written_is_tried_once(tmp_path, monkeypatch, attempt):
    tried = []

    def refuse(path, *_):
        tried.append(Path(path).parent)
        raise PermissionError(errno.EACCES, "Permission denied", str(path))

    with monkeypatch.context() as read_only, pytest.raises(PermissionError) as caught:
        read_only.setattr(Path, "open", refuse)
        read_only.setattr(Path, "touch", lambda path, exist_ok: refuse(path))
        attempt(tmp_path / "out")
    assert (tried, caught.value.filename) == ([tmp_path], str(tmp_path / "out"))


def test_a_lost_folder_is_named_and_saving_goes_on_once_it_is_back(tmp_path, monkeypatch, sample):
    def lost(*_, **__):
        raise OSError(errno.ESTALE, "Stale file handle")

    file, project = ProjectFile(tmp_path / "work"), Project(sample("heart"), "heart")
    with monkeypatch.context() as away, pytest.raises(InputError, match="“work” could not be written: Stale file"):
        away.setattr(os, "stat", lost)
        file.save(project)
    file.save(project)
    file.close()
    assert file.project is project and (tmp_path / "work").stat().st_size
