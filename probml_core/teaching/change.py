"""Held-out scores before and after teaching."""

import numpy as np
import pandas as pd

from probml_core.evaluation.scoreboard import UNTAUGHT, Scoreboard
from probml_core.evaluation.scores import SCORES

CHANGES = {"better": "Better", "worse": "Worse", "unclear": "No clear change"}


def before_and_after(board: Scoreboard) -> pd.DataFrame:
    """The untaught and the learned entry as text. A change is clear if its 95% interval leaves out 0."""
    gains = {name: board.gain(name, UNTAUGHT) for name in board.tallied if not name.startswith("rare_")}
    rows = [
        (SCORES[name].title, f"{gain.theirs:z.3f}", f"{gain.ours:z.3f}", CHANGES[gain.outcome])
        for name, gain in gains.items()
        if not np.isnan(gain.gain)
    ]
    return pd.DataFrame(rows, columns=["Score", "Before", "After", "Change"])
