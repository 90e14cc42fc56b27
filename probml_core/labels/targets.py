"""What is known of each row's label. Code elsewhere asks these classes, and not which kind of label it has."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.labels.arrays import as_columns, as_points, by_row, is_known, one_hot
from probml_core.labels.panel import Panel
from probml_core.wording import counted

# What one label describes.
Case = Literal["row", "group"]
LABEL_OF: dict[Case, str] = {"row": "a probability for each row", "group": "a share for each group"}
# What a saved model or a private report says rests on at least this many people.
FEWEST_PEOPLE = 5
TWO_CLASSES = ("Negative", "Positive")


@dataclass(frozen=True, eq=False)
class Targets:
    """The labels of some rows. This class is for a probability a row, and those in shares.py for the other kinds.

    Attributes
    ----------
    probabilities : ndarray of shape (n_rows, n_classes)
        Each row's own, or its group's shares, or NaN for no label. Of two classes, the last is the positive one.
    cases : ndarray of shape (n_rows,)
        Rows with one number share one label. A row with a label of its own has its place in the dataset.
    subjects : ndarray of shape (n_rows,)
        Rows with one number are about one patient, or whatever else is kept together.
    cv_groups : ndarray of shape (n_rows,)
        Rows with one number are not independent, as one case, subject or period, and no split parts them.
    people : ndarray of shape (n_rows,)
        How many people each row stands for.
    truth : ndarray of shape (n_rows,)
        The number of each row's true class, or NaN. It is for scoring only.
    votes : ndarray of shape (n_rows,) or None
        The votes behind each label, if it is a count of them.
    population : bool
        Whether a group's rows are only a sample of those that its share describes.
    class_names : tuple of str
        Empty for two classes, whose label is one probability.
    ordered : bool
        Whether the classes are in order, as ratings are.
    steps : dict
        For one probability, what each answer that the label's form knows by name is worth, from 0 to 1.
    scale : tuple of float or None
        The scores that became the probabilities 0 and 1.
    panel : Panel or None
        Any single answers. Its items are the cases.
    is_by_time : bool
        Whether the CV groups are periods, numbered from the earliest.
    """

    case: ClassVar[Case] = "row"
    noun: ClassVar[str] = "probability"
    labels_each_row: ClassVar[bool] = True
    is_counted: ClassVar[bool] = False
    # The scores by which a metric, and predictions, are judged.
    ordering: ClassVar[str] = "triplet_agreement"
    error: ClassVar[str] = "prediction_error"
    # With fewer held-out cases, the verdict is cross-validated.
    least_held_out: ClassVar[int] = 0
    caveats: ClassVar[tuple[str, ...]] = ()

    probabilities: Array
    cases: Array
    subjects: Array
    cv_groups: Array
    people: Array
    truth: Array
    votes: Array | None = None
    population: bool = False
    class_names: tuple[str, ...] = ()
    ordered: bool = False
    steps: Mapping[str, float] = field(default_factory=dict)
    scale: tuple[float, float] | None = None
    panel: Panel | None = None
    is_by_time: bool = False

    @classmethod
    def of(cls, labels: Array, **fields: Any) -> Self:
        """Wrap one probability a row, or several. By default each row is one person, case and subject."""
        places = np.arange(len(labels))
        usual = {"cases": places, "subjects": places, "cv_groups": fields.get("cases", places)}
        usual |= {"people": np.ones(len(labels), int), "truth": np.full(len(labels), np.nan)}
        return cls(as_columns(labels), **usual | fields)

    def __len__(self) -> int:
        return len(self.probabilities)

    # The labels

    @property
    def labels(self) -> Array:
        """The probabilities as learners take them: the positive class's, or with several classes those of all."""
        return self.as_labels(self.probabilities)

    def as_labels(self, probabilities: Array) -> Array:
        return probabilities if self.class_names else probabilities[:, -1]

    @property
    def labelled(self) -> Array:
        return is_known(self.probabilities)

    @property
    def points(self) -> Array:
        """The labels placed so that their distances are their gaps."""
        return as_points(self.labels, self.ordered)

    @property
    def mean_label(self) -> Array:
        """The mean over the labelled people, which is what one would predict without any feature."""
        return np.asarray(np.average(self.labels[self.labelled], axis=0, weights=self.people[self.labelled]))

    @property
    def shown_classes(self) -> dict[int, str]:
        """The number and name of each class that results speak of. Of two, that is the positive one, unnamed."""
        return dict(enumerate(self.class_names)) or {1: ""}

    def of_class(self, number: int) -> Self:
        """One of several classes against the rest. Two classes stay as they are."""
        if not self.class_names:
            return self
        truth = self.true_labels[:, number]
        return replace(self.with_labels(self.labels[:, number]), truth=truth, class_names=(), ordered=False)

    # Single answers

    @property
    def raters(self) -> tuple[str, ...]:
        """The raters whose single answers are known, the busiest first."""
        return self.panel.raters if self.panel else ()

    @property
    def most_raters(self) -> float:
        """How many single answers at least half of the labelled cases have. Without those, any number can be drawn."""
        sizes = self.panel.counts.sum(axis=1) if self.panel else np.empty(0)
        return int(np.median(sizes[sizes > 0])) if sizes.any() else np.inf

    @property
    def choices(self) -> dict[str, Array]:
        """Each answer that the label's form knows by name, with the probabilities that it stands for."""
        names = self.class_names or self.steps
        values = np.eye(len(names)) if self.class_names else as_columns(np.array(list(self.steps.values())))
        return dict(zip(names, values, strict=True))

    def answers_column(self, title: str, rows: Array) -> dict[str, list[str]]:
        """A column with each of these rows' single answers, or no column if those are not known."""
        return {title: self.panel.in_words(self.cases[rows])} if self.panel else {}

    # For scoring only

    @property
    def has_truth(self) -> bool:
        return not np.isnan(self.truth).all()

    @property
    def true_labels(self) -> Array:
        """The true classes in the form of labels."""
        return self.as_labels(one_hot(self.truth, self.probabilities.shape[1]))

    @property
    def true_answers(self) -> Array | None:
        """For each row and answer, whether it is the true class, or NaN. None unless each answer is one class."""
        values = np.array(list(self.choices.values()))
        if not (self.has_truth and np.isin(values, (0, 1)).all()):
            return None
        return np.asarray(one_hot(self.truth, self.probabilities.shape[1]) @ values.T)

    @property
    def outcomes(self) -> Array:
        """How each row ended, as far as is known, as `points`."""
        return self.points

    @property
    def row_classes(self) -> Array:
        """The number of each row's true class if any are known, or else of its likeliest, or NaN."""
        return self.truth if self.has_truth else np.where(self.labelled, self.probabilities.argmax(axis=1), np.nan)

    def may_be_neighbours(self, other: "Targets") -> Array:
        """For each of these rows and each of the other's, whether a score may count them as neighbours.

        Rows that share a label, or a patient, end alike under any metric that merely recognises them.
        """
        return np.asarray((self.cv_groups[:, None] != other.cv_groups) & (self.subjects[:, None] != other.subjects))

    # By case. Each of these has one entry for each labelled case, in the order of their numbers.

    def case_labels(self) -> Array:
        return self.labels[self._first_of_each_case]

    def case_weights(self) -> Array:
        """How many people each label describes, which is how much its error counts."""
        return np.bincount(self._case_places, self.people[self.labelled]).astype(self.people.dtype)

    def by_case(self, values: Array) -> Array:
        """The mean of some values of the rows over each case's people."""
        places, people = self._case_places, self.people[self.labelled]
        sums = [np.bincount(places, people * own) for own in values[self.labelled].reshape(len(places), -1).T]
        return (np.column_stack(sums) / np.bincount(places, people)[:, None]).reshape(-1, *values.shape[1:])

    def errors(self, predictions: Array) -> pd.DataFrame:
        """Each case's `size` in people, `cv_group`, `label`, mean prediction `predicted`, and `residual`.

        Of several classes, `label` and `predicted` are for the one that is missed most, and `residual` is the gap.
        """
        label, predicted = self.by_case(self.labels), self.by_case(predictions)
        residual = as_points(label - predicted, self.ordered)
        if self.class_names:
            worst = np.arange(len(label)), np.abs(label - predicted).argmax(axis=1)
            label, predicted, residual = label[worst], predicted[worst], np.linalg.norm(residual, axis=1)
        first = self._first_of_each_case
        columns = {"size": self.case_weights(), "cv_group": self.cv_groups[first], "label": label}
        return pd.DataFrame(columns | {"predicted": predicted, "residual": residual}, self.cases[first])

    def surprise(self, errors: pd.DataFrame) -> pd.Series:
        """How far each case's label is from its prediction, on a scale that is fair between cases."""
        return errors["residual"].abs()

    @property
    def _case_places(self) -> Array:
        return np.unique(self.cases[self.labelled], return_inverse=True)[1]

    @property
    def _first_of_each_case(self) -> Array:
        rows = np.flatnonzero(self.labelled)
        return rows[np.unique(self.cases[rows], return_index=True)[1]]

    # Splitting

    def take(self, rows: Array) -> Self:
        return replace(self, **{name: values[rows] for name, values in self._arrays().items()})

    def joined(self, other: Self) -> Self:
        both: dict[str, Any] = {
            name: np.concatenate([values, getattr(other, name)]) for name, values in self._arrays().items()
        }
        return replace(self, **both)

    def kept_together(self, keys: Array) -> Self:
        """These targets, with the rows that share a key as one subject."""
        subjects = number_keys(keys)
        return replace(self, subjects=subjects, cv_groups=subjects)

    def numbered_in(self, order: Array) -> Self:
        """These targets, with subjects and CV groups numbered as they come in this order of the rows."""
        cv_groups = self.cv_groups if self.is_by_time else renumbered(self.cv_groups, order)
        return replace(self, subjects=renumbered(self.subjects, order), cv_groups=cv_groups)

    def after_split(self, rng: np.random.Generator, prefix: str) -> "Targets":
        """What a learner is given, once these rows are one side of a split. `prefix` starts any new group's name."""
        return self

    def as_copies(self, copies: Array) -> Self:
        """These targets as drawn with replacement: each drawn copy of a CV group is independent of the others."""
        return replace(self, cv_groups=copies)

    def _arrays(self) -> dict[str, Any]:
        return {name: values for name, values in vars(self).items() if isinstance(values, np.ndarray)}

    # Changing the labels

    def with_labels(self, labels: Array) -> Self:
        return replace(self, probabilities=as_columns(labels))

    def with_noisy_labels(self, labels: Array) -> Self:
        return self.with_labels(labels)

    def without_labels(self, rows: Array) -> Self:
        labels = np.where(by_row(rows, self.labels), np.nan, self.labels)
        return replace(self.with_labels(labels), truth=np.where(rows, np.nan, self.truth))

    def padded(self, count: int) -> Self:
        """These targets, followed by this many unlabelled rows."""
        longer = self.take(np.pad(np.arange(len(self)), (0, count)))
        return longer.without_labels(np.arange(len(longer)) >= len(self))

    # Fitting

    def learner_parameters(self) -> dict[str, Any]:
        """What a learner that has such a parameter should be told."""
        return {"ordered": True} if self.ordered else {}

    def fit_arguments(self) -> dict[str, Any]:
        """What a learner's `fit` takes beside X and y."""
        return {"sample_weight": self.votes}

    def predictor_arguments(self) -> dict[str, Any]:
        """What a kernel smoother's `fit` takes beside X and y."""
        return {"weights": self.votes}

    # In words

    def case_names(self, ids: Array) -> Array:
        """The name of each row's case, given the rows' ids."""
        return ids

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


def number_keys(keys: Array) -> Array:
    """Equal keys get one number, and each missing key a number of its own."""
    codes = pd.factorize(keys)[0]
    return np.where(codes >= 0, codes, len(keys) + np.arange(len(keys)))


def renumbered(numbers: Array, order: Array) -> Array:
    """The numbers anew from 0, as they first come in this order. A negative one, which is none, stays."""
    found = np.empty_like(numbers)
    found[order] = pd.factorize(numbers[order])[0]
    return np.where(numbers < 0, numbers, found)
