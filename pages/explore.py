"""The rows before and after learning."""

import streamlit as st

from pages.parts.colouring import choose_dots
from pages.parts.visitors import workspace
from pages.parts.widgets import answer, current_run, download_csv, header, plot
from probml_core.figures.maps import axis_titles, row_map
from probml_core.studies.exports import components_table, embedding_table
from probml_core.studies.maps import flatten

space = workspace()
header("Explore", space)
run = current_run(space, "Learn the metric to see which rows it calls alike.")
if run is None:
    st.stop()
X, labels = run.trial.for_all_rows("X"), run.trial.for_all_rows("labels")
answer(run.verdict.headline)
dots = choose_dots(space, run)
maps = {"Before": flatten(run.euclidean.transform(X), labels), "After": flatten(run.learner.transform(X), labels)}
for place, (title, flat) in zip(st.columns(2), maps.items(), strict=True):
    with place:
        st.markdown(f"**{title}**. The two axes keep {flat.kept.sum():.0%} of the distance.")
        plot(row_map(flat.points, dots, axis_titles(flat.kept)), f"Map {title}")
with st.container(horizontal=True):
    download_csv(
        "Download the embedding",
        "embedding.csv",
        lambda: embedding_table(run, run.learner.transform(X), maps["After"].points),
    )
    download_csv("Download M", "M.csv", lambda: components_table(run))
