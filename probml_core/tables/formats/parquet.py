"""Parquet files."""

import json
from collections import defaultdict
from datetime import datetime
from functools import partial

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from probml_core.embedding.pictures import name_for
from probml_core.tables import limits
from probml_core.tables.limits import check_shape, check_unpacked_size
from probml_core.wording import listed

BINARY = (pa.binary(), pa.large_binary(), pa.binary_view())
# Python's calendar, with room for any time zone's offset.
CALENDAR = datetime(1, 1, 2), datetime(9999, 12, 31)
# In nanoseconds, the default, Spark's and Hive's timestamps wrap round after the year 2262.
open_parquet = partial(pq.ParquetFile, coerce_int96_timestamp_unit="us")


def read_parquet(content: bytes) -> tuple[pd.DataFrame, list[str]]:
    return as_frame(_read_within_limits(content))


def as_frame(table: pa.Table) -> tuple[pd.DataFrame, list[str]]:
    """The table as pandas wrote it, and notes. No column that pandas cannot hold keeps the others from being read."""
    changed = defaultdict(list)
    for place, field in enumerate(table.schema):
        cells, note = _fit_for_pandas(table[place])
        if note or cells.type != field.type:
            table = table.set_column(place, field.name, cells)
        if note:
            changed[note].append(field.name)
    if about := table.schema.pandas_metadata:
        # pandas cannot read back all of its own names for Arrow's types.
        for column in about["columns"]:
            if str(column["numpy_type"]).endswith("[pyarrow]"):
                column["numpy_type"] = "object"
        table = table.replace_schema_metadata({"pandas": json.dumps(about)})
    # Floats would round a long id that has gaps.
    frame = table.to_pandas(types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_integer(kind) else None)
    is_default = isinstance(frame.index, pd.RangeIndex) and frame.index.name is None
    if not is_default and not set(frame.index.names) <= set(frame.columns):
        frame = frame.reset_index(allow_duplicates=True)
    return frame, [note.format(listed(names)) for note, names in changed.items()]


def _fit_for_pandas(cells: pa.ChunkedArray) -> tuple[pa.ChunkedArray | pa.Array, str]:
    """A column in a form that pandas can write out, and any note on it, with braces for its name."""
    kind = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
    if isinstance(kind, pa.FixedShapeTensorType):
        return pa.chunked_array([chunk.storage for chunk in cells.chunks], kind.storage_type), ""
    if _is_list_of_numbers(kind) or _holds_pictures(cells, kind):
        return cells, ""
    if kind in BINARY or pa.types.is_fixed_size_binary(kind):
        try:
            return cells.cast(kind).cast(pa.large_string()), ""
        except pa.ArrowInvalid:
            return pa.nulls(len(cells)), "Left {} blank, for holding binary data and not text."
    if pa.types.is_nested(kind):
        try:
            return pa.array(cells.to_pandas().astype("str")), ""
        except (ValueError, OverflowError, NotImplementedError):
            return pa.nulls(len(cells)), "Left {} blank, for holding lists or records that cannot be written as text."
    if pa.types.is_time64(kind):
        return cells.cast(pa.time64("us"), safe=False), ""
    if pa.types.is_date(kind) or (pa.types.is_timestamp(kind) and kind.tz and kind.unit != "ns"):
        cells = cells.cast(kind)
        first, last = (pa.scalar(day).cast(kind) for day in CALENDAR)
        within = pc.if_else(pc.less(cells, first), first, pc.if_else(pc.greater(cells, last), last, cells))
        if not within.equals(cells):
            return within, "Moved the dates in {} that lie at or past the ends of the calendar to the year 1 or 9999."
    return cells, ""


def _is_list_of_numbers(kind: pa.DataType) -> bool:
    if not (pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)):
        return False
    inner = kind.value_type
    return bool(pa.types.is_floating(inner) or pa.types.is_integer(inner) or _is_list_of_numbers(inner))


def _holds_pictures(cells: pa.ChunkedArray, kind: pa.DataType) -> bool:
    if pa.types.is_struct(kind) and kind.get_field_index("bytes") >= 0:
        cells, kind = pc.struct_field(cells, "bytes"), kind.field("bytes").type
    return kind in BINARY[:2] and any(map(name_for, cells.drop_null()[:20].to_pylist()))


def _read_within_limits(content: bytes) -> pa.Table:
    """Read the file, measuring it while it is packed.

    Repeated text is stored once, so the stated size can be far below the real one.
    """
    plain = open_parquet(pa.BufferReader(content))
    stated, schema = plain.metadata, plain.schema_arrow
    check_shape(stated.num_rows, stated.num_columns)
    groups = [stated.row_group(place) for place in range(stated.num_row_groups)]
    check_unpacked_size(sum(group.total_byte_size for group in groups))
    chunks = [group.column(place) for group in groups for place in range(stated.num_columns)]
    texts = [chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]
    packed = _with_long_text(content, {chunk.path_in_schema for chunk in texts if chunk.has_dictionary_page})
    # Text that is nested, or packed in another way, can be measured only as it comes.
    in_steps = any(chunk.path_in_schema not in schema.names or "DELTA_BYTE_ARRAY" in chunk.encodings for chunk in texts)
    file = open_parquet(pa.BufferReader(content), read_dictionary=packed)
    batches = []
    size = 0
    for batch in file.iter_batches(2048 if in_steps else max(1, stated.num_rows)):
        size += sum(map(_unpacked_size, batch.columns))
        check_unpacked_size(size)
        batches.append(batch.cast(schema))
    return pa.Table.from_batches(batches, schema)


def _with_long_text(content: bytes, names: set[str]) -> list[str]:
    """The packed columns, among these, whose text could pass the limit once it is unpacked."""
    file = open_parquet(pa.BufferReader(content), read_dictionary=names)
    flat = [name for name in file.schema_arrow.names if name in names]
    if not flat:
        return []
    most = limits.MAX_UNPACKED_BYTES / max(1, 2 * len(flat) * file.metadata.num_rows)
    found = set()
    for group in range(file.num_row_groups):
        # A group's first row comes with the group's whole dictionary.
        first = next(file.iter_batches(1, [group], flat), None)
        if first is not None:
            columns = zip(first.schema.names, first.columns, strict=True)
            found |= {name for name, cells in columns if _longest(cells) > most}
    return list(found)


def _longest(cells: pa.Array) -> int:
    return int(pc.max(pc.binary_length(cells.dictionary)).as_py() or 0) if pa.types.is_dictionary(cells.type) else 0


def _unpacked_size(cells: pa.Array) -> int:
    if pa.types.is_dictionary(cells.type) and not pa.types.is_primitive(cells.type.value_type):
        return int(pc.sum(pc.binary_length(cells.dictionary).take(cells.indices), min_count=0).as_py())
    return int(cells.nbytes)
