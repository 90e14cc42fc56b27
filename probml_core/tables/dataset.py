"""A table with its roles assigned: features, labels, ids."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.embedding.pictures import Pictures
from probml_core.errors import InputError
from probml_core.labels.naming import Naming
from probml_core.labels.targets import Targets
from probml_core.tables.beside_answers import unfit_columns
from probml_core.tables.cell_rules import CellRules
from probml_core.tables.column import Column
from probml_core.tables.dependence import OPT_OUT, Dependence, find_dependence
from probml_core.tables.faces import Faces
from probml_core.tables.features import read_features
from probml_core.tables.formats.cells import fold
from probml_core.tables.kinds import embedding_runs
from probml_core.tables.label_names import naming_of
from probml_core.tables.missing_codes import describe_suspects
from probml_core.tables.records import find_spread
from probml_core.tables.roles import MIN_LABELLED_ROWS, arranged, free_columns, read_labels, with_kinds_settled
from probml_core.tables.screening import Screening, describe_left_out
from probml_core.tables.setup import Setup as Setup
from probml_core.tables.table import Table
from probml_core.tables.votes import Vote, with_votes
from probml_core.wording import counted, joined, listed, quoted

VERBATIM = (
    "This file is read as release 0.2 read it, so that its stored results stand. That release misread its answers, "
    "ids or counts. Read it anew (`verbatim`)."
)


class Recipe(NamedTuple):
    """All that a dataset is made from. Datasets with an equal recipe are the same."""

    table: Table
    second: Table | None
    setup: Setup
    votes: tuple[Vote, ...] = ()


@dataclass(frozen=True, eq=False)
class Dataset:
    """Every row of a table, labelled or not.

    Attributes
    ----------
    recipe : Recipe
        The tables and the set-up as they were given, and any added votes.
    table : Table
        A row for each case. `record` names the column by which rows were joined, if any were.
    candidates : DataFrame of shape (n_rows, n_candidates)
        The features as their `rules` read them, with gaps. Each split screens them again, by its training labels.
    rules : dict
        How each candidate's cells were read.
    targets, own_targets : Targets
        The labels, and if votes were added, the table's own without them.
    kept : frozenset of str
        The candidates that are features whatever screening says.
    screened : dict
        Why screening leaves columns out when it sees every label.
    unmatched : DataFrame or None
        Every `key` that a join could not give a label or a row, with the `reason` and its number of `rows`.
    order : ndarray of shape (n_rows,)
        The rows' places in the order in which every split takes them, which is not the file's.
    dependence : Dependence
    is_as_in_0_2 : bool
        Whether it is read as release 0.2 did, for what that stored: in the file's order, with every rare category.
    """

    recipe: Recipe
    table: Table
    second: Table | None
    setup: Setup
    candidates: pd.DataFrame
    rules: dict[str, CellRules]
    targets: Targets
    screening: Screening
    kept: frozenset[str]
    screened: dict[str, str]
    reading_notes: tuple[str, ...]
    record: str | None
    unmatched: pd.DataFrame | None
    order: Array
    dependence: Dependence
    own_targets: Targets | None = None
    is_as_in_0_2: bool = False

    @property
    def votes(self) -> tuple[Vote, ...]:
        return self.recipe.votes

    @property
    def notes(self) -> tuple[str, ...]:
        """All that was skipped, changed or added."""
        notes = [*self.reading_notes, *self.notes_on_dependence]
        if self.recipe.setup.verbatim:
            notes.insert(0, VERBATIM)
        if self.votes:
            notes.append(f"Added {counted(len(self.votes), 'answer')} to the labels, each as one vote.")
        if n_unlabelled := int(np.sum(~self.targets.labelled)):
            notes.append(f"Kept {counted(n_unlabelled, 'row')} without a label, for the map and for predictions only.")
        return tuple(notes)

    @property
    def notes_on_dependence(self) -> list[str]:
        """Which rows the split keeps together without having been told to."""
        notes = self.dependence.notes(len(self.table))
        if (subject := self.setup.keep_together) != self.recipe.setup.keep_together:
            notes.insert(0, f"The rows of one {quoted(subject)} stay on one side of the split.")
        return [" ".join([*notes, OPT_OUT])] if notes else []

    def rebuilt(self, *, as_in_0_2: bool = False) -> "Dataset":
        return _build(self.recipe._replace(votes=()), as_in_0_2=as_in_0_2).with_votes(self.votes)

    def with_votes(self, votes: Sequence[Vote]) -> "Dataset":
        """Add experts' labels to those that it has. Of one expert's labels for one row, the last counts.

        Parameters
        ----------
        votes : sequence of Vote
            Those of a `Feedback`.

        Returns
        -------
        Dataset
        """
        every = tuple({(vote.row, vote.expert): vote for vote in (*self.votes, *votes)}.values())
        if every == self.votes:
            return self
        own, left_out = self.without_votes().targets, set(map(fold, self.setup.without_rater))
        counting = [vote for vote in every if fold(vote.expert) not in left_out]
        targets = with_votes(own, counting) if counting else own
        return replace(self, recipe=self.recipe._replace(votes=every), targets=targets, own_targets=own)

    def without_votes(self) -> "Dataset":
        if self.own_targets is None:
            return self
        return replace(self, recipe=self.recipe._replace(votes=()), targets=self.own_targets, own_targets=None)

    @cached_property
    def lack_of_labels(self) -> str:
        """Why nothing can be learned yet, if the table came without labels and the answers are still too few."""
        known = self.labels[self.targets.labelled]
        if len(known) < MIN_LABELLED_ROWS:
            have = counted(len(known), "case has", "cases have")
            return f"So far {have} a label, and learning takes {MIN_LABELLED_ROWS}. Label some more (`with_votes`)."
        return "" if np.ptp(known, axis=0).any() else "All labels are the same so far. Label some more (`with_votes`)."

    @cached_property
    def ids(self) -> Array:
        return ids_of(self.table, self.setup)

    @property
    def faces(self) -> Faces:
        return Faces.of(self.table, self.setup.shown, self.setup.id, self.setup.text)

    @cached_property
    def naming(self) -> Naming:
        return naming_of(self.setup, self.targets.class_names, self.targets.scale, self.targets.steps)

    def presented_as(self, setup: Setup) -> "Dataset":
        """The same dataset, with this set-up's face and its names for the label."""
        if setup.presentation == self.recipe.setup.presentation:
            return self
        recipe = self.recipe._replace(setup=replace(self.recipe.setup, **setup.presentation))
        return replace(self, recipe=recipe, setup=replace(self.setup, **setup.presentation))

    @property
    def has_wide_block(self) -> bool:
        """Whether a text, a vector or a picture is among the features."""
        return any(self.rules[name].is_wide for name in self.passing(self.screened))

    @property
    def labels(self) -> Array:
        return self.targets.labels

    @property
    def features(self) -> pd.DataFrame:
        """The candidates that pass screening on all rows."""
        return self.candidates[self.passing(self.screened)]

    def describe_label(self) -> str:
        targets, words = self.targets, self.setup.label.describe()
        if targets.class_names:
            words = f"The label is each {targets.case}'s {targets.noun} of {listed(targets.class_names, 12)}."
        if self.setup.rater_model:
            words += " For training, it comes from the raters' model."
        if self.setup.correct_bias:
            words += " It is corrected for each rater's bias."
        if self.setup.without_rater:
            words += f" The answers of {counted(len(self.setup.without_rater), 'rater')} are left out."
        return words

    def describe_split(self) -> str:
        """What is held out together."""
        found = self.dependence
        kept = [] if self.targets.labels_each_row else ["each group's rows"]
        if self.setup.keep_together:
            kept.append(f"the rows of one {quoted(self.setup.keep_together)}")
        if found.n_repeated:
            kept.append(f"rows that repeat each other ({found.n_repeated:,} do)")
        how = f"by time, in stretches of {quoted(found.date)}" if found.date else "at random"
        if self.recipe.setup.independent:
            how += ", as they were said to be independent"
        return f"Rows are held out {how}, keeping together {joined(kept)}." if kept else f"Rows are held out {how}."

    def passing(self, screened: Mapping[str, str]) -> list[str]:
        return [name for name in self.candidates if name in self.kept or name not in screened]

    def left_out(self, screened: Mapping[str, str] | None = None) -> list[str]:
        """A sentence for each reason why screening, by default on all rows, kept columns from being features."""
        reasons = self.screened if screened is None else screened
        decided = {*self.kept, *self.setup.ignore}
        return describe_left_out({name: reason for name, reason in reasons.items() if name not in decided})


def build_dataset(table: Table, setup: Setup, second: Table | None = None) -> Dataset:
    """Read the labels, and choose the features.

    Parameters
    ----------
    table : Table
        A row for each case, or several that the id or the label's items join.
    setup : Setup
    second : Table, optional
        The groups' results or the raters' answers, for the label forms that need them.

    Returns
    -------
    Dataset
        Its `notes` and `left_out()` say all that was skipped or changed.
    """
    if setup.pictures:
        table = table.with_pictures(Pictures.open(setup.pictures), setup.picture)
    return _build(Recipe(table, second, setup), as_in_0_2=False)


def _build(recipe: Recipe, *, as_in_0_2: bool) -> Dataset:
    setup = replace(recipe.setup, independent=True, verbatim=True) if as_in_0_2 else recipe.setup
    tables = arranged(recipe.table, setup, recipe.second)
    table, second = tables.table, tables.second
    setup = with_kinds_settled(table, tables.setup)
    labels = read_labels(tables)
    targets = labels.targets
    notes = [*table.notes, *(f"Second table: {note}" for note in (second.notes if second else ()))]
    notes += [*tables.notes, *labels.notes]

    ignored, kept = (frozenset(table[name].name for name in names) for names in (setup.ignore, setup.keep))
    free = free_columns(table, setup)
    unfit = tables.unfit if as_in_0_2 else unfit_columns(tables, targets, (recipe.table, recipe.setup, recipe.second))
    screening = Screening.of(free, unfit, has_id=bool(setup.id), kinds=setup.kinds, as_in_0_2=as_in_0_2)
    screened = screening.reasons(targets)
    allowed = [column for column in free if column.name not in ignored]
    chosen = [column for column in allowed if column.name in kept or column.name not in screened]
    if not chosen and (why := describe_left_out({name: screened[name] for name in screened if name not in ignored})):
        raise InputError(f"No column is left to be a feature. {' '.join(why)}")
    features, rules = read_features(table, chosen, setup, notes)
    order, dependence = np.arange(len(targets)), Dependence()
    if not as_in_0_2:
        targets, order, dependence = find_dependence(
            table, features, rules, targets, setup.keys, independent=setup.independent
        )
    plain = [column for column in chosen if column.name not in setup.kinds]
    notes += [] if setup.people else describe_suspects([*plain, *_label_values(table, setup, second)])
    # Release 0.2 kept a column that only the held-out labels showed up as a giveaway.
    for column in allowed if as_in_0_2 else ():
        if column.name in screening.values and column.name not in features:
            with suppress(InputError):
                values, own = read_features(table, [column], setup, [])
                features[column.name], rules = values[column.name], rules | own

    if not setup.id and not targets.labelled.all() and (records := find_spread(table)):
        notes.append(
            f"Rows that share a {quoted(records.key.name)} fill different columns, so they seem to be one record. To "
            "join them, choose that column as the id (`id`)."
        )
    for run in embedding_runs(table, plain):
        notes.append(f"The columns {quoted(run)} each count alone. If they are one embedding, say so (`vector`).")
    if setup.id and table[setup.id].repeats:
        ids = table[setup.id].text
        notes.append(f"Some ids repeat: {listed(ids[ids.duplicated() & (ids != '')].unique(), 3)}.")
    return Dataset(
        recipe=recipe,
        table=table,
        second=second,
        setup=replace(setup, show=tuple(table[name].name for name in setup.show)),
        candidates=features[[column.name for column in free if column.name in features]],
        rules=rules,
        targets=targets,
        screening=screening,
        kept=kept,
        screened=screened,
        reading_notes=tuple(notes),
        record=tables.record,
        unmatched=labels.unmatched if tables.unequal is None else tables.unequal,
        order=order,
        dependence=dependence,
        is_as_in_0_2=as_in_0_2,
    )


def _label_values(table: Table, setup: Setup, second: Table | None) -> list[Column]:
    label = setup.label
    named = [table[name] for name in label.columns if name not in label.keys]
    return named + [second[name] for name in label.second_columns if second and name not in label.keys]


def ids_of(table: Table, setup: Setup) -> Array:
    return np.asarray((table[setup.id].text if setup.id else table.row_names).to_numpy(object))
