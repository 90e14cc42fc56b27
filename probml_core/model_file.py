"""The model file: a zip of one JSON document and raw arrays, so that loading runs no code. See docs/model-file.md."""

import io
import json
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.learners.metric import LinearMap
from probml_core.learners.row_model import KernelBasis, RowModel
from probml_core.model import Model
from probml_core.tables.encoding import Encoding
from probml_core.tables.export import write_atomically
from probml_core.tables.limits import MAX_FILE_BYTES, MAX_UNPACKED_BYTES

FORMAT = "probml-model"
VERSION = 1
DAMAGE = (zipfile.BadZipFile, zlib.error, ValueError, LookupError, TypeError, AttributeError, RuntimeError, EOFError)


def save_model(model: Model, path: str | Path) -> None:
    write_atomically(path, to_bytes(model))


def load_model(path: str | Path) -> Model:
    """Open a saved model. `load_model(path).apply(frame)` scores raw rows."""
    with Path(path).open("rb") as file:
        return from_bytes(file.read(MAX_FILE_BYTES + 1))


def to_bytes(model: Model) -> bytes:
    arrays, predictor = {"components": model.components}, None
    if row_model := model.row_model:
        basis = row_model.basis
        assert isinstance(basis.metric, LinearMap), "only linear methods become models"
        arrays |= {"space": basis.metric.matrix, "landmarks": basis.landmarks, "weights": row_model.weights}
        arrays |= {} if row_model.slopes is None else {"slopes": row_model.slopes}
        predictor = {"bandwidth": basis.bandwidth, "intercept": row_model.intercept}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "encoding": asdict(model.encoding),
        "treat": model.treat,
        "units": model.units,
        "predictor": predictor,
        "about": model.about,
    }
    members = {"model.json": json.dumps(document, indent=1, allow_nan=False).encode()}
    members |= {f"{name}.f64": array.astype("<f8").tobytes() for name, array in arrays.items()}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            # A ZipInfo has a fixed date, so that one model always gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def from_bytes(content: bytes) -> Model:
    if len(content) > MAX_FILE_BYTES:
        raise InputError("The model file is over the limit of 200 MB. Choose a file that ProbML saved.")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError("Unpacked, the model file is over the limit of 1 GB. Choose a file that ProbML saved.")
            document = json.loads(archive.read("model.json"))
            _require(document["format"] == FORMAT and document["version"] >= 1)
            if document["version"] > VERSION:
                raise InputError(
                    f"The model file has format {document['version']}, and this ProbML reads up to format {VERSION}. "
                    "Update ProbML to open it."
                )
            return _read_version_1(document, archive)
    except InputError:
        raise
    except (*DAMAGE, OSError) as error:
        raise InputError("The file is damaged, or is not a ProbML model. Copy or save the model again.") from error


def _read_version_1(document: dict[str, Any], archive: zipfile.ZipFile) -> Model:
    medians = {name: float(median) for name, median in document["encoding"]["medians"].items()}
    levels = {name: list(dict.fromkeys(map(str, known))) for name, known in document["encoding"]["levels"].items()}
    encoding = Encoding(medians, levels)
    _require(np.isfinite(list(medians.values())).all() and all(levels.values()) and not set(medians) & set(levels))
    _require(set(document["treat"].values()) <= {"missing", "number"})
    units = {name: str(unit) for name, unit in document["units"].items()}
    width = len(encoding.names)

    def array(name: str, *shape: int) -> Array:
        values = np.frombuffer(archive.read(f"{name}.f64"), "<f8").reshape(shape).astype(float)
        _require(values.size > 0 and np.isfinite(values).all())
        return values

    row_model = None
    if predictor := document["predictor"]:
        bandwidth, intercept = float(predictor["bandwidth"]), float(predictor["intercept"])
        _require(bandwidth > 0 and np.isfinite(intercept))
        basis = KernelBasis(LinearMap(array("space", -1, width)), array("landmarks", -1, width), bandwidth)
        _require(len(basis.landmarks) <= 4096)
        slopes = array("slopes", width) if "slopes.f64" in archive.namelist() else None
        row_model = RowModel(basis, array("weights", len(basis.landmarks)), intercept, slopes)
    components = array("components", -1, width)
    _require(len(components) <= width)
    return Model(encoding, components, row_model, document["treat"], units, dict(document["about"]))


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("the file breaks a rule of its format")
