"""A column of text without a sentence encoder: TF-IDF of short runs of letters, which needs no notion of a word."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from probml_core.arrays import Array
from probml_core.columns.block import Load, needed
from probml_core.columns.cases import ReadingLog
from probml_core.columns.wide import WideBlock, n_axes, principal_axes
from probml_core.labels.targets import FEWEST_PEOPLE, Targets
from probml_core.progress import checkpoint
from probml_core.tables.cell_rules import CellRules
from probml_core.tables.column import Column

MAX_TERMS, MAX_TERMS_IN_AXES, MAX_AXES = 50_000, 4000, 128
MAX_SAMPLED_ROWS = 10_000
MAX_SCORES = 1000
PENALTY = 2.0
N_FOLDS = 10


def _counter(terms: list[str] | None = None) -> CountVectorizer:
    return CountVectorizer(analyzer="char_wb", ngram_range=(2, 5), vocabulary=terms, dtype=np.float32)


@dataclass(frozen=True, eq=False, kw_only=True)
class WordsBlock(WideBlock):
    """Principal axes of the commonest terms say which texts look alike, and a ridge on all terms how they end.

    The axes alone would lose a quarter of the correlation with the label.

    Attributes
    ----------
    terms : list of str
        Those that several people's texts have, the commonest first.
    rarity : ndarray of shape (n_terms,)
        The inverse document frequency.
    axes : ndarray of shape (n_commonest_terms, width)
    slopes : ndarray of shape (n_terms, n_scores), or None
    """

    terms: list[str]
    rarity: Array
    axes: Array
    slopes: Array | None = None

    @classmethod
    def fit(cls, name: str, values: pd.Series, rules: CellRules, subjects: Array) -> Self:
        values, subjects = values.iloc[:MAX_SAMPLED_ROWS], pd.factorize(subjects[:MAX_SAMPLED_ROWS])[0]
        with suppress(ValueError):  # These rows are blank.
            counts = (counter := _counter()).fit_transform(values)
            of_people = sparse.csr_array((np.ones(len(values)), (subjects, np.arange(len(values))))) @ counts
            n_people = np.asarray((of_people > 0).sum(axis=0)).ravel()
            kept = np.argsort(-n_people, kind="stable")[: min(MAX_TERMS, np.sum(n_people >= FEWEST_PEOPLE))]
            if len(kept):
                rarity = 1 + np.log((1 + of_people.shape[0]) / (1 + n_people[kept]))
                common = _weighted(counts[:, kept], rarity)[:, :MAX_TERMS_IN_AXES]
                axes = principal_axes(common, n_axes(subjects[(values != "").to_numpy()], MAX_AXES))
                terms = counter.get_feature_names_out()[kept].tolist()
                return cls(name=name, rules=rules, terms=terms, rarity=rarity, axes=axes)
        return cls(name=name, rules=rules, terms=[""], rarity=np.ones(1), axes=np.zeros((1, 1)))

    @property
    def width(self) -> int:
        return int(self.axes.shape[1])

    @property
    def n_scores(self) -> int:
        return 0 if self.slopes is None else int(self.slopes.shape[1])

    @property
    def origin(self) -> object:
        return "words"

    def read(self, column: Column, log: ReadingLog) -> Any:
        return column.text.where(column.is_filled, "").array

    def encode(self, values: pd.Series) -> Array:
        weights = self._weights(values)
        return np.hstack([self._looks(weights), *([] if self.slopes is None else [weights @ self.slopes])])

    def scored(self, values: pd.Series, targets: Targets) -> tuple[Self, Array]:
        weights, labelled = self._weights(values), targets.labelled
        slopes = _ridge(weights[labelled], targets.take(labelled))
        scores, middle = weights @ slopes, weights[labelled].mean(axis=0)
        folds = np.where(labelled, pd.factorize(targets.cv_groups)[0] % N_FOLDS, -1)
        for fold in np.unique(folds[labelled]):
            checkpoint()
            others = labelled & (folds != fold)
            own = _ridge(weights[others], targets.take(others)) if others.any() else 0 * slopes
            scores[folds == fold] = weights[folds == fold] @ own + middle @ (slopes - own)
        # Learners sample rows by their hashes, which a label's last bit must not change.
        return replace(self, slopes=slopes), np.hstack([self._looks(weights), scores.round(6)])

    def _weights(self, values: pd.Series) -> sparse.csr_array:
        return _weighted(self._counter.transform(values), self.rarity)

    def _looks(self, weights: sparse.csr_array) -> Array:
        """Of length 1, or a text of rare terms would lie near the middle, and so near every other."""
        looks = weights[:, : len(self.axes)] @ self.axes
        return np.asarray(looks / np.linalg.norm(looks, axis=1, keepdims=True).clip(min=1e-12))

    @cached_property
    def _counter(self) -> CountVectorizer:
        return _counter(self.terms)

    def stored(self) -> tuple[str, Any]:
        return "others", {"terms": self.terms, "width": self.width, "scores": self.n_scores}

    def arrays(self) -> dict[str, Array]:
        slopes = {} if self.slopes is None else {"slopes": self.slopes}
        return {"rarity": self.rarity, "axes": self.axes} | slopes | super().arrays()

    @classmethod
    def restored(cls, name: str, rules: CellRules, described: dict[str, Any], load: Load) -> Self:
        terms = list(dict.fromkeys(map(str, described["terms"])))[:MAX_TERMS]
        axes = load("axes", min(len(terms), MAX_TERMS_IN_AXES), min(described["width"], MAX_AXES))
        rarity, slopes = load("rarity", len(terms)), load("slopes", len(terms), min(described["scores"], MAX_SCORES))
        rarity, axes = needed(rarity), needed(axes)
        return cls(name=name, rules=rules, terms=terms, rarity=rarity, axes=axes, slopes=slopes).with_stored_probes(
            load
        )


def _weighted(counts: Any, rarity: Array) -> sparse.csr_array:
    weights = sparse.csr_array(counts, dtype=float)
    weights.data = (1 + np.log(weights.data)) * rarity[weights.indices]
    return sparse.csr_array(normalize(weights)) if weights.shape[0] else weights


def _ridge(weights: sparse.csr_array, targets: Targets) -> Array:
    """Slopes of shape (n_terms, n_scores), by which each case's mean score follows its label."""
    cases, sizes = np.unique(targets.cases, return_inverse=True)[1], targets.case_weights()
    averaging = sparse.csr_array((targets.people / sizes[cases], (cases, np.arange(len(cases)))))
    ridge = Ridge(PENALTY, solver="sparse_cg", tol=1e-3)
    ridge.fit(averaging @ weights, targets.case_labels(), sizes)
    return np.asarray(np.atleast_2d(ridge.coef_).T)
