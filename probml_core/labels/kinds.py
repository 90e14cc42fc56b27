"""The kinds of label: a probability for each row, or a share for each group."""

from dataclasses import dataclass, field

import numpy as np

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.labels.arrays import is_known

TWO_CLASSES = ("Negative", "Positive")
ECOLOGICAL_FALLACY = (
    "A row's probability is an estimate from group shares. What holds between groups need not hold between the "
    "individuals in them (the ecological fallacy), and predicting shares well does not prove it right."
)


def by_class(name: str, labels: Array, classes: tuple[str, ...]) -> dict[str, Array]:
    """For a download: a column for each class, or the one probability."""
    return {f"{name} {each}": labels[:, place] for place, each in enumerate(classes)} or {name: labels}


@dataclass(frozen=True)
class Kind:
    """What one label describes, its case, and what follows from that.

    `ordering` and `error` name the scores of a metric and of predictions. With fewer than `least_held_out` cases,
    a verdict is cross-validated. `classes` names three or more, and `raters` those whose single answers
    are known. Rows that are `counted` stand for many people each. None of these makes it another kind.
    """

    case: str
    title: str
    noun: str
    ordering: str
    error: str
    least_held_out: int = 0
    caveats: tuple[str, ...] = ()
    classes: tuple[str, ...] = field(default=(), compare=False)
    raters: tuple[str, ...] = field(default=(), compare=False)
    counted: bool = field(default=False, compare=False)

    def in_words(self, labels: Array) -> list[str]:
        """Each label as a number, or as its likeliest classes."""

        def words(label: Array) -> str:
            if not self.classes:
                return f"{label:.2f}"
            likeliest = np.argsort(-label, kind="stable")[:3]
            return ", ".join(f"{self.classes[each]}: {label[each]:.0%}" for each in likeliest if label[each] >= 0.005)

        return [words(label) if known else "none" for label, known in zip(labels, is_known(labels), strict=True)]

    def in_one_column(self, labels: Array) -> Array:
        return np.array(self.in_words(labels), dtype=object) if self.classes else labels.round(3)

    def in_columns(self, name: str, labels: Array) -> dict[str, Array]:
        return by_class(name, labels, self.classes)

    @property
    def labels_each_row(self) -> bool:
        return self.case == "row"

    def suits(self, needed: "Kind | None") -> bool:
        return needed in (None, self)

    def check_suits(self, needed: "Kind | None", by: str, remedy: str) -> None:
        if needed and not self.suits(needed):
            raise InputError(f"{by} needs a {needed.noun} for each {needed.case}. {remedy}")


ROWS = Kind("row", "Probability", "probability", "triplet_agreement", "prediction_error")


SHARES = Kind("group", "Group share", "share", "metric_share_error", "share_error", 10, (ECOLOGICAL_FALLACY,))
