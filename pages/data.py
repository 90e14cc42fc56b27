"""Choose a table, its label and its features."""

import numpy as np
import streamlit as st

from pages.parts.common.charts import plot
from pages.parts.common.markdown import code, sentence
from pages.parts.common.rates import show_counted_rates
from pages.parts.common.uploads import table_upload
from pages.parts.common.widgets import (
    answer,
    download_csv,
    header,
    next_step,
    page_file,
    show_error,
    show_tab,
    show_warnings,
)
from pages.parts.data.setup_form import form_scope, note_form_shown, setup_form
from pages.parts.state.visitors import workspace
from probml_core.errors import InputError
from probml_core.figures.labels import label_histogram
from probml_core.inspection.summary import describe_data, describe_raters, describe_split, label_values
from probml_core.tables.faces import Faces
from probml_core.tables.samples import SAMPLES
from probml_core.wording import counted, listed

PREVIEW_ROWS, PREVIEW_COLUMNS = 200, 100

space = workspace()
scope = form_scope(space)
top = st.container()
settings, view = st.columns([2, 3], gap="large")

with settings:
    sources = ["A sample", "My own file"]
    undo_area = st.container(horizontal=True, vertical_alignment="bottom")
    source = undo_area.segmented_control(
        "Table",
        sources,
        default=sources[space.wants_own_file],
        required=True,
        key=f"source {scope}",
        width="stretch",
    )
    space.wants_own_file, revision = source == "My own file", space.revision
    ready = not space.wants_own_file
    if space.wants_own_file:
        second = None
        if table := table_upload(space, "main", "One row for each case"):
            with st.expander("Labels in a second table", "second" in space.uploads):
                second = table_upload(space, "second", "Each group's result, or each rater's answers")
                if second is None and "second" in space.uploads and (second := space.draft.second):
                    st.caption(f"Meanwhile, {code(second.name)} stays in use.")
            if (table, second) != (space.draft.table, space.draft.second):
                space.open_tables(table, second)
                if second and not space.draft.second:
                    st.session_state["second removed"] = second.name
            ready = True
    else:
        names = list(SAMPLES)
        start = names.index(space.draft.sample or names[0])
        name = st.selectbox("Sample", names, start, lambda name: SAMPLES[name].title, key=f"sample {revision}")
        st.caption(SAMPLES[name].description)
        if name != space.draft.sample:
            space.open_sample(name)
    if space.revision != revision:
        st.rerun()
    if removed := st.session_state.pop("second removed", None):
        st.toast(f"{code(removed)} went with the earlier table, so it is removed too.", duration="long")

    problem, is_reading = None, False
    if ready:
        try:
            with st.container() if space.wants_own_file else st.expander("Its set-up", key="set-up"):
                is_reading = not setup_form(space, scope, view.container())
        except InputError as error:
            problem = error
    note_form_shown(space)
    space.note_step()
    if space.can_undo:
        help = "Take back the last change on this page."
        undo_area.button("Undo", icon=":material/undo:", on_click=space.undo, help=help)

with top:
    header("Data", space)

with view:
    dataset = space.dataset
    split = None if dataset.lack_of_labels else space.clean_split
    if problem or is_reading or not ready:
        if problem and (sheet := space.answers_without_features):
            answer(f"{counted(len(sheet.ids), 'case')} with raters' answers.")
            next_step("raters", "see how far these raters agree, which needs no features")
            st.warning(f"No metric can be learned yet. {sentence(str(problem))}", icon=":material/warning:")
            if sheet.notes:
                st.info("  \n".join(map(sentence, sheet.notes)), icon=":material/info:")
        elif problem:
            show_error(problem)
        elif is_reading:
            st.write(f"The cases of {code(space.draft.table.name)} are not all read yet.")
        else:
            answer("Upload a table with one row for each case.")
            st.write(
                "CSV, Excel, JSON, SPSS, Stata or Parquet, as you saved it. ProbML proposes a label and features from "
                "the columns, for you to check. The file goes only to the computer that runs this app."
            )
        others = "pages other than Raters" if problem and space.answers_without_features else "other pages"
        st.caption(f"Until then, the {others} keep using {code(dataset.table.name)} as it was last set up.")
    elif split is None:
        features = counted(dataset.features.shape[1], "feature")
        answer(f"{counted(len(dataset.table), 'row')} with {features}, to be labelled.")
        st.write(sentence(f"{dataset.describe_label()} The features are {listed(dataset.features, 15)}."))
        if notes := [*dataset.left_out(), *dataset.notes]:
            st.info("  \n".join(map(sentence, notes)), icon=":material/info:")
        show_tab(space, "teach", "Label a case")
        next_step("teach", "label the first cases")
    else:
        if dataset.targets.is_counted:
            show_counted_rates(space)
            st.divider()
        answer(sentence(describe_data(split)))
        if not dataset.targets.is_counted and st.button(
            "Learn it, and show the map", type="primary", icon=":material/scatter_plot:"
        ):
            if space.run is None:
                space.start_training()
            st.switch_page(page_file("explore"))
        unit = "Cases" if dataset.targets.labels_each_row else "Groups"
        plot(label_histogram(label_values(split), dataset.naming, unit, 210), "Histogram of the labels")
        if space.conditions.noise:
            st.caption("This page shows the clean labels. The noise is added to a copy, for training.")
        with st.container() if space.wants_own_file else st.expander("How it is judged"):
            agreement = space.remember("agreement", dataset, lambda: describe_raters(dataset))
            st.write(sentence(describe_split(split)), agreement)
        if space.wants_own_file:
            roles = f"{dataset.describe_label()} The features are {listed(split.columns, 15)}."
            st.write(f"**Please check this set-up, which began as a guess.** {sentence(roles)}")
        show_warnings([*split.train.targets.warnings(), *split.warnings()])
        if left_out := dataset.left_out(split.screened):
            st.warning("  \n".join(map(sentence, left_out)), icon=":material/visibility_off:")
        if dataset.notes:
            show = st.warning if dataset.second and not dataset.targets.labelled.all() else st.info
            show("  \n".join(map(sentence, dataset.notes)), icon=":material/info:")
        if (unmatched := dataset.unmatched) is not None and len(unmatched):
            what = counted(len(unmatched), "unequal precinct" if dataset.targets.is_counted else "unmatched key")
            download_csv(f"Download {what}", "unmatched.csv", lambda: unmatched)
    if ready:
        shown = space.draft.table if problem or is_reading else dataset.table
        preview = shown.to_frame(PREVIEW_ROWS).iloc[:, :PREVIEW_COLUMNS]
        if split and not (problem or is_reading):
            # No column's name ends in a space, so this one is never taken.
            preview.insert(0, f"{dataset.naming.title} ", dataset.naming.in_short(split.all_labels()[:PREVIEW_ROWS]))
        st.caption(f"The first {len(preview)} of {len(shown):,} rows")
        pictures = [own for own in shown.columns.values() if own.pictures and own.name in preview][:1]
        if pictures:
            preview.insert(0, "Picture ", Faces(tuple(pictures)).thumbnails(np.arange(len(preview))))
        config = {"Picture ": st.column_config.ImageColumn()}
        st.dataframe(
            preview, height=240, column_config=config, hide_index=True, placeholder="", alt="The table's first rows"
        )
