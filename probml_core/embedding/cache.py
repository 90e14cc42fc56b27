"""Vectors by a hash of their encoder and content, kept on disk so that no case is embedded twice."""

import os
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from platformdirs import user_cache_path

MAX_VECTORS = 500_000


def cache_folder() -> Path:
    """Only its owner can read it, since a vector tells much of its text."""
    folder = Path(os.environ.get("PROBML_CACHE") or user_cache_path("probml"))
    folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder


class VectorCache:
    """It drops its oldest vectors past `MAX_VECTORS`. Where it cannot be read or written, the work is only slower."""

    def __enter__(self) -> Self:
        try:
            (path := cache_folder() / "vectors.sqlite").touch(0o600)
            self._database = sqlite3.connect(path)
        except (OSError, sqlite3.Error):
            self._database = sqlite3.connect(":memory:")
        with suppress(sqlite3.Error):
            self._database.execute("create table if not exists vectors (key blob unique, vector blob)")
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        with suppress(sqlite3.Error):
            places = ",".join("?" * len(keys))
            return dict(self._database.execute(f"select key, vector from vectors where key in ({places})", keys))
        return {}

    def add(self, vectors: Mapping[bytes, bytes]) -> None:
        with suppress(sqlite3.Error), self._database as database:
            database.executemany("insert or ignore into vectors values (?, ?)", vectors.items())
            database.execute("delete from vectors where rowid <= (select max(rowid) from vectors) - ?", [MAX_VECTORS])
