"""Models on their way in and out of the app."""

from functools import partial

import streamlit as st

from pages.parts.common.download import download
from pages.parts.common.markdown import code, sentence
from pages.parts.common.sections import show_section
from pages.parts.common.settings import kept
from pages.parts.common.waiting import past_cases
from pages.parts.common.widgets import answer, show_error
from pages.parts.state.workspace import Workspace
from probml_core.errors import InputError
from probml_core.explorer.page import check_explorable, describe_contents, render_explorer, usual_columns
from probml_core.model import Model
from probml_core.model_file import from_bytes, to_bytes
from probml_core.report import render_report
from probml_core.report.sections import thresholds_section
from probml_core.studies.run import Run
from probml_core.studies.runner import tidy
from probml_core.studies.study import PURPOSES
from probml_core.wording import quoted

WHOLE = "The whole model"


def model_upload(space: Workspace) -> Model | None:
    """The earlier model outlives a bad file, but is not shown under that file's name."""
    if file := st.file_uploader("A model file that ProbML saved", key=f"model file {space.name}"):
        try:
            space.loaded_model = space.remember("model file", file.file_id, lambda: from_bytes(file.getvalue()))
            space.loaded_model_name = file.name
        except InputError as error:
            show_error(f"{quoted(file.name)} was not loaded. {error}")
            if space.loaded_model:
                st.caption(f"Remove it to go back to {code(space.loaded_model_name)}.")
            return None
    elif space.loaded_model:
        st.caption(f"Loaded: {code(space.loaded_model_name)}")
    return space.loaded_model


def describe_model(model: Model) -> None:
    """A file from elsewhere may say anything, so what it says of itself is shown as plain text."""
    about, claims = model.about, model.claims
    answer(model.describe())
    label, split = str(about.get("label_in_words", "")), str(about.get("split", ""))
    st.text("\n".join([label, claims.headline, *claims.cautions, split]))
    for warning in claims.warnings:
        with st.container(border=True):
            st.text(f"⚠ {warning}")
    if claims.noise:
        st.warning(f"This model was trained with added noise: {code(claims.noise)}", icon=":material/grain:")
    if limits := model.describe_limits():
        st.caption(limits)
    if model.predictor and (thresholds := claims.thresholds):
        show_section(
            thresholds_section(thresholds, "These rows were held out. The model was then refitted on all rows.")
        )
    with st.expander("Its columns, settings and held-out scores"):
        st.text("\n".join(claims.reasons))
        st.json({"columns": model.encoder.columns, **about}, expanded=1)


def model_download(space: Workspace, model: Model) -> None:
    choices = {WHOLE: model}
    if model.can_be_metric_only:
        choices["The metric only, which gives no probabilities"] = model.metric_only()
    contents, setting = [each.describe_contents() for each in choices.values()], kept(space, "save", WHOLE, choices)
    saved = choices[setting.show(st.radio, "What to save", choices, captions=contents)]
    confirmed = not model.claims.noise or st.checkbox("Save it although noise is on. The file will say so.")
    download(
        "Download the model",
        lambda: to_bytes(saved),
        "model.probml",
        disabled=not confirmed,
    )


def explorer_download(space: Workspace, model: Model) -> None:
    try:
        check_explorable(model, len(space.dataset.table))
    except InputError as error:
        st.write(sentence(str(error)))
        return
    if (past := past_cases(space, model)) is None:
        return
    st.write("One HTML file for a colleague, with the map, a search box and each case's nearest. It needs no app.")
    usual, offered = usual_columns(past), list(past.book.table.columns)
    choice = kept(space, f"explorer's columns {space.revision} {usual}", [name for name in usual if name in offered])
    with st.expander("The columns that it holds"):
        columns = choice.show(st.multiselect, "Columns", offered, label_visibility="collapsed")
    st.caption(sentence(describe_contents(past, columns)))
    make = partial(render_explorer, past, columns, space.meanings)
    download("Download the explorer", make, "cases.html", type="primary", icon=":material/scatter_plot:")


def report_download(space: Workspace, run: Run) -> None:
    found = filter(None, map(space.study, PURPOSES))
    studies = [(study, tidy(job.updates[:])) for study, job in found]
    also = "".join(f", the {study.purpose}" for study, _ in studies)
    st.write(f"One HTML file that opens offline: the verdict, three example cases, the maps{also} and the methods.")
    private = kept(space, "private report", False).show(st.checkbox, "Leave out ids and row values")
    download(
        "Download the report",
        lambda: render_report(run, studies, private=private),
        "report.html",
        icon=":material/description:",
    )
