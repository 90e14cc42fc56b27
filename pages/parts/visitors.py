"""Whose workspace this is."""

import streamlit as st

from pages.parts.workspace import Workspace


def workspace() -> Workspace:
    if "workspace" not in st.session_state:
        st.session_state["workspace"] = Workspace()
    return st.session_state["workspace"]
