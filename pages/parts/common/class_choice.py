"""The choice between every class and one against the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import streamlit as st

from probml_core.tables.setup import Setup
from probml_core.tables.sources import MAX_CLASSES


@dataclass
class ClassChoice:
    """A label's form asks it, once it knows its classes. `chosen` is then the set-up with the answer."""

    before: Setup
    scope: str

    def __post_init__(self) -> None:
        self.chosen = replace(self.before, all_classes=False, ordered_classes=False, class_order=())

    def wants_all(self, classes: Sequence[str], *, in_order: bool = False, one: str = "One against the rest") -> bool:
        """`in_order` says that their order is known."""
        if not 2 < len(classes) <= MAX_CLASSES:
            return False
        ways = [f"All {len(classes)} classes", "All, in order", one]
        start = 1 if self.before.ordered_classes else 0 if self.before.all_classes else 2
        help = "In order, as ratings are: neighbouring classes count as more alike."
        way = st.radio(
            "Learn", range(3), start, ways.__getitem__, f"classes {ways} {self.scope}", help, horizontal=True
        )
        order: Sequence[str] = ()
        if way == 1 and not in_order:
            known = [name for name in self.before.class_order if name in classes]
            label = "Pick all its classes, from lowest to highest"
            key = f"class order {classes} {self.scope}"
            order = st.multiselect(label, classes, known, key=key, wrap=True, persist_state="session")
        self.chosen = replace(self.before, all_classes=way < 2, ordered_classes=way == 1, class_order=tuple(order))
        return way < 2
