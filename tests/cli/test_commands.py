import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_up import ONE_SPLIT, RATERS, answer_rows, cases, clinic, csv_bytes, election, precincts, workbook
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

from probml_core import load_model
from probml_core.cli import main
from probml_core.model import fit_model
from probml_core.model_file import to_bytes
from probml_core.report import repeat
from probml_core.studies.fitting import Training
from probml_core.studies.noise import Noise
from probml_core.studies.run import Conditions, train
from probml_core.tables import labels
from probml_core.tables.dataset import Setup, build_dataset
from probml_core.tables.group_labels import Choice, GroupShare, RandomGroups
from probml_core.tables.reading import read_table
from probml_core.tables.table import ReadOptions


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def probml(line):
    main(shlex.split(line))


def test_a_clinical_workbook_from_fit_to_next_month(capsys):
    Path("clinic.xlsx").write_bytes(workbook(2, Patients=clinic(1000)))
    Path("next.csv").write_bytes(csv_bytes(clinic(50, seed=1).assign(Notes="=SUM(A1)"), sep=";"))
    raters = " ".join(f"--rater '{name}'" for name in RATERS)
    probml(f"fit clinic.xlsx {raters} --id 'patient id' --treat CRP number -o model")
    out, err = capsys.readouterr()
    assert "is better than Euclidean" in out and "Plain rivals: " in out and "Predicting: " in out
    assert "Left out “Visit”: it holds dates." in err
    probml("apply model next.csv -o scored.csv")
    scored = pd.read_csv("scored.csv", dtype={"Patient ID": str})
    assert scored.loc[0, ["Patient ID", "Notes"]].tolist() == ["00007", "'=SUM(A1)"]
    assert scored["predicted_probability"].corr(scored["Size (mm)"]) > 0.8


def test_individuals_and_district_results_from_fit_to_next_month(capsys):
    people, results, _ = election()
    newcomers, _, votes = election(seed=1)
    for name, frame in {"people": people, "results": results, "next": newcomers}.items():
        Path(name).write_bytes(csv_bytes(frame))
    probml("fit people --group district --group-table results --party Red --against Blue --against Green -o model")
    assert "ecological fallacy" in capsys.readouterr().err
    probml("apply model next -o scored.csv")
    assert roc_auc_score(votes, pd.read_csv("scored.csv")["predicted_probability"]) > 0.85


def test_unmatched_keys_are_written_and_a_second_tables_fault_names_its_own_flag(capsys):
    people, results, _ = election(20, 5)
    Path("people").write_bytes(csv_bytes(people))
    Path("results").write_bytes(results[8:].replace("Total", "Île").to_csv(index=False).encode("cp1252"))
    line = "fit people --group district --group-table results --party Red --against Blue --no-tune -o model"
    with pytest.raises(SystemExit):
        probml(line)
    assert "(--second-encoding)" in capsys.readouterr().err
    probml(f"{line} --second-encoding cp1252 --json --unmatched keys.csv")
    assert pd.read_csv("keys.csv", keep_default_na=False)["key"].tolist() == [*results["District"][:8], "Île"]


def every_label_table(n_rows=ONE_SPLIT):
    rng = np.random.default_rng(0)
    x = rng.normal(size=n_rows)
    votes = (x[:, None] + rng.normal(size=(n_rows, 3)) > 0).astype(int)
    frame = pd.DataFrame(votes, columns=["a", "b", "c"]).assign(
        key=[f"k{n}" for n in range(n_rows)], x=x, y=rng.normal(size=n_rows)
    )
    frame = frame.assign(yes=votes.sum(axis=1), n=3, p=votes.mean(axis=1), ward=[f"w{n // 3}" for n in range(n_rows)])
    return frame.assign(
        pct=100 * frame["p"],
        grade=np.array(["low", "mid", "mid", "it's high"])[frame["yes"]],
        share=frame.groupby("ward")["a"].transform("mean"),
    )


@pytest.mark.parametrize(
    ("label", "second"),
    [
        (labels.Percentage("pct"), None),
        (labels.Score("yes"), None),
        (labels.Votes("yes", "n"), None),
        (labels.OrderedClass("grade", ("low", "mid", "it's high")), None),
        (labels.Raters(("a", "b"), ("1",)), None),
        (labels.Answers("key", "who", "said", ("1",)), "answers.csv"),
        (labels.Raters(("yes", "n"), at_least=2.0), None),
        (labels.Answers("ward", "key", "yes", mean=True), None),
        (GroupShare(("ward", "n"), Choice("votes", "party", ("a",)), ("name", "n")), "long.csv"),
        (RandomGroups("a", 3, ("1",)), None),
        (GroupShare("ward", labels.Probability("share"), population=True), None),
        (GroupShare("ward", labels.Votes("sum", "size"), "name"), "wards.csv"),
        (GroupShare("ward", labels.Parties("sum", ("size",)), "name", False), "wards.csv"),
    ],
    ids=str,
)
def test_the_shown_command_and_python_lines_repeat_the_run(label, second):
    is_by_ward = getattr(label, "item", None) == "ward"
    # With these two, fewer rows have a label than the table has.
    frame = every_label_table(3 * ONE_SPLIT if is_by_ward or second == "long.csv" else ONE_SPLIT)
    if is_by_ward:
        frame[["x", "y", "c"]] = frame.groupby("ward")[["x", "y", "c"]].transform("first")
    frame.to_csv("my table.tsv", sep="\t", index=False)
    frame.melt("key", ["a", "b", "c"], "who", "said").to_csv("answers.csv", index=False)
    frame.groupby("ward")["a"].agg(["sum", "size"]).to_csv("wards.csv", index_label="name")
    long = frame.groupby(["ward", "n"], as_index=False)[["a", "b"]].sum().rename(columns={"ward": "name"})
    long.melt(["name", "n"], var_name="party", value_name="votes").to_csv("long.csv", index=False)
    table = read_table("my table.tsv", ReadOptions(separator="\t"))
    ignore = tuple(name for name in frame if name not in ("x", "y", *label.second_columns))
    # With true classes, every training on shares fits LMNN too.
    truth = None if isinstance(label, GroupShare) and second else "c"
    setup = Setup(label, id="key", truth=truth, ignore=ignore, treat={"x": "missing"}, missing=("x=-9",))
    dataset = build_dataset(table, setup, second and read_table(second, ReadOptions(decimal=".")))
    training = Training(
        "proportion" if dataset.targets.case == "group" else "inml", {"shrinkage": 0.3}, tune=False, seed=3
    )
    if isinstance(label, labels.Votes | RandomGroups):
        training = Training("profile", {"profile": 0.4}, seed=3)
    run = train(dataset, training, Conditions(0.4, 3, Noise("gaussian", 0.05, 2)))
    expected = to_bytes(fit_model(run))

    probml(repeat.command(run).replace("\\\n", "").removeprefix("probml") + " --json")
    assert Path("model.probml").read_bytes() == expected
    Path("model.probml").unlink()
    exec(repeat.python_lines(run))
    assert Path("model.probml").read_bytes() == expected


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fit table.csv -o model", "Perhaps you want --probability p"),
        ("fit table.csv --probability nope -o model", "no column “nope”"),
        ("fit table.csv --probability pct -o model", "--percent"),
        ("fit table.csv --votes yes -o model", "--votes needs --total"),
        ("fit table.csv --probability p --score yes -o model", "Give one"),
        ("fit table.csv --probability p --method grml -o model", "needs a share for each group"),
        ("fit table.csv --probability p --set alpha=-1 -o model", "alpha is -1"),
        ("fit table.csv --probability p --set colour=red -o model", "no parameter “colour”"),
        ("fit table.csv --probability p --encoding nonsense -o model", "nonsense"),
        ("fit table.csv --probability p -o nowhere/model", "does not exist"),
        ("fit table.csv --probability p -o table.csv", "would replace"),
        ("fit table.csv --probability p --method profile --metric-only -o model", "needs its predictor"),
        ("fit absent.csv --probability p -o model", "does not exist"),
        ("apply model table.csv -o out.csv", "not a ProbML model"),
    ],
)
def test_bad_input_gives_one_line_and_damages_nothing(capsys, line, words):
    every_label_table().drop(columns="share").to_csv("table.csv", index=False)
    Path("model").write_text("earlier")
    with pytest.raises(SystemExit) as stop:
        probml(line)
    errors = capsys.readouterr().err.splitlines()
    assert stop.value.code != 0
    assert errors[-1].startswith("Error: ") and words in errors[-1]
    assert Path("model").read_text() == "earlier"


def test_noise_that_leaves_only_shares_gets_a_method_for_shares():
    every_label_table().to_csv("table.csv", index=False)
    probml("fit table.csv --probability p --noise aggregate 4 --no-tune --json -o model")
    assert load_model("model").about["method"] == "proportion"


def test_metric_only():
    every_label_table().to_csv("table.csv", index=False)
    probml("fit table.csv --probability p --no-tune --metric-only -o model")
    assert load_model("model").predictor is None


@pytest.mark.parametrize(
    ("flags", "classes"),
    [
        ("--probability a --probability b --probability c --all-classes --method profile", "abc"),
        (
            "--count na --count nb --count nc --all-classes --noise confusion 0.2 --noise-on na --noise-on nc",
            ["na", "nb", "nc"],
        ),
        ("--rater r1 --rater r2 --class-order c --class-order a --class-order b --truth best", "cab"),
        ("--group ward --party sa --against sb --against sc --all-classes --method grml", ["sa", "sb", "sc"]),
    ],
)
def test_several_classes_from_fit_to_apply_report_and_sweep(flags, classes):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(ONE_SPLIT, 2))
    p = pd.DataFrame(softmax(3 * x @ [[1, -0.5, -0.5], [0, 0.87, -0.87]], axis=1), columns=list("abc"))
    counts, ward = pd.DataFrame(rng.multinomial(5, p), columns=["na", "nb", "nc"]), np.arange(ONE_SPLIT) // 4
    raters = {name: np.array(list("abc"))[rng.multinomial(1, p).argmax(axis=1)] for name in ("r1", "r2")}
    labels = pd.concat([p, counts, p.groupby(ward).transform("mean").add_prefix("s")], axis=1)
    used = [name for name in ("r1", "r2", "best") if name in flags] or [
        name for name in [*labels, "ward"] if name in flags.split()
    ]
    labels.assign(**raters, best=p.idxmax(axis=1), ward=ward)[used].assign(x=x[:, 0], y=x[:, 1]).to_csv(
        "t.csv", index=False
    )
    probml(f"fit t.csv {flags} --no-tune -o model --report report.html")
    probml("apply model t.csv -o scored.csv")
    scored = pd.read_csv("scored.csv").filter(like="predicted_probability")
    assert list(scored) == [f"predicted_probability {name}" for name in classes]
    assert np.mean(scored.idxmax(axis=1).str[-1] == p.idxmax(axis=1)) > 0.75
    label = flags.partition(" --method")[0].partition(" --noise")[0]
    probml(f"sweep t.csv {label} --noise confusion --level 0.2 --repeats 2 --no-tune --jobs 1 -o sweep.csv")
    assert pd.read_csv("sweep.csv")["outcome"].notna().all()


def test_raters_needs_no_features_and_writes_raters_and_cases(capsys):
    answer_rows(cases(60))[["id", "annotator", "verdict"]].to_csv("answers.csv", index=False)
    probml("raters answers.csv --item id --rater annotator --answer verdict -o raters.csv --cases cases.csv")
    assert "Krippendorff's alpha is" in capsys.readouterr().out
    raters, rated = pd.read_csv("raters.csv"), pd.read_csv("cases.csv")
    assert sorted(raters["rater"]) == ["r0", "r1", "r2"] and (raters["low"] < raters["accuracy"]).all()
    assert rated["id"].tolist() == cases(60)["id"].tolist() and rated["probability yes"].corr(rated["share yes"]) > 0.9


def test_precinct_totals_answer_with_the_rates_first(capsys):
    precincts(30)[0].to_csv("totals.csv", index=False)
    counts = "--people young --people old --party Red --against Blue --against Green"
    probml(f"fit totals.csv {counts} --no-tune -o model --cells cells.csv --report report.html")
    assert capsys.readouterr().out.startswith("By estimate")
    assert list(pd.read_csv("cells.csv")) == ["group", "category", "Red", "Blue", "Green"]
    assert (
        re.findall("<h2>(.*?)</h2>", Path("report.html").read_text(encoding="utf-8"))[0] == "Each category&#39;s shares"
    )
    probml(f"fit totals.csv {counts} --no-tune -o model --json")
    assert json.loads(capsys.readouterr().out)["against_euclidean"]["neighbours"] is None
