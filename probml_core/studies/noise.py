"""The table of kinds of noise, and how one is applied to a split. Held-out labels always stay clean."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from probml_core.columns.number import NumberBlock
from probml_core.errors import InputError, UnusableLabels
from probml_core.evaluation.rows import EncodedTable, Rows
from probml_core.evaluation.split import Split
from probml_core.labels.shares import in_random_groups
from probml_core.labels.targets import LABEL_OF, Case, Targets
from probml_core.studies import noise_kinds as kinds
from probml_core.wording import listed, quoted

PAPER_LEVELS = {"Weak": 0.05, "Moderate": 0.15, "Strong": 0.30}
FRACTIONS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)


@dataclass(frozen=True)
class NoiseKind:
    """`levels` run from mild to severe. `bounds` are the least and the most, and are integers if a level must be.

    It `needs` labels of one kind, or takes any, and it may turn probabilities into shares. Some suit
    only `classes` that are two, or several, and some act on the classes or the raters that a `Noise` `names`.
    """

    title: str
    summary: str
    level_name: str
    add_noise: Callable[..., Rows]
    needs: Case | None
    levels: tuple[float, ...]
    bounds: tuple[float, float]
    makes_shares: bool = False
    changes_features: bool = False
    names: Literal["classes", "raters", None] = None
    needs_raters: bool = False
    needs_single_rows: bool = False
    classes: Literal["two", "several", "any"] = "any"

    def suits(self, targets: Targets) -> bool:
        return not self._lack(targets)

    def labels_after(self, targets: Targets) -> Targets:
        """Labels of the kind that a method would be given. It refuses those that it does not suit."""
        if lack := self._lack(targets):
            raise InputError(f"{self.title} needs {lack}. Choose another kind of noise.")
        return in_random_groups(targets, 2, np.random.default_rng(0)) if self.makes_shares else targets

    def usual_levels(self, targets: Targets) -> tuple[float, ...]:
        """Real answers cannot be drawn from more raters than there are."""
        if self.add_noise is not kinds.fewer_raters or targets.panel is None:
            return self.levels
        most = targets.most_raters
        return (most, *(level for level in self.levels if level < most)) if most < self.levels[0] else self.levels

    def _lack(self, targets: Targets) -> str:
        if self.needs and self.needs != targets.case:
            return LABEL_OF[self.needs]
        if self.needs_raters and len(targets.raters) < 2:
            return "single answers from several people"
        if self.needs_single_rows and targets.is_counted:
            return "a row for each person"
        if self.classes not in ("any", "several" if targets.class_names else "two"):
            return f"a label of {self.classes} classes"
        return ""

    @property
    def unit(self) -> str:
        """The level's name inside a sentence."""
        return self.level_name[0].lower() + self.level_name[1:]

    @property
    def is_whole(self) -> bool:
        return isinstance(self.bounds[0], int)

    @property
    def lower_is_worse(self) -> bool:
        return self.levels[0] > self.levels[-1]


NOISE_KINDS = {
    "gaussian": NoiseKind(
        "Random error",
        "Adds a normal error to each label and clips it, as the paper does.",
        "Standard deviation",
        kinds.gaussian,
        None,
        (0.0, 0.05, 0.15, 0.3, 0.5, 1.0),
        (0.0, 5.0),
    ),
    "raters": NoiseKind(
        "Fewer raters",
        "Keeps so many of each row's real answers. Without those, it draws votes from the row's probability.",
        "Raters",
        kinds.fewer_raters,
        "row",
        (15, 7, 5, 3, 2, 1),
        (1, 1000),
    ),
    "careless": NoiseKind(
        "Careless raters",
        "Some votes are coin tosses. Without vote counts, five raters are assumed.",
        "Share careless",
        kinds.careless_raters,
        "row",
        (0.0, 0.2, 0.4, 0.6, 0.8, 1.0),
        (0.0, 1.0),
    ),
    "without_rater": NoiseKind(
        "One rater left out",
        "The training labels lose a real rater's answers. To leave one out for good, use the Raters page.",
        "Share of their answers",
        kinds.without_rater,
        "row",
        (0.0, 0.25, 0.5, 1.0),
        (0.0, 1.0),
        names="raters",
        needs_raters=True,
    ),
    "best_raters": NoiseKind(
        "Only the best raters",
        "The labels are made anew from the real raters who agree most with the training rows' consensus.",
        "Raters kept",
        kinds.best_raters,
        "row",
        (20, 10, 5, 3, 2, 1),
        (1, 100_000),
        needs_raters=True,
    ),
    "flip": NoiseKind(
        "Flipped labels",
        "In some rows, 80% is recorded as 20%.",
        "Share flipped",
        kinds.flip,
        "row",
        FRACTIONS,
        (0.0, 1.0),
        classes="two",
    ),
    "confusion": NoiseKind(
        "Confused classes",
        "In some rows or groups, two classes are recorded as each other.",
        "Share confused",
        kinds.confusion,
        None,
        FRACTIONS,
        (0.0, 1.0),
        names="classes",
        classes="several",
    ),
    "bias": NoiseKind(
        "Systematic bias",
        "Every label is too high, or too low, by one amount.",
        "Shift",
        kinds.bias,
        "row",
        (0.0, 0.1, 0.2, 0.4, 0.6, 0.8),
        (-1.0, 1.0),
        classes="two",
    ),
    "overconfidence": NoiseKind(
        "Over-confidence",
        "Labels are pushed towards 0 and 1.",
        "Factor on log-odds",
        kinds.overconfidence,
        "row",
        (1.0, 1.5, 2.0, 4.0, 8.0, 16.0),
        (1.0, 100.0),
    ),
    "underconfidence": NoiseKind(
        "Under-confidence",
        "Labels move towards even odds. Their order, and so InML, is unaffected.",
        "Share of the way",
        kinds.underconfidence,
        "row",
        (0.0, 0.2, 0.4, 0.6, 0.8, 0.95),
        (0.0, 0.99),
    ),
    "rounding": NoiseKind(
        "Coarse scale",
        "Labels are rounded to a few points. Two points are yes and no.",
        "Points on the scale",
        kinds.rounding,
        "row",
        (11, 7, 5, 4, 3, 2),
        (2, 101),
        classes="two",
    ),
    "missing": NoiseKind(
        "Missing labels",
        "Some rows lose their label.",
        "Share missing",
        kinds.missing,
        "row",
        (0.0, 0.5, 0.75, 0.9, 0.95, 0.98),
        (0.0, 0.99),
    ),
    "aggregate": NoiseKind(
        "Only group shares",
        "Rows are dealt into random groups, of which only the mean label is kept.",
        "Rows in a group",
        kinds.aggregate,
        "row",
        (2, 4, 8, 16, 32, 64),
        (2, 10_000),
        makes_shares=True,
    ),
    "poll": NoiseKind(
        "Shares from a poll",
        "Each share is estimated from a few members, drawn with replacement.",
        "Members polled",
        kinds.redraw_votes,
        "group",
        (1000, 300, 100, 30, 10, 3),
        (1, 100_000),
    ),
    "privacy": NoiseKind(
        "Privacy noise",
        "Laplace noise on each group's count. A smaller ε is more private.",
        "Privacy level ε",
        kinds.laplace,
        "group",
        (10.0, 3.0, 1.0, 0.3, 0.1, 0.03),
        (0.001, 100.0),
        needs_single_rows=True,
    ),
    "misfiled": NoiseKind(
        "Wrong group",
        "Some rows are filed under another group.",
        "Share misfiled",
        kinds.misfile,
        "group",
        (0.0, 0.1, 0.2, 0.4, 0.6, 0.8),
        (0.0, 1.0),
        needs_single_rows=True,
    ),
    "merge": NoiseKind(
        "Larger groups",
        "Random groups are merged, and their shares pooled.",
        "Groups merged",
        kinds.merge_groups,
        "group",
        (1, 2, 3, 4, 6, 8),
        (1, 1000),
        needs_single_rows=True,
    ),
    "features": NoiseKind(
        "Error in the features",
        "Every feature is measured with error, in held-out rows too.",
        "Error, in standard deviations",
        kinds.feature_noise,
        None,
        (0.0, 0.25, 0.5, 1.0, 2.0, 4.0),
        (0.0, 10.0),
        changes_features=True,
    ),
    "irrelevant": NoiseKind(
        "Irrelevant features",
        "Columns of random numbers are added, to held-out rows too.",
        "Columns added",
        kinds.irrelevant_features,
        None,
        (0, 2, 5, 10, 20, 50),
        (0, 500),
        changes_features=True,
    ),
}


@dataclass(frozen=True)
class Noise:
    """Noise to add to the training rows.

    Parameters
    ----------
    kind : str
        A name in `NOISE_KINDS`.
    level : float
        In that kind's own unit, such as raters or a standard deviation.
    seed : int
    named : tuple of str
        For "confusion" the two classes, and for "without_rater" the rater. By default those with most answers.
    """

    kind: str
    level: float
    seed: int = 0
    named: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.kind not in NOISE_KINDS:
            raise InputError(f"There is no noise {quoted(self.kind)}. Choose among {listed(NOISE_KINDS, 20)}.")
        kind = NOISE_KINDS[self.kind]
        low, high = kind.bounds
        if not low <= self.level <= high or (kind.is_whole and self.level % 1):
            number = "a whole number" if kind.is_whole else "a number"
            raise InputError(
                f"{kind.title} cannot have the level {self.level:g}. Use {number} from {low:g} to {high:g}."
            )

    @property
    def changes_features(self) -> bool:
        return NOISE_KINDS[self.kind].changes_features

    def apply(self, split: Split) -> Split:
        kind, rng = NOISE_KINDS[self.kind], np.random.default_rng([self.seed, 1])
        kind.labels_after(split.train.targets)
        if not self.changes_features:
            chosen = [self.named] if kind.names else []
            is_simulated = self.kind == "raters" and split.dataset.is_as_in_0_2
            add_noise = kinds.redraw_votes if is_simulated else kind.add_noise
            return split.with_training_rows(add_noise(split.train, self.level, rng, *chosen))
        X = kind.add_noise(split.train.joined(split.test), self.level, rng).X
        encoder, n_added = split.encoder, X.shape[1] - split.train.X.shape[1]
        # An encoder lists its numeric columns first.
        added = [NumberBlock(name=f"irrelevant feature {number + 1}", median=0.0) for number in range(n_added)]
        seen, unseen = np.split(np.roll(X, n_added, axis=1), [len(split.train)])
        # A fold leaves the unlabelled rows out, and they stay as they are.
        whole = np.pad(split.train.table.encoded(), ((0, 0), (n_added, 0)))
        whole[split.train.index], whole[split.test.index] = seen, unseen
        table = EncodedTable(split.train.table.features, encoder.with_blocks([*added, *encoder.blocks]), whole)
        return replace(
            split, train=replace(split.train, X=seen, table=table), test=replace(split.test, X=unseen, table=table)
        )

    def __str__(self) -> str:
        kind = NOISE_KINDS[self.kind]
        which = f" {listed(self.named)}" if self.named and kind.names else ""
        return f"{kind.title.lower()}{which} ({kind.unit}: {self.level:g})"


@contextmanager
def blaming(noise: Noise | None) -> Iterator[None]:
    """Labels that are unusable with noise are to be mended by less of it, and not in the table."""
    try:
        yield
    except UnusableLabels as error:
        if noise is None:
            raise
        raise InputError(
            f"With {noise}, the training labels cannot be used. {error.cause} Choose a milder level of noise."
        ) from error


def label_changes(clean: Rows, noisy: Rows, threshold: float = 0.5, of_class: int = 0) -> pd.DataFrame:
    """Each training label before and after noise: one for each of the cases that there were before."""
    changes = pd.DataFrame(
        {"before": clean.targets.of_class(of_class).labels, "after": noisy.targets.of_class(of_class).labels}
    )
    changes = changes.groupby(clean.targets.cases).first().dropna(subset="before")
    crossed = (changes["before"] > threshold) != (changes["after"] > threshold)
    return changes.assign(crossed=crossed & changes["after"].notna())
