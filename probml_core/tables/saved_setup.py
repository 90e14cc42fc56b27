"""The label and the roles that a model remembers, so that it can read the labels of a later table."""

from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from probml_core.errors import DAMAGE
from probml_core.tables import group_labels, labels
from probml_core.tables.dataset import Dataset, Setup
from probml_core.tables.labels import Label, OrderedClass

FORMS = {
    name: form
    for module in (labels, group_labels)
    for name, form in vars(module).items()
    if isinstance(form, type) and issubclass(form, Label)
}
FOR_FEATURES = ("label", "ignore", "keep", "rater_model")


def remember(dataset: Dataset) -> dict[str, Any]:
    setup = dataset.recipe.setup
    label = setup.label
    # A later table may lack a class, and the others have to keep their places.
    if isinstance(label, OrderedClass) and dataset.targets.steps:
        label = replace(label, order=tuple(dataset.targets.steps))
    roles = {name: value for name, value in asdict(setup).items() if value and name not in FOR_FEATURES}
    names = list(dataset.targets.steps)
    two = {"two_classes": names} if dataset.setup.has_classes and names else {}
    return {"label": _described(label), "roles": roles, **two}


def recall(about: dict[str, Any]) -> Setup | None:
    """None if the model does not say, as one of format 1 does not for shares."""
    with suppress(*DAMAGE):
        return Setup(_label(about["label"]), **_with_tuples(about.get("roles", {})))
    return None


def _described(label: Label) -> dict[str, Any]:
    fields = {name: _described(value) if isinstance(value, Label) else value for name, value in vars(label).items()}
    return {"form": type(label).__name__, **fields}


def _label(described: dict[str, Any]) -> Label:
    fields: dict[str, Any] = {
        name: _label(value) if isinstance(value, dict) else value for name, value in described.items()
    }
    return FORMS[fields.pop("form")](**_with_tuples(fields))


def _with_tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
