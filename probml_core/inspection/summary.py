"""A split in plain sentences."""

import numpy as np
import pandas as pd

from probml_core.arrays import Array
from probml_core.evaluation.split import Split
from probml_core.raters.agreement import agreement, agreement_of_counts
from probml_core.raters.review import describe_agreement
from probml_core.tables.dataset import Dataset
from probml_core.tables.totals import CATEGORY
from probml_core.wording import counted, quoted


def label_values(split: Split) -> Array:
    """One label for each labelled row, or for each group, on both sides."""
    return np.concatenate([split.train.targets.case_labels(), split.test.targets.case_labels()])


def describe_data(split: Split) -> str:
    dataset, n_labels = split.dataset, len(label_values(split))
    if dataset.targets.is_counted:
        people = (
            f"{dataset.targets.case_weights().sum():,.0f} people in {len(dataset.table[CATEGORY].levels)} categories"
        )
        return f"{counted(n_labels, 'precinct')} with {people}, and each precinct's count for each party."
    opening = f"{counted(len(dataset.labels), 'case')} with {counted(len(split.columns), 'feature')}"
    cases = "each" if n_labels == len(dataset.labels) else f"each of {counted(n_labels, dataset.targets.case)}"
    naming = dataset.naming
    if naming.is_unordered:
        return f"{opening}, and for {cases} the shares of {len(naming.classes)} classes."
    return f"{opening}, and for {cases} {'its' if naming.is_on_a_scale else 'the share'} {quoted(naming.name)}."


def describe_split(split: Split) -> str:
    judged = f", and is judged on {split.test.targets.describe_size()} that it never sees"
    if split.is_small or not split.has_enough_held_out:
        judged = f". So few are left that all {split.dataset.targets.case}s take turns to judge it"
    return f"The metric learns from {split.train.targets.describe_size()}{judged}. {split.dataset.describe_split()}"


def describe_raters(dataset: Dataset) -> str:
    """How far the raters agree, by their single answers or else by the counts of votes."""
    targets = dataset.targets
    if panel := targets.panel:
        return describe_agreement(panel, agreement(panel, targets.cv_groups))
    if targets.votes is None:
        return ""
    figures = agreement_of_counts(np.nan_to_num(targets.probabilities * targets.votes[:, None]).round())
    if figures.empty:
        return ""
    counted_as = (
        "their classes" if targets.class_names else "positive against negative, after any cut of a longer scale"
    )
    return f"On {counted_as}, the raters' Krippendorff's alpha is {figures['value'].iloc[0]:z.2f}."


def describe_changes(changes: pd.DataFrame, threshold: float) -> str:
    """What noise did to the labels, from the table that `label_changes` gives."""
    moved = (changes["after"] - changes["before"]).abs().mean()
    if lost := int(changes["after"].isna().sum()):
        rest = f" On average the others move by {moved:.2f}." if moved > 0 else ""
        return f"{lost:,} of {len(changes):,} training labels go missing.{rest}"
    crossed = f"{changes['crossed'].sum():,} of {len(changes):,}"
    return f"{crossed} training labels cross {threshold:g}. On average a label moves by {moved:.2f}."
