"""A button that makes a file, hands it to the browser, and hears whether it arrived."""

import logging
from collections.abc import Callable
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.parts.common.markdown import sentence
from pages.parts.state.downloads import ROUTE, Download
from probml_core.errors import InputError
from probml_core.progress import do_nothing

# A redraw calls this again, so each transfer is kept on the window.
SCRIPT = """
async function save({url, name}) {
    const response = await fetch(url);
    if (!response.ok) throw new Error(response.statusText);
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), {href, download: name}).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
}

export default function ({data, setTriggerValue}) {
    const transfers = (window.probmlTransfers ??= {});
    transfers[data.url] ??= save(data).then(() => "received", () => "failed");
    transfers[data.url].then((outcome) => setTriggerValue("outcome", outcome));
}
"""
LOST = "The file did not reach this browser. Check the connection, and try again."


def download(
    label: str,
    make: Callable[[], bytes | str],
    name: str,
    *,
    on_received: Callable[[], object] = do_nothing,
    place: DeltaGenerator | None = None,
    error_place: DeltaGenerator | None = None,
    icon: str = ":material/download:",
    **options: Any,
) -> None:
    """Draw the button, here or in `place`. The file is made after the click, so it has whatever was just typed.

    `on_received` is called once the browser has the whole file. The other options are the button's.
    """
    key = f"download {name} {label}"
    (place or st).button(label, on_click=lambda: st.session_state.update({key: Download()}), icon=icon, **options)
    asked: Download | None = st.session_state.get(key)
    if asked is None:
        return
    if options.get("disabled"):
        del st.session_state[key]
        return
    if asked.content is None and not asked.error:
        with st.spinner("Making the file", show_time=True):
            _make(asked, make, on_received)
    if asked.error:
        (error_place or st).error(sentence(f"Nothing was downloaded. {asked.error}"), icon=":material/error:")
        del st.session_state[key]
        return

    def note_outcome() -> None:
        if st.session_state[f"transfer {asked.token}"].get("outcome") == "received":
            asked.on_received()
            if st.session_state.get(key) is asked:
                del st.session_state[key]
        else:
            asked.error = LOST

    component = st.components.v2.component("download", html="<small>Downloading…</small>", js=SCRIPT)
    data = {"url": f"{ROUTE}/{asked.token}", "name": name}
    component(data=data, key=f"transfer {asked.token}", on_outcome_change=note_outcome, width="content")


def _make(asked: Download, make: Callable[[], bytes | str], on_received: Callable[[], object]) -> None:
    try:
        content = make()
    except InputError as error:
        asked.error = str(error)
    except Exception as error:  # A fault of ours, which must not take the rest of the page with it.
        logging.getLogger(__name__).exception("A download failed")
        asked.error = f"Making the file failed with {type(error).__name__}. The server's log has the details."
    else:
        if asked.content is None:
            asked.on_received, asked.content = on_received, content.encode() if isinstance(content, str) else content
