"""A dataset cut into training and held-out rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from probml_core.arrays import Array, distinct
from probml_core.columns.encoder import Encoder
from probml_core.errors import InputError
from probml_core.evaluation.rows import EncodedTable, Rows, fold_indices
from probml_core.labels.targets import Targets
from probml_core.raters.labels import own_panel, relabelled
from probml_core.tables.dataset import Dataset
from probml_core.tables.roles import stable_keys
from probml_core.wording import counted, listed

MAX_SMALL_ROWS = 500
# The periods by which each seed moves the held-out stretch. It is prime and over their number, so that all get a turn.
SEED_STEP = 23
# With fewer held out, such as three patients, the verdict is cross-validated.
LEAST_CV_GROUPS = 6


@dataclass(frozen=True, eq=False)
class Split:
    """The encoder is fitted on the training rows, and the columns are screened on those as well as on all.

    `columns` are the features that passed, and `screened` says why others did not. Noise changes a copy, and never
    the held-out labels.
    """

    dataset: Dataset
    columns: list[str]
    screened: dict[str, str]
    train: Rows
    test: Rows

    @property
    def encoder(self) -> Encoder:
        return self.train.encoder

    def with_training_rows(self, train: Rows) -> "Split":
        """This split with other training labels, from which any scores are learned anew."""
        if not self.encoder.scores:
            return replace(self, train=train)
        table = _encoded(train.table.features, self.encoder, train.index, train.targets)
        seen, unseen = (replace(rows, X=table.encoded()[rows.index], table=table) for rows in (train, self.test))
        return replace(self, train=seen, test=unseen)

    def in_table_order(self, of_train: Array, of_test: Array) -> Array:
        order = np.argsort(np.append(self.train.index, self.test.index))
        return np.asarray(np.concatenate([of_train, of_test])[order])

    def all_features(self) -> Array:
        return self.in_table_order(self.train.X, self.test.X)

    def all_labels(self) -> Array:
        return self.in_table_order(self.train.labels, self.test.labels)

    def case_names(self) -> Array:
        """For each row, its id or its group's name."""
        sides = (self.train, self.test)
        return self.in_table_order(*(rows.targets.case_names(self.dataset.ids[rows.index]) for rows in sides))

    @property
    def held_out(self) -> Array:
        return np.isin(np.arange(len(self.dataset.targets)), self.test.index)

    @property
    def has_enough_held_out(self) -> bool:
        targets = self.test.targets
        n_cv_groups = len(distinct(targets.cv_groups[targets.labelled]))
        return len(targets.case_labels()) >= targets.least_held_out and n_cv_groups >= LEAST_CV_GROUPS

    @property
    def is_small(self) -> bool:
        """Whether a verdict from this one split would turn on the seed."""
        return int(self.dataset.targets.labelled.sum()) <= MAX_SMALL_ROWS

    def warnings(self) -> list[str]:
        dataset, warnings = self.dataset, []
        on_all_rows = dataset.passing(dataset.screened)
        if dropped := [name for name in on_all_rows if name not in self.columns]:
            warnings.append(f"This split leaves out {listed(dropped)}, which would give its training labels away.")
        if crossing := self._count_crossing():
            warnings.append(
                f"{counted(crossing, 'value')} of the keep-together column can be found in more than one group. "
                "Groups are held out whole, and too many are linked to hold those out together, so such rows may lie "
                "on both sides."
            )
        return warnings

    def _count_crossing(self) -> int:
        if not self.dataset.setup.keep_together:
            return 0
        targets = self.dataset.targets
        return int((pd.Series(targets.cv_groups).groupby(targets.subjects).nunique() > 1).sum())


def hold_out(targets: Targets, share: float, seed: int, keys: Array | None = None) -> Array:
    """Mark the held-out rows: this share of the labelled CV groups, drawn by the seed.

    With `keys` the split is stable: a hash of its key and the seed decides each row, whatever the other rows are.
    Periods are held out in one stretch, whatever the keys: the latest, or with another seed than 0 an earlier one.
    """
    if not share:
        return np.zeros(len(targets), dtype=bool)
    order = _shuffled(targets, np.random.default_rng(seed))
    if len(order) < 3:
        raise InputError(
            f"The labelled rows form only {counted(len(order), 'group')}, too few to hold any out. At least 3 are "
            "needed, and 20 or more work well. Use smaller groups, or say that the rows are independent "
            "(`independent`)."
        )
    if targets.is_by_time:
        order = np.roll(np.sort(order)[::-1], -SEED_STEP * seed)
    if keys is None or targets.is_by_time:
        count = np.clip(round(share * len(order)), 1, len(order) - 2)
        return np.isin(targets.cv_groups, order[:count])
    places, names = pd.factorize(keys, sort=True)
    smallest = pd.Series(places).groupby(targets.cv_groups).transform("min")
    keys = names[np.where(targets.cv_groups < 0, places, smallest)]
    is_held_out = np.asarray(pd.util.hash_array(keys, hash_key=f"{seed:016x}") / 2**64 < share)
    count = len(distinct(targets.cv_groups[is_held_out & targets.labelled]))
    if not 1 <= count <= len(order) - 2:
        raise InputError(
            f"The stable split holds out {count} of only {len(order)} labelled rows or groups, which leaves a side too "
            "small. Choose another seed."
        )
    return is_held_out


def held_out_rows(dataset: Dataset, share: float, seed: int, *, stable: bool = False) -> Array:
    """Mark the held-out rows by the table's own labels, so that they stay the same as votes are added.

    Where it has none, the CV groups are held out by turns in the order in which they got their first vote.
    """
    own = dataset.without_votes().targets
    if own.labelled.any():
        return hold_out(own, share, seed, stable_keys(dataset.table, dataset.setup, own) if stable else None)
    voted = pd.unique(own.cv_groups[[vote.row for vote in dataset.votes]])
    turns = np.diff(np.ceil(share * np.arange(len(voted) + 1) - 1e-9)) > 0
    return np.isin(own.cv_groups, voted[turns])


def make_split(
    dataset: Dataset,
    held_out: float = 0.3,
    seed: int = 0,
    train_size: int | None = None,
    *,
    stable: bool = False,
    columns: Sequence[str] | None = None,
) -> Split:
    """Hold out a share of the labelled rows, patients or groups, and train on the rest.

    With `train_size`, only about that many training rows keep their labels. Given `columns` are not screened.
    """
    if dataset.lack_of_labels:
        raise InputError(dataset.lack_of_labels)
    targets, rng = dataset.targets, np.random.default_rng(seed)
    is_test, order = held_out_rows(dataset, held_out, seed, stable=stable), _shuffled(targets, rng)
    if (is_test | ~targets.labelled).all():
        raise InputError("All labelled cases are kept together, so none is left to train on. Label others too.")
    if train_size is not None:
        order = order[~np.isin(order, targets.cv_groups[is_test])]
        sizes = np.bincount(targets.cv_groups[targets.labelled])[order]
        unused = order[np.cumsum(sizes) - sizes >= train_size]
        targets = targets.without_labels(np.isin(targets.cv_groups, unused))
    rows = dataset.order
    return _assemble(dataset, targets, rows[~is_test[rows]], rows[is_test[rows]], rng, columns)


def folds(dataset: Dataset, n_folds: int, seed: int) -> Iterator[Split]:
    """Splits in which every labelled row is held out once."""
    targets, rng = dataset.targets, np.random.default_rng(seed)
    labelled = dataset.order[targets.labelled[dataset.order]]
    for train, test in fold_indices(targets.take(labelled), n_folds, seed):
        yield _assemble(dataset, targets, labelled[train], labelled[test], rng)


def _shuffled(targets: Targets, rng: np.random.Generator) -> Array:
    return rng.permutation(distinct(targets.cv_groups[targets.labelled]))


def _assemble(
    dataset: Dataset,
    targets: Targets,
    train: Array,
    test: Array,
    rng: np.random.Generator,
    columns: Sequence[str] | None = None,
) -> Split:
    screened: dict[str, str] = {}
    if columns is None:
        screened = dataset.screening.reasons(dataset.targets, train)
        # To lose a column never flatters a score, so the held-out labels may have their say in that.
        screened |= {} if dataset.is_as_in_0_2 else dataset.screened
        columns = dataset.passing(screened)
    if not columns:
        raise InputError("Every feature would give the training labels away. Choose one that describes the rows.")
    features = dataset.candidates[list(columns)]
    trained_on = features.iloc[train]
    encoder = Encoder.fit(trained_on, dataset.rules, dataset.record, targets.subjects[train])
    if not dataset.is_as_in_0_2:
        encoder = encoder.without_rare(trained_on, targets.take(train))
    own = targets.take(train).after_split(rng, "group ")
    table = _encoded(features, encoder, train, own)
    X = table.encoded()
    seen = Rows(train, X[train], own, table)
    if targets.panel and targets.panel.by_model:
        seen = replace(seen, targets=relabelled(seen.targets, own_panel(seen.targets), seen.X))
    unseen = Rows(test, X[test], targets.take(test).after_split(rng, "held-out group "), table)
    return Split(dataset, list(columns), screened, seen, unseen)


def _encoded(features: pd.DataFrame, encoder: Encoder, train: Array, targets: Targets) -> EncodedTable:
    """The table, once any block that learns scores has learned them from the training rows' labels."""
    scored = {
        block.name: found
        for block in encoder.blocks
        if block.rules.content and (found := block.scored(features[block.name].iloc[train], targets)) is not None
    }
    if not scored:
        return EncodedTable(features, encoder)
    encoder = encoder.with_blocks(scored[block.name][0] if block.name in scored else block for block in encoder.blocks)
    X, others = np.empty((len(features), len(encoder.names))), np.setdiff1d(np.arange(len(features)), train)
    X[others] = encoder.encode(features.iloc[others])
    for block in encoder.blocks:
        own = scored[block.name][1] if block.name in scored else block.encode(features[block.name].iloc[train])
        X[train, encoder.places[block.name]] = own
    return EncodedTable(features, encoder, X)
