"""JSON and JSON Lines, with a row for each record.

A record inside a record gives columns such as "data.text". A list of records gives a list in each of its columns.
"""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import pandas as pd

from probml_core.errors import InputError
from probml_core.tables import limits
from probml_core.tables.nested_cells import by_question
from probml_core.wording import listed

START = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*[{\]]|\{\s*["}])')
BETWEEN_VALUES = re.compile(r"[\s,]*")
# A text that was cut short may end in half of an emoji, which no table can hold. That is the one group here.
ESCAPES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
RECORDS_AT_ONCE = 1000
# A float would round a longer whole number, such as a post's id.
MOST_DIGITS = 15


def is_json(start: bytes) -> bool:
    return bool(START.match(start))


def read_json(text: str) -> pd.DataFrame:
    try:
        frame = _flattened(_records(list(_values(text))))
    except json.JSONDecodeError as error:
        raise InputError(
            f"The file is not sound JSON from line {error.lineno:,}, column {error.colno:,}, and may be cut short. "
            "Mend that line, or export the file again."
        ) from error
    except RecursionError as error:
        raise InputError("The file's records are nested too deeply. Export it in a flatter form.") from error
    if frame.empty:
        raise InputError("The file has no records. Check that the whole of it was exported.")
    for name in frame.select_dtypes(["object", "string"]):
        frame[name] = frame[name].map(_as_cell, "ignore")
        lengths = frame[name].astype("str").str.len().fillna(0)
        limits.check_cell_length(lengths.max(), lengths.argmax() + 1)
    return frame


def _values(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder(parse_int=lambda digits: digits if len(digits) > MOST_DIGITS else int(digits))
    text, place = ESCAPES.sub(lambda found: "?" if found[1] else found[0], text), 0
    while (gap := BETWEEN_VALUES.match(text, place)) and gap.end() < len(text):
        value, place = decoder.raw_decode(text, gap.end())
        yield value


def _records(values: list[Any]) -> list[dict[str, Any]]:
    """One for each line, or those of the file's one list, or the rows of its columns."""
    if len(values) == 1 and isinstance(whole := values[0], dict):
        lists = {name: part for name, part in whole.items() if _is_records(part)}
        if len(lists) > 1:
            raise InputError(f"The file holds several tables, {listed(lists)}. Save each as a file of its own.")
        if lists:
            values = list(lists.values())
        elif whole and {type(part) for part in whole.values()} in ({list}, {dict}):
            limits.check_shape(max(map(len, whole.values())), len(whole))
            values = pd.DataFrame({name: pd.Series(part, dtype=object) for name, part in whole.items()}).to_dict(
                "records"
            )
    records = list(chain.from_iterable(value if isinstance(value, list) else [value] for value in values))
    if not all(isinstance(record, dict) for record in records):
        raise InputError("The file's JSON is no list of records. Export it with one record for each case or answer.")
    return records


def _is_records(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


def _flattened(records: list[dict[str, Any]]) -> pd.DataFrame:
    limits.check_shape(len(records), 1)
    parts, names = [pd.DataFrame()], set()
    for start in range(0, len(records), RECORDS_AT_ONCE):
        parts.append(pd.json_normalize(records[start : start + RECORDS_AT_ONCE]))
        names |= set(parts[-1])
        limits.check_shape(len(records), len(names))
    frame = pd.concat(parts, ignore_index=True)
    columns: dict[str, pd.Series] = {}
    for name, cells in frame.items():
        has_records = cells.map(_is_records) if cells.dtype == object else pd.Series(False)
        questions = cells[has_records].map(by_question) if has_records.any() else []
        if len(set().union(*questions)) > 1:
            answers = _flattened(list(questions)).set_axis(cells.index[has_records])
            columns |= dict(answers.add_prefix(f"{name}.").items())
        elif has_records.any():
            inner = cells[has_records].explode()
            fields = _flattened(inner.tolist()).astype(object)
            lists = fields.where(fields.notna(), None).groupby(inner.index).agg(list)
            columns |= dict(lists.add_prefix(f"{name}.").items())
        else:
            columns[name] = cells
        limits.check_shape(len(records), len(columns))
    return pd.DataFrame(columns, frame.index)


def _as_cell(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
