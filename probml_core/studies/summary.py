"""A trial in plain sentences."""

import numpy as np

from probml_core.arrays import Array
from probml_core.studies.trial import Rows, Trial
from probml_core.tables.agreement import rater_agreement
from probml_core.tables.dataset import Dataset
from probml_core.wording import counted


def label_values(trial: Trial) -> Array:
    """One label for each labelled row, or for each group, on both sides."""
    return np.concatenate([trial.train.label_values(), trial.test.label_values()])


def describe_data(trial: Trial) -> str:
    dataset, n_labels = trial.dataset, len(label_values(trial))
    opening = f"{counted(len(dataset.labels), 'row')} with {counted(dataset.features.shape[1], 'feature')}"
    if dataset.has_shares:
        return f"{opening}, and a share for each of {counted(n_labels, 'group')}."
    return f"{opening}, and a probability for {'each' if dataset.labelled.all() else f'{n_labels:,} of them'}."


def describe_split(trial: Trial) -> str:
    def size(rows: Rows) -> str:
        in_rows = counted(len(rows.labelled()), "row")
        return in_rows if rows.groups is None else f"{counted(len(rows.label_values()), 'group')} ({in_rows})"

    return f"The metric learns from {size(trial.train)}, and is judged on {size(trial.test)} that it never sees."


def describe_raters(dataset: Dataset) -> str:
    agreement = None if dataset.votes is None else rater_agreement(dataset.labels, dataset.votes)
    if agreement is None:
        return ""
    return (
        f"Two raters of one row agree {agreement.pairwise:.0%} of the time (Krippendorff's alpha "
        f"{agreement.alpha:.2f}), and {agreement.unanimous:.0%} of rows are unanimous."
    )
