"""A sentence encoder under ONNX Runtime."""

import json
import math
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from probml_core.arrays import Array
from probml_core.embedding.hub import Files
from probml_core.errors import InputError
from probml_core.parallel import N_THREADS

# Sentence encoders are trained on passages of about this many tokens.
WINDOW = 254


class SentenceModel:
    """A text's vector is the mean over its tokens. A long text is read window by window, and none of it is cut.

    Each text is run alone, since a quantised model rounds by the whole batch, and a case's vector would depend on it.
    """

    def __init__(self, files: Files) -> None:
        # These are slow to import, and ONNX Runtime reads this setting as it loads.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            described = json.loads(files["tokenizer"].read_bytes()) | {"truncation": None, "padding": None}
            tokenizer: Any = Tokenizer.from_str(json.dumps(described))
            # From version 1 on it has to be compiled, but transformers holds it at an earlier one.
            self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
            self._marks = list(self._tokenizer.encode("").ids)
            self._session = onnxruntime.InferenceSession(files["weights"], options, ["CPUExecutionProvider"])
            pooling = json.loads(files["pooling"].read_bytes()) if "pooling" in files else {}
            self._takes_first_token = bool(pooling.get("pooling_mode_cls_token"))
            self._vector(b"a")
        except Exception as error:  # Neither library has a narrower one.
            raise InputError(
                "The text encoder's files are damaged, or are no sentence encoder's. Name another (`text_model`)."
            ) from error

    def __call__(self, texts: Sequence[bytes]) -> list[Array]:
        with ThreadPoolExecutor(N_THREADS) as pool:
            return list(pool.map(self._vector, texts))

    def _vector(self, text: bytes) -> Array:
        tokens = np.array(self._tokenizer.encode(text.decode(), add_special_tokens=False).ids, np.int64)
        windows = np.array_split(tokens, math.ceil(len(tokens) / WINDOW) or 1)
        return np.asarray(np.mean([self._of_window(window) for window in windows], axis=0))

    def _of_window(self, tokens: Array) -> Array:
        ids = np.array([[*self._marks[:-1], *tokens, *self._marks[-1:]]], np.int64)
        offered = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        taken = {each.name: offered[each.name] for each in self._session.get_inputs()}
        states = np.atleast_2d(self._session.run(None, taken)[0][0])
        return np.asarray(states[0] if self._takes_first_token else states.mean(axis=0))
