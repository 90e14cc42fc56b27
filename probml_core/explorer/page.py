"""One HTML file in which a colleague explores the past cases, with no app and no connection."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from probml_core.arrays import Array
from probml_core.errors import InputError
from probml_core.explorer import scripts
from probml_core.explorer.card_data import book_data, forecast_data
from probml_core.explorer.fields import field_of, inputs_of
from probml_core.explorer.map_data import MAX_POINTS, case_marks, map_data
from probml_core.explorer.model_data import model_data, takes_typed_cases
from probml_core.figures.maps import Dots
from probml_core.inspection.case_book import CaseBook
from probml_core.inspection.maps import rows_to_plot
from probml_core.inspection.past import Past
from probml_core.inspection.space import N_SHOWN, NamedRows, Space
from probml_core.labels.arrays import is_known
from probml_core.model import Model
from probml_core.report.templates import from_text
from probml_core.wording import counted, in_plain_words, listed, without_parameters

MAX_CASES, MAX_BYTES = 50_000, 100 * 2**20
# Each coordinate takes this much of the file.
BYTES_A_NUMBER = 11
# It opens on the case this far along the map: towards the high labels, and yet no outlier.
FIRST_SHOWN = 0.8


def check_explorable(model: Model, n_cases: int) -> None:
    if model.claims.setup and model.claims.setup.people:
        raise InputError("Precinct totals hold no single cases to explore. Pass on the report.")
    most = (
        min(MAX_CASES, MAX_BYTES // BYTES_A_NUMBER // model.fitted_map.n_components)
        if takes_typed_cases(model)
        else MAX_CASES
    )
    if n_cases > most:
        raise InputError(
            f"An explorer of this model holds up to {most:,} cases, and there are {n_cases:,}. Keep fewer."
        )


def usual_columns(past: Past) -> list[str]:
    """The face, and the model's own columns but for vectors."""
    encoder = past.model.encoder
    own = [past.book.table[name].name for name in encoder.columns if name not in encoder.holding("vector")]
    return list(dict.fromkeys([*past.book.faces.names, *own]))


def describe_contents(past: Past, columns: Sequence[str]) -> str:
    targets = past.book.targets
    labels = ", its label" if targets.labelled.any() else ""
    if targets.panel:
        labels += f", the raters' {'names and ' if targets.panel.are_people else ''}answers"
    values = f", and {listed(columns, 8)}" if columns else ""
    words = f"The file holds {counted(int(past.cases.usable.sum()), 'past case')}: each one's id{labels}{values}."
    if takes_typed_cases(past.model) and _left_out(past, columns):
        words += " The model's other columns can be worked out from each case's place."
    if past.model.holds_rows:
        words += " It takes no new case, since this old model holds its training rows. Fit it again for that."
    return f"{words} Share it only as you would share those."


def _left_out(past: Past, columns: Sequence[str]) -> list[str]:
    """The model's columns that were not picked."""
    return [name for name in past.model.encoder.columns if past.book.table[name].name not in columns]


def render_explorer(past: Past, columns: Sequence[str] | None = None, meanings: Mapping[str, str] | None = None) -> str:
    """The page for these past cases, with these of their columns. `meanings` say what some columns' scales mean."""
    model, table, rows = past.model, past.book.table, np.flatnonzero(past.cases.usable)
    check_explorable(model, len(rows))
    columns = usual_columns(past) if columns is None else [table[name].name for name in columns]
    predicted = model.probabilities(past.cases.X[rows]) if model.predictor else None
    labels = past.book.targets.labels[rows]
    faces = replace(past.book.faces, columns=tuple(own for own in past.book.faces.columns if own.name in columns))

    named = NamedRows.of(model.encoder, table, past.cases.X, faces, rows, _left_out(past, columns))
    space = Space.of(past.mapped[rows], labels if predicted is None else predicted, named)
    others = [name for name in _most_telling_first(past, rows, space, columns) if name not in (*faces.names, past.id)]
    book = replace(past.book, faces=faces, columns=others)
    cases = book.entries(rows)
    nearest = space.search.nearest(space.mapped, N_SHOWN + 1)[0].tolist()
    for place, (case, point) in enumerate(zip(cases, space.flat.points.round(5).tolist(), strict=True)):
        case |= {"row": place, "point": point, "nearest": [row for row in nearest[place] if row != place][:N_SHOWN]}
    if predicted is not None:
        is_unusual = model.marks(past.cases).unusual.to_numpy(bool, na_value=False)[rows]
        for case, forecast in zip(cases, forecast_data(model.forecaster, predicted, is_unusual), strict=True):
            case["forecast"] = forecast

    data = {
        "map": _map(book, rows, space, predicted),
        "book": book_data(book),
        "tallied": book.tallied,
        "naming": _naming(model),
        "cases": cases,
        "first": int(np.argsort(space.flat.points[:, 0])[int(FIRST_SHOWN * len(rows))]),
        "typing": _typing(past, rows, space, columns, meanings or {}) if takes_typed_cases(model) else None,
    }
    page = from_text(scripts.read("page.html")).render(
        naming=model.naming,
        **_claims(model),
        contents=describe_contents(past, columns),
        needs_the_app=any(block.rules.is_wide for block in model.encoder.blocks),
        css=Markup(scripts.VIEW_CSS),
        view=Markup(scripts.VIEW_HTML),
        script=Markup(scripts.VIEW_JS + scripts.read("model.js", "page.js")),
        data=Markup(json.dumps(data, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")),
    )
    if len(page) > MAX_BYTES:
        raise InputError(f"The explorer would be over the limit of {MAX_BYTES >> 20} MB. Keep fewer cases or columns.")
    return page


def _claims(model: Model) -> dict[str, Any]:
    """The verdict in a sentence, and whatever a reader must not miss."""
    cautions = [*model.claims.cautions, *model.claims.warnings]
    if model.claims.noise:
        cautions.append(f"This model was trained with added noise ({model.claims.noise}).")
    return {
        "verdict": in_plain_words(model.claims.headline),
        "cautions": [in_plain_words(without_parameters(caution)) for caution in cautions],
        "meaning": model.describe_meaning(),
    }


def _most_telling_first(past: Past, rows: Array, space: Space, columns: Sequence[str]) -> list[str]:
    """The model's columns by how closely they follow the map's first axis, and then the others."""
    with np.errstate(all="ignore"):
        ties = pd.DataFrame(past.cases.X[rows]).corrwith(pd.Series(space.flat.points[:, 0])).abs().fillna(0)
    by_column = ties.groupby([past.book.table[name].name for name in past.model.encoder.sources]).max()
    return sorted(columns, key=lambda name: -by_column.get(name, -1))


def _map(book: CaseBook, rows: Array, space: Space, predicted: Array | None) -> dict[str, Any]:
    name, labels = book.title, book.targets.labels[rows]
    if predicted is not None and not (book.targets.labels_each_row and is_known(labels).any()):
        name, labels = "Predicted", predicted
    dots = Dots(rows_to_plot(len(rows), MAX_POINTS), book.names[rows], np.zeros(len(rows), bool))
    data = map_data(
        space.flat.points,
        dots.of_labels(name, labels, book.naming),
        space.titles,
        case_marks(0, np.zeros(1, int)),
        description="Map of the cases",
        regions=space.regions,
        note=space.flat.describe_share(),
    )
    return data | {"dots": data["dots"].to_dict("list"), "format": "png"}


def _naming(model: Model) -> dict[str, Any]:
    naming, reach = model.naming, model.forecaster.reach
    return {
        "name": naming.name,
        "classes": naming.classes,
        "words": () if naming.has_numbered_rungs else naming.rungs,
        "values": naming.values.tolist(),
        "decimals": naming.decimals,
        "isOnAScale": naming.is_on_a_scale,
        "isUnordered": naming.is_unordered,
        "reach": reach and reach.reach.tolist(),
    }


def _typing(
    past: Past, rows: Array, space: Space, columns: Sequence[str], meanings: Mapping[str, str]
) -> dict[str, Any]:
    """All that it takes to place a new case. The form starts blank in any column that was not picked."""
    fields, inputs, features = [], {}, past.cases.features.iloc[rows]
    for block in past.model.encoder.blocks:
        fields.append(field := field_of(block, features[block.name], meanings))
        field["column"] = past.book.table[block.name].name
        if field["column"] in columns:
            inputs[block.name] = inputs_of(field, features[block.name])
    return {
        "fields": fields,
        "inputs": inputs,
        "model": model_data(past.model),
        "places": base64.b64encode(space.mapped.astype("<f8").tobytes()).decode(),
        "centre": space.flat.centre.tolist(),
        "axes": space.flat.axes.T.tolist(),
        "lonely": min(space.search.lonely_distance, 1e300),
    }
