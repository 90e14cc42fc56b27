"""Which case to label next, and what the labels so far have done."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.columns.encoder import Encoder
from probml_core.errors import InputError
from probml_core.evaluation.scoreboard import LEARNED, UNTAUGHT, Scoreboard
from probml_core.evaluation.scoring import score
from probml_core.evaluation.split import held_out_rows, make_split
from probml_core.fitted.profile_map import ProfileMap
from probml_core.labels.arrays import as_points
from probml_core.learners.asking import most_informative_rows, posterior_given_votes
from probml_core.learners.gaussian_process import Hyperparameters
from probml_core.learners.profile import ProfileML
from probml_core.model import Model
from probml_core.tables.dataset import Dataset
from probml_core.tables.faces import NO_FACES, Faces
from probml_core.tables.table import Table
from probml_core.tables.votes import Vote, count_votes, vote_values
from probml_core.teaching.answers import Answer, answers_table
from probml_core.teaching.change import before_and_after
from probml_core.teaching.course import AnswerByAnswer, Forecast
from probml_core.teaching.fingerprints import fingerprints
from probml_core.wording import counted

MIN_VOTES_TO_FIT = 5
MIN_FORECASTS = 5
TRIPLETS = 1_000_000

GivenVotes = tuple[Vote, ...]


class CaseChooser:
    """A ProfileML that starts from the table's own training labels, if it has any, and takes in each vote.

    The other arguments are those of `make_split`.
    """

    def __init__(self, dataset: Dataset, held_out: float, seed: int, *, stable: bool = False) -> None:
        self._dataset = own = dataset.without_votes()
        self._held_out = partial(held_out_rows, share=held_out, seed=seed, stable=stable)
        self._split = split = make_split(own, held_out, seed, stable=stable) if own.targets.labelled.any() else None
        encoder = split.encoder if split else Encoder.fit(own.features, own.rules)
        self._X = split.train.table.encoded() if split else encoder.encode(own.candidates)
        layout: dict[str, Any] = {"blocks": encoder.scaled_together, "scores": encoder.scores}
        self._start = ProfileML(random_state=seed, **layout, **own.targets.learner_parameters())
        if split:
            self._start.fit(split.train.X, split.train.labels, split.train.targets.votes)
        self._course = AnswerByAnswer[tuple[ProfileML, GivenVotes], Vote](
            (self._start, ()), self._learn, self._forecast
        )

    def pool(self, votes: GivenVotes, *, labelled: bool) -> Array:
        """The rows that may be asked about: those with a label or those without, and never held-out ones."""
        dataset = self._dataset.with_votes(votes)
        return np.flatnonzero((dataset.targets.labelled == labelled) & ~self._held_out(dataset))

    def next_rows(self, votes: GivenVotes, pool: Array, count: int = 1) -> Array:
        """The rows of the pool that are most worth asking about, the best first."""
        learner, had = self._learner(votes), count_votes(self._dataset.with_votes(votes).targets)
        if not len(pool):
            return pool
        return learner.next_rows(self._X, count, had, among=pool)

    def forecasts(self, votes: GivenVotes) -> Array:
        """How far each vote lay from its prediction, and from the mean label, before it was given. NaN at first."""
        return np.array(self._course.after(self._usable(votes))[1]).reshape(-1, 2)

    def held_out(self, votes: GivenVotes) -> pd.DataFrame | None:
        """The scores before and after, if the table came with labels to hold out."""
        if (split := self._split) is None:
            return None
        learners = {UNTAUGHT: self._start, LEARNED: self._learner(votes)}
        scored = {
            name: [[score(each, split.train, split.test, each.row_model_, TRIPLETS)]] for name, each in learners.items()
        }
        return before_and_after(Scoreboard(scored))

    def _learner(self, votes: GivenVotes) -> ProfileML:
        return self._course.after(self._usable(votes))[0][0]

    def _usable(self, votes: GivenVotes) -> GivenVotes:
        is_held_out = self._split.held_out if self._split else np.zeros(len(self._X), bool)
        return tuple(vote for vote in votes if not is_held_out[vote.row])

    def _rows(self, votes: GivenVotes) -> tuple[Array, Array]:
        targets = self._dataset.targets
        labels = targets.as_labels(vote_values(targets, votes))
        return self._X[[vote.row for vote in votes]], labels

    def _learn(
        self, state: tuple[ProfileML, GivenVotes], votes: GivenVotes, n_seen: int
    ) -> tuple[ProfileML, GivenVotes]:
        if hasattr(learner := state[0], "row_model_"):
            learner = copy(learner).partial_fit(*self._rows(votes[n_seen:]))
        elif len(votes) >= MIN_VOTES_TO_FIT:
            with suppress(InputError):  # The first labels may all be the same.
                learner = copy(learner).fit(*self._rows(votes))
        return learner, votes

    def _forecast(self, state: tuple[ProfileML, GivenVotes], votes: GivenVotes) -> list[Forecast]:
        (learner, earlier), (X, labels) = state, self._rows(votes)
        if not hasattr(learner, "row_model_"):
            return [(np.nan, np.nan)] * len(votes)
        known = [self._split.train.labels] if self._split else []
        mean = np.nanmean(np.concatenate(known + ([self._rows(earlier)[1]] if earlier else [])), axis=0)
        misses = (as_points(labels - guess, learner.ordered) for guess in (learner.row_model_.predict(X), mean))
        return list(zip(*(np.linalg.norm(miss.reshape(len(X), -1), axis=1) for miss in misses), strict=True))


def describe_forecasts(forecasts: Array) -> str:
    if len(known := forecasts[~np.isnan(forecasts[:, 0])]) < MIN_FORECASTS:
        return "After some more labels, this says how well they were predicted."
    own, flat = np.sqrt(np.mean(known**2, axis=0))
    return (
        f"Before each was given, {counted(len(known), 'label')} were predicted with an error of {own:.2f} on a scale "
        f"from 0 to 1. Always saying the mean label would have erred by {flat:.2f}."
    )


def most_informative_for(model: Model, X: Array, count: int) -> Array:
    """The rows most worth labelling by a saved model, which is sure where its landmarks lie thick."""
    features, n_seen = model.fitted_map.features, model.n_rows_behind
    if isinstance(features, ProfileMap) and features.noise is not None:
        seen = posterior_given_votes(
            Hyperparameters(features.kernel, *features.noise), features.anchors[:n_seen], np.ones(n_seen)
        )
        return most_informative_rows(seen, features.profile(X), np.zeros(len(X)), 1, count)
    known = model.saved_predictor.landmarks[:n_seen] if model.saved_predictor else X[:0]
    rows, votes = np.vstack([X, known]), np.repeat([0.0, 1.0], [len(X), len(known)])
    return ProfileML(blocks=model.encoder.scaled_together).next_rows(rows, count, votes, among=np.arange(len(X)))


def question_list(
    table: Table, features: Sequence[str], rows: Array, names: Array, label: str, expert: str, faces: Faces = NO_FACES
) -> pd.DataFrame:
    """Cases with a blank answer and their own cells. Once filled in, it is a file of answers."""
    asked = answers_table(Answer(name, "", "", expert, label) for name in names[rows]).drop(columns="other_case")
    taken = {column.name for column in map(table.find, Answer._fields) if column}
    ordered = dict.fromkeys([*faces.names, *table.columns])
    cells = {f"{name} (input)" if name in taken else name: table[name].text.array[rows] for name in ordered}
    return asked.drop(columns="fingerprint").assign(**cells, fingerprint=fingerprints(table, features, rows.tolist()))
