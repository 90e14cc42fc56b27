"""Values as JSON beside one block of raw arrays. Only the records listed here can be read back.

Their names and those of their fields are part of the project's format.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import fields
from operator import truediv
from typing import Any

import numpy as np

from probml_core import model_file
from probml_core.evaluation.held_out import Scored
from probml_core.evaluation.tally import Tally, root_mean
from probml_core.fitted.borrowing import Borrowed
from probml_core.fitted.frozen import Frozen
from probml_core.fitted.metric import FittedMap, Identity
from probml_core.fitted.predictor import KernelBasis, RowModel
from probml_core.fitted.profile_map import ProfileKernel, ProfileMap
from probml_core.model import Model
from probml_core.studies.fitting import Training
from probml_core.studies.noise import Noise
from probml_core.studies.run import Conditions
from probml_core.studies.study import Scenario, Study
from probml_core.tables.dataset import Setup
from probml_core.tables.saved_setup import FORMS
from probml_core.tables.table import ReadOptions
from probml_core.tables.votes import Vote
from probml_core.teaching.answers import Answer
from probml_core.teaching.source import Source

SETTINGS = (Setup, ReadOptions, Conditions, Noise, Training, Source, Study, Scenario, Answer, Vote)
RESULTS = (Frozen, FittedMap, Identity, ProfileMap, ProfileKernel, Borrowed, RowModel, KernelBasis, Scored, Tally)
RECORDS: dict[str, Any] = FORMS | {record.__name__: record for record in (*SETTINGS, *RESULTS)}
FUNCTIONS: dict[str, Callable[..., Any]] = {"mean": truediv, "root mean": root_mean}
ARRAY_TYPES = {"f": "<f8", "i": "<i8", "u": "<u1"}


def encode(root: object) -> tuple[Any, bytes]:
    """The JSON and the block. Each JSON object has one key, which says what it is."""
    block, places = bytearray(), {}

    def array(values: np.ndarray) -> dict[str, Any]:
        if id(values) not in places:
            places[id(values)] = len(block), values
            block.extend(values.astype(ARRAY_TYPES[values.dtype.kind]).tobytes())
        return {"at": places[id(values)][0], "type": values.dtype.kind, "shape": values.shape}

    def node(value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if RECORDS.get(name := type(value).__name__) is type(value):
            names = getattr(value, "_fields", None) or [field.name for field in fields(value)]
            return {name: {field: node(getattr(value, field)) for field in names}}
        match value:
            case float() if not math.isfinite(value):
                return {"float": str(value)}
            case None | str() | int() | float():
                return value
            case list() | tuple():
                return list(map(node, value))
            case Mapping():
                return {"dict": {key: node(item) for key, item in value.items()}}
            case np.ndarray():
                return {"array": array(value)}
            case Model():
                return {"model": array(np.frombuffer(model_file.to_bytes(value), np.uint8))}
        return {"function": {function: name for name, function in FUNCTIONS.items()}[value]}

    return node(root), bytes(block)


def decode(root: Any, block: bytes) -> Any:
    """The reverse, with tuples for lists."""

    def array(described: dict[str, Any]) -> np.ndarray:
        count, kind = math.prod(described["shape"]), ARRAY_TYPES[described["type"]]
        return np.frombuffer(block, kind, count, described["at"]).reshape(described["shape"]).copy()

    def value(node: Any) -> Any:
        if not isinstance(node, dict):
            return tuple(map(value, node)) if isinstance(node, list) else node
        ((name, inside),) = node.items()
        match name:
            case "float":
                return float(inside)
            case "array":
                return array(inside)
            case "model":
                return model_file.from_bytes(array(inside).tobytes())
            case "function":
                return FUNCTIONS[inside]
        items = {key: value(item) for key, item in inside.items()}
        return items if name == "dict" else RECORDS[name](**items)

    return value(root)
