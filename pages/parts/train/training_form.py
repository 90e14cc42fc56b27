"""The choice of a method and its settings, all taken from the methods table."""

from typing import Any

import streamlit as st

from pages.parts.common.markdown import code
from pages.parts.common.settings import Bound, kept
from pages.parts.common.widgets import show_error
from pages.parts.state.workspace import Workspace
from probml_core.errors import InputError
from probml_core.methods import METHODS, Method
from probml_core.methods.table import recommended
from probml_core.model_file import from_bytes
from probml_core.studies.alternative import PROFILE
from probml_core.studies.plan import Training
from probml_core.teaching.source import Source
from probml_core.wording import quoted

AUTOMATIC = "Automatic"
ANOTHER = "Another method"


def fill_in(space: Workspace, training: Training, result: object) -> None:
    """Set the form to what made the result on show, wherever that was started. It stays so until it is edited."""
    method = METHODS[training.method]
    settings = {"method": method.name, f"{method.name} tune": training.tune, "source": training.source}
    for setting in method.settings:
        settings[f"{method.name} {setting.parameter}"] = training.parameters.get(setting.parameter, AUTOMATIC)
    space.remember("training form", result, lambda: space.settings.update(settings))


def choose_method(space: Workspace) -> Method:
    """The two main methods side by side, and the others behind a third choice."""
    targets = space.dataset.targets
    main = [recommended(targets.case).name, PROFILE]
    if space.dataset.has_wide_block:
        main.reverse()
    others = [
        name for name, method in METHODS.items() if method.suits(targets) and method.maps_new_rows and name not in main
    ]
    now = space.settings["method"] if space.settings.get("method") in (*main, *others) else main[0]

    def choose(name: str) -> None:
        space.settings["method"] = others[0] if name == ANOTHER else name

    Bound("main method", now if now in main else ANOTHER, choose).show(
        st.radio,
        "Learn with",
        [*main, ANOTHER],
        format_func=lambda name: METHODS[name].title if name in main else name,
        captions=[METHODS[name].summary for name in main],
    )
    if now in others:
        Bound("method", now, choose).show(st.selectbox, "Method", others, format_func=lambda name: METHODS[name].title)
        st.caption(METHODS[now].summary)
    return METHODS[now]


def choose_settings(space: Workspace, method: Method) -> Training:
    parameters: dict[str, Any] = {}
    tune = space.settings.get(f"{method.name} tune", True)
    with st.expander("Advanced"):
        if method.settings_tried(space.dataset.targets) > 1:
            help_text = "Tries several values for what is left on Automatic, using the training rows only."
            tune = kept(space, f"{method.name} tune", True).show(st.toggle, "Tune by cross-validation", help=help_text)
        else:
            st.caption("This method tunes itself." if method.tunes_itself else "This method is not tuned.")
        for setting in method.settings:
            key = f"{method.name} {setting.parameter}"
            # A value that tuning found need not be among those offered.
            values = {*setting.options, space.settings.get(key, AUTOMATIC)} - {None, AUTOMATIC}
            options = [AUTOMATIC, *sorted(values)]
            value = kept(space, key, AUTOMATIC).show(st.selectbox, setting.title, options, help=setting.help)
            if value != AUTOMATIC:
                parameters[setting.parameter] = value
    return Training(method.name, parameters, tune, space.conditions.seed, source=_choose_source(space, method))


def _choose_source(space: Workspace, method: Method) -> Source | None:
    source: Source | None = space.settings.get("source")
    key = f"source {space.name} {st.session_state.setdefault('sources received', 0)}"

    def receive() -> None:
        if file := st.session_state[key]:
            st.session_state["sources received"] += 1
            try:
                space.settings.update(source=Source(file.name, from_bytes(file.getvalue())), method=PROFILE)
            except InputError as error:
                st.session_state["source refused"] = f"{quoted(file.name)} was not loaded. {error}"

    with st.expander("Start from another model", source is not None or "source refused" in st.session_state):
        help = "Such as last year's. Columns are matched by name, and the verdict says whether it helped."
        st.file_uploader("A model file", key=key, on_change=receive, help=help)
        if refusal := st.session_state.pop("source refused", None):
            show_error(refusal)
        if source:
            st.markdown(f":material/draft: {code(source.name)}")
            st.button("Start afresh", type="tertiary", on_click=space.settings.pop, args=("source", None))
            if not method.takes_a_source:
                st.caption(f"Only ProfileML can start from it. {method.title} starts afresh.")
    return source if method.takes_a_source else None
