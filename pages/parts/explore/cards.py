"""What stands beside the map: a past case, a new one or some lassoed ones, each with a list of cases."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pages.parts.common.answering import answers_about, expert
from pages.parts.explore.colouring import noise_mark
from pages.parts.explore.scene import Picks
from pages.parts.state.workspace import Workspace
from probml_core.arrays import Array
from probml_core.embedding.hub import is_at_hand
from probml_core.explorer.card_data import N_KEY_COLUMNS, forecast_data
from probml_core.inspection.case_book import MAX_TEXT, CaseBook
from probml_core.inspection.explain import describe_region
from probml_core.inspection.space import N_SHOWN, Spaces
from probml_core.inspection.words import WeighedText, weighed_texts
from probml_core.report.case_sheet import CaseSheet
from probml_core.tables.faces import Faces, drawn_cells
from probml_core.teaching.answers import NOT_ALIKE
from probml_core.teaching.pairs import describe_shift
from probml_core.wording import counted, without_parameters

Card = dict[str, Any]


def book_of(scene: Spaces) -> CaseBook:
    """Noisy labels no longer follow from the raters' answers, which are then left out."""
    split, dataset = scene.run.split, scene.run.split.dataset
    targets, faces = dataset.targets.with_labels(scene.labels), dataset.faces
    if noise_mark(scene.run):
        targets = replace(targets, panel=None, votes=None)
    ranked = split.columns if scene.importances is None else scene.importances.index
    shown = (*faces.names, dataset.setup.id, *dataset.setup.vector)
    columns = [name for name in ranked if name in split.columns and name not in shown]
    return CaseBook(dataset.table, dataset.ids, faces, columns[:N_KEY_COLUMNS], dataset.naming, targets)


def leading_with(book: CaseBook, names: Iterable[str]) -> CaseBook:
    """With those of these columns first that have a value to show."""
    columns = [name for name in names if name in book.table.columns and name not in book.faces.names]
    return replace(book, columns=list(dict.fromkeys([*columns, *book.columns]))[:N_KEY_COLUMNS])


def message_card(note: str = "", warning: str = "") -> Card:
    return {"nearest": [], "warnings": [without_parameters(warning)] if warning else [], "note": note}


def past_card(space: Workspace, scene: Spaces, book: CaseBook, picks: Picks, *, is_before: bool) -> Card:
    run, row = scene.run, picks.row
    learned, plain = (own.neighbours(row).index[:N_SHOWN] for own in (scene.after, scene.before))
    answers = answers_about(space, row)
    said = {other: answer.answer for other, answer in answers.items()}
    rows = plain.to_numpy() if is_before else np.array(sorted(learned, key=lambda own: said.get(own) == NOT_ALIKE))
    notes = []
    if picks.is_example and not answers and (n_new := len(learned.difference(plain))):
        notes.append(f"Chosen to start with because learning changes {n_new} of its {len(learned)} nearest.")
    if not run.split.held_out[row] and book.targets.labelled[row]:
        notes.append("It learned from this case's own label too.")
    if answers:
        last, name = list(answers)[-1], f", as {expert(space)}" if expert(space) else ""
        shift = describe_shift(space.teacher(run).shares(space.feedback.pairs))
        notes.append(f"You called {book.ids[last]} {said[last]}{name}. {shift}")
    if any(said.get(own) == NOT_ALIKE for own in learned):
        notes.append("A rejected case that the columns still put near goes last.")
    (forecast,) = forecast_data(run.forecaster, run.predictor.predict(scene.X[[row]]), np.zeros(1, bool))
    (entry,) = book.entries(np.array([row]))
    card = _with_nearest(book, rows, "Its nearest before learning." if is_before else "Its nearest past cases.")
    for other in card["nearest"]:
        other["judged"] = said.get(other["row"])
    return card | {
        "entry": entry,
        "forecast": forecast,
        "pieces": _pieces(entry, space.remember("weighed", (run.model, row), lambda: _weighed(scene, row))),
        "note": " ".join([*notes, *book.targets.caveats]),
        "canJudge": True,
        "canUndo": bool(answers),
    }


def new_card(sheet: CaseSheet, book: CaseBook, picks: Picks) -> Card:
    found, case, model = sheet.found, np.array([sheet.case]), sheet.found.past.model
    table, faces = found.new.table, Faces.of(found.new.table, book.faces.names, texts=book.faces.texts)
    entry = {
        "id": "A new case",
        "text": faces.captions(case, MAX_TEXT)[0],
        "picture": faces.thumbnails(case)[0],
        "values": [str(drawn_cells(table[name], case)[0]) if table.find(name) else "" for name in book.columns],
    }
    is_unusual = found.cases["unusual"].to_numpy(bool, na_value=False)[case]
    (forecast,) = forecast_data(model.forecaster, model.probabilities(found.new.X[case]), is_unusual)
    notes = [without_parameters(note) for note in found.notes]
    if (start := picks.start_row) is not None and found.past.cases.usable[start]:
        (unchanged,) = book.naming.in_short(model.probabilities(found.past.cases.X[[start]]))
        notes.insert(0, f"With its own values, {book.names[start]} gets {unchanged} from this refit to all cases.")
    return _with_nearest(book, sheet.nearest.index.to_numpy(), "Its nearest past cases.") | {
        "entry": entry,
        "forecast": forecast,
        "pieces": _pieces(entry, sheet.weighed),
        "warnings": sheet.warnings,
        "start": picks.start_row,
        "note": " ".join([*notes, model.describe_meaning(), *book.targets.caveats]),
    }


def region_card(book: CaseBook, rows: Array, profile: pd.DataFrame) -> Card:
    some = rows[np.linspace(0, len(rows) - 1, min(len(rows), N_SHOWN + 2)).astype(int)]
    heading = describe_region(profile, len(rows))
    note = f"These are {len(some)} of the {counted(len(rows), 'case')}. All are under “Lassoed cases”, below."
    return _with_nearest(book, some, heading) | {"summary": book.summary(rows), "note": note}


def _with_nearest(book: CaseBook, rows: Array, heading: str) -> Card:
    return {"heading": heading, "summary": book.summary(rows), "nearest": book.entries(rows), "warnings": []}


def _weighed(scene: Spaces, row: int) -> dict[str, WeighedText]:
    model, dataset = scene.run.model, scene.run.split.dataset
    if not (scene.run.mahalanobis and all(map(is_at_hand, model.encoder.embedders))):
        return {}
    texts = {name: dataset.table[name].text.iloc[row] for name in model.encoder.holding("text", "words")}
    return weighed_texts(model, dataset.naming, texts, scene.X[row])


def _pieces(entry: Card, weighed: dict[str, WeighedText]) -> list[tuple[str, float]] | None:
    """The face's text in pieces, each with how far it moves the prediction, if that is all there is of the face."""
    for text in weighed.values():
        if str(text).split() == entry["text"].split():
            return list(zip(text.pieces, text.strengths.tolist(), strict=True))
    return None
