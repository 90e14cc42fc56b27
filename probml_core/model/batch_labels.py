"""The labels of a later table, on the scale and with the classes that a model has."""

from dataclasses import replace
from typing import Any

import numpy as np

from probml_core.errors import InputError
from probml_core.labels.arrays import one_hot
from probml_core.labels.targets import Targets
from probml_core.model.base import BaseModel
from probml_core.tables.formats.cells import fold
from probml_core.tables.labels import Answers, Label, NoLabel, Probability, Score
from probml_core.tables.roles import arranged, read_labels
from probml_core.tables.setup import Setup
from probml_core.tables.sources import LabelsRead
from probml_core.tables.spellings import spelling_among
from probml_core.tables.table import Table
from probml_core.tables.totals import CATEGORY
from probml_core.wording import listed


def setup_for(model: BaseModel, table: Table, label: str | Label | Setup | None) -> Setup | None:
    """What is given, or else the model's own, without the roles that this table has no column for."""
    if isinstance(label, Setup):
        return label
    saved = model.claims.setup
    if isinstance(label, str):
        label = Score(label) if model.scale else Probability(label)
    if saved is None:
        return Setup(label) if label else None
    roles = (role for role in ("id", "truth", "keep_together") if not table.find(getattr(saved, role) or ""))
    absent: dict[str, Any] = dict.fromkeys(roles)
    return replace(saved, label=label or saved.label, **absent)


def own_id(model: BaseModel, table: Table) -> str | None:
    """The model's id column, if this table has it."""
    setup = setup_for(model, table, None)
    return setup.id if setup else None


def holds_totals(model: BaseModel, table: Table) -> bool:
    """Whether it is a table of precincts like the model's own, which has no single rows to score."""
    saved = model.claims.setup
    return bool(saved and any(map(table.find, saved.people)) and not table.find(CATEGORY))


def read_batch(model: BaseModel, table: Table, setup: Setup | None, second: Table | None) -> tuple[Table, LabelsRead]:
    """A row for each case, and the labels. Raises where there are none to score."""
    if setup is None or isinstance(setup.label, NoLabel):
        raise InputError("The model does not say where its label is. Name it as for training (`label`).")
    if lacking := [name for name in setup.label.columns if not table.find(name)]:
        raise InputError(f"The table lacks {listed(lacking)}, which the label is made from. Add that, to have scores.")
    is_long = isinstance(setup.label, Answers) and all(map(table.find, setup.label.second_columns))
    if setup.label.second_columns and second is None and not is_long:
        holding = "answers" if isinstance(setup.label, Answers) else "results"
        raise InputError(
            f"The label needs a second table of {holding} (`second`), with {listed(setup.label.second_columns)}."
        )
    tables = arranged(table, setup, second, is_batch=True)
    labels, setup = read_labels(tables, to_learn_from=False), tables.setup
    targets = _on_scale(labels, model)
    if known := model.classes or model.claims.two_classes:
        targets = _with_classes(targets, tuple(targets.choices) if setup.has_classes else (), known)
    elif targets.class_names:
        raise InputError("These labels have several classes, and the model one probability. Name one class.")
    targets = targets.after_split(np.random.default_rng(0), "group ")
    return tables.table, replace(labels, targets=targets, notes=(*tables.notes, *labels.notes))


def _on_scale(labels: LabelsRead, model: BaseModel) -> Targets:
    """A score is read from its own lowest to its own highest, which need not be the model's."""
    if not (labels.targets.scale and model.scale):
        return labels.targets
    scores = labels.targets.scale[0] + np.ptp(labels.targets.scale) * labels.targets.labels
    return labels.targets.with_labels((scores - model.scale[0]) / np.ptp(model.scale))


def _with_classes(targets: Targets, names: tuple[str, ...], classes: tuple[str, ...]) -> Targets:
    known = list(map(fold, classes))
    own = [spelling_among(known, name) or fold(name) for name in names]
    if not own and len(known) == 2:
        return targets
    if not own or not set(own) <= set(known):
        raise InputError(
            f"The classes of these labels are {listed(names, 12) or 'not named'}, and the model's are "
            f"{listed(classes, 12)}. Spell them alike."
        )
    numbers = np.array([known.index(name) for name in own])
    truth = one_hot(targets.truth, len(own)) @ numbers
    probabilities = targets.probabilities @ np.eye(len(known))[numbers]
    return replace(
        targets, probabilities=probabilities, truth=truth, class_names=classes if len(known) > 2 else (), steps={}
    )
