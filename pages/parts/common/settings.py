"""Widgets whose value lives in the workspace."""

from collections.abc import Callable, Collection
from functools import partial
from inspect import signature
from typing import Any, NamedTuple

import streamlit as st

from pages.parts.state.workspace import Workspace


class Bound(NamedTuple):
    """A widget's tie to a value. Only a visitor's own change calls `save`, so a tab left open undoes nothing."""

    key: str
    value: Any
    save: Callable[[Any], None]

    def show(self, widget: Callable[..., Any], label: str, *arguments: Any, **options: Any) -> Any:
        """The value is its default too: a widget that the browser builds late, as in a closed box, starts from that."""
        key, value, save = self
        if key not in st.session_state or st.session_state[key] != value:
            st.session_state[key] = value
        if "index" in (known := signature(widget).parameters):
            options["index"] = list(arguments[0]).index(value) if value in arguments[0] else 0
        elif "default" in known:
            chosen = value if isinstance(value, list) else [value]
            options["default"] = [each for each in arguments[0] if each in chosen]
        else:
            options["value"] = value
        return widget(label, *arguments, key=key, on_change=lambda: save(st.session_state[key]), **options)


def kept(space: Workspace, key: str, default: Any, among: Collection[Any] | None = None) -> Bound:
    """A setting that shows what was last chosen for it, if that is still `among` its options."""
    value = space.settings.get(key, default)
    return Bound(key, value if among is None or value in among else default, partial(space.settings.__setitem__, key))
