import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up import ONE_SPLIT, cases, quick_model

from probml_core import load_model
from probml_core.cli import main
from probml_core.model import fit_model
from probml_core.model_file import save_model, to_bytes
from probml_core.report import repeat
from probml_core.studies.fitting import Training
from probml_core.studies.run import train
from probml_core.tables.dataset import Setup, build_dataset
from probml_core.tables.labels import Probability
from probml_core.tables.reading import read_table
from probml_core.teaching.answers import Feedback, read_answers
from probml_core.teaching.cases import CaseChooser
from probml_core.teaching.source import Source

FRAME = cases(80).assign(id=lambda frame: [f"c{row}" for row in frame.index])
SETUP = Setup(Probability("p"), id="id")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.assign(p=FRAME["p"][:40]).to_csv("half.csv", index=False)


def probml(line):
    main(shlex.split(line))


def test_from_no_labels_through_a_labelling_tool_to_a_model(capsys):
    FRAME.drop(columns="p").to_csv("new.csv", index=False)
    label = "new.csv --id id --unlabelled young --unlabelled old"
    probml(f"next {label} -n 24 -o next.csv")
    asked = pd.read_csv("next.csv")
    asked.assign(answer=np.where(asked["age"] > 55, "Old", "young")).to_csv("answers.csv", index=False)
    probml(f"next {label} --feedback answers.csv -o more.csv")
    assert not set(pd.read_csv("more.csv")["case"]) & set(asked["case"])
    probml(f"fit {label} --feedback answers.csv --no-tune --json -o model")
    assert np.mean((load_model("model").apply(FRAME)["predicted_probability"] > 0.5) == (FRAME["age"] > 55)) > 0.85
    with pytest.raises(SystemExit):
        probml(f"fit {label} -o model")
    assert "So far 0 cases have a label" in capsys.readouterr().err


@pytest.mark.parametrize("method", ["inml", "profile"])
def test_next_lists_unlabelled_cases_as_the_page_does_or_by_a_model(method):
    dataset = build_dataset(read_table("half.csv"), SETUP)
    chooser = CaseChooser(dataset, 0.3, 0)
    probml("next half.csv --probability p --id id -n 5 -o page.csv")
    assert list(pd.read_csv("page.csv")["case"]) == list(
        dataset.ids[chooser.next_rows((), chooser.pool((), labelled=False), 5)]
    )
    save_model(quick_model(dataset, Training(method, tune=False)), "model")
    probml("next model half.csv --id id -n 50 -o next.csv")
    assert sorted(pd.read_csv("next.csv")["case"]) == sorted(FRAME["id"][40:])


def test_the_lines_that_repeat_a_taught_run_give_its_model(capsys):
    frame = cases(ONE_SPLIT)
    frame.assign(p=frame["p"].drop(50)).to_csv("most.csv", index=False)
    dataset = build_dataset(read_table("most.csv"), SETUP)
    save_model(quick_model(dataset, Training("inml", tune=False)), "old.probml")
    Path("answers.csv").write_text("case,other_case,answer\nc1,c2,alike\nc3,c4,not alike\nc50,,75%\nzz,c1,alike\n")
    feedback = Feedback.of(read_answers(read_table("answers.csv")), dataset)
    training = Training("profile", tune=False, source=Source("old.probml", load_model("old.probml")))
    run = train(dataset.with_votes(feedback.votes), training).taught(feedback.pairs)
    expected = to_bytes(fit_model(run))
    for again in (
        lambda: main(shlex.split(repeat.command(run).replace("\\\n", ""))[1:]),
        lambda: exec(repeat.python_lines(run)),
    ):
        again()
        assert Path("model.probml").read_bytes() == expected
        Path("model.probml").unlink()
    printed = capsys.readouterr()
    assert "“zz”, which this table lacks" in printed.err and "Teaching:" in printed.out and "afresh" in printed.out


def test_a_list_that_was_filled_in_is_never_written_over(capsys):
    line = "next half.csv --id id --probability p -n 3 -o next.csv"
    probml(line)
    probml(line)
    pd.read_csv("next.csv").assign(answer=0.5).to_csv("next.csv", index=False)
    with pytest.raises(SystemExit):
        probml(line)
    assert "holds 3 answers" in capsys.readouterr().err and pd.read_csv("next.csv")["answer"].sum() == 1.5
