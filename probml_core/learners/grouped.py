"""What the learners from group shares have in common."""

from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from probml_core.arrays import Array
from probml_core.fitted.metric import MAPPED
from probml_core.labels.arrays import is_known
from probml_core.learners import checks
from probml_core.learners.base import IterativeMetric
from probml_core.learners.smoother import KernelSmoother


class GroupedRows(NamedTuple):
    """The labelled rows, with groups numbered from 0.

    `shares` and `whole` have one entry for each group. A group is `whole` if its share counts exactly these rows.
    `labelled` marks them among all the rows of X.
    """

    features: Array
    groups: Array
    shares: Array
    whole: Array
    labelled: Array
    unlabelled_features: Array
    counts: Array


class GroupMetric(IterativeMetric):
    """A metric learned from one share a group."""

    # A search would otherwise keep `groups` for its splitter and never pass it on.
    __metadata_request__fit: ClassVar = {"groups": True}
    __metadata_request__score: ClassVar = {"groups": True}

    shares: str

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> float:
        """Minus the mean squared error in predicting each of these groups' shares from the others.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
        y : array-like of shape (n_rows,) or (n_rows, n_classes)
            The share of each row's group, or NaN for no label.
        groups : array-like of shape (n_rows,)
            Each row's group.
        sample_weight : array-like of shape (n_rows,), optional

        Returns
        -------
        float
            At most 0. Higher is better.
        """
        mapped = np.asarray(self.transform(X))
        labels = checks.check_probabilities(y, len(mapped), several=True)
        codes = checks.check_groups(groups, labels)
        weights = checks.check_weights(sample_weight, len(mapped))
        return -KernelSmoother.fit(MAPPED, mapped, labels, codes, weights).error

    def _grouped_rows(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None, counts: ArrayLike | None = None
    ) -> GroupedRows:
        checks.check_choice("shares", self.shares, ("exact", "population"))
        features = checks.check_features(self, X, reset=True)
        labels = checks.check_probabilities(y, len(features), several=True)
        codes = checks.check_groups(groups, labels)
        people = checks.check_weights(counts, len(features), "counts")
        labelled = is_known(labels) & (people > 0)
        checks.check_labels_vary(labels[labelled])
        kept, first, renumbered = np.unique(codes[labelled], return_index=True, return_inverse=True)
        # The share of a group that has lost rows no longer counts the rows that are left.
        whole = ~np.isin(kept, codes[~is_known(labels) & (people > 0)]) & (self.shares == "exact")
        return GroupedRows(
            features[labelled],
            renumbered,
            labels[labelled][first],
            whole,
            labelled,
            features[~labelled],
            people[labelled],
        )
