"""The rows before and after learning."""

import pandas as pd
import streamlit as st

from pages.parts.visitors import workspace
from pages.parts.widgets import answer, current_run, download_csv, header, plot
from probml_core.figures.maps import Dots, axis_titles, row_map, rows_to_plot
from probml_core.studies.maps import flatten

space = workspace()
header("Explore", space)
run = current_run(space, "Learn the metric to see which rows it calls alike.")
if run is None:
    st.stop()
X, labels = run.trial.for_all_rows("X"), run.trial.for_all_rows("labels")
dots = Dots(rows_to_plot(len(X)), run.trial.dataset.ids, run.trial.held_out, "Label", pd.Series(labels), True)
answer("The learned metric moves rows with like labels together.")
for place, metric in zip(st.columns(2), (run.euclidean, run.learner), strict=True):
    with place:
        flat = flatten(metric.transform(X), labels)
        plot(row_map(flat.points, dots, axis_titles(flat.kept)), "Map")
download_csv("Download", "embedding.csv", lambda: pd.DataFrame(run.learner.transform(X)))
