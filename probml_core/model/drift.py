"""Whether a batch of new rows differs from the training rows, and in which columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from probml_core.arrays import Array
from probml_core.tables.encoding import Encoding
from probml_core.wording import counted, listed, quoted

# The rows below each of the first four are counted, and those above each of the last four.
QUANTILES = (0.02, 0.1, 0.25, 0.5, 0.5, 0.75, 0.9, 0.98)
# At most. The counts overlap, which Bonferroni's allowance ignores, so there are fewer.
FALSE_ALARMS = 0.05
# Cohen's h, as from 50% to 60% or from 5% to 10%. In a large batch even a change that cannot matter is significant.
LEAST_EFFECT = 0.2
FEW_ROWS = 30
# Larger clumps, such as hospitals, would hide any drift, and a new one that differs is worth knowing of.
MOST_CLUMPING = 3.0


@dataclass(frozen=True, eq=False)
class Drift:
    """`changes` has a row for each column that drifted, the clearest first.

    It names the `column`, the `values` whose share changed most clearly, that share in `training` and in the
    `batch`, and a `p_value` that allows for all the comparisons.
    """

    changes: pd.DataFrame
    n_rows: int

    @property
    def columns(self) -> list[str]:
        return list(self.changes["column"])

    def __bool__(self) -> bool:
        return bool(self.columns)

    def __str__(self) -> str:
        if self:
            drifted = f"These rows have drifted from the training rows, in {listed(self.columns)}."
            return f"{drifted} Check the units, and where the rows come from."
        few = f" With {counted(self.n_rows, 'row')}, only a gross change would show." * (self.n_rows < FEW_ROWS)
        return f"No column has drifted from the training rows.{few}"

    def in_words(self) -> pd.DataFrame:
        titles = {"column": "Column", "values": "Rows that are", "training": "In training", "batch": "In this batch"}
        shares = self.changes[["training", "batch"]].map("{:.0%}".format)
        return self.changes[["column", "values"]].join(shares).rename(columns=titles)


@dataclass(frozen=True, eq=False)
class ColumnCounts:
    """Counts of the training rows.

    Attributes
    ----------
    cuts : ndarray of shape (n_numeric_columns, 8)
        At `QUANTILES`.
    counts : ndarray of shape (n_questions, 2)
        The rows that answer yes and no. A numeric column asks about each cut and then about blanks, and a category
        about each level and then about new ones.
    clumping : float
        How many rows tell as much as one independent row (the design effect).
    """

    cuts: Array
    counts: Array
    clumping: float

    @classmethod
    def fit(cls, features: pd.DataFrame, encoding: Encoding, together: Array | None = None) -> Self:
        """Rows that share a value of `together`, as a patient's do, are taken to have a correlation of 0.5."""
        sizes = np.ones(1) if together is None else pd.Series(together).value_counts().to_numpy()
        clumping = min(MOST_CLUMPING, (1 + np.sum(sizes**2) / max(1, sizes.sum())) / 2)
        numbers = features[list(encoding.medians)]
        cuts = np.array([cells.quantile(QUANTILES) for _, cells in numbers.items()]).reshape(-1, len(QUANTILES))
        cuts = np.nan_to_num(cuts)
        return cls(cuts, _ask(features, encoding, cuts)[["yes", "no"]].to_numpy(float), max(1.0, float(clumping)))

    @staticmethod
    def n_questions(encoding: Encoding) -> int:
        return len(encoding.names) + len(QUANTILES) * len(encoding.medians) + len(encoding.levels)

    def compare(self, features: pd.DataFrame, encoding: Encoding) -> Drift:
        """By Fisher's exact test of each count, with Bonferroni's allowance for their number."""
        asked = _ask(features, encoding, self.cuts)
        asked[["old_yes", "old_no"]] = self.counts
        asked["training"] = asked["old_yes"] / (asked["old_yes"] + asked["old_no"])
        asked["batch"] = asked["yes"] / (asked["yes"] + asked["no"])
        asked["effect"] = 2 * np.abs(np.arcsin(np.sqrt(asked["batch"])) - np.arcsin(np.sqrt(asked["training"])))
        large = asked[asked["effect"] >= LEAST_EFFECT]
        yes, no, old_yes, old_no = (large[["yes", "no", "old_yes", "old_no"]] / self.clumping).round().to_numpy(int).T
        drawn = yes + no + old_yes + old_no, yes + old_yes, yes + no
        own_tail = np.minimum(hypergeom.cdf(yes, *drawn), hypergeom.sf(yes - 1, *drawn))
        large = large.assign(p_value=2 * len(asked) * own_tail)
        clear = large[large["p_value"] < FALSE_ALARMS].sort_values(["p_value", "effect"], ascending=[True, False])
        changes = clear.drop_duplicates("column", ignore_index=True)
        return Drift(changes[["column", "values", "training", "batch", "p_value"]], len(features))


def _ask(features: pd.DataFrame, encoding: Encoding, cuts: Array) -> pd.DataFrame:
    def answers() -> Iterator[tuple[str, str, int, int]]:
        for name, own in zip(encoding.medians, cuts, strict=True):
            numbers = features[name].dropna().to_numpy()
            # A value that was stored in single precision is still the same value.
            for cut in own[:4]:
                yield name, f"below {cut:.6g}", np.sum(numbers < cut - 1e-6 * abs(cut)), len(numbers)
            for cut in own[4:]:
                yield name, f"above {cut:.6g}", np.sum(numbers > cut + 1e-6 * abs(cut)), len(numbers)
            yield name, "blank", len(features) - len(numbers), len(features)
        for name, levels in encoding.levels.items():
            counts = encoding.pooled(name, features[name]).value_counts().reindex(levels, fill_value=0)
            for level, count in counts.items():
                yield name, quoted(level) if level else "blank", count, len(features)
            yield name, "none of the known categories", len(features) - counts.sum(), len(features)

    asked = pd.DataFrame(answers(), columns=["column", "values", "yes", "total"])
    return asked.assign(no=asked.pop("total") - asked["yes"])
