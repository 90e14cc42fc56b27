"""Cases on a page, and the encoders that new ones have to go through."""

from typing import Any

import pandas as pd
import streamlit as st

from pages.parts.common.markdown import sentence
from pages.parts.common.waiting import finished
from pages.parts.common.widgets import show_error
from pages.parts.state.workspace import Workspace
from probml_core.columns.encoder import Encoder
from probml_core.embedding.hub import FAMILIES, Embedder, LacksEncoder, choose_again, files_of, is_at_hand, is_installed
from probml_core.report.case_table import case_table
from probml_core.wording import without_parameters


def show_cases(table: pd.DataFrame, description: str, **options: Any) -> None:
    st.html(str(case_table(table, description, **options)))


def has_encoders(space: Workspace, encoder: Encoder) -> bool:
    """Whether new cases can be read. If not, offer the download, which a visitor may ask for of the defaults alone."""
    return all(is_at_hand(embedder) or _offer(space, embedder) for embedder in encoder.embedders)


def _offer(space: Workspace, embedder: Embedder) -> bool:
    family, wish = FAMILIES[embedder.medium], f"download {embedder.digest}"
    if (embedder.name, embedder.revision) != (family.default, family.revision) or not is_installed(embedder.medium):
        try:
            return bool(files_of(embedder))
        except LacksEncoder as error:
            show_error(
                f"{without_parameters(str(error))} That takes the command line, on the computer that runs this app."
            )
            return False
    if space.settings.get(wish):
        job = space.job("download", "Downloading", lambda _: choose_again(embedder, embedder.name), embedder)
        if finished(job, "download"):
            return True
        if job.error:
            st.button("Try again", on_click=job.discard, icon=":material/replay:")
        return False
    st.write(
        sentence(f"A new {embedder.medium} has to go through the same encoder as the past ones, on this computer.")
    )
    label = f"Download the encoder ({family.megabytes} MB)"
    st.button(label, type="primary", icon=":material/download:", on_click=space.settings.update, args=({wish: True},))
    return False
