"""The app's navigation."""

import streamlit as st
from starlette.middleware import Middleware

from pages.parts.common.widgets import header, lacks_labels, page_file
from pages.parts.state.downloads import ServeDownloads
from pages.parts.state.origins import SameOrigin
from pages.parts.state.visitors import STORE, VisitorCookie, expiring, visitor, workspace
from probml_core.locations import APP_FOLDER

ICON = APP_FOLDER / "pages" / "parts" / "icon.svg"
PAGES = {
    "Data": (":material/table:", "Choose a table and its label."),
    "Raters": (":material/how_to_vote:", "See how far the raters agree, and how each one errs."),
    "Noise": (":material/grain:", "Ask what worse labels would do."),
    "Train": (":material/play_circle:", "Learn the metric, and see whether it helped."),
    "Groups": (":material/groups:", "See what group shares can tell."),
    "Explore": (":material/scatter_plot:", "See which rows are alike, and why."),
    "Teach": (":material/school:", "Label cases and judge pairs, to correct the metric."),
    "Compare": (":material/leaderboard:", "Set the methods side by side."),
    "Model": (":material/save:", "Save the model and a report, and score new rows."),
}
NEED_NO_LABELS = ("Data", "Teach", "Model")


def main() -> None:
    # The browser would fetch a Material icon for its tab from Google, so this one is our own.
    st.set_page_config(page_icon=ICON, layout="wide")
    pages = [
        st.Page(page_file(title.lower()), title=title, icon=icon, help=purpose)
        for title, (icon, purpose) in PAGES.items()
    ]
    page = st.navigation(pages, position="top")
    st.set_page_config(page_title=f"{page.title} · ProbML")
    space, who = workspace(), visitor()
    shown = space.saving_error
    try:
        if page.title in NEED_NO_LABELS or not space.dataset.lack_of_labels:
            page.run()
        else:
            header(page.title, space)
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
