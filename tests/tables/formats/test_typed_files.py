"""Workbooks, Parquet, SPSS and Stata. The workbooks in `saved` were written by LibreOffice."""

import io
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from made_up import table_of, workbook

from probml_core.columns.encoder import Encoder
from probml_core.errors import InputError
from probml_core.tables.dataset import Setup, build_dataset
from probml_core.tables.labels import OrderedClass, Probability, Raters
from probml_core.tables.missing_codes import holds
from probml_core.tables.reading import read_table
from probml_core.tables.sources import Sources

SAVED = Path(__file__).parent / "saved"
STRICT = {
    b"http://schemas.openxmlformats.org/spreadsheetml/2006/main": b"http://purl.oclc.org/ooxml/spreadsheetml/main",
    b"http://schemas.openxmlformats.org/officeDocument/2006/relationships": (
        b"http://purl.oclc.org/ooxml/officeDocument/relationships"
    ),
}
SCALE = {0: "Unread", 1: "Benign", 2: "Likely benign", 3: "Likely malignant", 4: "Malignant"}


def rewritten(content, replacements):
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        for name in old.namelist():
            member = old.read(name)
            for before, after in replacements.items():
                member = member.replace(before, after)
            new.writestr(name, member)
    return buffer.getvalue()


def by_openpyxl(rows, *merged):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for block in merged:
        book.active.merge_cells(block)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


@pytest.mark.parametrize("form", ["xlsx", "xls", "strict"])
def test_a_workbook_as_a_spreadsheet_program_saves_it(form):
    content = (SAVED / f"libreoffice.{form.replace('strict', 'xlsx')}").read_bytes()
    table, rows = table_of(rewritten(content, STRICT) if form == "strict" else content), np.arange(12)
    assert list(table.columns) == ["id", "ward", "Person / age", "Person / income", "seen", "note", "votes", "p"]
    assert table.row_numbers.tolist() == list(range(4, 16)) and table["seen"].kind == "date"
    assert table["id"].text.tolist() == [f"{row + 7:03}" for row in rows]
    assert table["ward"].text.tolist() == [f"W{row // 4}" for row in rows]
    np.testing.assert_allclose(table["income"].numbers(), 1000.5 * (rows + 1))
    np.testing.assert_allclose(table["p"].numbers(), np.where(rows == 5, np.nan, rows % 4 / 3))


def test_an_escaped_line_break_is_one():
    content = rewritten(
        workbook(Data=pd.DataFrame({"id": ["a", "b"], "x": ["low!", "high"]})), {b"low!": b"low_x000D_"}
    )
    assert table_of(content)["x"].levels == ["high", "low"]


def test_formulas_without_results_are_refused_with_the_remedy_unless_they_are_ignored():
    rows = [[row % 4 + 0.5, row % 3 / 3, f"=B{row}/4"] for row in range(2, 14)]
    table = table_of(by_openpyxl([["x", "p", "check"], *rows, ["=SUM(A2:A13)"]]))
    with pytest.raises(InputError, match="“check” have no stored results, first in row 2.*Open"):
        build_dataset(table, Setup(Probability("p")))
    assert len(build_dataset(table, Setup(Probability("p"), ignore=("check",))).table) == 12


def test_years_under_a_merged_header():
    table = table_of(by_openpyxl([["id", "Weight", None], [None, 2019, 2020], ["a", 60, 61], ["b", 70, 72]], "B1:C1"))
    assert list(table.columns) == ["id", "Weight / 2019", "Weight / 2020"]


def test_a_header_of_three_rows_and_a_blank_that_is_not_merged():
    header = [["id", "Blood", None, None], [None, "Red", None, "White"], [None, "count", "size", None]]
    table = table_of(by_openpyxl([*header, ["a", 1, 2, 3], ["b", None, 5, 6]], "A1:A3", "B1:D1", "B2:C2", "D2:D3"))
    assert list(table.columns) == ["id", "Blood / Red / count", "Blood / Red / size", "Blood / White"]
    assert table["count"].text.tolist() == ["1", ""]


def test_parquet_columns_keep_their_types_and_the_index():
    frame = pd.DataFrame(
        {"long": pd.array([2**60 + 1, 2**60 + 2, None], "Int64"), "float": [36e9 + 1, 36e9, 1], "x": np.float32(0.1)},
        pd.Index(["a", "b", "c"], name="patient"),
    )
    table = table_of(frame.to_parquet())
    assert table["long"].text.tolist() == [str(2**60 + 1), str(2**60 + 2), ""] and table["long"].n_distinct == 2
    assert table["float"].text.tolist() == ["36000000001", "36000000000", "1"]
    assert (table["patient"].text.tolist(), table["x"].numbers().tolist()) == (["a", "b", "c"], [0.1] * 3)


def test_a_binary_parquet_column_is_named_and_the_rest_is_read():
    columns = {"image": [b"\xff\xd8", b"\x89"], "site": [b"north", b"south"], "list": [[1], [2, 3]], "x": [1, 2]}
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    table = table_of(buffer.getvalue())
    assert table.notes == ("Left “image” blank, for holding binary data and not text.",)
    assert (table["site"].levels, table["x"].numbers().tolist()) == (["north", "south"], [1, 2])


@pytest.fixture(params=["sav", "zsav", "dta"])
def statistical(request, tmp_path):
    path, is_stata = tmp_path / "file", request.param == "dta"
    code, gap = ("a", "b") if is_stata else (9, 999)
    frame = pd.DataFrame(
        {"id": ["007", "é", "c"], "age": [40.5, gap, 60.0], "A": [1, 4, code], "B": [2, 4, 3], "pain": [0, 5, 10]}
    )
    scale = SCALE | {code: "Not read"}
    labels = {"A": scale, "B": SCALE, "pain": {0: "None", 10: "Worst"}}
    if is_stata:
        pyreadstat.write_dta(frame, path, variable_value_labels=labels, missing_user_values={"A": ["a"], "age": ["b"]})
    else:
        gaps = {"A": [9], "age": [{"lo": 900, "hi": 999}]}
        pyreadstat.write_sav(
            frame, path, variable_value_labels=labels, missing_ranges=gaps, compress=request.param == "zsav"
        )
    return path


def test_value_labels_and_declared_missing_codes(statistical):
    table = read_table(statistical)
    assert table.to_frame().to_dict("list") == {
        "id": ["007", "é", "c"],
        "age": ["40.5", "", "60"],
        "A": ["Benign", "Malignant", ""],
        "B": ["Likely benign", "Malignant", "Likely malignant"],
        "pain": ["0", "5", "10"],
    }
    assert "The file declares 2 cells missing, in “age” and “A”." in table.notes
    np.testing.assert_allclose(Raters(("A", "B"), mean=True).read(Sources(table)).targets.labels, [1 / 6, 1, 2 / 3])
    np.testing.assert_allclose(OrderedClass("B").read(Sources(table)).targets.labels, [0, 1, 0.5])
    for label in (Raters(("B",), at_least=3), Raters(("B",), ("3", "Malignant"))):
        assert label.read(Sources(table)).targets.labels.tolist() == [0, 1, 1]
    assert holds(table["B"], ["4"]).tolist() == [False, True, False]
    next_month = Encoder.fit(pd.DataFrame({"B": [0.0, 0.0], "pain": ["none", "worst"]})).read(table).features
    assert (list(next_month["B"]), list(next_month["pain"])) == ([2, 4, 3], ["none", "5", "worst"])


def test_a_stata_file_from_pandas():
    frame = pd.DataFrame({"sex": pd.Categorical(["m", "f"]), "x": np.float32([0.1, np.nan])})
    frame.to_stata(buffer := io.BytesIO(), write_index=False)
    assert table_of(buffer.getvalue()).to_frame().to_dict("list") == {"sex": ["m", "f"], "x": ["0.1", ""]}


def test_damage_is_refused_even_where_it_crashes_the_library(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"a": [1.0], "b": ["x"], "c": [1]}),
        path := tmp_path / "file",
        variable_value_labels={"c": {1: "x"}},
    )
    content = path.read_bytes()
    number = content.index(b"\x01x      ") + 16  # That of the column which this label is for.
    for damaged in (content[: len(content) // 2], content[: number + 1] + b"\x06\xc0" + content[number + 3 :]):
        with pytest.raises(InputError, match="damaged, cut short"):
            table_of(damaged)
