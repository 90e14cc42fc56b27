"""A text in its reader's terms: the words that go with each end of the label, and those that moved one case."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from probml_core.arrays import Array
from probml_core.columns.cases import ReadingLog
from probml_core.columns.encoder import Encoder
from probml_core.labels.naming import Naming
from probml_core.model import Model
from probml_core.tables.column import Column
from probml_core.tables.table import Table
from probml_core.tables.texts import UNSPACED, CommonWords
from probml_core.wording import joined, quoted

N_AT_EACH_END, N_SUREST = 6, 20
MAX_NAMED_WORDS = 500
MAX_STRETCHES = 60
PIECE = re.compile(rf"[{UNSPACED}]\s*|[^\s{UNSPACED}]+\s*")
# In probability. A smaller move is not worth a mention.
LEAST_MOVE = 0.01
_COMMON: WeakKeyDictionary[Column, CommonWords] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class WeighedText:
    """A text in pieces, and how much higher the prediction is with each than without it, on a scale from 0 to 1."""

    pieces: list[str]
    moves: Array
    followed: str
    naming: Naming

    def __str__(self) -> str:
        return "".join(self.pieces)

    @property
    def strengths(self) -> Array:
        """The moves from −1 to 1, by which to shade the pieces. Slight ones stay pale."""
        return np.asarray(self.moves / max(np.abs(self.moves).max(), 10 * LEAST_MOVE))

    def describe(self) -> str:
        what, span = f"the prediction for {quoted(self.followed)}", np.ptp(self.naming.values)
        form = ".2g" if self.naming.is_on_a_scale else ".0%"
        ends = {"raises": self.moves.argmax(), "lowers": self.moves.argmin()}
        said = [
            f"{quoted(self.pieces[place].strip(' .,;:!?'), 40)} {verb} it by {span * abs(self.moves[place]):{form}}"
            for (verb, place), sign in zip(ends.items(), (1, -1), strict=True)
            if sign * self.moves[place] >= LEAST_MOVE
        ]
        return f"Of all words, these move {what} most: {joined(said)}." if said else f"No one word moves {what}."


def common_words(column: Column) -> CommonWords:
    if column not in _COMMON:
        _COMMON[column] = CommonWords.of(column.text)
    return _COMMON[column]


def words_at_each_end(column: Column, rows: Array, predictions: Array) -> pd.Series:
    """The mean prediction for these rows' texts with each of the words that go most with a low one, or a high one.

    Where no word is common, as in a table of single words, the texts themselves stand in.
    """
    common = common_words(column)
    ties = common.correlations(rows, predictions)
    present = common.present[rows]
    means = predictions @ present / present.sum(axis=0).clip(min=1)
    chosen: list[int] = []
    for sign in (-1, 1):
        # A word such as "is" goes surely with one end, and hardly leans towards it.
        surest = np.argsort(-sign * ties)[: min(N_SUREST, np.sum(sign * ties > 0))]
        chosen += surest[np.argsort(-sign * means[surest])][:N_AT_EACH_END].tolist()
    if not chosen:
        texts = pd.Series(predictions, column.text.iloc[rows]).groupby(level=0).mean().sort_values()
        return pd.concat([texts.head(N_AT_EACH_END), texts.iloc[N_AT_EACH_END:].tail(N_AT_EACH_END)])
    return pd.Series(means[chosen], common.words[chosen]).sort_values()


def weighed_texts(model: Model, naming: Naming, texts: Mapping[str, str], x: Array) -> dict[str, WeighedText]:
    """Those of one encoded case's texts, by column, that have several words. Its likeliest class counts."""
    words = {name: PIECE.findall(text) for name, text in texts.items()}
    return {name: _weighed(model, naming, name, own, x) for name, own in words.items() if len(own) > 1}


def _weighed(model: Model, naming: Naming, name: str, words: list[str], x: Array) -> WeighedText:
    """Leave out each word in turn, or of a long text each stretch."""
    ends = np.linspace(0, len(words), min(len(words), MAX_STRETCHES) + 1).astype(int)
    pieces = ["".join(words[start:end]) for start, end in pairwise(ends)]
    shorter = ["".join(pieces[:place] + pieces[place + 1 :]).strip() for place in range(len(pieces))]
    block, cells = model.encoder[name], pd.Series(["".join(pieces), *shorter], dtype="str")
    values = block.read(Column(name, cells), ReadingLog(np.ones(len(cells), bool)))
    X = np.tile(x, (len(cells), 1))
    X[:, model.encoder.places[name]] = block.encode(pd.Series(values))
    probabilities = model.probabilities(X)
    likeliest = int(np.argmax(probabilities[0]))
    predicted = probabilities[:, likeliest] if naming.is_unordered else naming.levels(probabilities)
    return WeighedText(pieces, predicted[0] - predicted[1:], naming.followed(likeliest), naming)


def readable(encoder: Encoder, table: Table, X: Array, rows: Array, hidden: Collection[str] = ()) -> pd.DataFrame:
    """Some of all the rows X by what a person can name: the plain encoded columns, and each text's common words."""
    is_plain = encoder.has_meaning & ~np.isin(encoder.sources, list(hidden))
    parts = [pd.DataFrame(X[rows][:, is_plain], columns=np.array(encoder.names)[is_plain])]
    # A date's columns are named as statements, such as "filed near mid-April".
    for name in (name for name in encoder.holding("date") if name not in hidden):
        facets = parts[0][encoder[name].names]
        parts[0][facets.columns] = 1.0 * (facets > facets.max() / 2)
    for name in (name for name in encoder.holding("text", "words") if name not in hidden):
        common = common_words(table[name])
        present = common.present[rows]
        often = np.argsort(-present.sum(axis=0), kind="stable")[:MAX_NAMED_WORDS]
        parts.append(pd.DataFrame(present[:, often].toarray(), columns=[f"‘{word}’" for word in common.words[often]]))
    named = pd.concat(parts, axis=1)
    return named.drop(columns=[f"‘{word}’" for word in ENGLISH_STOP_WORDS], errors="ignore")
