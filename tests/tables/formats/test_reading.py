import csv
import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from made_up import clinic, csv_bytes, table_of, workbook

from probml_core.errors import InputError
from probml_core.tables import limits
from probml_core.tables.table import Table


def numbers(text, column="x", **options):
    return table_of(text, **options)[column].numbers().tolist()


def write_in_a_dialect(frame, rng):
    """The frame as bytes and any encoding to name, with each habit of a spreadsheet or a typist drawn at random."""
    separator, decimal = rng.choice([",", ";", "\t", "|"]), rng.choice([".", ","])
    thousands = rng.choice(["", " ", "\u00a0", "'", "," if decimal == "." else "."])
    padding, case = rng.choice(["", " "]), rng.choice([str, str.upper, str.title])
    missing = rng.choice(["", "NA", "n/a", "-"])

    def number(value, places=2):
        return missing if np.isnan(value) else f"{value:,.{places}f}".translate({44: thousands, 46: decimal})

    rows = [
        [key, number(amount), number(100 * share, 1) + "%", case(town)] for key, amount, share, town in frame.to_numpy()
    ]
    rows = [[padding + cell + padding for cell in row] for row in [list(map(case, frame)), *rows]]
    if rng.random() < 0.5:
        rows.insert(rng.integers(2, len(rows)), [""] * rng.choice([0, 4]))
    if rng.random() < 0.5:
        rows = [[*row[:2], "", *row[2:], ""] if row else row for row in rows]
    rows = [["Survey, March"], []][: rng.integers(3)] + rows + [[], ["Source: the registry"]][: rng.integers(3)]
    text = io.StringIO()
    quoting, ending = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), rng.choice(["\n", "\r\n", "\r"])
    csv.writer(text, delimiter=str(separator), quoting=int(quoting), lineterminator=str(ending)).writerows(rows)
    encoding = str(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    content = text.getvalue().encode(encoding)
    return gzip.compress(content) if rng.random() < 0.2 else content, None if "utf-8" in encoding else encoding


@pytest.mark.parametrize("seed", range(80))
def test_one_table_in_many_dialects_reads_the_same(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "key": ["007", "07", "NA", *(f"K{number}" for number in range(17))],
            "amount": np.where(rng.random(20) < 0.2, np.nan, rng.normal(0, 3000, 20).round(2)),
            "share": rng.random(20).round(3),
            "town": rng.choice(["zürich", "besançon; east", "malmö, old"], 20),
        }
    )
    content, encoding = write_in_a_dialect(frame, rng)
    table = table_of(content, encoding=encoding)
    assert len(table.columns) == 4
    assert table["key"].text.tolist() == frame["key"].tolist()
    assert table["town"].categories.tolist() == frame["town"].tolist()
    np.testing.assert_array_equal(table["amount"].numbers(), frame["amount"])
    np.testing.assert_allclose(table["share"].numbers(), frame["share"], atol=1e-15)


@pytest.mark.parametrize(
    "save", [csv_bytes, lambda frame: workbook(2, Data=frame), lambda frame: frame.astype({"CRP": str}).to_parquet()]
)
def test_every_format_gives_the_same_columns(save):
    frame = clinic(60)
    table = table_of(save(frame))
    assert [column.kind for column in table.columns.values()][1:7] == [
        "date",
        "number",
        "number",
        "category",
        "number",
        "text",
    ]
    assert table["patient id"].text.tolist() == frame["Patient ID"].tolist()
    np.testing.assert_array_equal(table["Age"].numbers(), frame["Age"])
    np.testing.assert_array_equal(table["CRP"].odd, frame["CRP"] == "<2")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["−3", "(4.5)", "+1e3"], [-3, -4.5, 1000]),
        (["$1,200.50", "€ 3"], [1200.5, 3]),
        (["3.5-", "2"], [-3.5, 2]),
        (["3.5 mm", "12 mm"], [3.5, 12]),
        (["Yes", "no", "TRUE"], [1, 0, 1]),
        (["１２", "1 234"], [12, 1234]),
        (["45%", "0", "7.5 %"], [0.45, 0, 0.075]),
    ],
)
def test_numbers_as_people_write_them(cells, values):
    assert numbers("id\tx\n" + "".join(f"a\t{cell}\n" for cell in cells)) == values


@pytest.mark.parametrize(
    ("cell", "decimal", "value"), [("1.234", ".", 1.234), ("1.234", ",", 1234), ("1,234", ".", 1234)]
)
def test_an_ambiguous_number_is_refused_until_it_is_settled(cell, decimal, value):
    text = f"id;x\na;{cell}\nb;7\n"
    with pytest.raises(InputError, match=r"could mean 1234 or 1\.234.*decimal mark"):
        numbers(text)
    assert numbers(text, decimal=decimal) == [value, 7]


def test_other_columns_settle_the_decimal_mark():
    assert numbers("x;y\n1.234;0,5\n7;2,25\n") == [1234, 7]
    assert numbers("x;y\n1.234;0.5\n7;2.25\n") == [1.234, 7]


def test_stored_numbers_are_never_ambiguous():
    frame = pd.DataFrame({"x": [1.234, 2.345], "y": ["0,5", "1,25"]})
    for table in (table_of(workbook(Data=frame)), table_of(frame.to_parquet()), Table.from_frame(frame)):
        assert table["x"].numbers().tolist() == [1.234, 2.345]
        assert table["y"].numbers().tolist() == [0.5, 1.25]


def test_odd_cells_are_reported_with_a_choice():
    column = table_of("id,x\na,<5\nb,6\nc,7\nd,12 mg\ne,inf\nf,8\n")["x"]
    assert column.kind == "number"
    with pytest.raises(InputError, match=r"3 cells.*row 2: “<5”, “12 mg” and “inf”.*`treat`"):
        column.numbers()
    np.testing.assert_array_equal(column.numbers("missing"), [np.nan, 6, 7, np.nan, np.nan, 8])
    np.testing.assert_array_equal(column.numbers("number"), [5, 6, 7, 12, np.nan, 8])


def test_a_bare_number_among_percentages_is_odd():
    assert table_of("id,x\na,45%\nb,45\nc,10%\n")["x"].odd.tolist() == [False, True, False]


def test_everything_skipped_is_counted():
    table = table_of("Report\n\nid,x,,x\na,1,,2\n,,,\nid,x,,x\nb,3,,4\nTotal,4,,6\nSource: a book\n")
    assert table.to_frame().to_dict("list") == {"id": ["a", "b"], "x": ["1", "3"], "x (3)": ["2", "4"]}
    for words in (
        "1 title row",
        "1 empty row",
        "1 repeated header",
        "2 note or totals rows",
        "1 empty column",
        "x (3)",
    ):
        assert words in " ".join(table.notes)


def test_a_units_row_is_skipped():
    table = table_of("id,x,y\n,mm,kg\n" + "a,1,2\n" * 5)
    assert (len(table), table.notes) == (5, ("Skipped 1 units row, from row 2: “mm kg”.",))
    assert len(table_of("id,x,y,z\n,-,mm,\n" + "a,1,2,3\n" * 5)) == 5


def test_a_survey_tools_extra_headers_are_skipped():
    table = table_of('id,age\nWho?,Age in 2024?\n"{""ImportId"":""Q0""}","{""ImportId"":""Q1""}"\na,1\nb,2\n')
    assert table.row_numbers.tolist() == [4, 5] and "2 extra header rows" in table.notes[0]


def test_rows_may_end_before_the_headers_last_columns():
    table = table_of("id,x,Approve,Reject\n" + "a,1\n" * 5 + "b,2,,no\n")
    assert table["Reject"].text.tolist() == [""] * 5 + ["no"] and "5 rows end before" in table.notes[0]


@pytest.mark.parametrize("body", ["csv\nid,x\na,1\nb,2", "\n| id | x |\n|---|--:|\n| a | 1 |\n| b | 2 |"])
def test_a_table_in_a_markdown_fence(body):
    assert numbers(f"Here it is:\n\n```{body}\n```\nAnything else?\n") == [1, 2]


def test_caps_are_odd_cells_and_never_negative():
    column = table_of('id,x\na,"2,500-"\nb,"11,000"\nc,"250,000+"\nd,0.5\n')["x"]
    assert (column.odd.tolist(), column.numbers("number").tolist()) == ([1, 0, 1, 0], [2500, 11000, 250000, 0.5])


def test_a_lone_lowest_value_with_a_minus_after_it_is_a_cap():
    assert table_of("id,x\na,14.7\nb,10.0-\nc,33.1\nd,10.0-\n")["x"].numbers("number").tolist() == [14.7, 10, 33.1, 10]


def test_a_row_of_questions_over_one_numeric_column():
    assert len(table_of("id,Q1,Q2\nResponse ID,Gender?,How likely?\na,Male,14\nb,Female,78\n")) == 2
    assert len(table_of("id,Q1,Q2\na,Male,not given\nb,Male,14\nc,Female,78\n")) == 3


def test_a_last_row_that_starts_with_total_is_skipped_only_if_it_adds_up():
    rows = "operation,x,y\nbiopsy,1,5\nwedge,2,7\nlobectomy,4,9\n"
    assert [len(table_of(rows + last)) for last in ("total resection,3,6\n", "Total cases,7,21\n")] == [4, 3]


def test_total_is_kept_when_it_is_a_category():
    assert len(table_of("operation,x\nTotal,1\nPartial,2\nTotal,3\n")) == 3
    assert len(table_of("id,operation\n1,Knee\n2,Total hip\n")) == 2


def test_summaries_at_the_end_are_skipped_but_south_dakota_is_not():
    assert table_of("state,x\nSC,1\nSD,2\nTotal,3\nMean,1.5\nMax,2\n")["state"].text.tolist() == ["SC", "SD"]


def test_row_names_without_a_header_cell():
    assert list(table_of(",sex,dx\nP1,m,a\nP2,f,b\n").columns) == ["column 1", "sex", "dx"]


def test_none_is_never_silently_missing():
    assert numbers("id,x\na,none\nb,Yes\n") == [0, 1]
    nodes = table_of("id,x\na,None\nb,1\nc,2\n")["x"]
    assert (nodes.odd.tolist(), nodes.numbers("number").tolist()) == ([True, False, False], [0, 1, 2])


def test_sheets_and_padded_ids():
    book = openpyxl.load_workbook(
        io.BytesIO(workbook(Notes=pd.DataFrame({"Read me": ["Hello"]}), Data=pd.DataFrame({"id": [7, 8], "x": [1, 2]})))
    )
    book["Data"]["A2"].number_format = "000"
    book.save(buffer := io.BytesIO())
    assert table_of(buffer.getvalue())["id"].text.tolist() == ["007", "8"]
    assert list(table_of(buffer.getvalue(), sheet="notes").columns) == ["Read me"]
    with pytest.raises(InputError, match="no sheet “Other”. Its sheets are “Notes” and “Data”"):
        table_of(buffer.getvalue(), sheet="Other")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b" \n,,\n", "empty"),
        (b"a,b\n", "no rows"),
        (b"a,b,c\n1,2,3\n4,5", "Row 3 has 2 cells.*cut short"),
        (b"a,b,c\n1,2,3\n4", "Row 3 has 1 cell.*cut short"),
        (b"a,b\n1,2\n1,5,2\n3,4\n", "Row 3 has 3 cells but the header has 2"),
        (b'a,b\n1,"open\n2,3\n', "Line 2.*quotation mark"),
        (b'a,b\n1,"' + b"x" * 140_000 + b'"\n', "row 2 is over the limit of 131,072 characters"),
        ("a,b\né,1\n".encode("cp1252"), "not a table in UTF-8.*cp1252"),
        (b"1,2.5\n3,4\n", "numbers where column names"),
        (np.random.default_rng(0).bytes(4000), "not a table"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(200), "not a table"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "damaged.*password"),
        (workbook(Data=clinic(20))[:-200], "damaged"),
        (gzip.compress(b"a,b\n1,2\n" * 500)[:-9], "damaged"),
        (pd.DataFrame({"a": [1, 2]}).to_parquet()[:-20], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_get_a_plain_message(content, message):
    with pytest.raises(InputError, match=message):
        table_of(content)


def test_a_named_encoding_is_used():
    assert table_of("город;x\nМосква;1\nТверь;2\n".encode("cp1251"), encoding="cp1251")["город"].levels == [
        "москва",
        "тверь",
    ]


def test_a_named_encoding_is_used_even_where_another_would_fit():
    assert table_of("a,x\nÃ©,1\n".encode("cp1252"), encoding="cp1252")["a"].text.tolist() == ["Ã©"]


def test_limits_are_named(monkeypatch):
    with pytest.raises(InputError, match="2,000,000 rows"):
        table_of("a,b\n" + "1,2\n" * 2_000_001)
    with pytest.raises(InputError, match="2,000,000 rows"):
        table_of(pd.DataFrame({"a": np.zeros(2_000_001)}).to_parquet())
    with pytest.raises(InputError, match="12,000 columns"):
        table_of("a," * 12_001 + "\n" + "1," * 12_001)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10**5)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", bytes(10**6))
    repeated = pd.DataFrame({"a": ["x" * 1000] * 1000}).to_parquet()
    for content in (gzip.compress(b"a" * 10**6), packed.getvalue(), repeated):
        with pytest.raises(InputError, match="Unpacked.*1 GB"):
            table_of(content)
    with pytest.raises(InputError, match="200 MB"):
        table_of(bytes(limits.MAX_FILE_BYTES + 1))


@pytest.mark.parametrize("form", ["xlsx", "parquet", "gzip"])
def test_random_damage_is_named_or_read_and_never_a_traceback(form):
    frame, rng, refused = clinic(12)[["Age", "Smoker"]], np.random.default_rng(0), 0
    whole = {
        "xlsx": workbook(Data=frame),
        "parquet": frame.to_parquet(),
        "gzip": gzip.compress(frame.to_csv().encode()),
    }
    for place in rng.integers(5, len(whole[form]), 40):
        try:
            table_of(whole[form][:place] + rng.bytes(2) + whole[form][place + 2 :])
        except InputError:
            refused += 1
    assert refused >= 10
