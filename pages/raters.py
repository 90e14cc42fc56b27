"""How far the raters agree, and how each one errs."""

import streamlit as st

from pages.parts.common.settings import Bound, kept
from pages.parts.common.text_table import text_table
from pages.parts.common.waiting import finished
from pages.parts.common.widgets import answer, header, next_step, open_tab
from pages.parts.raters import sections
from pages.parts.state.visitors import workspace
from probml_core.raters.review import Review, simulated_panel
from probml_core.tables.faces import NO_FACES

space = workspace()
bare = space.answers_without_features
header("Raters", space, space.draft.table if bare else None)
targets, ids = bare or (space.dataset.targets, space.dataset.ids)
top = st.container()

panel, is_simulated = targets.panel, False
with st.container(horizontal=True, gap="large"):
    if panel and not bare:
        setting = Bound(
            "positions", not panel.are_people, lambda on: space.amend(rater_positions=on, rater_model=False)
        )
        help = "As when the first column is whoever read the case first."
        setting.show(st.checkbox, "The raters are only positions, and not people", help=help)
    if not (panel and panel.are_people):
        is_simulated = kept(space, f"simulated panel {space.revision}", False).show(st.toggle, "Show a simulated panel")

if not (panel or is_simulated):
    with top:
        answer("This table does not say who gave which answer.")
        st.write(
            "A simulated panel on its rows shows what this page could tell you, with a column or a row for each rater."
        )
    next_step("data", "choose raters' answers as the label")
    st.stop()


def review(_: object) -> Review:
    if panel and not is_simulated:
        return Review.of(panel, targets.cv_groups, targets.true_answers)
    made_up, true_answers = simulated_panel(targets.labels, targets.class_names)
    return Review.of(made_up, None, true_answers)


job = space.result("raters", "Weighing the answers", review, (targets, is_simulated), is_clean=True)
with top:
    if not finished(job, "raters"):
        st.stop()
    found: Review = job.result
    if is_simulated:
        st.warning(
            "These raters are simulated from the labels. They say nothing of real ones.", icon=":material/science:"
        )
    answer(found.headline)
    if space.conditions.noise:
        st.caption("These figures are of the answers without noise. The noise is added to a copy, for training.")
    if not found.agreement.empty:
        figures = found.agreement.map("{:z.3f}".format)
        intervals = (figures["low"] + " to " + figures["high"]).replace("nan to nan", "")
        table = figures[["value"]].assign(interval=intervals).reset_index()
        with st.container(width=640):
            text_table(table.set_axis(["Coefficient", "Value", "95% interval"], axis=1))
        st.caption(
            "1 is full agreement and 0 is chance. The intervals come from resampling cases, or those kept together."
        )

views = {
    "Disputed cases": lambda: sections.show_disputed(
        ids, space.dataset.faces if ids is space.dataset.ids else NO_FACES, found
    )
}
if found.raters.empty:
    st.caption(" ".join(found.caveats))
else:
    views = {
        "Each rater": lambda: sections.show_each_rater(space, found),
        "Pairs": lambda: sections.show_pairs(found),
    } | views
    if not (is_simulated or bare):
        views["Labels and what-ifs"] = lambda: sections.show_labels(space)
name, tab = open_tab(space, f"raters {len(views)}", list(views))
with tab:
    views[name]()
