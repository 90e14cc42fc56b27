"""A command says what it wrote, and the others read it."""

import errno
import json

import pandas as pd
import pytest
from made_up import cases

from probml_core import load_model
from probml_core.cli import main
from probml_core.tables.dataset import Setup, build_dataset
from probml_core.tables.labels import Parties, Raters
from probml_core.tables.table import Table
from probml_core.teaching.answers import Answer, Feedback

RATED = cases(40).assign(A=lambda rows: 1 * (rows["p"] > 0.4), B=lambda rows: 1 * (rows.pop("p") > 0.6), C=1)


def test_a_report_that_fails_leaves_the_verdict_and_a_model_that_reads_its_own_output(tmp_path, capsys, monkeypatch):
    def full(path, _):
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    table, model, scored = (str(tmp_path / name) for name in ("table.csv", "model", "scored.csv"))
    cases(60).rename(columns={"age": "=1+1"}).to_csv(table, index=False)
    monkeypatch.setattr("probml_core.cli.fit.write_atomically", full)
    with pytest.raises(SystemExit):
        main(["fit", table, "--probability", "p", "--no-tune", "-o", model, "--report", str(tmp_path / "report")])
    out, err = capsys.readouterr()
    assert f"Make room, or choose another place. The model was saved to {model}, and only the report" in err
    assert "Euclidean" in out and f"Saved InML to {model}" in out and "=1+1" in load_model(model).encoder.columns
    main(["apply", model, table, "-o", scored])
    capsys.readouterr()
    main(["evaluate", model, scored, "--json"])
    assert json.loads(capsys.readouterr().out)["rows"] == 60


def test_the_order_of_the_raters_does_not_change_the_list_of_cases(tmp_path):
    RATED.to_csv(table := tmp_path / "table.csv", index=False)
    for first, second in ("AB", "BA"):
        raters = ["--rater", first, "--rater", second]
        main(["next", str(table), *raters, "--id", "id", "--more-votes", "-n", "2", "-o", str(tmp_path / first)])
    assert pd.read_csv(tmp_path / "A").equals(pd.read_csv(tmp_path / "B"))


@pytest.mark.parametrize(
    ("setup", "said", "kept"),
    [
        (Setup(Raters(("B", "A"))), "1", ["A", "B"]),
        (Setup(Parties("B", ("A", "C")), all_classes=True), "A", ["A", "B", "C"]),
        (Setup(Parties("B", ("A", "C"))), "B", ["B"]),
    ],
)
def test_an_answer_may_name_any_of_the_columns_whose_order_means_nothing(setup, said, kept):
    answers = [Answer("row 1", "", said, "", label) for label in "ABC"]
    feedback = Feedback.of(answers, build_dataset(Table.from_frame(RATED), setup))
    assert [answer.label for answer in feedback.usable] == kept
