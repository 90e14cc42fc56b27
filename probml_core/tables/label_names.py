"""What a label is called, where the user has not said."""

import re
from collections.abc import Mapping

from probml_core.labels.naming import Naming
from probml_core.tables.group_labels import Choice, GroupShare
from probml_core.tables.labels import Answers, Label, OneColumn, OrderedClass, Parties, Raters
from probml_core.tables.setup import Setup

# Words in a column's name that say how it counts, and not what.
COUNTING = (
    r"\b([pny]|is|of|num(ber)?|prob(ability)?|share|pct|percent(age)?|votes?|count"
    r"|label|target|class|answer|response|verdict|decision|choice|rating)\b"
)
PLAINLY_YES = {"yes", "y", "true", "t", "x", "+", "1"}
MAX_NAMED_ANSWERS = 3


def naming_of(
    setup: Setup | None, classes: tuple[str, ...], scale: tuple[float, float] | None, steps: Mapping[str, float]
) -> Naming:
    """`steps` are what each answer that the label's form knows by name is worth."""
    if setup is None:
        return Naming("class" if classes else "score" if scale else "positive", "negative", classes, (), scale)
    label = setup.label.share if isinstance(setup.label, GroupShare) else setup.label
    rungs = classes if setup.ordered_classes or setup.class_order else ()
    if isinstance(label, OrderedClass):
        rungs = classes or tuple(steps) or label.order
    if rungs or classes or scale:
        usual = "class" if classes and not rungs else "rating"
        return Naming(setup.label_name or _spaced(_column_of(label)) or usual, "", classes, rungs, scale)
    name, other = _two_classes(label, steps)
    if setup.label_name:
        name, other = setup.label_name, f"not {setup.label_name}"
    return Naming(name, setup.other_name or other)


def _column_of(label: Label) -> str:
    match label:
        case Answers(answer=name) | Choice(choice=name):
            return name
        case OneColumn(column=name) if not isinstance(label, Parties):
            return name
    return ""


def _two_classes(label: Label, steps: Mapping[str, float]) -> tuple[str, str]:
    if isinstance(label, Raters | Answers) and label.at_least is not None:
        return f"rated {label.at_least:g} or more", f"rated under {label.at_least:g}"
    positive = [name for name, worth in steps.items() if worth == 1] or list(getattr(label, "positive", ()))
    negative = [name for name, worth in steps.items() if worth == 0]
    if isinstance(label, Parties) and not positive:
        positive = [label.column]
    if 0 < len(positive) <= MAX_NAMED_ANSWERS and not {name.lower() for name in positive} <= PLAINLY_YES:
        name = " or ".join(positive)
        return name, " or ".join(negative) if 0 < len(negative) <= MAX_NAMED_ANSWERS else f"not {name}"
    name = _spaced(re.sub(COUNTING, "", _spaced(_column_of(label)), flags=re.IGNORECASE))
    return (name, f"not {name}") if name.lower() not in ("", "yes", "positive") else ("positive", "negative")


def _spaced(name: str) -> str:
    return " ".join(name.replace("_", " ").split())
