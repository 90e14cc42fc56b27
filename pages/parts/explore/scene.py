"""What the Explore page knows about the current metric, worked out once, and what the visitor has picked."""

from dataclasses import dataclass, field, replace
from typing import Self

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


@dataclass
class Picks:
    """A changed figure drops its selection, so the chosen rows are kept here. `unfound` is an id that was not."""

    row: int
    region: Array = field(default_factory=lambda: np.empty(0, int))
    unfound: str = ""

    @classmethod
    def of(cls, space: Workspace, scene: Spaces) -> Self:
        # Until the visitor picks one, show a row from the high end of the map.
        example = int(np.argsort(scene.after.flat.points[:, 0])[int(0.9 * len(scene.X))])
        return space.remember("picks", scene.run.split.dataset.table, lambda: cls(example))
