"""Telling free text from ids and codes, and which rows have which words."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from probml_core.arrays import Array
from probml_core.labels.targets import FEWEST_PEOPLE
from probml_core.tables import names
from probml_core.tables.column import Column
from probml_core.tables.names import is_named

# Scripts that put no space between words: Thai, Japanese and Chinese.
UNSPACED = "\u0e00-\u0e7f\u3040-\u9fff"
# Indic vowel signs are no letters to Python, and would cut their words apart.
_LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0900-\u0dff])"
WORD = rf"{_LETTER}{{2,}}(?:['’]{_LETTER}+)?|[{UNSPACED}]{{1,2}}"
WORDS_IN_PROSE = 3
MAX_WORDS = 5000


def holds_prose(column: Column) -> bool:
    """Whether the cells are made of words, and are neither a few categories nor people's names and addresses."""
    if column.kind not in ("text", "category") or is_named(column, f"{names.ID}|{names.PERSONAL}"):
        return False
    if column.kind == "category" and column.n_distinct <= 20:
        return False
    cells = column.text[column.is_filled].head(200).str.slice(0, 500).astype(object)
    words = cells.str.findall(WORD)
    is_wordy = words.map("".join).str.len().sum() >= 0.6 * cells.str.len().sum()
    if is_named(column, names.TEXT):
        return bool(is_wordy or words.str.len().mean() >= WORDS_IN_PROSE) and not is_named(column, names.NUMBERED)
    are_spaced = cells.str.contains(f"[ {UNSPACED}]").mean() > 0.5
    are_names = (cells.str.istitle() & (words.str.len() <= 4)).mean() > 0.8
    return bool(is_wordy and are_spaced and not are_names and words.str.len().mean() >= WORDS_IN_PROSE)


class CommonWords(NamedTuple):
    """The words that several rows have, and a sparse matrix of shape (n_rows, n_words) that marks those rows."""

    words: Array
    present: sparse.csr_array

    @classmethod
    def of(cls, cells: pd.Series, *, with_pairs: bool = False) -> Self:
        counter = CountVectorizer(
            token_pattern=WORD,
            ngram_range=(1, 2 if with_pairs else 1),
            binary=True,
            min_df=FEWEST_PEOPLE,
            max_features=MAX_WORDS,
            dtype=np.float64,
        )
        try:
            present = counter.fit_transform(cells)
        except ValueError:  # No word is that common.
            return cls(np.empty(0, object), sparse.csr_array((len(cells), 0)))
        return cls(counter.get_feature_names_out(), sparse.csr_array(present))

    def correlations(self, rows: Array, values: Array) -> Array:
        """Of each word's presence with these rows' values."""
        present, centred = self.present[rows], values - values.mean()
        counts = present.sum(axis=0)
        with np.errstate(invalid="ignore", divide="ignore"):
            spreads = np.sqrt(counts * (1 - counts / len(rows))) * np.linalg.norm(centred)
            return np.asarray(np.nan_to_num(centred @ present / spreads, posinf=0, neginf=0))
