"""What the methods table says of a method."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from probml_core.arrays import Array
from probml_core.errors import InputError

Labels = Literal["none", "probabilities", "classes", "shares"]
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
    labels : {"none", "probabilities", "classes", "shares"}
        What it learns from. Methods for classes take probabilities and threshold them.
    maps_new_rows : bool
        Whether it gives `pairwise_distances` for rows that it was not fitted to.
    linear : bool
        Whether it is one matrix M, which can be explained and saved.
    max_rows : int or None
        The most training rows that it accepts.
    grid : dict, or a function of X and y that gives one
        The parameter values that tuning tries, with `while_tuning` set to make those fits quicker.
    divergence_threshold : float or None
        For a method whose history has a `kl_divergence`, the value below which it has converged.
    """

    name: str
    title: str
    family: str
    summary: str
    source: str
    colour: str
    estimator: Callable[..., Any]
    labels: Labels
    maps_new_rows: bool = True
    linear: bool = True
    max_rows: int | None = None
    settings: tuple[Setting, ...] = ()
    grid: Grid | Callable[[Array, Array], Grid] = field(default_factory=dict)
    while_tuning: Mapping[str, Any] = field(default_factory=dict)
    divergence_threshold: float | None = None

    def build(self, **parameters: Any) -> Any:
        """A new, unfitted estimator."""
        return self.estimator(**parameters)

    @property
    def uses_unlabelled_rows(self) -> bool:
        return getattr(self.estimator, "uses_unlabelled_rows", False)

    @property
    def has_map(self) -> bool:
        return hasattr(self.estimator, "fit_transform")

    def suits(self, *, shares: bool) -> bool:
        """Whether it can work with a share for each group, or else with a probability for each row."""
        return self.labels == "none" or (self.labels == "shares") == shares

    def check_suits(self, *, shares: bool) -> None:
        if not self.suits(shares=shares):
            wanted = "a probability for each row" if shares else "a share for each group"
            raise InputError(f"{self.title} needs {wanted}. Choose another method or another label.")
