"""A label in its user's own words and units."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.labels.arrays import by_class, is_known


@dataclass(frozen=True)
class Naming:
    """A label is a share of something, a number on a scale, or shares of classes that have no order.

    Attributes
    ----------
    name : str
        Such as "rated malignant", "strength" or "party".
    other : str
        Of a share, the other class.
    classes : tuple of str
        Those of a label with several.
    rungs : tuple of str
        The classes from lowest to highest, if they have an order.
    scale : tuple of float or None
        The scores that the probabilities 0 and 1 stand for.
    """

    name: str
    other: str = ""
    classes: tuple[str, ...] = ()
    rungs: tuple[str, ...] = ()
    scale: tuple[float, float] | None = None

    @property
    def title(self) -> str:
        return self.name[:1].upper() + self.name[1:]

    @property
    def is_on_a_scale(self) -> bool:
        return bool(self.rungs or self.scale)

    @property
    def is_unordered(self) -> bool:
        return bool(self.classes and not self.rungs)

    @cached_property
    def has_numbered_rungs(self) -> bool:
        numbers = pd.to_numeric(np.array(self.rungs, object), errors="coerce")
        return bool(self.rungs and np.isfinite(numbers).all() and (np.diff(numbers) > 0).all())

    @cached_property
    def values(self) -> Array:
        """What the rungs are worth: their own numbers, or 1, 2, 3 and so on. Otherwise the two ends."""
        if self.rungs:
            return np.array(self.rungs, float) if self.has_numbered_rungs else np.arange(len(self.rungs)) + 1.0
        return np.array(self.scale or (0, 1), float)

    @property
    def ends(self) -> tuple[str, str]:
        """What stands at the two ends of the colour scale."""
        if self.rungs:
            return self.rungs[0], self.rungs[-1]
        low, high = map(self.amount, self.values) if self.scale else (self.other, self.name)
        return low, high

    @property
    def decimals(self) -> int:
        """Enough for twenty steps along the scale."""
        return int(max(0, np.ceil(np.log10(20 / (np.ptp(self.values) or 1)) - 1e-9)))

    def followed(self, of_class: int) -> str:
        """The name of the one number that a curve shows."""
        return self.classes[of_class] if self.is_unordered else self.name

    def numbers(self, labels: Array) -> Array:
        """One number for each label: the share, the score, the expected rating, or the likeliest class's share."""
        if self.classes:
            return np.asarray(labels @ self.values if self.rungs else labels.max(axis=1))
        if not self.rungs:
            return self.at_level(labels)  # A later score may lie beyond the scale.
        return np.asarray(np.interp(labels, np.linspace(0, 1, len(self.values)), self.values))

    def levels(self, labels: Array) -> Array:
        """Those numbers, from 0 to 1."""
        return np.asarray((self.numbers(labels) - self.values[0]) / (np.ptp(self.values) or 1))

    def at_level(self, level: Array) -> Array:
        return np.asarray(self.values[0] + np.ptp(self.values) * level)

    def amount(self, number: float) -> str:
        if not self.is_on_a_scale:
            return f"{number:.0%}"
        written = f"{number:z.{self.decimals}f}"
        return f"{written} ({self.rungs[round(number) - 1]})" if self.rungs and not self.has_numbered_rungs else written

    def in_short(self, labels: Array) -> list[str]:
        """Each label as it stands under the title: "67%", "3.7" or "Labour 62%"."""
        amounts = (
            self.amount(number) if known else ""
            for number, known in zip(self.numbers(labels), is_known(labels), strict=True)
        )
        if self.is_unordered:
            return [own and f"{name} {own}" for own, name in zip(amounts, self.likeliest(labels), strict=True)]
        return list(amounts)

    def in_words(self, labels: Array) -> list[str]:
        """Each label as it stands in a sentence: "67% rated malignant", "rating 3.7" or "Labour 62%"."""
        if self.is_unordered:
            return self.in_short(labels)
        shorts = self.in_short(labels)
        return [own and (f"{self.name} {own}" if self.is_on_a_scale else f"{own} {self.name}") for own in shorts]

    def likeliest(self, labels: Array) -> Array:
        return np.where(is_known(labels), np.array(self.classes, object)[labels.argmax(axis=1)], "")

    def in_columns(self, labels: Array, prefix: str = "") -> dict[str, Array]:
        """The named columns of a download. Each of several classes has its share, after the label as a whole."""
        name = prefix + self.name
        whole = self.likeliest(labels) if self.is_unordered else self.numbers(labels)
        return {name: whole} | (by_class(name, labels, self.classes) if self.classes else {})
