"""What the methods table says of a method."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import has_fit_parameter

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.labels.targets import LABEL_OF, Case, Targets
from probml_core.learners.base import MappedMetric
from probml_core.tables.limits import MAX_SQUARE_COLUMNS

LearnsFrom = Literal["none", "probabilities", "classes", "shares", "either"]
NEEDED: dict[LearnsFrom, Case] = {"probabilities": "row", "classes": "row", "shares": "group"}
Grid = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Setting:
    """A parameter that the app offers, with the values to choose from."""

    parameter: str
    title: str
    help: str
    options: tuple[Any, ...]


@dataclass(frozen=True)
class Method:
    """One row of the methods table.

    Attributes
    ----------
    labels : {"none", "probabilities", "classes", "shares", "either"}
        What it learns from. Methods for classes take probabilities and threshold them.
    maps_new_rows : bool
        Whether it gives `pairwise_distances` for rows that it was not fitted to.
    linear : bool
        Whether it is one matrix M on the columns themselves.
    max_rows : int or None
        The most training rows that it accepts.
    max_columns : int or None
        The most encoded columns, if it holds a number for each pair of them.
    grid : dict
        The parameter values that tuning tries, with `while_tuning` set to make those fits quicker.
    scale_grid : callable or None
        From the grid, X and y, the grid in the units that suit those rows.
    divergence_threshold : float or None
        For a method whose history has a `kl_divergence`, the value below which it has converged.
    tunes_itself : bool
        Whether its `fit` always cross-validates a penalty.
    """

    name: str
    title: str
    family: str
    summary: str
    source: str
    colour: str
    estimator: type[BaseEstimator]
    labels: LearnsFrom
    maps_new_rows: bool = True
    linear: bool = True
    max_rows: int | None = None
    settings: tuple[Setting, ...] = ()
    grid: Grid = field(default_factory=dict)
    scale_grid: Callable[[Grid, Array, Array], Grid] | None = None
    while_tuning: Mapping[str, Any] = field(default_factory=dict)
    divergence_threshold: float | None = None
    tunes_itself: bool = False
    max_columns: int | None = MAX_SQUARE_COLUMNS

    def build(self, **parameters: Any) -> BaseEstimator:
        """A new, unfitted estimator.

        Parameters
        ----------
        **parameters
            Any of the estimator's own.

        Returns
        -------
        estimator
        """
        return self.estimator(**parameters)

    @property
    def uses_unlabelled_rows(self) -> bool:
        return getattr(self.estimator, "uses_unlabelled_rows", False)

    @property
    def has_map(self) -> bool:
        return issubclass(self.estimator, TransformerMixin)

    @property
    def has_history(self) -> bool:
        return hasattr(self.estimator, "iterates")

    @property
    def can_be_saved(self) -> bool:
        """Whether it is a matrix on a feature map, which also lets it be explained."""
        return issubclass(self.estimator, MappedMetric)

    @property
    def dial(self) -> str | None:
        """The parameter that runs from alike in outcome to alike in every column, and needs no refit."""
        name = getattr(self.estimator, "dial", None)
        return name if any(setting.parameter == name for setting in self.settings) else None

    def dial_in(self, parameters: Mapping[str, Any]) -> float | None:
        """Where the dial stands with these parameters, if there is one."""
        return parameters.get(self.dial, getattr(self.build(), self.dial)) if self.dial else None

    @property
    def dial_values(self) -> list[float]:
        """The dial's settings that tuning chooses among. Never 0, where unlike rows often fall on one point."""
        return [value for each in self.settings if each.parameter == self.dial for value in each.options if value]

    @property
    def needs(self) -> Case | None:
        """What one label has to describe, if that matters."""
        return NEEDED.get(self.labels)

    def suits(self, targets: Targets) -> bool:
        return not self._objection(targets)

    def check_suits(self, targets: Targets) -> None:
        if objection := self._objection(targets):
            raise InputError(objection)

    def _objection(self, targets: Targets) -> str:
        if targets.class_names and not self.takes_several_classes:
            return (
                f"{self.title} takes one class against the rest, and this label has {len(targets.class_names)} "
                "classes. Choose another method, or one class."
            )
        if self.needs and self.needs != targets.case:
            return f"{self.title} needs {LABEL_OF[self.needs]}. Choose another method or another label."
        if targets.is_counted and not self.takes_counts:
            return f"{self.title} cannot take rows that stand for many people. Choose another method."
        return ""

    @property
    def takes_a_source(self) -> bool:
        return "source" in self.build().get_params()

    @property
    def takes_counts(self) -> bool:
        return self.labels == "none" or has_fit_parameter(self.estimator, "counts")

    @property
    def takes_several_classes(self) -> bool:
        return self.labels not in ("probabilities", "classes") or "ordered" in self.build().get_params()

    def settings_tried(self, targets: Targets) -> int:
        """How many settings tuning compares. Shares are too weak a judge for a method that has no need of them."""
        if not targets.labels_each_row and self.needs is None:
            return 1
        return math.prod(len(self.dial_values if name == self.dial else values) for name, values in self.grid.items())
