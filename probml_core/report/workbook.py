"""Scored cases as a workbook for a colleague: each case, its prediction in words, and its nearest past cases."""

import io

import numpy as np
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from probml_core.arrays import Array
from probml_core.columns.cases import NewCases
from probml_core.errors import InputError
from probml_core.inspection.past import Past
from probml_core.model import Model, label_range
from probml_core.model.batch_labels import own_id
from probml_core.tables.column import Column
from probml_core.wording import in_plain_words, without_parameters

N_MATCHES, MAX_CASES, MAX_COLUMNS = 3, 50_000, 200
# Excel's own limit.
MAX_CHARACTERS = 32_767
MAX_WIDTH = 50


def scored_workbook(model: Model, new: NewCases, past: Past | None = None, n_matches: int = N_MATCHES) -> bytes:
    """A sheet with a row for each case, and one that says how to read it."""
    if len(new.X) > MAX_CASES:
        raise InputError(f"A workbook holds up to {MAX_CASES:,} cases, and there are {len(new.X):,}. Write a CSV file.")
    table = new.table
    id = (past and past.id) or own_id(model, table)
    id_column = table.find(id) if id else None
    faces = model.faces(table, id_column.name if id_column else None)
    first = list(dict.fromkeys(filter(None, [id_column, *faces.columns])))
    others = [column for column in table.columns.values() if column not in first][:MAX_COLUMNS]
    columns = [] if id_column else [("Case", table.row_names.to_numpy(object))]
    columns += [(column.name, column.text.to_numpy(object)) for column in first]
    columns += _predictions(model, new)
    columns += _matches(model, new, past, n_matches) if past else []
    if model.predictor:
        numbers = model.naming.numbers(model.probabilities(new.X)).round(4)
        columns.append(("Prediction as a number", np.where(new.usable, numbers.astype(object), "")))
    columns += [(column.name, _cells(column)) for column in others]
    return _written(columns, _about(model, new, past))


def _predictions(model: Model, new: NewCases) -> list[tuple[str, Array]]:
    marks = model.marks(new).columns()
    is_unusual = marks["unusual"].to_numpy(bool, na_value=False)
    doubts = np.where(is_unusual, "Unusual: do not rely on it. ", "")
    for name, words in ("out_of_range", "Out of range"), ("filled_in", "Blank"):
        doubts = doubts + np.where(marks[name] == "", "", f"{words}: " + marks[name] + ". ").astype(str)
    checks = ("Check", np.where(new.usable, np.char.strip(doubts), "No result. The other sheet says why."))
    if model.predictor is None:
        return [checks]
    predicted = model.probabilities(new.X)
    ranges = model.forecaster.ranges_in_words(predicted, is_unusual)
    return [("Prediction", np.array(model.naming.in_words(predicted))), ("Likely range", np.array(ranges)), checks]


def _matches(model: Model, new: NewCases, past: Past, count: int) -> list[tuple[str, Array]]:
    book, columns = past.book, []
    nearest, distances = past.search.nearest(model.place(new.X)[new.usable], count)

    def for_every_case(of_usable: Array | list[str]) -> Array:
        cells = np.full(len(new.X), "", object)
        cells[new.usable] = of_usable
        return cells

    for rank, rows in enumerate(nearest.T, 1):
        lonely = np.where((distances[:, 0] > past.search.lonely_distance) & (rank == 1), " (not close)", "")
        columns.append((f"Match {rank}", for_every_case(book.names[rows] + lonely)))
        shown = {name: np.asarray(cells) for name, cells in book.faces.written(rows).items()}
        if book.targets.labelled.any():
            shown[book.title] = np.array(book.naming.in_short(book.targets.labels[rows]))
        columns += [(f"Match {rank}: {name}", for_every_case(cells)) for name, cells in shown.items()]
    return columns


def _cells(column: Column) -> Array:
    """Numbers, unless that would lose something, such as an id's leading zero."""
    text = column.text.to_numpy(object)
    is_plain = column.text.str.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?").to_numpy()
    return np.where(is_plain, column.values, text) if column.kind == "number" else text


def _about(model: Model, new: NewCases, past: Past | None) -> list[str]:
    claims = model.claims
    said = [in_plain_words(claims.headline), *claims.cautions, model.describe_meaning()]
    if model.forecaster.reach:
        said.append(label_range.IN_WORDS)
    said += [*claims.warnings, *model.notes_on(new)]
    said += [str(model.drift(new.features[new.usable]) or ""), *(past.notes if past else ())]
    return [without_parameters(line) for line in said if line]


def _written(columns: list[tuple[str, Array]], about: list[str]) -> bytes:
    book = Workbook(write_only=True)
    sheet, notes = book.create_sheet("Cases"), book.create_sheet("How to read it")

    def cell(value: object, *, is_title: bool = False) -> object:
        if not isinstance(value, str) or not value:
            return value if value != "" else None
        text = ILLEGAL_CHARACTERS_RE.sub(" ", value)
        made = WriteOnlyCell(sheet, text if len(text) <= MAX_CHARACTERS else text[: MAX_CHARACTERS - 1] + "…")
        made.data_type = "s"  # Never a formula.
        if is_title:
            made.font = Font(bold=True)
        if len(text) > MAX_WIDTH:
            made.alignment = Alignment(wrap_text=True)
        return made

    for place, (title, cells) in enumerate(columns, 1):
        longest = max(len(title) + 2, *(len(str(each)) for each in cells[:200]))
        sheet.column_dimensions[get_column_letter(place)].width = min(longest + 2, MAX_WIDTH)
    sheet.freeze_panes = "B2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{len(columns[0][1]) + 1}"
    sheet.append([cell(title, is_title=True) for title, _ in columns])
    for row in zip(*(cells.tolist() for _, cells in columns), strict=True):
        sheet.append(list(map(cell, row)))
    notes.column_dimensions["A"].width = 2 * MAX_WIDTH
    for line in about:
        notes.append([cell(line)])
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()
