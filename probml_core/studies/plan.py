"""All that decides a result: what to fit, on which split and with what noise, and what a person then changed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from probml_core.evaluation.split import Split, make_split
from probml_core.methods import METHODS, Method
from probml_core.studies.noise import Noise
from probml_core.tables.dataset import Dataset
from probml_core.teaching.answers import Pair
from probml_core.teaching.source import Source
from probml_core.wording import quoted


@dataclass(frozen=True)
class Training:
    """A method and its parameters.

    Parameters
    ----------
    method : str
        A name in `METHODS`.
    parameters : dict
        Values to fix.
    tune : bool
        Whether cross-validation picks those of the method's grid that are not fixed.
    seed : int
    source : Source or None
        An earlier model for ProfileML to start from.
    """

    method: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    tune: bool = True
    seed: int = 0
    source: Source | None = None


@dataclass(frozen=True)
class Conditions:
    """How a dataset is split, and what noise is added, before any method sees it.

    Parameters
    ----------
    held_out : float
        The share of the labelled rows, patients or groups to hold out.
    seed : int
    noise : Noise or None
    stable : bool
        Hold out by a hash of each row's group or id, so that a row stays on its side as labels and rows are added.
        The held-out share is then only about `held_out`.
    """

    held_out: float = 0.3
    seed: int = 0
    noise: Noise | None = None
    stable: bool = False

    def split(self, dataset: Dataset) -> Split:
        return self.add_noise(make_split(dataset, self.held_out, self.seed, stable=self.stable))

    def whole(self, dataset: Dataset, columns: Sequence[str]) -> Split:
        """A split that holds nothing out, for a fit to all rows."""
        return self.add_noise(make_split(replace(dataset, is_as_in_0_2=False), 0, self.seed, columns=columns))

    def add_noise(self, split: Split) -> Split:
        return self.noise.apply(split) if self.noise else split

    def describe(self, dataset: Dataset) -> str:
        """The table, and whether its labels are clean."""
        return f"{quoted(dataset.table.name)} with {self.noise or 'clean labels'}"

    @property
    def clean(self) -> Self:
        return replace(self, noise=None)

    @property
    def on_real_columns(self) -> Self:
        """These conditions without noise on features, which is a what-if alone: a model takes the real columns."""
        return self.clean if self.noise and self.noise.changes_features else self


@dataclass(frozen=True)
class Plan:
    """Turning the dial, teaching and refitting each change the plan, and so give a whole new result.

    Attributes
    ----------
    training : Training
    conditions : Conditions
    dial : float or None
        Where the dial was set by hand, from alike in outcome (0) to alike in every column (1).
    pairs : tuple of Pair
        Experts' answers about pairs of the dataset's rows, which correct the metric.
    """

    training: Training
    conditions: Conditions = field(default_factory=Conditions)
    dial: float | None = None
    pairs: tuple[Pair, ...] = ()

    @classmethod
    def of(cls, method: str, **training: Any) -> Self:
        """The plan for a method, with any other fields of `Training`."""
        return cls(Training(method, **training))

    @property
    def method(self) -> Method:
        return METHODS[self.training.method]

    @property
    def fixed_parameters(self) -> dict[str, Any]:
        """The parameters that were given, and the dial if it was set by hand."""
        dial = {self.method.dial: self.dial} if self.method.dial and self.dial is not None else {}
        return {**self.training.parameters, **dial}

    @property
    def answered_rows(self) -> list[int]:
        """The rows of the pairs that count, which are all but those of which the expert could not tell."""
        return [row for pair in self.pairs if pair.alike is not None for row in (pair.first, pair.second)]

    def with_training(self, **changes: Any) -> Self:
        return replace(self, training=replace(self.training, **changes))

    def with_pairs(self, pairs: Sequence[Pair]) -> Self:
        """This plan with these answers after its own. One that it has already counts once."""
        return replace(self, pairs=tuple(dict.fromkeys((*self.pairs, *pairs))))

    def settled(self, parameters: Mapping[str, Any]) -> Self:
        """The plan that fits with these parameters, and tunes nothing."""
        return self.with_training(parameters=parameters, tune=False)
