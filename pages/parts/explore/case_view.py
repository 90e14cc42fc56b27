"""The map with one case beside it, and all that a visitor can do there."""

import base64
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pages.parts.common.answering import answers_about, expert, give
from pages.parts.explore import cards
from pages.parts.explore.colouring import label_title
from pages.parts.explore.controls import Choices, Layout
from pages.parts.explore.map_canvas import case_view
from pages.parts.explore.new_cases import can_take_new_cases, form_of, values_of
from pages.parts.explore.previews import Previews
from pages.parts.explore.scene import NO_OFFERS, Picks
from pages.parts.state.workspace import Workspace
from probml_core.arrays import Array
from probml_core.explorer.card_data import book_data
from probml_core.explorer.map_data import case_marks, map_data
from probml_core.inspection.explain import region_profile
from probml_core.inspection.maps import inside_polygon
from probml_core.inspection.space import Spaces
from probml_core.report.case_sheet import CaseSheet
from probml_core.tables.keys import find_id, ids_containing
from probml_core.teaching.answers import ALIKE, NOT_ALIKE, Answer, case_names
from probml_core.wording import quoted

N_OFFERED = 5
LIKE_AN_ID = re.compile(r"\S*\d\S*")


def show_case_view(
    space: Workspace, scene: Spaces, picks: Picks, choices: Choices, layout: Layout, new: CaseSheet | cards.Card | None
) -> Previews:
    """`new` is the typed case, or what stands in its place until it has a result."""
    book, points, chosen = space.remember("book", scene, partial(cards.book_of, scene)), layout.points, picks.row
    shown = scene.before if choices.is_before else scene.after
    previews = space.remember("previews", (scene, shown, id(points)), partial(Previews, scene, book, shown, points))
    if isinstance(new, CaseSheet):
        book = cards.leading_with(book, picks.changed)
        card, chosen = cards.new_card(new, book, picks), len(points)
        points = np.vstack([points, new.found.on_the_map(new.case)])
    elif new:
        card = new
    elif picks.shows_region:
        profile = region_profile(scene.run.split, scene.X, picks.region)
        book = cards.leading_with(book, profile.index)
        card = cards.region_card(book, picks.region, profile)
    else:
        card = cards.past_card(space, scene, book, picks, is_before=choices.is_before)
    listed = np.array([other["row"] for other in card["nearest"]], int)
    marks = [choices.group, *(case_marks(chosen, listed) if "entry" in card else [])]
    focus = picks.region if picks.shows_region else choices.group.rows
    words = f"Map of the cases {'before' if choices.is_before else 'after'} learning"
    about = book_data(book)
    about["title"] = label_title(scene.run)
    data = map_data(points, layout.dots, layout.titles, marks, description=words, focus=focus, **layout.options) | {
        "card": card,
        "book": about,
        "form": form_of(space, scene, picks),
        "canType": can_take_new_cases(scene.run),
        "offers": picks.offers,
        "previews": previews.key,
        "hint": _hint(scene, picks, has_text=about["hasText"]),
    }
    case_view(data, Actions(space, scene, picks, layout.points).carry_out)
    return previews


def _hint(scene: Spaces, picks: Picks, *, has_text: bool) -> str:
    if scene.run.split.encoder.holding("text", "words") and can_take_new_cases(scene.run):
        return "Find a case by its words, or type a new one"
    example = scene.run.split.dataset.ids[picks.row]
    return "Find a case by its id or its words" if has_text else f"Find a case, such as {example}"


class Actions:
    """The answers to what view.js sends, about the cases that were on show."""

    def __init__(self, space: Workspace, scene: Spaces, picks: Picks, points: Array) -> None:
        self._space, self._picks, self._points = space, picks, points
        self._run, self._dataset, self._row = scene.run, space.dataset, picks.row

    def carry_out(self, name: str, value: Any) -> None:
        actions: dict[str, Callable[[Any], object]] = {
            "row": lambda row: self._picks.choose(range(len(self._points))[row]),
            "lasso": self._enclose,
            "find": self._find,
            "form": self._toggle_form,
            "blank": lambda _: self._picks.open_form({}, "From nothing"),
            "sentence": self._take_as_new,
            "values": self._change,
            "judge": self._judge,
            "undo": self._undo,
        }
        self._picks.offers = NO_OFFERS
        actions[name](value)

    def _enclose(self, corners: list[list[float]]) -> None:
        if 0 < len(inside := inside_polygon(self._points, np.array(corners, float))) < len(self._points):
            self._picks.region, self._picks.shows_region, self._picks.typed = inside, True, None

    def _find(self, typed: str) -> None:
        """Part of an id only offers cases, since it could open another patient's."""
        ids, faces, picks = self._dataset.ids, self._dataset.faces, self._picks
        if (row := find_id(ids, typed)) is not None:
            picks.choose(row)
            namesakes = np.flatnonzero(ids == ids[row])[1 : 1 + N_OFFERED].tolist()
            offered = [(f"{ids[row]} ({count})", "row", other) for count, other in enumerate(namesakes, 2)]
            picks.offers = {"words": "Others have this id too:" if offered else "", "choices": offered}
            return
        can_be_new = self._run.split.encoder.holding("text", "words") and can_take_new_cases(self._run)
        as_new = [("Take it as a new case", "sentence", typed)] if can_be_new else []
        if len(worded := faces.containing(typed)):
            picks.choose(int(worded[0]))
            others = worded[1 : 1 + N_OFFERED]
            titles = [caption[:60] or ids[row] for row, caption in zip(others, faces.captions(others), strict=True)]
            offered = [(title, "row", row) for title, row in zip(titles, others.tolist(), strict=True)]
            words = f"Also in {len(worded) - 1:,} more:" if offered else ""
            picks.offers = {"words": words, "choices": offered + as_new}
        elif (partly := ids_containing(ids, typed)) or not can_be_new or LIKE_AN_ID.fullmatch(typed):
            offered = [(name, "row", int(np.argmax(ids == name))) for name in partly[:N_OFFERED]]
            words = f"No case is {quoted(typed)}.{' It is part of:' if partly else ''}"
            picks.offers = {"words": words, "choices": offered + as_new}
        else:
            self._take_as_new(typed)

    def _take_as_new(self, text: str) -> None:
        self._picks.open_form({self._run.split.encoder.holding("text", "words")[0]: text}, "From your text")

    def _toggle_form(self, is_open: bool) -> None:
        dataset, row = self._dataset, self._row
        if is_open:
            values = values_of(self._run.split.encoder, dataset.table, dataset.candidates, row)
            self._picks.open_form(values, f"From {dataset.ids[row]}", row)
        else:
            self._picks.close_form()

    def _change(self, changed: dict[str, Any]) -> None:
        pictures = self._run.split.encoder.holding("picture")
        if self._picks.typed is not None:
            files = {name: base64.b64decode(changed[name]) for name in pictures if name in changed}
            self._picks.typed = self._picks.typed | changed | files
            self._picks.changed = list(changed)

    def _judge(self, judged: tuple[int, str]) -> None:
        (other, said), names = judged, case_names(self._dataset)
        if said in (ALIKE, NOT_ALIKE):
            give(self._space, self._dataset, Answer(names[self._row], names[other], said, expert(self._space)))

    def _undo(self, _: object) -> None:
        if answers := list(answers_about(self._space, self._row).values()):
            self._space.undo_answer(self._dataset, answers[-1])
