"""Whether a batch of new rows differs from the training rows, and in which columns.

A change has to be both clear and sizeable (Cohen's h). Columns are taken one at a time, so a change only in how they go
together shows as unusual rows, and not as drift.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from probml_core.arrays import Array
from probml_core.columns.encoder import Encoder
from probml_core.wording import counted, listed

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
        words = "No column has drifted from the training rows."
        if self.n_rows < FEW_ROWS:
            words += f" With {counted(self.n_rows, 'row')}, only a gross change would show."
        return words

    def in_words(self) -> pd.DataFrame:
        titles = {"column": "Column", "values": "Rows that are", "training": "In training", "batch": "In this batch"}
        shares = self.changes[["training", "batch"]].map("{:.0%}".format)
        return self.changes[["column", "values"]].join(shares).rename(columns=titles)


def clumping_of(subjects: Array) -> float:
    """How many rows tell as much as one independent row (the design effect), if one subject's correlate by 0.5."""
    sizes = np.bincount(subjects)
    return float(np.clip((1 + np.sum(sizes**2) / sizes.sum()) / 2, 1, MOST_CLUMPING))


def find_drift(encoder: Encoder, clumping: float, features: pd.DataFrame) -> Drift:
    """Find the columns that moved, by Fisher's exact test of each block's counts with Bonferroni's correction."""
    answers = [(block.name, *each) for block in encoder.blocks for each in block.questions(features[block.name])]
    asked = pd.DataFrame(answers, columns=["column", "values", "yes", "total"])
    asked["no"] = asked["total"] - asked["yes"]
    asked[["old_yes", "old_no"]] = encoder.counts
    asked["training"] = asked["old_yes"] / (asked["old_yes"] + asked["old_no"])
    asked["batch"] = asked["yes"] / asked["total"]
    asked["effect"] = 2 * np.abs(np.arcsin(np.sqrt(asked["batch"])) - np.arcsin(np.sqrt(asked["training"])))
    large = asked[asked["effect"] >= LEAST_EFFECT]
    yes, no, old_yes, old_no = (large[["yes", "no", "old_yes", "old_no"]] / clumping).round().to_numpy(int).T
    drawn = yes + no + old_yes + old_no, yes + old_yes, yes + no
    own_tail = np.minimum(hypergeom.cdf(yes, *drawn), hypergeom.sf(yes - 1, *drawn))
    large = large.assign(p_value=2 * len(asked) * own_tail)
    clear = large[large["p_value"] < FALSE_ALARMS].sort_values(["p_value", "effect"], ascending=[True, False])
    changes = clear.drop_duplicates("column", ignore_index=True)
    return Drift(changes[["column", "values", "training", "batch", "p_value"]], len(features))
