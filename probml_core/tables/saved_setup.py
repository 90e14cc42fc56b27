"""The label and the roles that a model remembers, so that it can read the labels of a later table."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from probml_core.errors import DAMAGE
from probml_core.stored import StoredForm
from probml_core.tables import group_labels, labels
from probml_core.tables.dataset import Dataset
from probml_core.tables.kinds import KINDS
from probml_core.tables.labels import Label, OrderedClass, Raters
from probml_core.tables.selecting import disguised, is_about_answers
from probml_core.tables.setup import Setup

LABEL_FORMS = (
    StoredForm("Probability", labels.Probability, "column"),
    StoredForm("Percentage", labels.Percentage, "column"),
    StoredForm("Score", labels.Score, "column"),
    StoredForm("OrderedClass", labels.OrderedClass, "column order"),
    StoredForm("Votes", labels.Votes, "column total"),
    StoredForm("Parties", labels.Parties, "column others"),
    StoredForm("Raters", labels.Raters, "raters positive at_least mean"),
    StoredForm("Answers", labels.Answers, "item rater answer positive at_least mean"),
    StoredForm("NoLabel", labels.NoLabel, "choices"),
    StoredForm("Choice", group_labels.Choice, "column choice positive total"),
    StoredForm("GroupShare", group_labels.GroupShare, "group share key population"),
    StoredForm("RandomGroups", group_labels.RandomGroups, "column size positive"),
)
SETUP = StoredForm(
    "Setup",
    Setup,
    "label id truth truth_positive keep_together ignore keep treat missing all_classes ordered_classes class_order "
    "rater_model rater_positions people non_voters independent text date vector picture text_model picture_model "
    "date_order where without_rater merge keep_answer correct_bias total verbatim show label_name other_name",
)
# A model's blocks say how they read their columns, and an encoder's name may be a path.
NO_ROLES = ("label", "ignore", "keep", "rater_model", *KINDS, "text_model", "picture_model", "date_order", "show")


def remember(dataset: Dataset) -> dict[str, Any]:
    """The part of a model's `about` that `recall` reads."""
    setup, steps = dataset.recipe.setup, tuple(dataset.targets.steps)
    label, left_out = setup.label, dataset.setup.without_rater
    if isinstance(label, Raters) and isinstance(dataset.setup.label, Raters):
        label, left_out = replace(label, raters=dataset.setup.label.raters), ()
    # A model names no case, and no rater who was left out.
    where = tuple(filter(is_about_answers, setup.where))
    setup = replace(setup, where=where, without_rater=tuple(map(disguised, left_out)))
    if isinstance(label, OrderedClass) and steps:
        # A later table may lack a class, and the others have to keep their places.
        label = replace(label, order=steps)
    roles = {name: value for name, value in SETUP.fields_of(setup).items() if value and name not in NO_ROLES}
    roles |= {"show": dataset.setup.shown} if dataset.setup.shown else {}
    roles |= {"label_name": dataset.naming.name, "other_name": dataset.naming.other}
    about: dict[str, Any] = {"label": _described(label), "roles": roles}
    if dataset.setup.has_classes and steps:
        about["two_classes"] = list(steps)
    return about


def recall(about: Mapping[str, Any]) -> Setup | None:
    """The set-up, or None if the model does not say, as one of format 1 does not for shares."""
    with suppress(*DAMAGE):
        setup: Setup = SETUP.build({"label": _label(about["label"]), **_with_tuples(about.get("roles", {}))})
        return setup
    return None


def _described(label: Label) -> dict[str, Any]:
    (form,) = (form for form in LABEL_FORMS if form.kind is type(label))
    fields = form.fields_of(label).items()
    return {"form": form.name} | {name: _described(each) if isinstance(each, Label) else each for name, each in fields}


def _label(described: dict[str, Any]) -> Any:
    fields = {name: _label(value) if isinstance(value, dict) else value for name, value in described.items()}
    name = fields.pop("form")
    (form,) = (form for form in LABEL_FORMS if form.name == name)
    return form.build(_with_tuples(fields))


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
