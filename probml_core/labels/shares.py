"""Labels that describe groups: given shares, precinct totals, and true classes hidden in random groups."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.labels.arrays import as_points
from probml_core.labels.targets import Case, Targets, number_keys, renumbered
from probml_core.wording import counted

ECOLOGICAL_FALLACY = (
    "A row's probability is an estimate from group shares. What holds between groups need not hold between the "
    "individuals in them (the ecological fallacy), and predicting shares well does not prove it right."
)


class GroupLabels(Targets):
    """What holds for any label that describes a group, whether or not the groups are formed yet."""

    case: ClassVar[Case] = "group"
    noun = "share"
    labels_each_row = False
    ordering = "metric_share_error"
    error = "share_error"
    least_held_out = 10
    caveats = (ECOLOGICAL_FALLACY,)


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupShares(GroupLabels):
    """A share for each group, which all its rows carry. The groups are the cases.

    Attributes
    ----------
    group_names : ndarray of shape (n_rows,)
        The name of the group that each row was in before any noise.
    """

    group_names: Array

    @property
    def outcomes(self) -> Array:
        return as_points(self.true_labels, self.ordered) if self.has_truth else self.points

    @property
    def row_classes(self) -> Array:
        return self.truth

    def case_names(self, ids: Array) -> Array:
        return self.group_names

    def joined(self, other: Self) -> Self:
        """Each side may have numbered its groups from 0."""
        both, sides = super().joined(other), np.repeat([0, 1], [len(self), len(other)])
        return replace(both, cases=_number_pairs(both.cases, sides), cv_groups=_number_pairs(both.cv_groups, sides))

    def kept_together(self, keys: Array) -> Self:
        """Groups are held out whole whatever the keys, or held-out labels would leak in through the shares."""
        return replace(self, subjects=number_keys(keys))

    def numbered_in(self, order: Array) -> Self:
        return replace(super().numbered_in(order), cases=renumbered(self.cases, order))

    def as_copies(self, copies: Array) -> Self:
        return replace(self, cv_groups=copies, cases=_number_pairs(self.cases, copies))

    def with_noisy_labels(self, labels: Array) -> Self:
        """A share that was changed no longer counts the group's rows, so it is a population share."""
        return replace(self.with_labels(labels), population=True)

    def regrouped(self, groups: Array, labels: Array) -> Self:
        return replace(self.with_labels(labels), cases=groups, cv_groups=groups)

    def merged(self, groups: Array) -> Self:
        """The rows in larger groups, each with its pooled share, and named after all the old groups in it."""
        names, is_merged = self.group_names.copy(), groups >= 0
        members = pd.Series(names[is_merged]).groupby(groups[is_merged])
        names[is_merged] = members.transform(lambda own: " + ".join(own.unique()))
        return replace(self.regrouped(groups, _group_means(self.labels, groups)), group_names=names)

    def learner_parameters(self) -> dict[str, Any]:
        return super().learner_parameters() | {"shares": "population" if self.population else "exact"}

    def fit_arguments(self) -> dict[str, Any]:
        return {"groups": self.cases}

    def predictor_arguments(self) -> dict[str, Any]:
        return {"groups": self.cases, "weights": self.people.astype(float)}

    def surprise(self, errors: pd.DataFrame) -> pd.Series:
        """Each group's error in standard errors, since small groups stray further by chance."""
        expected = errors["predicted"].clip(0.02, 0.98)
        return (errors["label"] - errors["predicted"]).abs() / np.sqrt(expected * (1 - expected) / errors["size"])

    def describe_size(self) -> str:
        return f"{counted(len(self.case_labels()), 'group')} ({super().describe_size()})"

    def describe_outcomes(self) -> str:
        if self.has_truth:
            return "A row's outcome is here its true class, which no method learned from."
        return "A row's outcome is here its group's share, which says little of the row, so outcome scores are low."

    def warnings(self) -> list[str]:
        shares, warnings = self.case_labels(), []
        if len(shares) < 15:
            warnings.append(
                f"There are too few groups: a metric from {counted(len(shares), 'share')} is mostly guesswork."
            )
        if len(shares) and shares.std(axis=0).max() < 0.03:
            span = "" if self.class_names else f" ({shares.min():.2f} to {shares.max():.2f})"
            warnings.append(f"The shares are all alike{span}, so they say little about the rows.")
        return warnings


class PrecinctTotals(GroupShares):
    """Shares of precincts, with a row for each category of people in each. No row is a single case."""

    is_counted = True

    def fit_arguments(self) -> dict[str, Any]:
        return super().fit_arguments() | {"counts": self.people}


@dataclass(frozen=True, eq=False, kw_only=True)
class HiddenClasses(GroupLabels):
    """True classes, which each side of a split hides in random groups of `size`."""

    size: int

    def after_split(self, rng: np.random.Generator, prefix: str) -> Targets:
        return in_random_groups(self, self.size, rng, prefix)


def in_random_groups(targets: Targets, size: int, rng: np.random.Generator, prefix: str = "group ") -> GroupShares:
    """Deal the labelled rows into groups, and leave them only their group's mean label."""
    labelled = targets.labelled
    groups, cv_groups = np.full((2, len(targets)), -1)
    groups[labelled], cv_groups[labelled] = _deal(targets.cv_groups[labelled], size, rng)
    names = np.array([*(f"{prefix}{number + 1}" for number in range(groups.max(initial=-1) + 1)), None], dtype=object)
    return GroupShares.of(
        _group_means(targets.labels, groups),
        cases=groups,
        subjects=targets.subjects,
        cv_groups=cv_groups,
        truth=targets.truth,
        class_names=targets.class_names,
        ordered=targets.ordered,
        is_by_time=targets.is_by_time,
        group_names=names[groups],
        population=not np.isin(targets.labels[labelled], (0, 1)).all(),
    )


def _group_means(labels: Array, groups: Array) -> Array:
    """For each row, the mean of its group's labels."""
    return np.asarray(pd.DataFrame(labels).groupby(groups).transform("mean").to_numpy().reshape(labels.shape))


def _number_pairs(first: Array, second: Array) -> Array:
    return np.asarray(pd.MultiIndex.from_arrays([first, second]).factorize()[0])


def _deal(cv_groups: Array, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Each row's random group, and its new CV group, which is a batch of whole old ones.

    The old CV groups line up in random order, and those that start within one stretch of `size` rows are a batch.
    A batch is one group, unless it has rows enough for several.
    """
    _, old, counts = np.unique(cv_groups, return_inverse=True, return_counts=True)
    order = rng.permutation(len(counts))
    starts = np.empty_like(counts)
    starts[order] = np.cumsum(counts[order]) - counts[order]
    _, batches, batch_sizes = np.unique(starts[old] // size, return_inverse=True, return_counts=True)
    n_groups = np.maximum(1, batch_sizes // size)
    groups = (np.cumsum(n_groups) - n_groups)[batches]
    if (n_groups > 1).any():
        shuffled = rng.permutation(len(batches))
        seats = pd.Series(batches[shuffled]).groupby(batches[shuffled]).cumcount().to_numpy()
        groups[shuffled] += seats % n_groups[batches[shuffled]]
    return groups, batches
