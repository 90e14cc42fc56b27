"""Pictures by name, from a zip, a folder or a table's own cells, and their decoding."""

import base64
import hashlib
import io
import os
import struct
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image, ImageOps

from probml_core.errors import DAMAGE, InputError
from probml_core.wording import quoted

MAX_PICTURES = 100_000
MAX_PICTURE_BYTES = 50 * 2**20
MAX_PIXELS = 50_000_000
MAX_ZIP_BYTES = 2**30
ENDINGS = (".png", ".jpg", ".jpeg")
SIGNATURES = {b"\x89PNG": ".png", b"\xff\xd8\xff": ".jpg"}
TOO_LARGE = f"is over the limit of {MAX_PICTURE_BYTES >> 20} MB or {MAX_PIXELS:,} pixels"


@dataclass(frozen=True, eq=False)
class Pictures:
    """A name is only ever looked up among `files`, and so cannot reach anything else."""

    name: str
    files: Mapping[str, bytes | Path] = field(repr=False)
    _thumbnails: dict[tuple[str, int], str] = field(default_factory=dict, repr=False)

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """The pictures in a zip, or in a folder and those below it."""
        path = Path(path)
        if path.is_dir():
            return cls._in_folder(path.resolve())
        if not path.is_file():
            raise InputError(f"There is no zip or folder {quoted(path)}. Name the one with the pictures (`pictures`).")
        _check_size(path.name, 0, path.stat().st_size)
        return cls.unzipped(path.name, path.read_bytes())

    @classmethod
    def unzipped(cls, name: str, content: bytes) -> Self:
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                members = [member for member in archive.infolist() if _is_picture(member.filename)]
                _check_size(name, len(members), sum(member.file_size for member in members))
                files = {_name_in_zip(member): _unpacked(archive, member) for member in members}
        except InputError:
            raise
        except DAMAGE as error:
            raise InputError(f"{quoted(name)} is damaged, or is no zip. Pack the pictures again.") from error
        return cls._of_some(name, files)

    @classmethod
    def _in_folder(cls, folder: Path) -> Self:
        files = {}
        for count, path in enumerate(Path(root, name) for root, _, names in os.walk(folder) for name in names):
            _check_size(folder.name, count + 1, 0)
            name = path.relative_to(folder).as_posix()
            if _is_picture(name) and path.is_file() and path.resolve().is_relative_to(folder):
                files[name] = path
        return cls._of_some(folder.name, files)

    @classmethod
    def _of_some(cls, name: str, files: Mapping[str, bytes | Path]) -> Self:
        if not files:
            raise InputError(f"{quoted(name)} holds no PNG or JPEG file. Choose the one with the pictures.")
        return cls(name, files)

    def find(self, cell: str) -> str | None:
        """The one file that a cell names. Letter case, the ending, and the outer folders of either may differ."""
        if cell in self.files:
            return cell
        wanted = _parts(cell)
        if not wanted or ".." in wanted:
            return None
        folders = wanted[:-1]
        namesakes = {name: _parts(name)[:-1] for name in self._by_last_part.get(wanted[-1], ())}
        same = [name for name, own in namesakes.items() if own == folders]
        within = [name for name, own in namesakes.items() if _ends_with(own, folders) or _ends_with(folders, own)]
        found = same or within
        return found[0] if len(found) == 1 else None

    def read(self, cell: str) -> bytes:
        """A file's content, or nothing. Of one that is over the limit, just enough to tell."""
        file = self.files.get(self.find(cell) or "", b"")
        if isinstance(file, bytes):
            return file
        with suppress(OSError), file.open("rb") as stream:
            return stream.read(MAX_PICTURE_BYTES + 1)
        return b""

    def problem(self, cell: str) -> str:
        """What is wrong with a picture, in words that follow its name, or nothing."""
        if self.find(cell) is None:
            are_several = len(self._by_last_part.get("".join(_parts(cell)[-1:]), ())) > 1
            return f"{'names no one file' if are_several else 'is not'} in {quoted(self.name)}"
        try:
            decode(self.read(cell), 1)
        except InputError as error:
            return str(error)
        return ""

    def thumbnail(self, cell: str, side: int) -> str:
        """A data URI, or nothing. The picture is drawn anew, and so takes none of its file's metadata along."""
        if (cell, side) not in self._thumbnails:
            buffer = io.BytesIO()
            with suppress(InputError):
                picture = decode(self.read(cell), side)
                picture.thumbnail((side, side))
                picture.save(buffer, "JPEG", quality=85)
            drawn = base64.b64encode(buffer.getvalue()).decode()
            self._thumbnails[cell, side] = drawn and f"data:image/jpeg;base64,{drawn}"
        return self._thumbnails[cell, side]

    @cached_property
    def _by_last_part(self) -> dict[str, list[str]]:
        names = defaultdict(list)
        for name in self.files:
            last = _parts(name)[-1]
            for key in {last, last.rpartition(".")[0]}:
                names[key].append(name)
        return names


def name_for(content: bytes) -> str:
    """A name for a picture that came without one, or nothing if these bytes are no picture's."""
    ending = next((ending for start, ending in SIGNATURES.items() if content.startswith(start)), None)
    return hashlib.sha256(content).hexdigest()[:16] + ending if ending else ""


def decode(content: bytes, side: int) -> Image.Image:
    """The picture upright and in RGB. A large JPEG may come smaller, but no smaller than `side`."""
    try:
        picture = Image.open(io.BytesIO(content), formats=("PNG", "JPEG"))
        if len(content) > MAX_PICTURE_BYTES or picture.width * picture.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        picture.draft("RGB", (2 * side, 2 * side))
        upright = ImageOps.exif_transpose(picture)
    except Image.DecompressionBombError as error:
        raise InputError(TOO_LARGE) from error
    except (*DAMAGE, struct.error) as error:
        raise InputError("is damaged, or is no PNG or JPEG") from error
    if upright.mode.startswith("I"):
        # Scans seldom fill 16 bits, and Pillow would clip them at 255.
        levels = np.asarray(upright, np.float32)
        upright = Image.fromarray(((levels - levels.min()) * 255 / (np.ptp(levels) or 1)).round().astype(np.uint8))
    if upright.has_transparency_data:
        upright = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright.convert("RGBA"))
    return upright.convert("RGB")


def _check_size(name: str, count: int, size: int) -> None:
    if count > MAX_PICTURES:
        raise InputError(f"{quoted(name)} is over the limit of {MAX_PICTURES:,} files. Keep only the table's pictures.")
    if size > MAX_ZIP_BYTES:
        raise InputError(f"{quoted(name)} is over the limit of 1 GB, unpacked. Make the pictures smaller.")


def _is_picture(name: str) -> bool:
    """macOS adds a hidden twin for each file."""
    return name.lower().endswith(ENDINGS) and not _parts(name)[-1].startswith("._")


def _name_in_zip(member: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so."""
    with suppress(UnicodeError):
        return member.filename if member.flag_bits & 0x800 else member.filename.encode("cp437").decode()
    return member.filename


def _unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.flag_bits & 1:
        raise InputError("The zip has a password. Pack the pictures without one.")
    # Only these two are unpacked no further than asked, should the stated size be a lie.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("The zip is packed in an unusual way. Pack the pictures with the usual method, Deflate.")
    with suppress(*DAMAGE), archive.open(member) as stream:
        return stream.read(min(member.file_size, MAX_PICTURE_BYTES) + 1)
    return b""


def _parts(name: str) -> list[str]:
    folded = unicodedata.normalize("NFC", name).casefold().replace("\\", "/")
    return [part for part in folded.split("/") if part not in ("", ".")]


def _ends_with(path: list[str], end: list[str]) -> bool:
    return not end or path[-len(end) :] == end
