"""Numbers as people write them: 1 234,5, 45%, $12, (3), yes."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from probml_core.arrays import Array
from probml_core.tables.formats.cells import MISSING, SAMPLE_ROWS, is_missing, is_stored_number, sample_of

TRUTH_WORDS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
NONE = "none"
UNIT = r" [^\d ]{1,8}"
# A number with a bound or a unit: <5, ≥ 100, 12 mg, 4+, 2,500-.
QUALIFIED = rf"(?:[<>≤≥~≈]=? ?[+-]?[\d.,]*\d.*|[+-]?[\d.,]*\d(?:[+-]|{UNIT}))"
# A fraction in some countries, and over a thousand in others.
AMBIGUOUS = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
# In characters. Longer cells are texts or vectors, in which a search for numbers is slow.
LONGEST_NUMBER = 400
OTHER_MARK = {".": ",", ",": "."}


@dataclass(frozen=True, eq=False)
class Numerals:
    """A column's cells as numbers by each decimal mark, with NaN for a cell that the mark does not fit."""

    by_mark: dict[str, Array]
    missing: Array
    percent: Array | None = None
    n_qualified: int = 0
    unit: str = ""

    @classmethod
    def of(cls, cells: pd.Series) -> Self:
        if is_stored_number(cells):
            values = _stored(cells)
            finite = np.where(np.isinf(values), np.nan, values)
            return cls({".": finite, ",": np.where(finite == np.floor(finite), finite, np.nan)}, np.isnan(values))
        if len(cells) > 2 * SAMPLE_ROWS:
            return cls._of_decorated(cells)
        for mark in ".,":
            bare = bare_numbers(cells, mark)
            if bare is not None:
                other = np.where(cells.str.contains(mark, regex=False), np.nan, bare)
                other = np.where(cells.str.fullmatch(AMBIGUOUS), np.round(1000 * bare), other)
                return cls({mark: bare, OTHER_MARK[mark]: other}, np.isnan(bare))
        return cls._of_decorated(cells)

    @classmethod
    def _of_decorated(cls, text: pd.Series) -> Self:
        codes, distinct = text.factorize()
        bare = pd.Series(distinct).str.slice(stop=LONGEST_NUMBER)
        bare = bare.mask(bare.str.len() == LONGEST_NUMBER, "long").str.normalize("NFKC").str.lower()
        missing = bare.isin(MISSING).to_numpy()
        percent = bare.str.endswith("%").to_numpy()
        if (missing | bare.isin([*TRUTH_WORDS, NONE])).all():
            bare = bare.replace(TRUTH_WORDS | {NONE: "0"})
        if not bare.str.contains(r"\d").any():
            return cls({mark: np.full(len(text), np.nan) for mark in ".,"}, missing[codes])
        bare = bare.str.replace(r" ?%$| ?[$€£¥] ?", "", regex=True)
        bare = bare.str.replace(r"^[−–]|^\((.*)\)$", r"-\1", regex=True)
        if not _has_bounds(bare):
            bare = with_leading_minus(bare)
        # A unit is dropped only if every cell has the same one.
        filled = bare[~missing]
        first = re.fullmatch(rf".*\d({UNIT})", filled.iloc[0]) if len(filled) else None
        unit = first[1] if first and filled.str.endswith(first[1]).all() else ""
        if unit:
            bare = bare.str.removesuffix(unit)
        by_mark = {mark: _parse(bare, mark)[codes] for mark in ".,"}
        n_qualified = int(bare.str.fullmatch(QUALIFIED).to_numpy()[codes].sum())
        return cls(by_mark, missing[codes], percent[codes] if percent.any() else None, n_qualified, unit.strip())

    def fits(self, mark: str) -> Array:
        return ~np.isnan(self.by_mark[mark])

    @property
    def ambiguous(self) -> Array:
        """The cells that are one number by one mark, and another by the other."""
        return np.asarray((self.by_mark["."] < self.by_mark[","]) | (self.by_mark["."] > self.by_mark[","]))

    @property
    def numeric_share(self) -> float:
        """The share of the filled cells that are numbers, perhaps with a bound or a unit."""
        numbers = np.count_nonzero(self.fits(".") | self.fits(",")) + self.n_qualified
        return float(numbers / max(1, int(np.count_nonzero(~self.missing))))

    def evidence(self, mark: str) -> int:
        """How many cells are numbers only if this is the decimal mark."""
        return int(np.count_nonzero(self.fits(mark) & ~self.fits(OTHER_MARK[mark])))

    def values(self, mark: str) -> Array:
        """The cells as numbers, with 45% as 0.45, and NaN for the others."""
        values = self.by_mark[mark]
        if self.percent is None or not self.fits(mark).any():
            return values
        # Beside 45%, a bare 45 could be 45% or 4500%, so the rarer style is not taken as a number.
        signed = self.percent[self.fits(mark)].mean() >= 0.5
        values = np.where((self.percent != signed) & (values != 0), np.nan, values)
        return np.round(values / 100, 15) if signed else values

    def preferring(self, mark: str | None) -> Array:
        """Each cell by this mark, or by default the point, if that fits it. Otherwise by the other."""
        first = mark or "."
        return np.where(self.fits(first), self.values(first), self.values(OTHER_MARK[first]))


def with_leading_minus(text: pd.Series) -> pd.Series:
    """Write a ledger's 3.50- as -3.50. A census's 2,500- is a bound, and stays."""
    return text.str.replace(r"^([\d.,]*\d[.,](?:\d\d?|\d{4,}))-$", r"-\1", regex=True)


def _has_bounds(distinct: pd.Series) -> bool:
    """Whether a trailing minus marks a bound: 10.0- does beside 50.0+, or as the only such cell and the lowest."""
    is_marked = distinct.str.contains(r"\d-$")
    if is_marked.sum() != 1:
        return bool(is_marked.any() and distinct.str.endswith("+").any())
    sizes = pd.to_numeric(distinct.str.replace(",", ".").str.rstrip("-+"), errors="coerce")
    return bool(len(distinct) > 2 and sizes[is_marked].iloc[0] <= sizes.min())


def number_inside(text: pd.Series, mark: str | None) -> Array:
    """The number in each cell that has just one, such as 5 in `<5`, 3 in `3a` and 0 for `none`. Otherwise NaN."""
    cells = text.str.lower().str.replace("−", "-").replace(NONE, "0")
    has_one = cells.str.fullmatch(rf"{QUALIFIED}|\D*\d+(?:[.,]\d+)*\D*")
    found = cells.where(has_one, "").str.extract(r"((?:(?<![a-z])-)?(?:(?<![a-z])[.,])?[0-9]+(?:[.,][0-9]+)*)")[0]
    values = Numerals.of(found.fillna("")).preferring(mark)
    return np.where(text.str.endswith("%"), values / 100, values)


def bare_numbers(cells: pd.Series, mark: str | None) -> Array | None:
    """Parse the cells quickly. None unless each is a gap, or a finite number with no other sign than this mark."""
    if is_stored_number(cells):
        values = _stored(cells)
        return None if np.isinf(values).any() else values
    if len(cells) > 2 * SAMPLE_ROWS:
        sample = bare_numbers(sample_of(cells), mark)
        if sample is None:  # A cast is slow where it fails.
            return None
        if not np.isnan(sample).any():
            whole = _cast(cells, mark, np.zeros(1, dtype=bool))
            if whole is not None:
                return whole
    return _cast(cells, mark, is_missing(cells))


def _cast(cells: pd.Series, mark: str | None, gaps: Array) -> Array | None:
    filled = pc.if_else(gaps, None, pa.array(cells)) if gaps.any() else pa.array(cells)
    text = pa.table({"cells": filled})["cells"]
    if mark != ".":
        text = pa.chunked_array([_with_points(chunk, mark) for chunk in text.chunks], text.type)
    try:
        values = np.asarray(text.cast(pa.float64()).to_numpy())
    except pa.ArrowInvalid:
        return None
    return values if np.count_nonzero(np.isfinite(values)) + np.count_nonzero(gaps) == len(values) else None


def _with_points(text: pa.Array, mark: str | None) -> pa.Array:
    """Decimal commas become points, and points no number. On the bytes, this is ten times as quick as by cell."""
    validity, offsets, content = text.buffers()
    swapped = content.to_pybytes().translate(bytes.maketrans(b".,", b"x." if mark else b"xx"))
    return pa.Array.from_buffers(text.type, len(text), [validity, offsets, pa.py_buffer(swapped)], offset=text.offset)


def _stored(cells: pd.Series) -> Array:
    # Through text, 0.1 in single precision stays 0.1.
    is_short = cells.dtype.kind == "f" and cells.dtype.itemsize < 8
    return np.asarray((cells.astype("str") if is_short else cells).astype(float).to_numpy())


def _parse(text: pd.Series, mark: str) -> Array:
    spacers = OTHER_MARK[mark] + " '’"
    grouped = "|".join(rf"[1-9][0-9]{{0,2}}(?:[{spacer}][0-9]{{3}})+" for spacer in spacers)
    fraction = rf"(?:[{mark}][0-9]*)?"
    pattern = rf"[+-]?(?:(?:{grouped}){fraction}|(?:[0-9]+{fraction}|[{mark}][0-9]+)(?:e[+-]?[0-9]+)?)"
    plain = text.where(text.str.fullmatch(pattern)).str.replace(f"[{spacers}]", "", regex=True).str.replace(",", ".")
    values = pa.array(plain).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)
