"""A picture encoder under PyTorch, and the pixels themselves for where there is none."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from PIL import Image

from probml_core.arrays import Array
from probml_core.embedding.hub import Files
from probml_core.embedding.pictures import decode
from probml_core.errors import InputError

SIDE, PLAIN_SIDE = 224, 16


class VisionModel:
    """A picture's vector is the model's pooled output. It is squeezed to a square, so that no part is cut off."""

    def __init__(self, files: Files) -> None:
        from transformers import AutoModel, logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            self._model = AutoModel.from_pretrained(
                files["weights"].parent, use_safetensors=True, trust_remote_code=False, local_files_only=True
            ).eval()
            preparation = json.loads(files["preparation"].read_bytes())
            self._mean, self._spread = (np.float32(preparation[name]) for name in ("image_mean", "image_std"))
            self._vectors(np.zeros((1, SIDE, SIDE, 3), np.float32))
        except Exception as error:  # Each architecture fails in its own way.
            raise InputError(
                "The picture encoder's files are damaged, or are no vision model's. Name another (`picture_model`)."
            ) from error

    def __call__(self, files: Sequence[bytes]) -> list[Array | None]:
        return _for_each_sound(self._vectors, files, SIDE)

    def _vectors(self, squares: Array) -> Array:
        import torch

        with torch.inference_mode():
            pixels = torch.from_numpy((squares - self._mean) / self._spread).permute(0, 3, 1, 2)
            states = self._model(pixel_values=pixels).last_hidden_state.numpy()
        # A convolutional model gives a grid, and a transformer's first token stands for the whole.
        return np.asarray(states.mean(axis=(2, 3)) if states.ndim == 4 else states[:, 0])


def embed_pixels(files: Sequence[bytes]) -> list[Array | None]:
    """The colours of a coarse grid, and one constant, by which a unit vector still tells dark from light."""

    def vectors(squares: Array) -> Array:
        return np.pad(squares.reshape(len(squares), -1) - 0.5, ((0, 0), (0, 1)), constant_values=PLAIN_SIDE)

    return _for_each_sound(vectors, files, PLAIN_SIDE)


def _for_each_sound(vectors: Callable[[Array], Array], files: Sequence[bytes], side: int) -> list[Array | None]:
    squares = {}
    for place, content in enumerate(files):
        with suppress(InputError):
            squares[place] = decode(content, side).resize((side, side), Image.Resampling.BICUBIC)
    if not squares:
        return [None] * len(files)
    found = dict(zip(squares, vectors(np.array(list(squares.values()), np.float32) / 255), strict=True))
    return [found.get(place) for place in range(len(files))]
