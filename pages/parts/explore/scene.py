"""What the Explore page knows about the current metric, worked out once, and what the visitor has picked."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import streamlit as st

from pages.parts.state.workspace import Workspace
from probml_core.arrays import Array
from probml_core.inspection.space import Spaces
from probml_core.studies.run import Run


def spaces_of(space: Workspace, run: Run) -> Spaces:
    def place_rows() -> Spaces:
        with st.spinner("Placing the rows", show_time=True):
            scene = Spaces.of(run, earlier := space.last("scene"))
            if earlier is None and space.map_signs not in ((), _signs(scene)):
                scene = _mirrored(scene, np.multiply(space.map_signs, _signs(scene)))
            space.map_signs = _signs(scene)
            return scene

    return space.remember("scene", run, place_rows)


def _signs(scene: Spaces) -> tuple[int, ...]:
    return tuple(-1 if place < 0 else 1 for place in scene.after.flat.points[0])


def _mirrored(scene: Spaces, factors: Array) -> Spaces:
    like = replace(scene.after.flat, points=scene.after.flat.points * factors)
    return Spaces.of(scene.run, replace(scene, after=replace(scene.after, flat=like)))


CASE_TO_OPEN = "case to open"
NO_OFFERS: dict[str, Any] = {"words": "", "choices": []}


@dataclass
class Picks:
    """What the visitor has picked, which outlives a refresh.

    Attributes
    ----------
    row : int
        The chosen case. Until the visitor chooses one, it `is_example`.
    region : ndarray
        The lassoed rows. While `shows_region`, they stand in the case's place.
    typed : dict or None
        The values in the form for a new case, while that is open. `start` says where they began, and
        `changed` names those that the visitor has set.
    n_forms : int
        How often the form has been filled in anew.
    offers : dict
        What the last search has to say, and the cases that it offers.
    """

    row: int
    is_example: bool = True
    region: Array = field(default_factory=lambda: np.empty(0, int))
    shows_region: bool = False
    typed: dict[str, Any] | None = None
    start: str = ""
    start_row: int | None = None
    changed: list[str] = field(default_factory=list)
    n_forms: int = 0
    offers: dict[str, Any] = field(default_factory=lambda: NO_OFFERS)

    @classmethod
    def of(cls, space: Workspace, scene: Spaces) -> Self:
        picks = space.remember("picks", scene.run.split.dataset.table, lambda: cls(scene.most_changed_case()))
        space.remember("form's columns", scene.run.split.encoder.columns, picks.close_form)
        if (row := space.settings.pop(CASE_TO_OPEN, None)) is not None and row < len(scene.X):
            picks.choose(row)
        return picks

    def choose(self, row: int) -> None:
        self.row, self.is_example, self.shows_region, self.typed = row, False, False, None

    def open_form(self, values: dict[str, Any], start: str, row: int | None = None) -> None:
        self.typed, self.start, self.start_row, self.shows_region = values, start, row, False
        self.changed = []
        self.n_forms += 1

    def close_form(self) -> None:
        self.typed = None
