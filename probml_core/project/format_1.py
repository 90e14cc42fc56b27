"""A set-up of format 1, such that it gives the rows and the labels that it gave when it was saved."""

from dataclasses import replace

import numpy as np

from probml_core.errors import InputError
from probml_core.labels.targets import Targets
from probml_core.tables.kinds import kind_of
from probml_core.tables.roles import arranged, read_labels
from probml_core.tables.setup import Setup
from probml_core.tables.table import Table


def setup_as_format_2(setup: Setup, table: Table, second: Table | None) -> Setup:
    """A kept text, date or list is categories. A file that is now read otherwise, or refused, is read verbatim."""
    kept = [column.name for column in map(table.find, setup.keep) if column and kind_of(column)]
    setup = replace(setup, treat={**setup.treat, **dict.fromkeys(kept, "category")})
    verbatim = replace(setup, verbatim=True)
    then, now = (_targets(each, table, second) for each in (verbatim, setup))
    shares_words = any(own.with_shared_words is not own for own in table.columns.values() if own.labels)
    return verbatim if then is not None and (now is None or shares_words or not _are_equal(then, now)) else setup


def _targets(setup: Setup, table: Table, second: Table | None) -> Targets | None:
    try:
        return read_labels(arranged(table, setup, second)).targets
    except InputError:
        return None


def _are_equal(first: Targets, second: Targets) -> bool:
    same_labels = np.array_equal(first.probabilities, second.probabilities, equal_nan=True)
    return same_labels and np.array_equal(first.people, second.people) and list(first.choices) == list(second.choices)
