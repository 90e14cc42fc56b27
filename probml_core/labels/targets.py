"""What the labels are. Code elsewhere asks these classes, and not whether labels are shares."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.labels.arrays import as_columns, as_points, by_row, is_known, one_hot
from probml_core.labels.kinds import ROWS, SHARES, Kind
from probml_core.labels.panel import Panel
from probml_core.wording import counted


@dataclass(frozen=True, eq=False)
class Targets:
    """The labels of some rows. This class is for a probability a row, and its subclasses are for the other kinds.

    Attributes
    ----------
    probabilities : ndarray of shape (n_rows, n_classes)
        Each row's own, or its group's shares, or NaN for no label. Of two classes, the last is the positive one.
    cv_groups : ndarray of shape (n_rows,)
        Rows with one number are not independent, and no split parts them.
    weights : ndarray of shape (n_rows,) or None
        The votes behind each label, or in groups the people that each row stands for.
    truth : ndarray of shape (n_rows,) or None
        True classes, for scoring only.
    groups, group_names : ndarray of shape (n_rows,) or None
        Each row's group as a number, and the name of the group that it was in before any noise.
    population : bool
        Whether a group's rows are only a sample of those that its share describes.
    class_names : tuple of str
        Empty for two classes.
    ordered : bool
        Whether the classes are in order, as ratings are.
    panel, items, answer_values
        Any single answers, each row's item among them, and the probabilities that each answer stands for.
    """

    plain_kind: ClassVar[Kind] = ROWS

    probabilities: Array
    cv_groups: Array
    weights: Array | None = None
    truth: Array | None = None
    groups: Array | None = None
    group_names: Array | None = None
    population: bool = False
    class_names: tuple[str, ...] = ()
    ordered: bool = False
    panel: Panel | None = None
    items: Array | None = None
    answer_values: list[list[float]] | None = None

    @classmethod
    def of(cls, labels: Array, **fields: Any) -> Self:
        """From one probability or several. By default each group, or else each row, is a CV group."""
        groups = fields.get("groups")
        fields.setdefault("cv_groups", np.arange(len(labels)) if groups is None else groups)
        return cls(as_columns(labels), **fields)

    def __len__(self) -> int:
        return len(self.probabilities)

    @property
    def labels(self) -> Array:
        """The positive class's probability for each row, or with several classes those of all."""
        return self.probabilities if self.class_names else self.probabilities[:, -1]

    @property
    def kind(self) -> Kind:
        return replace(
            self.plain_kind,
            classes=self.class_names,
            raters=self.panel.raters if self.panel else (),
            counted=self.counts is not None,
        )

    @property
    def counts(self) -> Array | None:
        """How many people each row stands for, if more than itself."""
        return None

    @property
    def points(self) -> Array:
        """The labels placed so that their distances are their gaps."""
        return as_points(self.labels, self.ordered)

    @property
    def true_labels(self) -> Array | None:
        """The true classes in the form of labels."""
        return one_hot(self.truth, len(self.class_names)) if self.truth is not None and self.class_names else self.truth

    @property
    def true_answers(self) -> Array | None:
        """For each row and answer, whether it is the true class, or NaN."""
        if self.truth is None or self.answer_values is None or not np.isin(self.answer_values, (0, 1)).all():
            return None
        return np.asarray(one_hot(self.truth, self.probabilities.shape[1]) @ np.array(self.answer_values).T)

    def with_panel(self, panel: Panel) -> Self:
        """A label is the mean of its answers' values, so least squares finds those, whatever form made them."""
        values = np.linalg.lstsq(panel.shares[self.labelled], self.probabilities[self.labelled])[0]
        return replace(self, panel=panel, items=np.arange(len(self)), answer_values=values.round(9).tolist())

    def of_class(self, number: int) -> Self:
        """One of several classes against the rest. Two classes stay as they are."""
        if not self.class_names:
            return self
        truth = None if self.true_labels is None else self.true_labels[:, number]
        return replace(self.with_labels(self.labels[:, number]), truth=truth, class_names=(), ordered=False)

    @property
    def labelled(self) -> Array:
        return is_known(self.probabilities)

    @property
    def cases(self) -> Array:
        """A number for each row, equal for the rows that share one label."""
        return np.arange(len(self))

    @property
    def outcomes(self) -> Array:
        """How each row ended, as far as is known, as `points`. For scoring only."""
        return self.points

    @property
    def classes(self) -> Array:
        """The number of the true class where any are known, or else of the likeliest. For scoring only."""
        return np.where(self.labelled, self.probabilities.argmax(axis=1), np.nan) if self.truth is None else self.truth

    def case_labels(self) -> Array:
        """One label for each labelled case."""
        first = np.unique(self.cases[self.labelled], return_index=True)[1]
        return self.labels[self.labelled][first]

    def case_names(self, ids: Array) -> Array:
        """The name of each row's case, given the rows' ids."""
        return ids

    # Splitting

    def take(self, rows: Array) -> Self:
        return replace(self, **{name: values[rows] for name, values in self._arrays().items()})

    def joined(self, other: Self) -> Self:
        both: dict[str, Any] = {
            name: np.concatenate([values, getattr(other, name)]) for name, values in self._arrays().items()
        }
        return replace(self, **both)

    def kept_together(self, keys: Array) -> Self:
        """With rows that share a key as one CV group."""
        return replace(self, cv_groups=number_keys(keys))

    def after_split(self, rng: np.random.Generator, prefix: str) -> "Targets":
        """What a learner is given, once these rows are one side of a split. `prefix` starts any new group's name."""
        return self

    def as_copies(self, copies: Array) -> Self:
        """For rows drawn with replacement: each drawn copy of a CV group is independent of the others."""
        return replace(self, cv_groups=copies)

    # Changing the labels

    def with_labels(self, labels: Array) -> Self:
        return replace(self, probabilities=as_columns(labels))

    def without_labels(self, rows: Array) -> Self:
        truth = None if self.truth is None else np.where(rows, np.nan, self.truth)
        return replace(self.with_labels(np.where(by_row(rows, self.labels), np.nan, self.labels)), truth=truth)

    def padded(self, count: int) -> Self:
        """Followed by this many unlabelled rows."""
        longer = self.take(np.pad(np.arange(len(self)), (0, count)))
        return longer.without_labels(np.arange(len(longer)) >= len(self))

    def in_random_groups(self, size: int, rng: np.random.Generator, prefix: str = "group ") -> "GroupShares":
        """Deal the labelled rows into groups, and leave them only their group's mean label."""
        groups, cv_groups = np.full((2, len(self)), -1)
        groups[self.labelled], cv_groups[self.labelled] = _deal(self.cv_groups[self.labelled], size, rng)
        shares = group_means(self.labels, groups)
        names = np.array(
            [*(f"{prefix}{number + 1}" for number in range(groups.max(initial=-1) + 1)), None], dtype=object
        )
        counts_rows = bool(np.isin(self.labels[self.labelled], (0, 1)).all())
        return GroupShares.of(
            shares,
            cv_groups=cv_groups,
            truth=self.truth,
            groups=groups,
            group_names=names[groups],
            population=not counts_rows,
            class_names=self.class_names,
            ordered=self.ordered,
        )

    # Fitting and scoring

    def learner_parameters(self) -> dict[str, Any]:
        """What a learner that has such a parameter should be told."""
        return {"ordered": True} if self.ordered else {}

    def fit_arguments(self) -> dict[str, Any]:
        """What its `fit` takes beside X and y."""
        return {"sample_weight": self.weights}

    def by_case(self, values: Array) -> Array:
        """The mean of some values of the rows, for each labelled case."""
        places = np.unique(self.cases[self.labelled], return_inverse=True)[1]
        people = np.ones(len(places)) if self.counts is None else self.counts[self.labelled]
        sums = [np.bincount(places, people * own) for own in values[self.labelled].reshape(len(places), -1).T]
        return (np.column_stack(sums) / np.bincount(places, people)[:, None]).reshape(-1, *values.shape[1:])

    def errors(self, predictions: Array) -> pd.DataFrame:
        """Each labelled case's `size`, `cv_group`, `label`, mean prediction `predicted`, and `residual`.

        Of several classes, `label` and `predicted` are for the one that is missed most, and `residual` is the gap.
        """
        cases, first, sizes = np.unique(self.cases[self.labelled], return_index=True, return_counts=True)
        label, predicted = self.by_case(self.labels), self.by_case(predictions)
        residual = as_points(label - predicted, self.ordered)
        if self.class_names:
            worst = np.arange(len(label)), np.abs(label - predicted).argmax(axis=1)
            label, predicted, residual = label[worst], predicted[worst], np.linalg.norm(residual, axis=1)
        columns = {"size": sizes, "cv_group": self.cv_groups[self.labelled][first], "label": label}
        return pd.DataFrame(columns | {"predicted": predicted, "residual": residual}, cases)

    def surprise(self, errors: pd.DataFrame) -> pd.Series:
        """How far each case's label is from its prediction, on a scale that is fair between cases."""
        return errors["residual"].abs()

    # In words

    def describe_size(self) -> str:
        return counted(int(self.labelled.sum()), "row")

    def describe_outcomes(self) -> str:
        return ""

    def warnings(self) -> list[str]:
        """Reasons why these labels may not support any metric."""
        labels = self.case_labels()
        if len(labels) < 20:
            return [f"There are too few labels: a metric from {counted(len(labels), 'row')} is mostly guesswork."]
        unusual = int(np.sum(np.abs(as_columns(labels - np.median(labels, axis=0))[:, 1:]).max(axis=1) > 0.02))
        if unusual < max(10, 0.02 * len(labels)):
            return [f"The labels hardly differ: only {unusual:,} of {len(labels):,} stand apart from the rest."]
        return []

    def _arrays(self) -> dict[str, Any]:
        return {name: values for name, values in vars(self).items() if isinstance(values, np.ndarray)}


@dataclass(frozen=True, eq=False)
class GroupShares(Targets):
    """A share for each group, which all its rows carry."""

    plain_kind: ClassVar[Kind] = SHARES

    @property
    def cases(self) -> Array:
        assert self.groups is not None
        return self.groups

    @property
    def counts(self) -> Array | None:
        return self.weights

    @property
    def outcomes(self) -> Array:
        return self.points if self.true_labels is None else as_points(self.true_labels, self.ordered)

    @property
    def classes(self) -> Array:
        return np.full(len(self), np.nan) if self.truth is None else self.truth

    def case_names(self, ids: Array) -> Array:
        assert self.group_names is not None
        return self.group_names

    def joined(self, other: Self) -> Self:
        """Each side may have numbered its groups from 0."""
        both, sides = super().joined(other), np.repeat([0, 1], [len(self), len(other)])
        return replace(both, groups=_number_pairs(both.cases, sides), cv_groups=_number_pairs(both.cv_groups, sides))

    def kept_together(self, keys: Array) -> Self:
        """Groups are held out whole whatever the keys, or held-out labels would leak in through the shares."""
        return self

    def as_copies(self, copies: Array) -> Self:
        return replace(self, cv_groups=copies, groups=_number_pairs(self.cases, copies))

    def regrouped(self, groups: Array, labels: Array) -> Self:
        return replace(self.with_labels(labels), groups=groups, cv_groups=groups)

    def merged(self, groups: Array, labels: Array) -> Self:
        """Regrouped, with each new group named after all the old ones in it."""
        names, is_merged = self.case_names(groups).copy(), groups >= 0
        members = pd.Series(names[is_merged]).groupby(groups[is_merged])
        names[is_merged] = members.transform(lambda own: " + ".join(own.unique()))
        return replace(self.regrouped(groups, labels), group_names=names)

    def learner_parameters(self) -> dict[str, Any]:
        return super().learner_parameters() | {"shares": "population" if self.population else "exact"}

    def fit_arguments(self) -> dict[str, Any]:
        return {"groups": self.groups, "counts": self.counts}

    def surprise(self, errors: pd.DataFrame) -> pd.Series:
        """In standard errors, since small groups stray further by chance."""
        expected = errors["predicted"].clip(0.02, 0.98)
        return (errors["label"] - errors["predicted"]).abs() / np.sqrt(expected * (1 - expected) / errors["size"])

    def describe_size(self) -> str:
        return f"{counted(len(self.case_labels()), 'group')} ({super().describe_size()})"

    def describe_outcomes(self) -> str:
        if self.truth is None:
            return "A row's outcome is here its group's share, which says little of the row, so outcome scores are low."
        return "A row's outcome is here its true class, which no method learned from."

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


@dataclass(frozen=True, eq=False)
class HiddenClasses(Targets):
    """True classes, which each side of a split hides in random groups of `size`."""

    plain_kind: ClassVar[Kind] = SHARES

    size: int = 4

    def after_split(self, rng: np.random.Generator, prefix: str) -> "Targets":
        return self.in_random_groups(self.size, rng, prefix)


def number_keys(keys: Array) -> Array:
    """Equal keys get one number, and each missing key a number of its own."""
    codes = pd.factorize(keys)[0]
    return np.where(codes >= 0, codes, len(keys) + np.arange(len(keys)))


def group_means(labels: Array, groups: Array) -> Array:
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
