"""Every case's card, made beforehand, so that a click on the map shows its neighbours at once."""

import json
import secrets
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from probml_core.arrays import Array
from probml_core.explorer.card_data import forecast_data
from probml_core.inspection.case_book import CaseBook
from probml_core.inspection.space import N_SHOWN, Space, Spaces

# With more, or as many of more coordinates, preparing them would hold up every turn of the dial.
MAX_CASES, MAX_WIDTH = 5000, 400


@dataclass(eq=False)
class Previews:
    """The `key` keeps a map from using the previews of another."""

    scene: Spaces
    book: CaseBook
    space: Space
    points: Array
    key: str = field(default_factory=secrets.token_hex)

    @cached_property
    def as_json(self) -> str:
        run, rows = self.scene.run, np.arange(len(self.points))
        if len(rows) ** 2 * max(self.space.mapped.shape[1], MAX_WIDTH) > MAX_CASES**2 * MAX_WIDTH:
            return "{}"
        nearest = self.space.search.nearest(self.space.mapped, N_SHOWN + 1)[0].tolist()
        forecasts = forecast_data(run.forecaster, run.predictor.predict(self.scene.X), np.zeros(len(rows), bool))
        cases = self.book.entries(rows, with_pictures=False)
        for row, (case, point) in enumerate(zip(cases, self.points.round(5).tolist(), strict=True)):
            others = [other for other in nearest[row] if other != row][:N_SHOWN]
            case |= {"point": point, "forecast": forecasts[row], "nearest": others}
        # Their order depends on the answers.
        for row in run.plan.answered_rows:
            cases[row]["nearest"] = None
        return json.dumps({"key": self.key, "cases": cases})
