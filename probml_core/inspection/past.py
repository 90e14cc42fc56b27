"""A table of past cases as a saved model reads and places them, with their labels if it has any."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from probml_core.arrays import Array
from probml_core.columns.cases import NewCases
from probml_core.errors import InputError
from probml_core.inspection.case_book import CaseBook
from probml_core.labels.targets import Targets
from probml_core.model import Model
from probml_core.model.batch_labels import read_batch, setup_for
from probml_core.model.nearest import NeighbourIndex
from probml_core.tables.dataset import Dataset
from probml_core.tables.table import Table


@dataclass(frozen=True, eq=False)
class Past:
    """`mapped` is NaN for a case that the model cannot read. `id` is the column that names them."""

    model: Model
    cases: NewCases
    mapped: Array
    book: CaseBook
    id: str | None
    notes: tuple[str, ...] = ()

    @classmethod
    def read(cls, model: Model, table: Table, id: str | None = None, second: Table | None = None) -> Self:
        """The labels are read as they were for training. Without them, a note says so."""
        try:
            table, labels = read_batch(model, table, setup_for(model, table, None), second)
        except InputError as error:
            cases = model.encoder.read(table)
            blank = np.full((len(cases.X), len(model.classes)) if model.classes else len(cases.X), np.nan)
            past = cls._of(model, cases, Targets.of(blank, class_names=model.classes), id)
            return replace(past, notes=(f"The past cases are shown without labels. {error}", *past.notes))
        return cls._of(model, replace(model.encoder, record=None).read(table), labels.targets, id)

    @classmethod
    def of_dataset(cls, model: Model, dataset: Dataset) -> Self:
        """For the dataset that the model was fitted to, with any added votes."""
        targets = dataset.targets.after_split(np.random.default_rng(0), "group ")
        return cls._of(model, replace(model.encoder, record=None).read(dataset.table), targets, dataset.setup.id)

    @classmethod
    def _of(cls, model: Model, cases: NewCases, targets: Targets, id: str | None) -> Self:
        cases.check_any_usable()
        table = cases.table
        ids = (table[id].text if id else table.row_names).to_numpy(object)
        book = CaseBook(table, ids, model.faces(table, id), (), model.naming, targets)
        return cls(model, cases, model.place(cases.X), book, id, tuple(f"Past cases: {own}" for own in cases.notes))

    @cached_property
    def search(self) -> NeighbourIndex:
        return NeighbourIndex(self.mapped)
