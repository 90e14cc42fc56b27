"""Whether the teaching helps, and how the experts differ."""

import pandas as pd
import streamlit as st

from pages.parts.common.charts import plot
from pages.parts.common.markdown import sentence
from pages.parts.common.text_table import text_table
from pages.parts.common.waiting import current_run, finished, is_judged
from pages.parts.common.widgets import answer, show_short_verdict
from pages.parts.state.workspace import Workspace
from pages.parts.teach.labelling import current_chooser
from probml_core.figures.explain import importance_shift
from probml_core.figures.raters import share_heat_map
from probml_core.teaching import cases, pairs
from probml_core.teaching.change import before_and_after
from probml_core.wording import counted

NEEDS_A_METRIC = "Learn a metric, to see what the answers about pairs do to it."
MAX_SHOWN_COLUMNS = 12


def show_effects(space: Workspace) -> None:
    if not (space.feedback.pairs or space.feedback.votes):
        answer("Give some answers first.")
        st.write("This then shows how well each was predicted before it was given, and the held-out scores.")
    if space.feedback.pairs:
        _of_pairs(space)
    if space.feedback.votes:
        _of_labels(space)


def _of_pairs(space: Workspace) -> None:
    given = space.feedback.pairs
    st.subheader(f"{counted(len(given), 'pair')} judged", anchor=False)
    if (run := current_run(space, NEEDS_A_METRIC)) is None:
        return
    teacher = space.teacher(run)
    words, figure = st.columns(2, gap="large")
    with words:
        answer(pairs.describe_forecasts(teacher.forecasts(given)))
        st.caption("It asks about the pairs that it is least sure of, so on those even a good metric is often wrong.")
        if is_judged(space, run):
            text_table(before_and_after(run.advice))
            show_short_verdict(run)
            st.caption(
                "On the held-out rows that no answer is about, as for the verdict. These scores follow the "
                "labels, so they fall where your idea of alike is another. Predictions do not change."
            )
    with figure:
        shares = teacher.shares(given)
        st.write(sentence(pairs.describe_shift(shares)))
        shift = dict(pairs.with_the_rest(shares).rename(columns=str.capitalize).items())
        plot(importance_shift(shift, "Share of the distance"), "Each column before and after")


def _of_labels(space: Workspace) -> None:
    votes = space.feedback.votes
    st.subheader(f"{counted(len(votes), 'label')} given", anchor=False)
    if (chooser := current_chooser(space)) is None:
        return
    with st.columns(2, gap="large")[0]:
        answer(cases.describe_forecasts(chooser.forecasts(votes)))
        job = space.job(
            "votes held out", "Scoring the held-out rows", lambda _: chooser.held_out(votes), (chooser, votes)
        )
        if not finished(job, "votes held out"):
            return
        if job.result is None:
            st.caption("The table came without labels, so there is no before. Train gives the held-out scores now.")
        else:
            text_table(job.result)
            st.caption("Of ProfileML without noise, on held-out rows that stay the same as labels are added.")


def show_experts(space: Workspace) -> None:
    given = space.feedback.pairs
    if len({pair.expert for pair in given if pair.alike is not None}) < 2:
        answer("This compares experts once two of them have judged pairs.")
        st.write(
            "Each types their name above before answering, or you upload their answers. One metric pools them all."
        )
        return
    if (run := current_run(space, NEEDS_A_METRIC)) is None:
        return
    teacher = space.teacher(run)
    own = space.remember("experts", (teacher, given), lambda: teacher.shares_by_expert(given))
    answer(sentence(pairs.describe_experts(own, given)))
    counts = pd.Series([pair.expert for pair in given]).value_counts()
    named = own.rename(columns=lambda name: f"{name or 'No name'} ({counts[name]})")
    table = pairs.with_the_rest(teacher.shares(given).set_axis(["Untaught", "All, pooled"], axis=1).join(named))
    top = table.loc[table.max(axis=1).nlargest(MAX_SHOWN_COLUMNS).index]
    with st.columns([2, 1])[0]:
        plot(share_heat_map(top, "Whose answers, and how many", "Column"), "Each expert's column weights")
    st.caption(
        "Each column's own share of the distance, beside the combinations learned from the labels. The pooled "
        "metric is the one in use. Where the experts disagree, it is the mean of theirs, by their numbers of answers."
    )
