"""The Encoder: a table's columns as a matrix of numbers, for the training rows and for any later ones."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.columns.block import Block
from probml_core.columns.cases import NewCases, ReadingLog
from probml_core.columns.category import CategoryBlock
from probml_core.columns.date import DateBlock
from probml_core.columns.number import NumberBlock
from probml_core.columns.picture import PictureBlock
from probml_core.columns.text import TextBlock
from probml_core.columns.vector import VectorBlock
from probml_core.columns.words import WordsBlock
from probml_core.embedding.hub import Embedder
from probml_core.embedding.pictures import Pictures
from probml_core.errors import InputError
from probml_core.labels.targets import FEWEST_PEOPLE, Targets
from probml_core.tables.cell_rules import CellRules, Content
from probml_core.tables.limits import check_shape
from probml_core.tables.missing_codes import holds
from probml_core.tables.records import Records
from probml_core.tables.table import Table
from probml_core.tables.totals import CATEGORY
from probml_core.tables.vectors import parts_of_run
from probml_core.wording import counted, listed, quoted

BLOCKS: dict[Content, type[DateBlock | VectorBlock | WordsBlock]] = {
    "date": DateBlock,
    "vector": VectorBlock,
    "text": TextBlock,
    "words": WordsBlock,
    "picture": PictureBlock,
}


@dataclass(frozen=True, eq=False)
class Encoder:
    """A block for each feature, numbers first. `record` is the id column, if training joined the rows that share it.

    New rows' pictures are looked up in `pictures`, which are never saved.
    """

    blocks: tuple[Block, ...]
    record: str | None = None
    pictures: Pictures | None = None

    @classmethod
    def fit(
        cls,
        features: pd.DataFrame,
        rules: Mapping[str, CellRules] | None = None,
        record: str | None = None,
        subjects: Array | None = None,
    ) -> Self:
        """Learn the blocks from the training rows' features. Rows with one number in `subjects` are one person's."""
        numbers: list[Block] = []
        categories: list[Block] = []
        others: list[Block] = []
        subjects = np.arange(len(features)) if subjects is None else subjects
        for name, values in features.items():
            own = (rules or {}).get(name, CellRules())
            if own.content:
                others.append(BLOCKS[own.content].fit(name, values, own, subjects))
            elif pd.api.types.is_numeric_dtype(values):
                numbers.append(NumberBlock.fit(name, values, own))
            else:
                categories.append(CategoryBlock.fit(name, values, own))
        return cls((*numbers, *categories, *others), record)

    def __getitem__(self, name: str) -> Block:
        return self._by_name[name]

    @property
    def columns(self) -> list[str]:
        return list(self._by_name)

    @property
    def numbers(self) -> list[NumberBlock]:
        return [block for block in self.blocks if isinstance(block, NumberBlock)]

    @cached_property
    def names(self) -> list[str]:
        """The names of the encoded columns."""
        return [name for block in self.blocks for name in block.names]

    @cached_property
    def sources(self) -> list[str]:
        """The table's column behind each encoded one."""
        return [block.name for block in self.blocks for _ in block.names]

    @cached_property
    def places(self) -> dict[str, slice]:
        """Where each block's encoded columns are."""
        ends = pairwise(accumulate((len(block.names) for block in self.blocks), initial=0))
        return {block.name: slice(*own) for block, own in zip(self.blocks, ends, strict=True)}

    @property
    def scaled_together(self) -> list[list[int]] | None:
        """A learner's `blocks`: the encoded columns of each block that is scaled as a whole, if there is any."""
        wholes = ((self.places[block.name], block.n_scores) for block in self.blocks if block.is_scaled_as_a_whole)
        return [list(range(own.start, own.stop - n_scores)) for own, n_scores in wholes] or None

    @cached_property
    def scores(self) -> list[int]:
        """The encoded columns that are learned from the labels, and so say nothing of how a case looks."""
        ends = ((self.places[block.name].stop, block.n_scores) for block in self.blocks)
        return [place for end, n_scores in ends for place in range(end - n_scores, end)]

    def without_scores(self, X: Array) -> Array:
        """X with 0 in those columns, for whatever must not see the labels."""
        return np.where(np.isin(np.arange(X.shape[1]), self.scores), 0, X) if self.scores else X

    @cached_property
    def has_meaning(self) -> Array:
        """For each encoded column, whether its name tells a person anything."""
        return np.array([not block.rules.is_wide for block in self.blocks for _ in block.names])

    @property
    def embedders(self) -> list[Embedder]:
        return list(dict.fromkeys(block.rules.embedder for block in self.blocks if block.rules.embedder))

    def holding(self, *contents: Content) -> list[str]:
        return [block.name for block in self.blocks if block.rules.content in contents]

    @property
    def counts(self) -> Array:
        """All the blocks' counts of the training rows, one below the other."""
        return np.vstack([block.counts for block in self.blocks if block.counts is not None])

    def encode(self, features: pd.DataFrame) -> Array:
        X = np.empty((len(features), len(self.names)))
        for block in self.blocks:
            X[:, self.places[block.name]] = block.encode(features[block.name])
        return X

    def filled_in(self, features: pd.DataFrame) -> pd.DataFrame:
        """For each row and column, whether it has to do without a value."""
        return pd.DataFrame({block.name: block.is_filled_in(features[block.name]) for block in self.blocks})

    def out_of_range(self, features: pd.DataFrame) -> pd.DataFrame:
        """For each row and column, whether it has a value that training had not."""
        marked = pd.DataFrame({block.name: block.is_out_of_range(features[block.name]) for block in self.blocks})
        return marked & ~self.filled_in(features)

    def by_column(self, of_block: Callable[[Block, Array], Array], X: Array) -> Array:
        """A value for each encoded column, from what each block makes of its own part of X."""
        return np.concatenate([of_block(block, X[:, self.places[block.name]]) for block in self.blocks])

    def with_blocks(self, blocks: Iterable[Block]) -> Self:
        return replace(self, blocks=tuple(blocks))

    def without_rare(self, features: pd.DataFrame, targets: Targets) -> Self:
        """A copy that names no category which only a few of these training rows' people have."""
        return self.with_blocks(block.without_rare(features[block.name], targets) for block in self.blocks)

    def with_extents(self, X: Array, rank: int = FEWEST_PEOPLE) -> Self:
        """A copy that knows how far these training rows reach. No value further out than this rank is kept."""
        own = ((block, X[:, self.places[block.name]]) for block in self.blocks)
        return self.with_blocks(block.with_extent(values, len(self.numbers), rank) for block, values in own)

    def with_counts(self, features: pd.DataFrame, n_people: int | None = None) -> Self:
        """A copy that can tell whether a batch has drifted from these training rows, by default each one person."""
        n_people = n_people or len(features)
        return self.with_blocks(block.with_counts(features[block.name], n_people) for block in self.blocks)

    def read(self, table: Table, *, refuse_blank: bool = True) -> NewCases:
        """Read a table of new cases as the training table was read."""
        self._check_has_columns(table)
        if self.pictures:
            table = table.with_pictures(self.pictures, self.holding("picture"))
        table, places = self._one_row_each(table)
        with_gaps = self._with_gaps(table)
        log = ReadingLog(np.ones(len(table), dtype=bool), is_lone_case=len(table) == 1 and not table.is_part)
        features = pd.DataFrame({block.name: block.read(with_gaps[block.name], log) for block in self.blocks})
        refusal = "" if log.usable.any() else " ".join(log.problems)
        if refusal and not table.is_part:
            raise InputError(refusal)
        if refuse_blank:
            log.refuse_blank((features.isna() | (features == "")).all(axis=1).to_numpy(), table.row_numbers)
        if gaps := [block.name for block in self.numbers if features[block.name][log.usable].hasnans]:
            log.notes.append(f"Filled missing numbers with the training rows' median, in {listed(gaps)}.")
        if gaps := [name for name in self.holding(*BLOCKS) if features[name][log.usable].hasnans]:
            log.notes.append(f"A blank is taken to be average, in {listed(gaps)}.")
        for block in self.blocks:
            log.notes += block.notes_on_unseen(features[block.name], with_gaps[block.name], log.usable)
        X = self.encode(features)
        X[~log.usable] = np.nan
        return NewCases(table, places, features, X, (*table.notes, *log.problems, *log.notes), refusal)

    @cached_property
    def _by_name(self) -> dict[str, Block]:
        return {block.name: block for block in self.blocks}

    def _check_has_columns(self, table: Table) -> None:
        check_shape(len(table), len(self.names), "That is after encoding. Apply the model to fewer rows at once.")
        lacking = [name for name in self.columns if table.find(name) is None]
        lacking = [part for name in lacking for part in parts_of_run(name) or [name] if table.find(part) is None]
        if CATEGORY in lacking and isinstance(people := self[CATEGORY], CategoryBlock):
            raise InputError(
                "This model is from precinct totals, and scores a category of people. Give a column "
                f"{quoted(CATEGORY)} with values such as {listed(people.levels)}."
            )
        if lacking:
            needs = counted(len(lacking), "column")
            raise InputError(
                f"The model needs {needs} that the table lacks: {listed(lacking, 12)}. Add or rename them."
            )
        table.check_saved(table[name] for name in self.columns)

    def _one_row_each(self, table: Table) -> tuple[Table, Array]:
        """The rows of each record joined, unless they conflict, and each row's place among them."""
        key = table.find(self.record) if self.record else None
        if self.record and key is None:
            lacks = f"Training joined the rows of one {quoted(self.record)}. Without that column, each row is a case."
            table = replace(table, notes=(*table.notes, lacks))
        if key is None or not key.repeats:
            return table, np.arange(len(table))
        records, table = Records.of(key), self._with_gaps(table)
        conflicts = np.any([records.conflicts(table[name]) for name in self.columns], axis=0)
        apart = f" The rows of {records.name(conflicts)} conflict, so each is scored alone." if conflicts.any() else ""
        records = records.parted(conflicts)
        note = f"Took {counted(len(table), 'row')} for {counted(len(records), 'case')}, by {quoted(key.name)}.{apart}"
        return replace(records.join(table), notes=(*table.notes, note)), records.numbers

    def _with_gaps(self, table: Table) -> Table:
        """The table without the values that mean "not known"."""
        declared = ((table[block.name], block.rules.missing) for block in self.blocks if block.rules.missing)
        marked = ((column, holds(column, list(values))) for column, values in declared)
        return table.with_columns(column.without(cells) for column, cells in marked if cells.any())
