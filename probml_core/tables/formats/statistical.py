"""SPSS and Stata files, with their value labels and the codes that they declare missing."""

import codecs
import io
import os
import pickle
import re
import subprocess
import sys
from collections import Counter
from functools import partial
from itertools import chain
from typing import Any

import pandas as pd
import pyreadstat

from probml_core.errors import InputError
from probml_core.tables import limits
from probml_core.tables.formats.cells import MISSING, fold, is_stored_number, spell
from probml_core.tables.formats.stored_dates import with_dates
from probml_core.wording import counted, listed, quoted

# Stata's formats before 118, which is that of Stata 14.
WITHOUT_ENCODING = rb"[h-s]|<stata_dta><header><release>117"
NAME_ENCODING = "name its encoding (`encoding`), such as cp1252 for Western Europe or cp1251 for Cyrillic."


def read_statistical(content: bytes, form: str, encoding: str | None) -> tuple[pd.DataFrame, list[str]]:
    """The table in a file of the `form` "sav" or "dta", and notes on it."""
    # Some damaged files crash pyreadstat, so it gets a process of its own, which `multiprocessing` denies a worker.
    child = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((content, form, encoding)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
    )
    if child.returncode:
        raise ValueError(child.stderr.decode(errors="replace"))
    read: tuple[pd.DataFrame, list[str]] | InputError = pickle.loads(child.stdout)
    if isinstance(read, InputError):
        raise read
    return read


def _serve() -> None:
    """Answer `read_statistical`, in the process that it started."""
    read: object
    try:
        read = _read(*pickle.load(sys.stdin.buffer))
    except InputError as error:
        read = error
    pickle.dump(read, sys.stdout.buffer)


def _read(content: bytes, form: str, encoding: str | None) -> tuple[pd.DataFrame, list[str]]:
    try:
        frame, about = _as_stored(content, form, encoding)
    except (pyreadstat.ReadstatError, UnicodeError) as error:
        if isinstance(error, pyreadstat.ReadstatError) and not re.search("encoding|character set", str(error)):
            raise
        taken = quoted(encoding) if encoding else "the encoding that its format or header states"
        raise InputError(f"The file's text is not in {taken}. Save it as Unicode, or {NAME_ENCODING}") from error
    notes = _note_on_guessed_encoding(frame, about) if not encoding and re.match(WITHOUT_ENCODING, content) else []
    gaps, labelled, value_labels = {}, [], {}
    for name, cells in frame.items():
        is_gap = _is_declared_missing(cells, about)
        if is_gap.any():
            gaps[name] = int(is_gap.sum())
            frame[name] = cells = cells.mask(is_gap).infer_objects()
        if about.readstat_variable_types[name] == "float" and cells.dtype == float:
            frame[name] = cells.astype("float32")
        labels = about.variable_value_labels.get(name, {})
        codes = pd.Series(list(labels), name=name)
        words = _distinct({code: labels[code] for code in sorted(codes[~_is_declared_missing(codes, about)])})
        value_labels[name] = {spell(code): word for code, word in words.items()}
        # Where only some values have labels, such as the ends of a scale, the numbers are what counts.
        used = set(cells.dropna().unique()) - {""}
        if used and used <= words.keys():
            frame[name] = cells.map(words)
            labelled.append(name)
        elif is_stored_number(cells):
            frame[name] = with_dates(frame[name], about.original_variable_types[name] or "")
    frame.attrs["value labels"] = value_labels
    if labelled:
        notes.append(f"Used the file's value labels in {listed(labelled)}.")
    if gaps:
        notes.append(f"The file declares {counted(sum(gaps.values()), 'cell')} missing, in {listed(gaps)}.")
    return frame, notes


def _distinct(labels: dict[Any, str]) -> dict[Any, str]:
    """A word for each code. One that several share gets its code, and so does a dot that would pass for a gap."""
    counts, words = Counter(map(fold, labels.values())), {}
    for code, word in labels.items():
        if fold(word) in MISSING:
            needs_code = not re.search(r"\w|\?", word) and "+" not in counts
        else:
            needs_code = counts[fold(word)] > 1
        words[code] = f"{word} ({spell(code)})" if word and needs_code else word or spell(code)
    return words


def _as_stored(content: bytes, form: str, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    """The cells, with dates as numbers, and pyreadstat's account of them."""
    # pyreadstat knows encodings by iconv's names, which are not Python's. Latin-1 hands every byte on as it is.
    read = partial(getattr(pyreadstat, f"read_{form}"), encoding="ISO-8859-1" if encoding else None)
    stated = read(io.BytesIO(content), metadataonly=True)[1]
    limits.check_shape(stated.number_rows or 0, stated.number_columns)
    most = limits.most_rows(stated.number_columns) + 1
    frame, about = read(io.BytesIO(content), user_missing=True, disable_datetime_conversion=True, row_limit=most)
    if encoding:
        decode = partial(_decoded, encoding=encoding)
        vars(about).update(decode(vars(about)))
        frame = frame.apply(lambda cells: cells if is_stored_number(cells) else cells.map(decode)).rename(
            columns=decode
        )
    return frame, about


def _decoded(value: Any, encoding: str) -> Any:
    """The value with all its text decoded. A column's width may have cut a last character short, which is dropped."""
    if isinstance(value, dict):
        return {_decoded(key, encoding): _decoded(each, encoding) for key, each in value.items()}
    if isinstance(value, list):
        return [_decoded(each, encoding) for each in value]
    if isinstance(value, str) and not value.isascii():
        return codecs.getincrementaldecoder(encoding)().decode(value.encode("latin-1"))
    return value


def _note_on_guessed_encoding(frame: pd.DataFrame, about: Any) -> list[str]:
    """A note with the first text that another encoding would change, if there is any."""
    labels = (word for own in about.variable_value_labels.values() for word in own.values())
    cells = (cell for _, own in frame.items() if not is_stored_number(own) for cell in own.unique())
    for text in map(str, chain(frame.columns, labels, cells)):
        if not text.isascii():
            return [
                f"The file states no encoding, and was read as cp1252. If {quoted(text)} is garbled, {NAME_ENCODING}"
            ]
    return []


def _is_declared_missing(cells: pd.Series, about: Any) -> pd.Series:
    """Which cells the file declares missing. Stata's codes, .a to .z, stand as letters among the numbers."""
    is_gap = cells.isin(about.missing_user_values.get(cells.name, []))
    if about.readstat_variable_types[cells.name] != "string" and cells.dtype == object:
        is_gap |= cells.map(lambda value: isinstance(value, str))
    for span in about.missing_ranges.get(cells.name, []):
        is_gap |= cells.between(span["lo"], span["hi"])
    return is_gap


if __name__ == "__main__":
    _serve()
