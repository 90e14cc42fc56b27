"""A saved model of numbers, categories and dates, as model.js takes it."""

from contextlib import suppress
from typing import Any

import numpy as np

from probml_core.arrays import Array
from probml_core.columns.block import Block
from probml_core.columns.category import CategoryBlock
from probml_core.columns.date import DateBlock
from probml_core.columns.number import NumberBlock
from probml_core.fitted.predictor import RowModel
from probml_core.model import Model


def takes_typed_cases(model: Model) -> bool:
    """The file has to hold the model for that, and an old one holds training rows."""
    return not (model.holds_rows or any(block.rules.is_wide for block in model.encoder.blocks))


def model_data(model: Model) -> dict[str, Any]:
    predictor, envelope = model.saved_predictor, model.envelope
    return {
        "blocks": [_described(block) for block in model.encoder.blocks],
        "metric": _listed(model.fitted_map.arrays()),
        "predicts": predictor is not None,
        "kernel": _listed(predictor.arrays()) if isinstance(predictor, RowModel) else None,
        "envelope": envelope
        and {
            "landmarks": envelope.landmarks.tolist(),
            "perUnit": (1 / envelope.spreads).tolist(),
            "mostDistant": envelope.most_distant,
            "mostBlank": envelope.most_blank,
        },
    }


def _listed(arrays: dict[str, Array]) -> dict[str, Any]:
    return {name: np.asarray(values).tolist() for name, values in arrays.items()}


def _described(block: Block) -> dict[str, Any]:
    if isinstance(block, CategoryBlock):
        return {"name": block.name, "kind": "category", "levels": block.levels}
    if isinstance(block, DateBlock):
        return {"name": block.name, "kind": "date", **block.stored()[1], "usual": block.usual.tolist()}
    assert isinstance(block, NumberBlock)
    missing = []
    for code in block.rules.missing:
        with suppress(ValueError):
            missing.append(float(code))
    limits = block.extent and [block.extent.low_limit, block.extent.high_limit]
    known = [code for code in missing if np.isfinite(code)]
    return {"name": block.name, "kind": "number", "median": block.median, "missing": known, "limits": limits}
