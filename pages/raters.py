"""How far the raters agree, who is off, why they disagree, and how many the next batch needs."""

import streamlit as st

from pages.parts.common.markdown import sentence
from pages.parts.common.sections import show_section
from pages.parts.common.settings import kept
from pages.parts.common.waiting import finished
from pages.parts.common.widgets import answer, header, next_step, open_tab, show_error
from pages.parts.raters import choices, sections
from pages.parts.state.visitors import workspace
from probml_core.raters.review import Review, simulated_panel
from probml_core.report.raters import why_section
from probml_core.wording import listed, quoted

space = workspace()
bare, dataset = space.answers_without_features, space.dataset
header("Raters", space, space.draft.table if bare else None)
cases, setup = (bare, space.draft.setup) if bare else (dataset, dataset.recipe.setup)
top = st.container()

is_simulated = not (cases.targets.panel or dataset.votes)
if is_simulated:
    wanted = kept(space, f"simulated panel {space.revision}", False)
    if not (dataset.targets.labelled.any() and wanted.show(st.toggle, "Show a simulated panel")):
        with top:
            answer("This table does not say who gave which answer.")
            st.write("That takes a column or a row for each rater, or labels that experts give on the Teach page.")
        next_step("data", "choose raters' answers as the label")
        st.stop()


def make_review(_: object) -> Review | None:
    if is_simulated:
        made_up, true_answers = simulated_panel(dataset.targets.labels, dataset.targets.class_names)
        return Review.of(made_up, None, true_answers)
    return Review.of_targets(bare.targets) if bare else Review.of_dataset(dataset)


job = space.job("raters", "Weighing the answers", make_review, bare or dataset.recipe)
with top:
    if not finished(job, "raters"):
        st.stop()
    review: Review = job.result
    if is_simulated:
        warning = "These raters are simulated from the labels. They say nothing of real ones."
        st.warning(warning, icon=":material/science:")
    answer(review.headline)
    sections.show_findings(space, review)
    about = [f"This is without {listed(setup.without_rater)}."] if setup.without_rater else []
    if bare:
        about.append(f"This table has no features yet, so Save project still holds {quoted(dataset.table.name)}.")
    elif dataset.votes:
        about.append(
            f"Experts' labels from the Teach page {'count too' if dataset.targets.panel else 'are the answers'}."
        )
    if space.conditions.noise:
        about.append("These figures are of the answers without noise. The noise is added to a copy, for training.")
    if about:
        st.caption(sentence(" ".join(about)))
    if refusal := st.session_state.pop(choices.REFUSAL, None):
        show_error(refusal)


def who_is_off() -> None:
    if cases.targets.panel:
        choices.choose_raters(space, setup, review)
    sections.show_each_rater(space, review)


views = {
    "Disputed cases": lambda: sections.show_disputed(space, review, cases, can_open=not bare),
    "Who is off": who_is_off,
    "Why they disagree": lambda: show_section(why_section(review), answered=True),
    "How many raters": lambda: sections.show_how_many(space, review, cases),
    "Agreement": lambda: sections.show_agreement(review),
    "Training labels": lambda: choices.choose_labels(space, review),
}
name, tab = open_tab(space, "raters", list(views))
with tab:
    views[name]()
