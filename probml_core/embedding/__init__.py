"""Sentences and pictures as vectors, by pretrained models that run on this machine."""

import hashlib
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from probml_core.arrays import Array
from probml_core.embedding.cache import VectorCache
from probml_core.embedding.hub import PIXELS, Embedder, Medium, files_of
from probml_core.embedding.sentences import SentenceModel
from probml_core.embedding.vision import VisionModel, embed_pixels
from probml_core.progress import narrate
from probml_core.wording import counted

BATCH_SIZES: dict[Medium, int] = {"text": 128, "picture": 16}


def embed(embedder: Embedder, cases: Sequence[str], content_of: Callable[[str], bytes]) -> dict[str, bytes]:
    """Each case's unit vector as half-precision bytes, which are the same on other processors. A damaged one has none.

    The model is loaded only if the cache lacks a case.
    """
    size, title = BATCH_SIZES[embedder.medium], f"Reading {counted(len(cases), embedder.medium)}"
    found: dict[str, bytes] = {}
    with VectorCache() as cache:
        for start in range(0, len(cases), size):
            narrate(title, start / len(cases))
            contents = {case: content_of(case) for case in cases[start : start + size]}
            keys = {case: hashlib.sha256(embedder.digest.encode() + own).digest() for case, own in contents.items()}
            vectors = cache.get(list(keys.values()))
            if new := [case for case, key in keys.items() if key not in vectors]:
                made = zip(new, _model(embedder)([contents[case] for case in new]), strict=True)
                fresh = {keys[case]: _packed(vector) for case, vector in made if vector is not None}
                cache.add(fresh)
                vectors |= fresh
            found |= {case: vectors[key] for case, key in keys.items() if key in vectors}
    narrate(title, 1)
    return found


def _packed(vector: Array) -> bytes:
    return bytes((vector / (np.linalg.norm(vector) or 1)).astype("<f2").tobytes())


@lru_cache(maxsize=2)
def _model(embedder: Embedder) -> Callable[[Sequence[bytes]], Sequence[Array | None]]:
    if embedder == PIXELS:
        return embed_pixels
    return (SentenceModel if embedder.medium == "text" else VisionModel)(files_of(embedder))
