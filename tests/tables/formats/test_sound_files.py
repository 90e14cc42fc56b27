"""Files that are unusual but sound, and so are read rightly."""

import io
import multiprocessing
import zipfile
from datetime import date, datetime, timedelta

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlrd

from probml_core.errors import InputError
from probml_core.tables.export import to_csv
from probml_core.tables.formats.statistical import _read
from probml_core.tables.formats.xls import Xls
from probml_core.tables.long_files import read_in_pieces
from probml_core.tables.reading import parse_table, read_table
from probml_core.tables.table import ReadOptions, Table

MOSCOW = "Москва"


def cells_of(table):
    return table.to_frame().to_dict("list")


def written(tmp_path, form, columns, **options):
    getattr(pyreadstat, f"write_{form}")(pd.DataFrame(columns), tmp_path / "file", **options)
    return (tmp_path / "file").read_bytes()


def statistical(content, form, encoding=None):
    """The table as the reader's process makes it, without the second that starting one takes."""
    frame, notes = _read(content, form, encoding)
    return Table.from_frame(frame, notes=notes)


@pytest.mark.parametrize(
    ("word", "encoding"), [("café", "latin-1"), ("café", "mac_roman"), ("café", "utf_8"), ("東京", "euc_jp")]
)
def test_any_of_pythons_encodings_serves_for_names_cells_and_labels(tmp_path, word, encoding):
    stand_in = "Q" * len(word.encode(encoding))
    columns = {stand_in: [stand_in, "b"], "code": [1, 1]}
    content = written(tmp_path, "sav", columns, variable_value_labels={"code": {1: stand_in}})
    table = statistical(content.replace(stand_in.encode(), word.encode(encoding)), "sav", encoding)
    assert cells_of(table) == {word: [word, "b"], "code": [word, word]}


def test_text_in_another_encoding_than_declared_gets_a_hint(tmp_path):
    content = written(tmp_path, "sav", {"a": ["cQme"]}).replace(b"cQme", "côme".encode("cp1252"))
    with pytest.raises(InputError, match="not in the encoding that.*name its encoding"):
        parse_table(content, "file")
    with pytest.raises(InputError, match="not in “utf-8”"):
        statistical(content, "sav", "utf-8")


@pytest.mark.parametrize("version", [114, 117])
def test_an_old_stata_file_says_which_encoding_was_taken(version):
    def stata(word):
        frame = pd.DataFrame({"city": [word.encode("cp1251").decode("latin-1")]})
        frame.to_stata(buffer := io.BytesIO(), version=version, write_index=False)
        return buffer.getvalue()

    assert "read as cp1252. If “Ìîñêâà” is garbled, name its encoding" in statistical(stata(MOSCOW), "dta").notes[0]
    named = statistical(stata(MOSCOW), "dta", "cp1251")
    assert (cells_of(named), named.notes, statistical(stata("Oslo"), "dta").notes) == ({"city": [MOSCOW]}, (), ())


def spss_columns(path):
    return list(read_table(path).columns)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="the worker runs a test's function")
def test_a_pools_worker_reads_spss(tmp_path):
    written(tmp_path, "sav", {"a": [1]})
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(spss_columns, (tmp_path / "file",)) == ["a"]


@pytest.mark.parametrize(
    ("form", "shown", "number", "text"),
    [
        ("sav", "TIME8", 30 * 3600, "30:00:00"),
        ("sav", "DTIME11", -90.5, "-00:01:30.500000"),
        ("sav", "MTIME5", 90, "00:01:30"),
        ("sav", "DATE11", 13_800_018_000, "2020-02-02"),
        ("sav", "MOYR8", 13_800_018_000, "2020-02-02"),
        ("sav", "DATETIME20", 13_800_018_000, "2020-02-02 10:20:00"),
        ("dta", "%tm", 721, "2020-02-01"),
        ("dta", "%tq", -1, "1959-10-01"),
        ("dta", "%th", 121, "2020-07-01"),
        ("dta", "%tw", 60 * 52 + 51, "2020-12-23"),
        ("dta", "%tdDD/NN/CCYY", 721, "1961-12-22"),
        ("dta", "%tc", 86_401_000, "1960-01-02 00:00:01"),
        ("dta", "%tcHH:MM", 30 * 3_600_000, "06:00:00"),
    ],
)
def test_dates_and_times_in_spss_and_stata(tmp_path, form, shown, number, text):
    content = written(tmp_path, form, {"a": [number, None], "b": [number, 1]}, variable_format={"a": shown})
    table = statistical(content, form)
    assert table["a"].text.tolist() == [text, ""] and table["b"].kind == "number"
    assert table["a"].kind == "date" or number < 0


def parquet(cells, **options):
    pq.write_table(pa.table({"a": cells, "x": range(len(cells))}), buffer := io.BytesIO(), **options)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("cells", "text", "note"),
    [
        (
            pa.array([datetime(9999, 12, 31, 23), datetime(2020, 1, 2), None], pa.timestamp("us", "Asia/Tokyo")),
            ["9999-12-31 09:00:00+09:00", "2020-01-02 09:00:00+09:00", ""],
            "Moved the dates in “a”",
        ),
        (pa.array([2**31 - 1, 3, None], pa.date32()), ["9999-12-31", "1970-01-04", ""], "Moved the dates in “a”"),
        (pa.array([date(9999, 12, 31), None]), ["9999-12-31", ""], ""),
        (pa.array([3600 * 10**9 + 1, None], pa.time64("ns")), ["01:00:00", ""], ""),
        (pa.array([timedelta(hours=30), None]), ["108000", ""], "Read the durations in “a” as seconds."),
        (pa.array([b"\xff", b"a"]).dictionary_encode(), ["", ""], "Left “a” blank"),
        (pa.array([[2**31 - 1]], pa.list_(pa.date32())), [""], "Left “a” blank"),
    ],
)
def test_no_kind_of_parquet_column_refuses_the_file(cells, text, note):
    table = parse_table(parquet(cells), "file")
    assert table["a"].text.tolist() == text and table["x"].numbers().tolist() == list(range(len(text)))
    assert [each[: len(note)] for each in table.notes] == ([note] if note else [])


def test_arrows_types_as_pandas_writes_them():
    columns = {"list": [[1], None], "record": [{"a": "b"}, None], "wait": [timedelta(minutes=1), None], "n": [1, None]}
    frame = pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype).set_axis(pd.Index(["a", "b"], name="id"))
    assert cells_of(parse_table(frame.to_parquet(), "file")) == {
        "id": ["a", "b"],
        "list": ["[1]", ""],
        "record": ["{'a': 'b'}", ""],
        "wait": ["60", ""],
        "n": ["1", ""],
    }


@pytest.mark.parametrize("most_rows", [1, 100])
def test_sparks_timestamps_reach_the_year_9999(tmp_path, most_rows):
    days = pa.array([datetime(9999, 12, 31), datetime(2020, 1, 2)])
    (path := tmp_path / "file").write_bytes(parquet(days, use_deprecated_int96_timestamps=True, store_schema=False))
    pieces = read_in_pieces(path, ReadOptions(), most_rows, 1)
    assert [cell for piece in pieces for cell in piece["a"].text] == ["9999-12-31", "2020-01-02"]


def xlsx(cells, shown="General", rename=str, edit=bytes):
    book = openpyxl.Workbook()
    book.active.append(["id", "a"])
    for row, cell in enumerate(cells, 2):
        book.active.append([f"r{row}", cell])
        book.active.cell(row, 2).number_format = shown
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(rename(name), edit(old.read(name)))
    return parse_table(buffer.getvalue(), "file")


@pytest.mark.parametrize("rename", [str.upper, lambda name: name.replace("/", "\\")])
def test_a_workbooks_members_are_found_as_excel_finds_them(rename):
    assert xlsx([7, 12], "000", rename)["a"].text.tolist() == ["007", "012"]


@pytest.mark.parametrize(
    ("shown", "sound"),
    [("yyyy-mm-dd", "1900-01-01 06:00:00"), ("mm-dd-yy", "1900-01-01 06:00:00"), ("[h]:mm:ss", "30:00:00")],
)
def test_a_number_that_is_no_date_stays_a_number_in_a_dates_format(shown, sound):
    table = xlsx([-1e20, -1e12, -999, 1e9, 1e20, 1.25], shown)
    assert table["a"].text.tolist() == ["-1e+20", "-1000000000000", "-999", "1000000000", "1e+20", sound]


def test_so_it_does_in_the_older_workbooks(request):
    book = Xls((request.path.parent / "saved" / "libreoffice.xls").read_bytes())
    spelt = [book._spell(xlrd.sheet.Cell(xlrd.XL_CELL_DATE, value)) for value in (-1e12, 2958465.0, 2958466.0)]
    assert spelt == ["-1000000000000", "9999-12-31", "2958466"]


def test_formulas_in_indented_xml():
    def indented(result):
        return lambda xml: xml.replace(b"<f>", b"\n  <f>").replace(b"</f>", b"</f>\n  " + result)

    assert xlsx([1, "=1+1"], edit=indented(b"")).unsaved == {"a": 3}
    stored = xlsx([1, "=1+1"], edit=lambda xml: indented(b"<v>2</v>")(xml).replace(b"<v />", b"").replace(b"<v/>", b""))
    assert (stored.unsaved, stored["a"].text.tolist()) == ({}, ["1", "2"])


def test_what_is_escaped_on_the_way_out_is_read_back():
    columns = {"=1+1": ["+", "-", "@home", "'tis"], "dose": ["-5 mg", "2 mg", "1 mg", "-"]}
    content = to_csv(pd.DataFrame(columns))
    assert b"'=1+1" in content and b"'-5 mg" in content
    for table in (parse_table(content, "file"), Table.from_frame(pd.read_csv(io.BytesIO(content)))):
        assert cells_of(table) == columns and table["'=1+1"] is table["=1+1"]
