"""A table's pictures and vectors in a project, which then opens without its encoders and embeds nothing again."""

import gzip
import io
import json
import zipfile
from collections.abc import Callable
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from probml_core.embedding.hub import FAMILIES
from probml_core.embedding.pictures import Pictures
from probml_core.project import codec
from probml_core.tables.column import Column, Embedded
from probml_core.tables.roles import with_kinds_settled
from probml_core.tables.setup import Setup
from probml_core.tables.table import Table

# By how many cells each encoder has been through, since a column is packed again only when that changes.
_PACKED: WeakKeyDictionary[Column, tuple[list[int], dict[str, bytes]]] = WeakKeyDictionary()


def packed_attachments(table: Table) -> dict[str, bytes]:
    """The members, by their names in the table's folder."""
    members: dict[str, bytes] = {}
    for place, column in enumerate(table.columns.values()):
        if _has_own_pictures(column, table) or column.embedded:
            sizes = [len(own.vectors) for own in list(column.embedded.values())]
            if column not in _PACKED or _PACKED[column][0] != sizes:
                _PACKED[column] = sizes, _pack(column, table)
            members |= {f"columns/{place}/{name}": content for name, content in _PACKED[column][1].items()}
    return members


def with_attachments(table: Table, names: set[str], read: Callable[[str], bytes]) -> Table:
    """`read` unpacks one of the members with these `names`."""
    changed = []
    for place, column in enumerate(table.columns.values()):
        if f"columns/{place}/about.json" in names:
            about = json.loads(read(f"columns/{place}/about.json"))
            about = codec.decode(about, read(f"columns/{place}/arrays"))
            pictures = column.pictures
            if about["pictures"] is not None:
                pictures = Pictures.unzipped(about["pictures"], read(f"columns/{place}/pictures.zip"))
            embedded = {
                name: Embedded(embedder, dict(zip(cells, map(bytes, vectors), strict=True)))
                for name, embedder, cells, vectors in about["embedded"]
            }
            changed.append(replace(column, pictures=pictures, embedded=embedded))
    return table.with_columns(changed)


def needs_encoder(table: Table, setup: Setup) -> bool:
    """Whether reading the table so would download an encoder, or open its folder."""
    setup = with_kinds_settled(table, setup) if setup.keep and not setup.people else setup
    for medium, family in FAMILIES.items():
        model = getattr(setup, f"{medium}_model") or family.default
        if model != family.plain and any(model not in table[name].embedded for name in getattr(setup, medium)):
            return True
    return False


def _has_own_pictures(column: Column, table: Table) -> bool:
    """Those in a Parquet file's cells are kept with the file."""
    return column.pictures is not None and column.pictures.name != table.name


def _pack(column: Column, table: Table) -> dict[str, bytes]:
    embedded = []
    for name, (embedder, vectors) in list(column.embedded.items()):
        own = dict(vectors)
        matrix = np.frombuffer(b"".join(own.values()), np.uint8).reshape(len(own), -1 if own else 0)
        embedded.append((name, embedder, list(own), matrix))
    pictures = column.pictures if _has_own_pictures(column, table) else None
    files = _zipped(column, pictures) if pictures else None
    tree, arrays = codec.encode({"pictures": pictures.name if pictures and files else None, "embedded": embedded})
    members = {"about.json": json.dumps(tree).encode(), "arrays": arrays} | ({"pictures.zip": files} if files else {})
    return {name: gzip.compress(content, 1, mtime=0) for name, content in members.items()}


def _zipped(column: Column, pictures: Pictures) -> bytes | None:
    """Only the pictures that the column names, since a folder may hold others."""
    names = sorted(filter(None, set(map(pictures.find, column.text.unique()))))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(zipfile.ZipInfo(name), pictures.read(name))
    return buffer.getvalue() if names else None
