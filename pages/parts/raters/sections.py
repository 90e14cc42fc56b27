"""Each rater, pairs of raters, disputed cases, and what to make the labels of."""

import pandas as pd
import streamlit as st

from pages.parts.common.cases import show_cases
from pages.parts.common.charts import plot
from pages.parts.common.markdown import sentence
from pages.parts.common.settings import Bound, kept
from pages.parts.common.waiting import finished
from pages.parts.common.widgets import choose_class, download_csv, next_step, show_error
from pages.parts.state.workspace import Workspace
from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.figures.raters import accuracy_plot, share_heat_map
from probml_core.inspection.exports import with_faces
from probml_core.inspection.summary import describe_changes
from probml_core.raters.agreement import MIN_SHARED_ITEMS
from probml_core.raters.labels import own_panel, recommend
from probml_core.raters.review import MIN_OF_A_CLASS, Review
from probml_core.studies.noise import Noise, blaming, label_changes
from probml_core.tables.faces import Faces
from probml_core.wording import quoted

MAX_PLOTTED = 20
MAX_DISPUTED = 200


def show_each_rater(space: Workspace, review: Review) -> None:
    raters = review.raters
    told = raters.dropna(subset="accuracy")
    left, right = st.columns(2, gap="large")
    with left:
        if len(told):
            plot(
                accuracy_plot(told.loc[told.index.isin(told["answers"].nlargest(MAX_PLOTTED).index)]),
                "Each rater's accuracy",
            )
        caveats = review.caveats
        if len(told) > MAX_PLOTTED:
            caveats.append(f"The {MAX_PLOTTED} busiest are drawn.")
        st.caption(" ".join(caveats))
    with right:
        if len(told):
            name = kept(space, "rater", told.index[0], told.index).show(st.selectbox, "The confusions of", told.index)
            plot(share_heat_map(review.confusions.loc[name], "Their answer", "Estimated class"), "Their confusions")
            st.caption(f"A row has their answers on one class, and is blank with under {MIN_OF_A_CLASS} cases.")
    table = raters.reset_index().rename(columns=lambda name: name if " " in name else name.replace("_", " "))
    st.dataframe(table.round(2), hide_index=True, placeholder="", alt="A row for each rater")
    download_csv("Download the raters", "raters.csv", raters.reset_index)


def show_pairs(review: Review) -> None:
    if review.pairs.empty:
        st.write(f"No two raters have {MIN_SHARED_ITEMS} cases in common.")
        return
    busiest = [name for name in review.raters.index if name in review.panel.raters[:MAX_PLOTTED]]
    one_way = review.pairs.pivot(index="rater", columns="other", values="agree").reindex(index=busiest, columns=busiest)
    st.write(f"How often two raters give the same answer. It is blank with under {MIN_SHARED_ITEMS} cases in common.")
    plot(share_heat_map(one_way.fillna(one_way.T), "Rater", "Rater"), "Agreement between pairs of raters")
    download_csv("Download all pairs", "pairs.csv", lambda: review.pairs)


def show_disputed(ids: Array, faces: Faces, review: Review) -> None:
    gap = "how far apart two of a case's ratings are" if review.panel.ordered else "how often two answers differ"
    st.write(f"The cases on which the raters disagree most. Disagreement is {gap}, from 0 to 1.")
    shown = review.disputed(ids, MAX_DISPUTED).round(2).rename(columns=str.capitalize)
    show_cases(with_faces(shown, faces.drawn(shown.index)), "The most disputed cases")

    def every() -> pd.DataFrame:
        table = review.disputed(ids, len(ids))
        return with_faces(table, faces.written(table.index.to_numpy()))

    download_csv("Download all disputed cases", "disputed.csv", every)


def show_labels(space: Workspace) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("What to train on", anchor=False)
        setting = Bound("rater model", space.dataset.setup.rater_model, lambda is_on: space.amend(rater_model=is_on))
        captions = ["Every rater counts the same.", "Raters are weighed by how they err, with help from the features."]
        names = {False: "Vote shares", True: "The model's probabilities"}
        setting.show(st.radio, "Training labels", names, format_func=names.__getitem__, captions=captions)
        rows = space.clean_split.train
        job = space.result(
            "recommend", "Trying both", lambda _: recommend(own_panel(rows.targets), rows.X), None, is_clean=True
        )
        if finished(job, "recommend"):
            st.info(str(job.result), icon=":material/lightbulb:")
        st.caption("The model sees the training rows alone. Held-out labels are always vote shares.")
    with right:
        _show_what_if(space)


def _show_what_if(space: Workspace) -> None:
    st.subheader("What if", anchor=False)
    raters, ways = space.dataset.targets.raters, ("One rater is left out", "Only the best are kept")
    if (
        kept(space, "what if", ways[0]).show(st.radio, "What if", ways, horizontal=True, label_visibility="collapsed")
        == ways[0]
    ):
        noise = Noise(
            "without_rater",
            1.0,
            named=(kept(space, "left out", raters[0], raters).show(st.selectbox, "Leave out", raters),),
        )
    else:
        setting = kept(space, "raters kept", (len(raters) + 1) // 2, range(1, len(raters) + 1))
        noise = Noise("best_raters", setting.show(st.number_input, "Raters to keep", 1, len(raters)))
    clean, shown = space.clean_split, choose_class(space, "Class to follow")

    def changes() -> pd.DataFrame:
        with blaming(noise):
            return label_changes(clean.train, noise.apply(clean).train, of_class=shown)

    try:
        moved = describe_changes(space.remember("what if", (clean, noise, shown), changes), 0.5)
    except InputError as error:
        show_error(error)
        return
    st.write(
        sentence(
            "".join(f"For {quoted(name)}: " for name in clean.dataset.targets.class_names[shown : shown + 1]) + moved
        )
    )
    is_on = space.conditions.noise == noise
    Bound("what-if on", is_on, lambda on: space.choose_noise(noise, is_on=on)).show(
        st.toggle, "Train with this what-if"
    )
    if is_on:
        next_step("train", "see what it does to the metric")
    elif space.conditions.noise:
        st.caption(sentence(f"Another is on now: {space.conditions.noise}. This one would replace it."))
