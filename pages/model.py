"""Save the model, load one, score new rows, and check them as a batch."""

import streamlit as st

from pages.parts.common.cases import has_encoders
from pages.parts.common.markdown import code
from pages.parts.common.settings import kept
from pages.parts.common.uploads import table_upload
from pages.parts.common.waiting import current_run, refitted_model
from pages.parts.common.widgets import header, show_source
from pages.parts.model.batch import show_batch, show_scored
from pages.parts.model.files import describe_model, explorer_download, model_download, model_upload, report_download
from pages.parts.state.visitors import workspace
from probml_core.report import repeat

space = workspace()
header("Model", space)
left, right = st.columns(2, gap="large")
to_hand_over = right.container()

with left:
    sources = ["The current metric", "A saved model"]
    source = kept(space, "model", sources[0]).show(
        st.segmented_control, "Model", sources, required=True, width="stretch"
    )
    run = None
    if source == "A saved model":
        model = model_upload(space)
    else:
        run = current_run(space, "Learn the metric to save it, or to score new rows with it.", judged=True)
        model = refitted_model(space, run) if run else None
    if model:
        describe_model(model)
    if run:
        show_source(run)
    if model and run:
        model_download(space, model)

if model and run:
    with to_hand_over:
        st.subheader("Explorer", anchor=False)
        explorer_download(space, model)
        st.divider()

with right:
    table = table_upload(space, "new rows", "New rows to score", "Columns are found by name, in any order.")
    scored = None
    if table and model and has_encoders(space, model.encoder):
        scored = show_scored(space, model, table, space.dataset if run else None)
    if not (table and model):
        st.caption("Each row gets a prediction with a range, and the batch is checked for drift. It needs no label.")

if table and model and scored is not None:
    show_batch(space, model, table, scored)

if run:
    st.divider()
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Report", anchor=False)
        report_download(space, run)
    with right:
        st.subheader(
            "Repeat this run", anchor=False, help="In the folder that holds the table: `sample_data` for a sample."
        )
        if run.pairs or run.split.dataset.votes:
            st.caption(f"These need {code(repeat.ANSWERS)}. Download it on the Teach page, under *Answers*.")
        command, python = st.tabs(["Command line", "Python"])
        if run.method.can_be_saved:
            command.code(repeat.command(run), "bash", wrap_lines=True)
        else:
            command.write(
                "`probml fit` saves a model, so it takes only linear methods and ProfileML. Use the Python lines."
            )
        python.code(repeat.python_lines(run), "python", wrap_lines=True)
