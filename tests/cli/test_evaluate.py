import json
import shlex
from pathlib import Path

import pandas as pd
import pytest
from made_up import ONE_SPLIT, cases, csv_bytes, dataset_of

from probml_core.cli import main
from probml_core.studies import designs
from probml_core.studies.run import Conditions
from probml_core.studies.runner import run_study
from probml_core.tables.labels import Probability

OLD = Path(__file__).parents[1] / "released" / "saved_models" / "v1_rows"


@pytest.fixture
def probml(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    new = cases(120, 1)
    tables = {
        "old": cases(ONE_SPLIT),
        "new": new,
        "months": new.assign(age=12 * new["age"]),
        "bare": new.drop(columns="p"),
    }
    for name, frame in (tables | {"renamed": new.rename(columns={"p": "risk"})}).items():
        Path(name).write_bytes(csv_bytes(frame))

    def run(line):
        try:
            main(shlex.split(line))
        except SystemExit as ended:
            return ended.code, *capsys.readouterr()
        return 0, *capsys.readouterr()

    return run


def test_fit_and_evaluate_as_a_nightly_job_would(probml):
    fitted = json.loads(probml("fit old --probability p --id id --no-tune --json -o model")[1])
    assert fitted["against_euclidean"]["ordering"] == "better" and fitted["thresholds"]["table"][0]["sensitivity"] >= 0
    code, out, _ = probml(
        "evaluate model new --json --fail-on-drift --fail-below outcome 0.1 --fail-above prediction_error 0.3"
    )
    scores = json.loads(out)["scores"]
    assert code == 0 and scores["outcome"]["saved"] == fitted["scores"]["outcome"]["learned"]
    assert json.loads(probml("evaluate model renamed --probability risk --json")[1])["scores"] == scores

    code, out, _ = probml("evaluate model months")
    assert code == 0 and "have drifted from the training rows, in “age”" in out
    code, out, _ = probml("evaluate model months --json --fail-on-drift")
    assert code == 3 and json.loads(out)["drift"][0]["column"] == "age"
    assert "have drifted" in probml("apply model months -o scored.csv")[2]
    for limit in ("--fail-below outcome 0.9", "--fail-above prediction_error 0.01", "--fail-below outcome nan"):
        code, _, err = probml(f"evaluate model new {limit}")
        assert code == 4 and "Failed: " in err

    for line, message in {
        "model bare --fail-below outcome 0": "lacks “p”",
        "model new --fail-below row_auc 0.5": "gives no row_auc",
        f"{OLD}.probml {OLD}.csv --fail-on-drift": "cannot check for drift",
    }.items():
        code, out, err = probml(f"evaluate {line}")
        assert (code, out) == (1, "") and message in err, "a limit that cannot be checked never passes"


def test_compare_gives_the_pages_numbers_and_resumes(probml):
    Path("few").write_bytes(csv_bytes(cases(120)))
    line = "compare few --probability p --id id --method inml --size 40 --size 999 --jobs 1 -o results.csv"
    code, out, _ = probml(f"{line} --repeats 3")
    assert code == 0 and "InML ranks first on triplet agreement" in out and "With all training rows" in out
    study = designs.comparison(["inml", "euclidean"], [40, 84], 84, 3, Conditions())
    expected = run_study(dataset_of(cases(120), Probability("p"), id="id"), study, 1)
    assert sorted(pd.read_csv("results.csv")["outcome"]) == pytest.approx(sorted(expected["outcome"]))
    _, out, err = probml(f"{line} --repeats 2 --rank-by resemblance")
    assert "0 of 8 fits" in err and "ranks first on resemblance" in out and "2 repeats" in out
