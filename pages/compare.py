"""The methods side by side, on the same splits."""

import streamlit as st

from pages.parts.common.settings import kept
from pages.parts.common.waiting import show_stale
from pages.parts.common.widgets import answer, header, page_file
from pages.parts.state.visitors import workspace
from pages.parts.studies.gallery import show_gallery
from pages.parts.studies.study_view import choose_methods, choose_repeats, is_complete, run_buttons, show_study
from probml_core.methods import METHODS
from probml_core.studies import designs, findings
from probml_core.studies.plan import Training
from probml_core.studies.runner import tidy

space = workspace()
header("Compare", space)
settings, view = st.columns([1, 3], gap="large")
targets, conditions, seen = space.dataset.targets, space.conditions, space.clean_split.train.labelled()

with settings:
    methods = choose_methods(space, designs.suiting(designs.COMPARED_BY_DEFAULT, targets), targets, "compare")
    sizes, usual = designs.training_sizes(seen)
    picked = kept(space, f"sizes {sizes}", usual).show(
        st.pills,
        "Training rows",
        sizes,
        selection_mode="multi",
        wrap=True,
        format_func=lambda size: "All" if size == len(seen) else str(size),
    )
    repeats = choose_repeats(space, 5, "compare")
    study = designs.comparison(methods, picked, len(seen), repeats, conditions) if picked else None
    if targets.class_names:
        st.caption("Methods that take only one class against the rest are not offered.")
    running = run_buttons(space, study, "comparison", "Compare")

found = space.study("comparison")
if found is None:
    with view:
        answer("Press Compare to rank the methods on this table.")
        st.write(
            "Every method gets the same splits, and is scored on rows that it never saw. You get a learning curve, "
            "a ranking that says how much each method was tuned, and each one's map of the same rows."
        )
        show_stale(space.jobs.get("comparison"))
    st.stop()
last, job = found


def under_ranking(score: str) -> str:
    favour = " Triplet agreement is what InML trains for, so look at the outcome and the resemblance too."
    return (
        f"With {last.scenarios[-1].train_size or 'all'} training rows. Methods differ in how many settings tuning "
        "tries, and fit times include that. Euclidean distance is compared split by split, so a gap can be clear "
        f"where intervals overlap.{favour if score == 'triplet_agreement' else ''}"
    )


with view:
    show_study(space, last, job, running, under_ranking)

if not running:
    with settings:
        st.divider()
        results = tidy(job.updates)
        scores = findings.available_scores(last, results)
        best_first = findings.ranking(results, scores[0], last.scenarios[-1].train_size)["method"] if scores else []
        usable = [name for name in dict.fromkeys([*best_first, *last.methods]) if METHODS[name].maps_new_rows]
        name = st.selectbox("Take one further", usable, format_func=lambda name: METHODS[name].title)
        if st.button("Use it in Explore", icon=":material/scatter_plot:"):
            space.start_training(Training(name, seed=conditions.seed))
            st.switch_page(page_file("explore"))
    if is_complete(last, job):
        show_gallery(space, last, job)
