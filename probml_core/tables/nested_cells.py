"""Cells that hold a list or a record, as JSON, Python or NumPy writes them."""

import ast
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from probml_core.tables.formats.cells import spell

BETWEEN_TICKS = " | "
# Of a record, the first of these is the answer, and the rest says who gave it and when.
ANSWER_KEYS = ("value", "choices", "rating", "answer", "label", "labels", "result", "response")
# These name the question that a record answers, where one cell holds several.
QUESTION_KEYS = ("from_name", "task")
SEPARATORS = re.compile(r"[|#;,\n]")
SPACED_ITEM = re.compile(r"""'([^']*)'|"([^"]*)"|(\S+)""")
QUOTED_ITEM = re.compile(r"""\s*(?:'([^']*)'|"([^"]*)"|([^,]*?))\s*(?:,|$)""")


def is_nested(cell: str) -> bool:
    return cell[:1] + cell[-1:] in ("[]", "{}")


def items_in(cell: str) -> list[str]:
    """The items of a list, each as one answer. Without brackets, they are parted by a mark or are spaced numbers."""
    if is_nested(cell):
        value = _parsed(cell)
        return [_in_words(item) for item in (value if isinstance(value, list | tuple) else [value])]
    items = cell.split() if re.fullmatch(r"[-+\d.\s]+", cell) else SEPARATORS.split(cell)
    return [item.strip() for item in items if cell]


def unwrapped(cell: str) -> str:
    """One answer in plain words: 4 for [{"rating": 4}], and "a | b" for {"choices": ["a", "b"]}."""
    return _in_words(_parsed(cell)) if is_nested(cell) else cell


def by_question(records: Any) -> dict[str, Any]:
    """The records of a list by the questions that they answer, if they say."""
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        return {}
    return {record[key]: record for record in records for key in QUESTION_KEYS if isinstance(record.get(key), str)}


def questions_in(cells: Iterable[str]) -> list[str]:
    """The questions that these cells answer, if there are several."""
    found = dict.fromkeys(name for cell in cells if is_nested(cell) for name in by_question(_parsed(cell)))
    return list(found) if len(found) > 1 else []


def answer_to(question: str, cell: str) -> str:
    return _in_words(by_question(_parsed(cell)).get(question)) if is_nested(cell) else ""


def _parsed(cell: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    inside = cell[1:-1].strip()
    if not re.search(r"[\[{]", inside) and not re.match(r"""{\s*['"][^'"]*['"]\s*:""", cell):
        is_spaced = "," not in re.sub(r"""'[^']*'|"[^"]*\"""", "", inside) and re.match(r"""['"\d.-]""", inside)
        pattern = SPACED_ITEM if is_spaced else QUOTED_ITEM
        items = (found for found in pattern.finditer(inside) if found[0])
        return [None if found[3] == "None" else "".join(found.groups("")) for found in items]
    # NumPy leaves out the commas between records.
    literal = re.sub(r"(?<=[\]}])\s+(?=[\[{])", ", ", re.sub(r"\barray(?=\()|,\s+dtype=\w+", "", cell))
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return ast.literal_eval(literal)
    return cell


def _in_words(value: Any) -> str:
    return BETWEEN_TICKS.join(dict.fromkeys(_leaves(value)))


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        if all(isinstance(part, bool) for part in value.values()):
            value = [name for name, is_ticked in value.items() if is_ticked]
        else:
            value = [value[key] for key in ANSWER_KEYS if key in value][:1] or list(value.values())
    if isinstance(value, list | tuple):
        for part in value:
            yield from _leaves(part)
    elif value is not None and (text := spell(value).strip()) not in ("", "nan"):
        yield text
