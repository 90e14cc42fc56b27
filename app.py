"""The app's navigation."""

import streamlit as st
from starlette.middleware import Middleware

from pages.parts.common.widgets import header, lacks_labels, page_file
from pages.parts.state.downloads import ServeDownloads
from pages.parts.state.origins import SameOrigin
from pages.parts.state.visitors import STORE, VisitorCookie, expiring, visitor, workspace
from probml_core.locations import APP_FOLDER

ICON = APP_FOLDER / "pages" / "parts" / "icon.svg"
# An expert meets the first four.
PAGES = {
    "": {
        "data": ("Data", ":material/table:", "Choose a table and its label."),
        "explore": ("Explore cases", ":material/scatter_plot:", "See which cases are alike, and try a new one."),
        "raters": ("Raters' agreement", ":material/how_to_vote:", "See where the raters disagree."),
        "train": ("Train and verdict", ":material/verified:", "Learn the metric, and see whether to trust it."),
    },
    "For researchers": {
        "teach": ("Teach", ":material/school:", "Label cases and judge pairs, to correct the metric."),
        "model": ("Model and hand-over", ":material/save:", "Save an explorer, the model or a report. Score new rows."),
        "noise": ("Noise", ":material/grain:", "Ask what worse labels would do."),
        "groups": ("Groups", ":material/groups:", "See what group shares can tell."),
        "compare": ("Compare", ":material/leaderboard:", "Set the methods side by side."),
    },
}
# By their addresses.
NEED_NO_LABELS = ("", "teach", "model")


def main() -> None:
    # The browser would fetch a Material icon for its tab from Google, so this one is our own.
    st.set_page_config(page_icon=ICON, layout="wide")
    pages = {
        section: [
            st.Page(page_file(name), title=title, icon=icon, help=help) for name, (title, icon, help) in own.items()
        ]
        for section, own in PAGES.items()
    }
    page = st.navigation(pages, position="top")
    st.set_page_config(page_title=f"{page.title} · ProbML")
    space, who = workspace(), visitor()
    shown = space.saving_error
    try:
        if page.url_path in NEED_NO_LABELS or not space.dataset.lack_of_labels:
            page.run()
        else:
            header(page.url_path.title(), space)
            lacks_labels(space)
    finally:
        space.on_change()
        STORE.measure(who)
        if space.saving_error != shown:
            st.rerun()


# As a plain script, a cold visit to /train would be served by Streamlit's legacy handling of `pages/`.
app = st.App(
    main, middleware=[Middleware(SameOrigin), Middleware(VisitorCookie), Middleware(ServeDownloads)], lifespan=expiring
)
