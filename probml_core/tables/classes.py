"""Labels of several classes: from a column for each, in a given order, and with the true class."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.labels.targets import Targets
from probml_core.tables.answers import to_classes
from probml_core.tables.column import Column
from probml_core.tables.formats.cells import fold
from probml_core.tables.parties import totals_among
from probml_core.tables.sources import LabelsRead, Sources
from probml_core.tables.spellings import spelling_among
from probml_core.wording import listed, quoted


def in_order(targets: Targets, order: Sequence[str]) -> Targets:
    """The targets with their classes in order: as listed, or as they stand if none is."""
    names = list(map(fold, targets.class_names))
    order = [spelling_among(names, each) or fold(each) for each in order]
    if unplaced := [name for name in names if order and name not in order]:
        raise InputError(f"The order of the classes lacks {listed(unplaced)}. List all, from lowest to highest.")
    if not names:
        return targets
    places = [names.index(name) for name in dict.fromkeys(order or names) if name in names]
    class_names = tuple(targets.class_names[place] for place in places)
    return replace(
        targets.with_labels(targets.labels[:, places]),
        truth=targets.true_labels[:, places] @ np.arange(len(places)),
        class_names=class_names,
        ordered=True,
        panel=targets.panel and targets.panel.in_order(class_names),
    )


def every_party(counts: Mapping[str, Array], sources: Sources) -> LabelsRead:
    totals = totals_among(counts, verbatim=sources.verbatim)
    names = [name for name in counts if name not in totals]
    amounts = np.column_stack([counts[name] for name in names])
    notes = [f"Left out {listed(totals)}, as a total and no class."] if totals else []
    sums = amounts.sum(axis=1)
    if np.nanmax(amounts) <= 1 and np.nansum(amounts % 1):
        is_wrong = (np.abs(sums - 1) > 0.01 * len(names)) & (sums > 0)
        if is_wrong.any():
            row = is_wrong.argmax()
            raise InputError(
                f"In row {sources.table.row_numbers[row]}, the probabilities in {listed(names)} add up to "
                f"{sums[row]:g}. Correct them, or choose the column of every class."
            )
    are_votes = not np.nansum(amounts % 1) and not np.allclose(sums[sums > 0], 100, atol=len(names) / 2)
    return LabelsRead.of_classes(amounts, names, *notes, are_votes=are_votes)


def true_classes(column: Column, names: Sequence[str], positive: Sequence[str]) -> tuple[Array, list[str]]:
    """The number of each row's class among the names, or without names 1 for a positive one. Also notes."""
    if not names:
        (truth,), note, _ = to_classes([column], positive)
        return truth, [note]
    spellings = {level: spelling_among(names, level) for level in column.levels[: 2 * len(names) + 1]}
    numbers = {level: list(names).index(name) for level, name in spellings.items() if name}
    if strange := [level for level in column.levels if level not in numbers]:
        raise InputError(
            f"The true class {quoted(column.name)} holds {listed(strange)}, and the label's classes are "
            f"{listed(names, 12)}. Spell them alike, or choose no true class."
        )
    return column.categories.map(numbers).to_numpy(float), []
