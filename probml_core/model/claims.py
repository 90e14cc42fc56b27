"""What a model says of its own training. A file from elsewhere may say anything, so what makes no sense is left out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import numpy as np

from probml_core.arrays import Array
from probml_core.errors import DAMAGE
from probml_core.evaluation.scoreboard import LEARNED
from probml_core.evaluation.thresholds import Thresholds
from probml_core.tables.saved_setup import recall
from probml_core.tables.setup import Setup

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Claims:
    """The parts of a model's `about` that decide what it does.

    Attributes
    ----------
    setup : Setup or None
        Where the label was, and the columns' roles.
    two_classes : tuple of str
        The names of the negative and the positive class, if they have any.
    mean_label : ndarray or None
    scores : dict
        The learned metric's held-out scores.
    thresholds : Thresholds or None
    noise : str
        Any that it was trained with, in words.
    labelled_rows : int or None
    headline, reasons : str, tuple of str
        The verdict's first line, and the others.
    warnings : tuple of str
    """

    setup: Setup | None
    two_classes: tuple[str, ...]
    mean_label: Array | None
    scores: dict[str, float]
    thresholds: Thresholds | None
    noise: str
    labelled_rows: int | None
    headline: str
    reasons: tuple[str, ...]
    warnings: tuple[str, ...]

    @property
    def cautions(self) -> list[str]:
        """Those of the reasons that a reader must not miss."""
        return [line for line in self.reasons if "Do not use" in line]

    @classmethod
    def of(cls, about: Mapping[str, Any]) -> Self:
        def read(key: str, parse: Callable[[Any], T]) -> T | None:
            try:
                return parse(about[key])
            except DAMAGE:
                return None

        headline, *reasons = str(about.get("advice") or about.get("verdict") or "").splitlines() or [""]
        warnings = about.get("warnings")
        return cls(
            setup=recall(about),
            two_classes=read("two_classes", lambda names: tuple(map(str, names))) or (),
            mean_label=read("mean_label", lambda mean: np.asarray_chkfinite(mean, float)),
            scores=read("scores", _learned_scores) or {},
            thresholds=read("thresholds", Thresholds.from_dict),
            noise=str(about.get("noise") or ""),
            labelled_rows=read("labelled_rows", lambda count: max(1, int(count))),
            headline=headline,
            reasons=tuple(reasons),
            warnings=tuple(map(str, warnings)) if isinstance(warnings, list) else (),
        )


def _learned_scores(table: dict[str, Any]) -> dict[str, float]:
    scores = {name: float(own[LEARNED]) for name, own in table.items()}
    if "metric_share_error" not in scores:
        scores.pop("share_error", None)  # Format 1 has another predictor's share error under that name.
    return scores
