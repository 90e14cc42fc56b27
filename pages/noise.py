"""What worse labels would do."""

from pages.parts.common.widgets import header, open_tab
from pages.parts.state.visitors import workspace
from pages.parts.studies.noise_preview import show_preview
from pages.parts.studies.sweeps import show_budget, show_sweep
from probml_core.studies.noise import NOISE_KINDS

space = workspace()
header("Noise", space)
views = {"Add noise": show_preview, "How bad can it get?": show_sweep}
if NOISE_KINDS["raters"].suits(space.dataset.targets):
    views["More rows or more raters?"] = show_budget
name, tab = open_tab(space, "noise", list(views))
with tab:
    views[name](space)
