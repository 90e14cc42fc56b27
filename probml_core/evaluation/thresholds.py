"""What flagging the rows from some probability upwards would find."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.labels.arrays import one_class
from probml_core.labels.targets import Targets
from probml_core.tables.export import records
from probml_core.wording import counted

FLAGGED_SHARES = (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7)
RATES = {"flagged": "Flagged", "sensitivity": "Sensitivity", "precision": "Precision", "specificity": "Specificity"}
FEW_POSITIVES = 30


@dataclass(frozen=True, eq=False)
class Thresholds:
    """`table` has a row for each `threshold` with the `RATES`, and of several classes a `class`."""

    table: pd.DataFrame
    basis: str

    @classmethod
    def of(cls, predictions: Array, targets: Targets, like: "Thresholds | None" = None) -> Self | None:
        """The figures at 0.5 and at cuts that flag usual shares, or at those of `like`. None if rows have no class."""
        known = ~np.isnan(targets.row_classes)
        classes, parts, counts = targets.row_classes[known], [], []
        for number, name in targets.shown_classes.items():
            own, is_positive = one_class(predictions[known], number), classes == number
            counts.append(int(is_positive.sum()))
            if known.any():
                cuts = like.cuts(name) if like else _usual_cuts(own)
                parts += [({"class": name} if name else {}) | _rates(cut, own >= cut, is_positive) for cut in cuts]
        if not any(counts):
            return None
        rows, by = counted(len(classes), "row"), "its likeliest class"
        if not targets.class_names:
            rows, by = f"{rows}, {counts[0]:,} of them positive", "a label above 0.5"
        basis = f"From {rows}. A row is positive by {'its true class' if targets.has_truth else by}."
        if min(counts) < FEW_POSITIVES:
            basis += " With so few positives, these are rough."
        return cls(pd.DataFrame(parts), basis)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        table = pd.DataFrame(stored["table"]).astype(dict.fromkeys(["threshold", *RATES], float))
        return cls(table, str(stored["basis"]))

    def to_dict(self) -> dict[str, Any]:
        return {"basis": self.basis, "table": records(self.table)}

    def cuts(self, name: str) -> list[float]:
        return list(self.table["threshold"][self.table["class"] == name] if name else self.table["threshold"])

    def in_words(self) -> pd.DataFrame:
        table = self.table.assign(threshold=self.table["threshold"].map("{:g}".format))
        table[list(RATES)] = table[list(RATES)].map("{:.0%}".format).replace("nan%", "–")
        return table.rename(columns={"class": "Class", "threshold": "Flag from", **RATES})

    def __str__(self) -> str:
        return f"{self.in_words().to_string(index=False)}\n{self.basis}"


def _usual_cuts(predictions: Array) -> list[float]:
    cuts = {float(f"{cut:.2g}") for cut in np.quantile(predictions, 1 - np.array(FLAGGED_SHARES)).round(4)}
    return sorted({0.5, *cuts} - {0}, reverse=True)


def _rates(cut: float, is_flagged: Array, is_positive: Array) -> dict[str, float]:
    def share(marked: Array) -> float:
        return float(marked.mean()) if len(marked) else np.nan

    rates = is_flagged, is_flagged[is_positive], is_positive[is_flagged], ~is_flagged[~is_positive]
    return {"threshold": cut, **dict(zip(RATES, map(share, rates), strict=True))}
