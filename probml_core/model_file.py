"""The model file: a zip of one JSON document and raw arrays, so that loading runs no code. See docs/model-file.md."""

import io
import json
import math
import zipfile
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from probml_core.arrays import Array
from probml_core.columns.block import Block
from probml_core.columns.category import CategoryBlock
from probml_core.columns.encoder import BLOCKS, Encoder
from probml_core.columns.number import QUANTILES, Extent, NumberBlock
from probml_core.embedding.hub import FAMILIES, WORDS, Embedder, choose_again
from probml_core.errors import DAMAGE, InputError
from probml_core.fitted.borrowing import Borrowed, within
from probml_core.fitted.metric import IDENTITY, FeatureMap, FittedMap
from probml_core.fitted.predictor import KernelBasis, RowModel, SavedPredictor
from probml_core.fitted.profile_map import ProfileKernel, ProfileMap
from probml_core.model import Model
from probml_core.model.base import OF_A_RUN
from probml_core.model.envelope import Envelope
from probml_core.model.label_range import LabelRange
from probml_core.model.overlap import MAX_BUCKETS, RowSketch
from probml_core.tables.cell_rules import CellRules
from probml_core.tables.dates import FIRST
from probml_core.tables.limits import MAX_COLUMNS, MAX_FILE_BYTES, MAX_SQUARE_COLUMNS
from probml_core.tables.writing import write_atomically
from probml_core.wording import quoted

FORMAT = "probml-model"
VERSION = 3
MAX_CLASSES = 1000
MAX_LANDMARKS = 4096
MAX_DOCUMENT_BYTES = 32 * 2**20


def save_model(model: object, path: str | Path) -> None:
    """Write a model, replacing any earlier file only once the new one is whole.

    Parameters
    ----------
    model : Model or a fitted MetricModel
    path : str or Path
    """
    if not isinstance(saved := getattr(model, "model_", model), Model):
        raise InputError(
            f"This {type(model).__name__} has no model to save, which takes the columns' names and encoding too. Fit "
            "a MetricModel to the data frame, and save that."
        )
    write_atomically(path, to_bytes(saved))


def load_model(path: str | Path, *, text_model: str | None = None, picture_model: str | None = None) -> Model:
    """Open a saved model. `load_model(path).apply(frame)` scores raw rows.

    Parameters
    ----------
    path : str or Path
    text_model, picture_model : str, optional
        The model's encoder, where this machine has not had it yet: its name, to download it, or its folder. Any other
        encoder is refused.

    Returns
    -------
    Model
    """
    with Path(path).open("rb") as file:
        try:
            model = from_bytes(file.read(MAX_FILE_BYTES + 1))
        except InputError as error:
            raise InputError(f"{quoted(Path(path).name)}: {error}") from error
    if text_model not in (None, WORDS) and model.encoder.holding("words"):
        raise InputError(
            f"The model reads its text as {quoted(WORDS)}, and takes no encoder. Name none (`text_model`)."
        )
    for embedder in model.encoder.embedders:
        if name := (text_model if embedder.medium == "text" else picture_model):
            choose_again(embedder, str(name))
    return model


def to_bytes(model: Model) -> bytes:
    if model.learner is not None:
        raise InputError(OF_A_RUN)
    arrays, predictor = _predictor_parts(model)
    arrays = model.fitted_map.arrays() | arrays
    for place, name in enumerate(model.encoder.holding(*BLOCKS)):
        arrays |= within(f"blocks/{place}/", model.encoder[name].arrays())
    if model.label_range:
        arrays["range"] = model.label_range.reach
    if model.rating_range:
        arrays["rating_range"] = model.rating_range.reach
    if model.envelope and model.clumping:
        arrays["columns"] = np.array([block.stored_figures() for block in model.encoder.numbers])
        arrays["ordinary"] = np.array([model.envelope.most_distant, model.envelope.most_blank, model.clumping])
        arrays["counts"] = model.encoder.counts
    if model.sketch:
        arrays["sketch"] = model.sketch.sums
    document = {
        "format": FORMAT,
        "version": VERSION,
        **_described_encoder(model.encoder),
        "scale": model.scale,
        "feature_map": model.fitted_map.features.kind,
        "classes": model.classes,
        "predictor": predictor,
        "arrays": list(arrays),
        "about": model.about,
    }
    members = {"model.json": json.dumps(document, indent=1, allow_nan=False, default=np.generic.item).encode()}
    members |= {f"{name}.f64": array.astype("<f8").tobytes() for name, array in arrays.items()}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            # A ZipInfo has a fixed date, so that one model always gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def _described_encoder(encoder: Encoder) -> dict[str, Any]:
    encoding: dict[str, dict[str, Any]] = {"medians": {}, "levels": {}}
    for block in encoder.blocks:
        part, value = block.stored()
        if content := block.rules.content:
            embedder = block.rules.embedder and asdict(block.rules.embedder)
            value = {"content": content, "date_order": block.rules.date_order, "embedder": embedder} | value
        encoding.setdefault(part, {})[block.name] = value
    rules = {block.name: block.rules for block in encoder.blocks}
    return {
        "encoding": encoding,
        "treat": {name: own.treatment for name, own in rules.items() if own.treatment},
        "units": {name: own.unit for name, own in rules.items() if own.unit},
        "missing": {name: own.missing for name, own in rules.items() if own.missing},
        "record": encoder.record,
    }


def _predictor_parts(model: Model) -> tuple[dict[str, Array], dict[str, Any] | None]:
    predictor = model.saved_predictor
    if not isinstance(predictor, RowModel):
        return {}, None if predictor is None else {"kind": "score"}
    arrays = {name: values for name, values in predictor.arrays().items() if name not in ("bandwidth", "intercept")}
    return arrays, {
        "kind": "kernel",
        "bandwidth": predictor.basis.bandwidth,
        "intercept": np.asarray(predictor.intercept).tolist(),
    }


def from_bytes(content: bytes) -> Model:
    if len(content) > MAX_FILE_BYTES:
        raise InputError("The model file is over the limit of 200 MB. Choose a file that ProbML saved.")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if "project.json" in archive.namelist():
                raise InputError("The file is a project, and not a model. Open it in the app, and save its model.")
            document = json.loads(unpack(archive, "model.json", MAX_DOCUMENT_BYTES))
            _require(document["format"] == FORMAT and document["version"] >= 1)
            if document["version"] > VERSION:
                raise InputError(
                    f"The model file has format {document['version']}, and this ProbML reads up to format {VERSION}. "
                    "Update ProbML to open it."
                )
            if document["version"] == 1:
                document = _as_format_2(document, archive)
            return _read(document, Arrays(archive, document["arrays"]))
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError("The file is damaged, or is not a ProbML model. Copy or save the model again.") from error


def _as_format_2(document: dict[str, Any], archive: zipfile.ZipFile) -> dict[str, Any]:
    """Each format only adds to the one before."""
    arrays = [name.removesuffix(".f64") for name in archive.namelist()]
    return document | {"feature_map": "identity", "classes": [], "arrays": arrays}


class Arrays:
    """The archive's arrays. Each is checked against the shape that it may have before it is unpacked."""

    def __init__(self, archive: zipfile.ZipFile, names: list[str], folder: str = "") -> None:
        self._archive, self._names, self._folder = archive, names, folder

    def __contains__(self, name: str) -> bool:
        return self._folder + name in self._names

    def within(self, folder: str) -> "Arrays":
        return Arrays(self._archive, self._names, self._folder + folder)

    def up_to(self, name: str, most_rows: int, *row_shape: int, may_be_empty: bool = False) -> Array:
        content = unpack(self._archive, f"{self._folder}{name}.f64", 8 * most_rows * math.prod(row_shape))
        values = np.frombuffer(content, "<f8").reshape(-1, *row_shape).astype(float)
        _require((values.size > 0 or most_rows == 0 or may_be_empty) and np.isfinite(values).all())
        return values

    def exactly(self, name: str, *shape: int, signed: bool = True) -> Array:
        values = self.up_to(name, *shape)
        _require(values.shape == shape and (signed or (values >= 0).all()))
        return values

    def optional(self, name: str, *shape: int) -> Array | None:
        return self.exactly(name, *shape) if name in self else None


def _read(document: dict[str, Any], arrays: Arrays) -> Model:
    encoder = _read_encoder(document, arrays)
    width = len(encoder.names)
    _check_limit("the number of encoded columns", width, MAX_COLUMNS)
    classes = tuple(map(str, document["classes"]))
    _check_limit("the number of classes", len(classes), MAX_CLASSES)
    _require(len(classes) != 1 and len(set(classes)) == len(classes))

    features = FEATURE_MAPS[document["feature_map"]](arrays, width, len(classes) or 1)
    n_features = len(features.names(encoder.names))
    metric = _read_map(arrays, "components", n_features, width, features)
    predictor: SavedPredictor | None = None
    if (described := document["predictor"]) and described.get("kind") == "score":
        _require(isinstance(features, ProfileMap))
        predictor = cast(ProfileMap, features)
    elif described:
        predictor = _read_kernel_predictor(described, arrays, width, (len(classes),) if classes else ())
    label_range, rating_range = (
        LabelRange(arrays.up_to(name, 1000, 2)) if name in arrays else None for name in ("range", "rating_range")
    )
    scale = document.get("scale") and tuple(map(float, document["scale"]))
    _require(scale is None or (len(scale) == 2 and np.isfinite(scale).all()))
    about = dict(document["about"])
    model = Model(encoder, metric, predictor, classes, None if classes else scale, about=about)
    model = replace(model, label_range=label_range, rating_range=rating_range)
    return _with_checks(model, arrays, predictor.landmarks) if predictor else model


def _read_map(arrays: Arrays, name: str, n_features: int, width: int, features: FeatureMap) -> FittedMap:
    diagonal = arrays.optional(f"{name}_diagonal", width)
    most_rows = min(n_features, MAX_SQUARE_COLUMNS + MAX_CLASSES)
    return FittedMap(arrays.up_to(name, most_rows, n_features, may_be_empty=diagonal is not None), features, diagonal)


def _read_encoder(document: dict[str, Any], arrays: Arrays) -> Encoder:
    def rules(name: str) -> CellRules:
        missing = tuple(map(str, document.get("missing", {}).get(name, ())))
        return CellRules(document["treat"].get(name), str(document["units"].get(name, "")), missing)

    medians = {name: float(median) for name, median in document["encoding"]["medians"].items()}
    levels = {name: list(dict.fromkeys(map(str, known))) for name, known in document["encoding"]["levels"].items()}
    _require(np.isfinite(list(medians.values())).all() and all(levels.values()) and not set(medians) & set(levels))
    _require(set(document["treat"].values()) <= {"missing", "number"})
    _require(isinstance(document.get("record"), str | None))
    numbers = (NumberBlock(name=name, rules=rules(name), median=median) for name, median in medians.items())
    categories = (CategoryBlock(name=name, rules=rules(name), levels=known) for name, known in levels.items())
    others = []
    for place, (name, described) in enumerate(document["encoding"].get("others", {}).items()):
        content, order = described["content"], described["date_order"]
        embedder = None
        if content in FAMILIES:
            embedder = Embedder(content, *(str(described["embedder"][key]) for key in ("name", "revision", "digest")))
        _require(name not in medians | levels and order in (None, *FIRST))
        own = replace(rules(name), content=content, date_order=order, embedder=embedder)
        others.append(BLOCKS[content].restored(name, own, described, arrays.within(f"blocks/{place}/").optional))
    return Encoder((*numbers, *categories, *others), document.get("record"))


def _with_checks(model: Model, arrays: Arrays, landmarks: Array) -> Model:
    """Add what new rows are checked against. Where that is not stored, the landmarks stand in for the training rows."""
    encoder = model.encoder
    if "columns" not in arrays:
        envelope = Envelope.fit(landmarks, np.zeros(1), landmarks, encoder)
        return replace(model, encoder=encoder.with_extents(landmarks, rank=1), envelope=envelope)
    figures = arrays.exactly("columns", len(encoder.numbers), len(Extent._fields) + len(QUANTILES))
    blocks: list[Block] = [block.with_figures(own) for block, own in zip(encoder.numbers, figures, strict=True)]
    blocks += encoder.blocks[len(blocks) :]
    ends = np.cumsum([block.n_questions for block in blocks])
    counts = np.split(arrays.exactly("counts", ends[-1], 2, signed=False), ends[:-1])
    encoder = encoder.with_blocks(replace(block, counts=own) for block, own in zip(blocks, counts, strict=True))
    most_distant, most_blank, clumping = arrays.exactly("ordinary", 3, signed=False)
    _require(clumping >= 1)
    envelope = Envelope.around(landmarks, encoder, most_distant, most_blank)
    sketch = RowSketch(arrays.up_to("sketch", MAX_BUCKETS)) if "sketch" in arrays else None
    return replace(model, encoder=encoder, envelope=envelope, clumping=clumping, sketch=sketch)


def _read_kernel_predictor(described: dict[str, Any], arrays: Arrays, width: int, outputs: tuple[int, ...]) -> RowModel:
    bandwidth, intercept = float(described["bandwidth"]), np.array(described["intercept"], dtype=float)
    _require(bandwidth > 0 and intercept.shape == outputs and np.isfinite(intercept).all())
    space, landmarks = (
        _read_map(arrays, "space", width, width, IDENTITY),
        arrays.up_to("landmarks", MAX_LANDMARKS, width),
    )
    weights = arrays.exactly("weights", len(landmarks), *outputs)
    slopes = arrays.exactly("slopes", width, *outputs) if "slopes" in arrays else None
    return RowModel(KernelBasis(space, landmarks, bandwidth), weights, intercept, slopes, _read_floor(arrays))


def _read_profile(arrays: Arrays, width: int, n_outputs: int) -> ProfileMap:
    anchors = arrays.up_to("anchors", MAX_LANDMARKS, width)
    weights, amplitudes = (
        arrays.exactly("column_weights", width, signed=False),
        arrays.exactly("amplitudes", 3, signed=False),
    )
    straight = arrays.optional("straight", width)
    _require(straight is None or np.isin(straight, (0, 1)).all())
    return ProfileMap(
        centre=arrays.exactly("centre", width),
        per_unit=arrays.exactly("per_unit", width, signed=False),
        kernel=ProfileKernel(weights, amplitudes, straight),
        anchors=anchors,
        coefficients=arrays.exactly("coefficients", len(anchors), n_outputs),
        intercept=arrays.exactly("intercept", n_outputs),
        noise=arrays.exactly("noise", 2, signed=False) if "noise" in arrays else None,
        borrowed=_read_borrowed(arrays, width, n_outputs) if "borrowed" in arrays else None,
        floor=_read_floor(arrays),
    )


def _read_floor(arrays: Arrays) -> float:
    floor = float(arrays.exactly("floor", 1, signed=False)[0]) if "floor" in arrays else 0.0
    _require(floor < 0.5)
    return floor


def _read_borrowed(arrays: Arrays, width: int, n_outputs: int) -> Borrowed:
    fill, slopes = arrays.up_to("fill", MAX_COLUMNS), arrays.up_to("borrowed", MAX_CLASSES, n_outputs)
    own, take = arrays.within("source/"), arrays.exactly("take", width, len(fill))
    if "anchors" in own:
        return Borrowed(_read_profile(own, len(fill), len(slopes)), take, fill, slopes)
    outputs = (len(slopes),) if len(slopes) > 1 else ()
    described = {
        "bandwidth": own.exactly("bandwidth", 1)[0],
        "intercept": own.exactly("intercept", len(slopes)).reshape(outputs),
    }
    return Borrowed(_read_kernel_predictor(described, own, len(fill), outputs), take, fill, slopes)


FEATURE_MAPS: dict[str, Callable[[Arrays, int, int], FeatureMap]] = {
    IDENTITY.kind: lambda *_: IDENTITY,
    ProfileMap.kind: _read_profile,
}


def unpack(archive: zipfile.ZipFile, name: str, most_bytes: int) -> bytes:
    member = archive.getinfo(name)
    _check_limit(f"the number of bytes in {name}", member.file_size, most_bytes)
    # Only these two are unpacked no further than asked, should the stated size be a lie.
    _require(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED))
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)


def _check_limit(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise InputError(f"The file is damaged: {what} is {count:,}, over the limit of {limit:,}. Save it again.")


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("the file breaks a rule of its format")
