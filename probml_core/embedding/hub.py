"""Where a pretrained model's files come from. Only `choose` downloads, or opens a folder by its name."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, NamedTuple

from tqdm import tqdm

from probml_core.embedding.cache import cache_folder
from probml_core.errors import InputError
from probml_core.progress import Stopped, narrate
from probml_core.wording import quoted

Medium = Literal["text", "picture"]
# A model's files by their part in it.
Files = dict[str, Path]


@dataclass(frozen=True)
class Embedder:
    """A pretrained model, by its name on Hugging Face and its commit there, or by a folder's name without its path.

    `digest` is the SHA-256 of its files, and alone decides whether a model is this one.
    """

    medium: Medium
    name: str
    revision: str
    digest: str


class Family(NamedTuple):
    """The models for one medium: the default, the `plain` choice that needs no download, and where files may lie."""

    default: str
    revision: str
    megabytes: int
    plain: str
    needed: dict[str, tuple[str, ...]]
    optional: dict[str, tuple[str, ...]]


FAMILIES: dict[Medium, Family] = {
    "text": Family(
        default="Xenova/all-MiniLM-L6-v2",
        revision="751bff37182d3f1213fa05d7196b954e230abad9",
        megabytes=24,
        plain="words",
        needed={
            "weights": ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx"),
            "tokenizer": ("tokenizer.json",),
        },
        optional={"pooling": ("1_Pooling/config.json",)},
    ),
    "picture": Family(
        default="facebook/dinov2-small",
        revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
        megabytes=88,
        plain="pixels",
        needed={
            "weights": ("model.safetensors",),
            "config": ("config.json",),
            "preparation": ("preprocessor_config.json",),
        },
        optional={},
    ),
}
WORDS = FAMILIES["text"].plain
PIXELS = Embedder("picture", FAMILIES["picture"].plain, "", "16 × 16")
NEEDS_THE_EXTRA = "The picture encoder needs the extra probml[pictures]. Install ProbML with it"


class LacksEncoder(InputError):
    """New cases cannot be read, since the encoder that the training cases went through is not on this machine."""


def is_installed(medium: Medium) -> bool:
    return medium == "text" or all(map(find_spec, ("torch", "transformers")))


def is_downloaded(medium: Medium) -> bool:
    """Whether the default model can be used as things stand."""
    family = FAMILIES[medium]
    return is_installed(medium) and bool(_files(family, partial(_in_hub_cache, family.default, family.revision)))


def is_at_hand(embedder: Embedder) -> bool:
    with suppress(LacksEncoder):
        return embedder == PIXELS or bool(files_of(embedder))
    return False


def choose(medium: Medium, name: str, revision: str | None = None) -> Embedder:
    """The model in this folder, or of this name on Hugging Face, which is downloaded if it has not been yet."""
    family = FAMILIES[medium]
    instead = f"use {quoted(family.plain)}, which needs no download (`{medium}_model`)"
    if medium == "picture" and name == PIXELS.name:
        return PIXELS
    if not is_installed(medium):
        raise InputError(f"{NEEDS_THE_EXTRA}, or {instead}.")
    revision = revision or (family.revision if name == family.default else None)
    if is_folder := (name != family.default and Path(name).is_dir()):
        files = _files(family, partial(_in_folder, Path(name).resolve()))
    else:
        try:
            files = _files(family, partial(_in_hub_cache, name, revision)) or _download(family, name, revision)
        except Stopped:
            raise
        except Exception as error:  # The hub's client passes on the errors of whichever library it connects with.
            raise InputError(
                f"The {medium} encoder {quoted(name)} is no folder here, and could not be downloaded "
                f"({type(error).__name__}). Check its name and the connection, or {instead}."
            ) from error
    if not files:
        needed = " and ".join(" or ".join(names) for names in family.needed.values())
        raise InputError(f"{quoted(name)} is no {medium} encoder, which takes {needed}. Name another, or {instead}.")
    if not is_folder:
        commit = next(folder.name for folder in files["weights"].parents if folder.parent.name == "snapshots")
        return Embedder(medium, name, commit, _digest(files))
    embedder = Embedder(medium, Path(name).resolve().name, "", _digest(files))
    _note_on(embedder).write_text(str(Path(name).resolve()), encoding="utf-8")
    return embedder


def choose_again(embedder: Embedder, name: str) -> None:
    """Fetch the model of this name, or find the one in this folder, and refuse it unless it is this embedder."""
    revision = embedder.revision if name == embedder.name else None
    if name == WORDS or choose(embedder.medium, name, revision).digest != embedder.digest:
        raise InputError(
            f"The model was fitted with the {embedder.medium} encoder {quoted(embedder.name)}, whose hash begins "
            f"{embedder.digest[:12]}, and {quoted(name)} is another. Name the first (`{embedder.medium}_model`)."
        )


def files_of(embedder: Embedder) -> Files:
    """Its files, wherever this machine's user has had them before. Nothing is downloaded."""
    if not is_installed(embedder.medium):
        raise LacksEncoder(f"{NEEDS_THE_EXTRA}.")
    places: list[Callable[[str], Path | None]] = [partial(_in_hub_cache, embedder.name, embedder.revision)]
    with suppress(OSError):
        places.append(partial(_in_folder, Path(_note_on(embedder).read_text(encoding="utf-8"))))
    for place in places:
        if (files := _files(FAMILIES[embedder.medium], place)) and _digest(files) == embedder.digest:
            return files
    remedy = "Name it to have it downloaded" if embedder.revision else "Name its folder"
    raise LacksEncoder(
        f"The {embedder.medium} encoder {quoted(embedder.name)}, whose hash begins {embedder.digest[:12]}, is not on "
        f"this machine. {remedy} (`{embedder.medium}_model`)."
    )


def _note_on(embedder: Embedder) -> Path:
    """The file that says in which folder it was chosen, so that no model or project has to hold a path."""
    return cache_folder() / f"encoder-{hashlib.sha256(embedder.digest.encode()).hexdigest()[:32]}"


def _files(family: Family, find: Callable[[str], Path | None]) -> Files:
    """The first file that is found for each part, or none at all if a needed one is lacking."""
    files = {}
    # The needed ones come last, so that a download that was stopped does not pass for whole.
    for part, names in (family.optional | family.needed).items():
        if found := next(filter(None, map(find, names)), None):
            files[part] = found
        elif part in family.needed:
            return {}
    return files


def _in_folder(folder: Path, file: str) -> Path | None:
    return folder / file if (folder / file).is_file() else None


def _in_hub_cache(name: str, revision: str | None, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache  # It is slow to import.

    with suppress(ValueError, OSError):  # No name that the hub could have.
        found = try_to_load_from_cache(name, file, revision=revision)
        return Path(found) if isinstance(found, str) else None
    return None


def _download(family: Family, name: str, revision: str | None) -> Files:
    from huggingface_hub import hf_hub_download, list_repo_files

    class Narrating(tqdm):
        def __init__(self, total: int | None = None, initial: int = 0, **_: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if self.total and self.total > 1e6:
                narrate(f"Downloading {name} ({self.total / 1e6:,.0f} MB)", min(1, self.n / self.total))

    def fetch(file: str) -> Path | None:
        return Path(hf_hub_download(name, file, revision=revision, tqdm_class=Narrating)) if file in offered else None

    # A mirror's answer for a file that is not there looks like a lost connection.
    offered = list_repo_files(name, revision=revision)
    return _files(family, fetch)


def _digest(files: Files) -> str:
    sums = (_digest_of_file(path, path.stat().st_mtime_ns) for _, path in sorted(files.items()))
    return hashlib.sha256(b"".join(sums)).hexdigest()


@cache
def _digest_of_file(path: Path, _changed_at: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
