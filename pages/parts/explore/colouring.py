"""What a map's colours stand for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from pages.parts.common.settings import kept
from pages.parts.state.workspace import Workspace
from probml_core.arrays import Array
from probml_core.explorer.map_data import MAX_POINTS
from probml_core.figures.maps import Dots, as_classes
from probml_core.inspection.case_book import title_of
from probml_core.inspection.maps import rows_to_plot
from probml_core.labels.naming import Naming
from probml_core.labels.targets import Targets
from probml_core.raters.agreement import disagreement
from probml_core.studies.run import Run
from probml_core.tables.column import Column

PREDICTED, DISAGREEMENT, TRUTH = "Predicted", "Raters' disagreement", "True class"


def label_dots(run: Run) -> Dots:
    return _plain(run).of_labels(label_title(run), run.split.all_labels(), run.split.dataset.naming)


def _plain(run: Run) -> Dots:
    dataset = run.split.dataset
    return Dots(rows_to_plot(len(dataset.labels), MAX_POINTS), dataset.ids, run.split.held_out)


def label_title(run: Run) -> str:
    dataset = run.split.dataset
    return title_of(dataset.naming, dataset.targets) + noise_mark(run)


def noise_mark(run: Run) -> str:
    return " (noisy in training rows)" if (noise := run.conditions.noise) and not noise.changes_features else ""


def choose_dots(space: Workspace, run: Run) -> Dots:
    split, dataset = run.split, run.split.dataset
    targets, naming = dataset.targets, dataset.naming
    plain, label = _plain(run), label_title(run)

    def predictions() -> Array:
        return space.remember("predicted colours", run, lambda: run.predictor.predict(split.all_features()))

    def coloured(name: str, values: pd.Series) -> Dots:
        return replace(plain, colour_name=name, colours=values)

    def of_one_class(name: str, place: int) -> Dots:
        shares = (split.all_labels() if targets.labels_each_row else predictions())[:, place]
        return plain.of_labels(name, shares, Naming("100%", "0%"))

    def of_column(column: Column) -> Dots:
        is_number = column.kind == "number" and column.n_distinct > 2
        return coloured(column.name, pd.Series(column.values) if is_number else column.as_categorical())

    sources: dict[str, Callable[[], Dots]] = {
        label: partial(label_dots, run),
        PREDICTED: lambda: plain.of_labels(PREDICTED, predictions(), naming),
    }
    if targets.labels_each_row and (targets.panel or targets.votes is not None):
        sources[DISAGREEMENT] = lambda: coloured("Gap between two raters (0 to 1)", pd.Series(_disagreement(targets)))
    for place, each in enumerate(targets.class_names):
        name = f"Share of {each}{noise_mark(run)}" if targets.labels_each_row else f"Predicted share of {each}"
        sources[name] = partial(of_one_class, name, place)
    if targets.has_truth:
        sources[TRUTH] = lambda: coloured(TRUTH, as_classes(targets.truth, naming))
    if not targets.labels_each_row:
        sources["Group"] = lambda: coloured("Group", pd.Series(split.case_names()))
    columns = (column for column in dataset.table.columns.values() if column.kind != "empty")
    sources |= {f"column {column.name}": partial(of_column, column) for column in columns}
    start = label
    if not targets.labels_each_row:
        # A group's share says little of any one row, so something about the row itself comes first.
        start = TRUTH if targets.has_truth else PREDICTED
    choice = kept(space, f"colour {space.revision} {label}", start, sources).show(
        st.selectbox,
        "Colour by",
        sources,
        format_func=lambda name: f"Colour: {name}",
        label_visibility="collapsed",
        width=230,
    )
    return space.remember("colours", (run if choice.startswith(PREDICTED) else split, choice), sources[choice])


def _disagreement(targets: Targets) -> Array:
    """The mean gap between two of a case's answers, from 0 to 1."""
    if targets.panel:
        return disagreement(targets.panel)[targets.cases]
    votes = np.where(np.asarray(targets.votes) > 1, np.asarray(targets.votes), np.nan)
    return np.asarray((1 - np.sum(targets.probabilities**2, axis=1)) * votes / (votes - 1))
