"""What a map's colours stand for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from pages.parts.common.settings import kept
from pages.parts.state.workspace import Workspace
from probml_core.arrays import Array
from probml_core.figures.maps import Dots, as_classes
from probml_core.inspection.maps import rows_to_plot
from probml_core.studies.run import Run
from probml_core.tables.column import Column

MAX_POINTS = 4000


def label_dots(run: Run) -> Dots:
    return _plain(run).of_labels(_label_title(run), run.split.all_labels(), run.split.dataset.targets.class_names)


def _plain(run: Run) -> Dots:
    dataset = run.split.dataset
    return Dots(rows_to_plot(len(dataset.labels), MAX_POINTS), dataset.ids, run.split.held_out)


def _label_title(run: Run) -> str:
    targets = run.split.dataset.targets
    return ("Likeliest class" if targets.class_names else targets.title) + noise_mark(run)


def noise_mark(run: Run) -> str:
    return " (noisy in training rows)" if (noise := run.conditions.noise) and not noise.changes_features else ""


def choose_dots(space: Workspace, run: Run) -> Dots:
    split, dataset = run.split, run.split.dataset
    targets = dataset.targets
    plain, label = _plain(run), _label_title(run)
    predicted = "Predicted class" if targets.class_names else "Predicted probability"

    def predictions() -> Array:
        return space.remember("predicted colours", run, lambda: run.predictor.predict(split.all_features()))

    def of_one_class(name: str, place: int) -> Dots:
        return plain.of_labels(name, (split.all_labels() if targets.labels_each_row else predictions())[:, place], ())

    def of_column(column: Column) -> Dots:
        is_number = column.kind == "number" and column.n_distinct > 2
        values = pd.Series(column.values) if is_number else column.as_categorical()
        return replace(plain, colour_name=column.name, colours=values)

    sources: dict[str, Callable[[], Dots]] = {
        label: partial(label_dots, run),
        predicted: lambda: plain.of_labels(predicted, predictions(), targets.class_names),
    }
    for place, each in enumerate(targets.class_names):
        name = (
            f"Probability of {each}{noise_mark(run)}" if targets.labels_each_row else f"Predicted probability of {each}"
        )
        sources[name] = partial(of_one_class, name, place)
    if targets.has_truth:
        sources["True class"] = lambda: replace(
            plain, colour_name="True class", colours=as_classes(targets.truth, targets.class_names)
        )
    if not targets.labels_each_row:
        sources["Group"] = lambda: replace(plain, colour_name="Group", colours=pd.Series(split.case_names()))
    columns = (column for column in dataset.table.columns.values() if column.kind != "empty")
    sources |= {f"Column: {column.name}": partial(of_column, column) for column in columns}
    start = label
    if not targets.labels_each_row:
        # A group's share says little of any one row, so something about the row itself comes first.
        start = "True class" if targets.has_truth else predicted
    choice = kept(space, f"colour {space.revision} {label}", start, sources).show(st.selectbox, "Colour by", sources)
    return space.remember("colours", (run if choice.startswith("Predicted") else split, choice), sources[choice])
