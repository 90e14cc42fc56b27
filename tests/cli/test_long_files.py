import gzip
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up import cases, dataset_of, quick_model

from probml_core.cli import main, scoring
from probml_core.model_file import save_model
from probml_core.studies.fitting import Training
from probml_core.tables import limits, long_files
from probml_core.tables.labels import Probability

FRAME = cases(400).assign(
    income=lambda rows: rows["income"] / 7,
    remark=np.resize(["plain", 'two\nlines, and a "quote"', "", "=1+1"], 400),
    age=lambda rows: rows["age"].astype(str).mask(rows.index % 150 == 149, "old"),
)
TITLED = "Export of May\n\n" + FRAME.to_csv(index=False, sep=";", decimal=",")
FILES = {
    "plain": FRAME.to_csv(index=False).encode(),
    "titled, with decimal commas": TITLED.replace("\n", "\r\n").encode("utf-8-sig"),
    "gzip": gzip.compress(FRAME.to_csv(index=False).encode()),
    "parquet": FRAME.to_parquet(),
}
LINES = ["apply model table -o out", "similar model table --among table --id id -k 2 -o out"]


@pytest.fixture(scope="module")
def model():
    return quick_model(dataset_of(cases(60), Probability("p"), id="id"), Training("inml", tune=False))


@pytest.fixture
def written(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model(model, "model")

    def run(line):
        main(shlex.split(line))
        return pd.read_csv("out")

    return run


def in_small_pieces(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 300)
    monkeypatch.setattr(long_files, "PIECE_CELLS", 500)
    monkeypatch.setattr(long_files, "PIECE_CHARACTERS", 3000)
    monkeypatch.setattr("probml_core.cli.scoring.limits.most_rows", lambda _: 3000)


@pytest.mark.parametrize("form", FILES)
def test_a_file_past_the_row_limit_gives_what_it_gives_whole(form, written, monkeypatch, capsys):
    Path("table").write_bytes(FILES[form])
    whole = list(map(written, LINES))
    first = capsys.readouterr().err.split("(rows ")[1].split()[0]
    in_small_pieces(monkeypatch)
    for line, expected in zip(LINES, whole, strict=True):
        pd.testing.assert_frame_equal(written(line), expected)
        assert f"(row {first})" in (notes := capsys.readouterr().err) and "in 1 later part" in notes


def test_damage_far_into_a_file_is_named_by_its_row_and_writes_nothing(written, monkeypatch, capsys):
    in_small_pieces(monkeypatch)
    for content, message in {
        FILES["plain"].replace(b"c348,", b"c348,,"): "Row 350 has 6 cells",
        FILES["plain"] + b"\xe9": "not a table in UTF-8",
        FILES["gzip"][:-40]: "cut short",
    }.items():
        Path("table").write_bytes(content)
        with pytest.raises(SystemExit):
            written(LINES[0])
        assert message in capsys.readouterr().err and not Path("out").exists()


def test_no_row_is_lost_or_misread_where_pieces_meet(written, monkeypatch):
    rows = ["Ann Lee,,,", "p,pending,pending,x", 'q,50,9000,5" nail', 'r,60,9000,"two\nlines"']
    text = "\n".join(["id,age,income,remark", "a,30,9000,x", *rows[2:] * 200, *rows * 200, *rows[1:2] * 400, "z,1,2,x"])
    for content in (text.encode(), cases(400).rename_axis("number").to_parquet()):
        Path("table").write_bytes(content)
        with monkeypatch.context() as patch:
            whole = written(LINES[0])
            in_small_pieces(patch)
            pd.testing.assert_frame_equal(written(LINES[0]), whole)


@pytest.mark.parametrize("line", LINES)
def test_the_file_is_judged_as_a_whole(line, written, monkeypatch, capsys):
    in_small_pieces(monkeypatch)
    monkeypatch.setattr(long_files, "PIECE_CHARACTERS", 1500)
    cases(20).to_csv("past", index=False)
    line = line.replace("--among table", "--among past")
    cases(120).assign(age="old").to_csv("table", index=False)
    with pytest.raises(SystemExit):
        written(line)
    assert "No row of “table” can be read" in capsys.readouterr().err and not Path("out").exists()
    cases(200).assign(age=None, income=None).to_csv("table", index=False)
    assert len(written(line)) == 200
    cases(120).eval("income = income * 1000").to_csv("table", index=False)
    written(line)
    assert "drifted" in capsys.readouterr().err


def test_a_short_last_piece_counts_for_no_more_than_its_rows(written, monkeypatch, capsys):
    monkeypatch.setattr(long_files, "PIECE_CELLS", 3000 * cases(1).shape[1])
    monkeypatch.setattr(scoring, "SAMPLED_ROWS", 60)
    later = cases(60).sample(3060, replace=True, random_state=0, ignore_index=True)
    later.loc[3000:, "income"] *= 1000
    later.to_parquet("table")
    written(LINES[0])
    assert "drifted" not in capsys.readouterr().err
