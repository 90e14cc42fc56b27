"""Values as JSON beside one block of raw arrays. Only the records listed here can be read back."""

import math
from collections.abc import Callable, Mapping
from operator import truediv
from typing import Any

import numpy as np

from probml_core import model_file
from probml_core.embedding.hub import Embedder
from probml_core.evaluation.scoring import Scored
from probml_core.evaluation.tally import Tally, root_mean
from probml_core.fitted.borrowing import Borrowed
from probml_core.fitted.metric import FittedMap, Identity
from probml_core.fitted.predictor import KernelBasis, RowModel
from probml_core.fitted.profile_map import ProfileKernel, ProfileMap
from probml_core.model import Model
from probml_core.project.stored_learner import StoredLearner
from probml_core.stored import StoredForm
from probml_core.studies.noise import Noise
from probml_core.studies.plan import Conditions, Training
from probml_core.studies.study import Scenario, Study
from probml_core.tables.saved_setup import LABEL_FORMS, SETUP
from probml_core.tables.table import ReadOptions
from probml_core.tables.votes import Vote
from probml_core.teaching.answers import Answer, Pair
from probml_core.teaching.source import Source

# The names in quotes are part of the format, and never change.
RECORDS = (
    *LABEL_FORMS,
    SETUP,
    StoredForm("Embedder", Embedder, "medium name revision digest"),
    StoredForm("ReadOptions", ReadOptions, "sheet header_row separator decimal encoding"),
    StoredForm("Conditions", Conditions, "held_out seed noise stable"),
    StoredForm("Noise", Noise, "kind level seed named"),
    StoredForm("Training", Training, "method parameters tune seed source", dial_by=None),
    StoredForm("Source", Source, "name model"),
    StoredForm(
        "Study",
        Study,
        "methods scenarios repeats held_out seed tune predict threshold purpose named",
        dial_by=None,
        of_0_2="is_of_0_2",
        outdated="is_outdated",
    ),
    StoredForm("Scenario", Scenario, "noise level train_size"),
    StoredForm("Answer", Answer, "case other_case answer expert label fingerprint"),
    StoredForm("Vote", Vote, "row answer expert"),
    StoredForm("Pair", Pair, "first second alike expert"),
    StoredForm("Frozen", StoredLearner, "metric predictor by_outcome by_column"),
    StoredForm("FittedMap", FittedMap, "matrix features diagonal"),
    StoredForm("Identity", Identity),
    StoredForm("ProfileMap", ProfileMap, "centre per_unit kernel anchors coefficients intercept noise borrowed floor"),
    StoredForm("ProfileKernel", ProfileKernel, "weights amplitudes straight"),
    StoredForm("Borrowed", Borrowed, "predictor take fill slopes"),
    StoredForm("RowModel", RowModel, "basis weights intercept slopes floor"),
    StoredForm("KernelBasis", KernelBasis, "metric landmarks bandwidth"),
    StoredForm("Scored", Scored, "scores tallies predictions"),
    StoredForm("Tally", Tally, "parts value overlap"),
)
BY_NAME, BY_KIND = {form.name: form for form in RECORDS}, {form.kind: form for form in RECORDS}
FUNCTIONS: dict[str, Callable[..., Any]] = {"mean": truediv, "root mean": root_mean}
ARRAY_TYPES = {"f": "<f8", "i": "<i8", "u": "<u1"}


def encode(root: object) -> tuple[Any, bytes]:
    """A value as JSON and a block. Each JSON object has one key, which says what it is."""
    block, places = bytearray(), {}

    def array(values: np.ndarray) -> dict[str, Any]:
        if id(values) not in places:
            places[id(values)] = len(block), values
            block.extend(values.astype(ARRAY_TYPES[values.dtype.kind]).tobytes())
        return {"at": places[id(values)][0], "type": values.dtype.kind, "shape": values.shape}

    def node(value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if form := BY_KIND.get(type(value)):
            return {form.name: {field: node(item) for field, item in form.fields_of(value).items()}}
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
    """The value that `encode` was given, with tuples for its lists."""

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
        return items if name == "dict" else BY_NAME[name].build(items)

    return value(root)
