"""Small maps, and the Compare page's gallery of them."""

from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from pages.parts.common.charts import plot
from pages.parts.common.waiting import finished
from pages.parts.state.jobs import Job, each_of
from pages.parts.state.workspace import Workspace
from probml_core.arrays import Array
from probml_core.figures.maps import Dots, as_classes, row_map
from probml_core.inspection.gallery import gallery
from probml_core.methods import METHODS
from probml_core.studies.runner import tidy
from probml_core.studies.study import Study
from probml_core.tables.dataset import Dataset

PER_ROW = 3


def small_map(dataset: Dataset, rows: Array, points: Array, title: str, **layout: Any) -> None:
    """Coloured by the clean label, or with shares by the true class where it is known."""
    targets = dataset.targets
    dots = Dots(np.arange(len(rows)), dataset.ids[rows], np.zeros(len(rows), bool))
    if not targets.labels_each_row and targets.has_truth:
        dots = replace(dots, colour_name="True class", colours=as_classes(targets.truth[rows], dataset.naming))
    else:
        dots = dots.of_labels(dataset.naming.title, dataset.labels[rows], dataset.naming)
    st.markdown(f"**{title}**")
    plot(row_map(points, dots, ("First axis", "Second axis"), 280).update_layout(**layout), f"Map: {title}")


def show_gallery(space: Workspace, study: Study, comparison: Job) -> None:
    dataset, results = space.dataset, tidy(comparison.updates)
    st.subheader("The same held-out rows under each method", anchor=False)
    pictures = each_of(lambda: gallery(dataset, study, results), len(study.methods))
    job = space.result("gallery", "Drawing the maps", pictures, comparison)
    if not finished(job, "gallery"):
        return
    for start in range(0, len(job.updates), PER_ROW):
        for place, picture in zip(st.columns(PER_ROW), job.updates[start : start + PER_ROW], strict=False):
            with place:
                small_map(dataset, picture.rows, picture.points, METHODS[picture.method].title)
    for name in study.methods:
        if not METHODS[name].has_map:
            st.caption(f"{METHODS[name].title} gives distances only, so it has no map.")
