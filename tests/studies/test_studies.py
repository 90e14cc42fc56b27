import os
import signal
import socket
import subprocess
import sys
import time
from dataclasses import replace
from multiprocessing import active_children

import numpy as np
import pandas as pd
import pytest
from distributed import Client
from made_up import changed, dataset_of
from planted import planted_rows

from probml_core.cli import main
from probml_core.errors import InputError
from probml_core.evaluation.split import make_split
from probml_core.figures.studies import step_name
from probml_core.inspection.stability import snapshots
from probml_core.inspection.study_view import StudyView
from probml_core.labels.targets import Targets
from probml_core.methods import METHODS
from probml_core.studies import designs, findings
from probml_core.studies.cluster import run_on_cluster
from probml_core.studies.noise import Noise
from probml_core.studies.results_file import open_results
from probml_core.studies.runner import run_locally, run_study, tidy
from probml_core.studies.study import Scenario, Study
from probml_core.tables.labels import Probability
from probml_core.tables.samples import SAMPLE_FOLDER


def same_numbers(left, right):
    pd.testing.assert_frame_equal(left.drop(columns="fit_seconds"), right.drop(columns="fit_seconds"), rtol=1e-9)


@pytest.fixture(scope="module")
def concrete(sample):
    return sample("concrete")


@pytest.fixture(scope="module")
def sweep(concrete):
    return designs.sweep(concrete, "gaussian", [0, 0.3, 5], ["inml"], repeats=5, tune=False)


@pytest.fixture(scope="module")
def results(concrete, sweep):
    return run_study(concrete, sweep, n_jobs=1)


def test_a_sweep_shares_splits_and_scores_against_clean_labels(sweep, results):
    assert len(results) == 30 and results["error"].isna().all()
    euclidean = results[results["method"] == "euclidean"].groupby("repeat")["triplet_agreement"]
    assert (euclidean.nunique() == 1).all() and euclidean.first().nunique() == 5
    _, sentence = StudyView.of(sweep, results, "triplet_agreement", Targets.of(np.zeros(1))).sentences
    assert sentence == "InML clearly beats Euclidean distance up to 0.3 (standard deviation), but not at 5."


def test_two_workers_give_the_same_numbers(concrete, sweep, results):
    same_numbers(run_study(concrete, sweep, n_jobs=2), results)


def test_a_stop_keeps_what_has_finished(concrete, sweep):
    rows = []
    rows.extend(run_locally(concrete, sweep, sweep.cells(), 2, lambda: len(rows) >= 3))
    assert 3 <= len(rows) < 15 and tidy(rows)["triplet_agreement"].notna().all()


@pytest.fixture
def cluster(tmp_path):
    """The address of a real scheduler on loopback, and its two workers' processes."""
    shared = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        tmp_path / "at",
    ]
    worker = ["worker", "--no-nanny", "--nthreads", "1"]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *role, *shared])
        for role in (["scheduler", "--port", "0"], worker, worker)
    ]
    try:
        with Client(scheduler_file=tmp_path / "at", timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_numbers_even_when_a_worker_is_killed(concrete, sweep, results, cluster):
    (address, workers), rows = cluster, []
    for row in run_on_cluster(concrete, sweep, sweep.cells(), address):
        rows.append(row)
        if len(rows) == 3:
            workers[0].kill()
    assert workers[0].poll() is not None
    same_numbers(tidy(rows), results)


def test_an_unreachable_scheduler_is_named(concrete, sweep, monkeypatch):
    monkeypatch.setattr("probml_core.studies.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers at “tcp://127.0.0.1"):
            list(run_on_cluster(concrete, sweep, sweep.cells(), f"tcp://127.0.0.1:{reserved.getsockname()[1]}"))


def test_the_command_resumes_and_refuses_another_studys_file(tmp_path, capsys, results):
    path = tmp_path / "results.csv"
    line = ["sweep", str(SAMPLE_FOLDER / "concrete.csv"), "--score", "strength_mpa", "--method", "inml", "--no-tune"]
    line += ["--level", "0", "--level", "0.3", "--repeats", "2", "--jobs", "1", "-o", str(path)]
    main(line)
    whole, lines = pd.read_csv(path), path.read_bytes().splitlines(keepends=True)
    expected = results.query("level < 1 and repeat < 2")["triplet_agreement"]
    np.testing.assert_allclose(tidy(whole.to_dict("records"))["triplet_agreement"], expected)
    path.write_bytes(b"".join(lines[:4]) + lines[4][:30])
    capsys.readouterr()
    main(line)
    assert "5 of 8 fits are still to do" in capsys.readouterr().err
    assert path.read_bytes().startswith(b"".join(lines[:4]))
    same_numbers(pd.read_csv(path), whole)
    with pytest.raises(SystemExit):
        main([*line, "--seed", "1"])
    assert "holds something else" in capsys.readouterr().err
    same_numbers(pd.read_csv(path), whole)


@pytest.mark.skipif(os.name != "posix", reason="needs signals and process groups")
def test_workers_do_not_outlive_a_killed_sweep(tmp_path):
    path = tmp_path / "results.csv"
    line = ["sweep", SAMPLE_FOLDER / "concrete.csv", "--score", "strength_mpa", "--jobs", "2", "-o", path]
    line += ["--no-tune", "--repeats", "1000"]
    with subprocess.Popen([sys.executable, "-m", "probml_core", *line], stdout=subprocess.PIPE, process_group=0) as run:
        while run.poll() is None and (not path.exists() or path.read_text().count("\n") < 5):
            time.sleep(0.1)
        run.kill()
        try:
            # The workers share this pipe, so it closes only when the last of them has gone.
            run.communicate(timeout=60)
        except subprocess.TimeoutExpired:
            os.killpg(run.pid, signal.SIGKILL)
            raise
    assert run.returncode == -signal.SIGKILL


def test_a_method_past_its_limit_says_so_and_the_others_finish(concrete, monkeypatch):
    monkeypatch.setitem(METHODS, "nca", replace(METHODS["nca"], max_rows=60))
    table = run_study(
        concrete, Study(("nca", "lda"), (Scenario(train_size=50), Scenario(train_size=100)), 1, tune=False), 1
    )
    assert findings.failures(table) == ["NCA failed in 1 of 2 fits. NCA takes at most 60 rows, and there are 100."]
    assert table["triplet_agreement"].count() == 3


def test_a_learning_curve_needs_several_units_and_ends_with_all_rows(concrete):
    rows = make_split(concrete).train
    n_rows = len(rows)
    assert designs.training_sizes(rows) == ([25, 50, 100, 200, 500, n_rows], [50, 100, 200])
    assert designs.training_sizes(changed(rows, cv_groups=rows.targets.cv_groups % 6)) == ([n_rows], [n_rows])
    study = Study(("euclidean",), designs.learning_curve([n_rows, 200], n_rows, Noise("missing", 0.9)), repeats=1)
    summary = StudyView.of(
        study, run_study(concrete, study, 1), "triplet_agreement", Targets.of(np.zeros(1))
    ).summary.sort_values("x")
    assert summary["x"].map(step_name).tolist() == ["200", "All"]
    assert summary["rows"].tolist() == pytest.approx([20, n_rows / 10], abs=1)


def test_neighbours_survive_no_noise_and_not_heavy_noise(concrete, sweep):
    clean, none, some, heavy = snapshots(concrete, sweep, "inml")
    assert none.kept.min() == 10 > some.kept.mean() > heavy.kept.mean()
    np.testing.assert_allclose(none.points, clean.points, atol=1e-9)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_embeddings_take_noise_that_leaves_only_shares():
    X, y = planted_rows(120)
    dataset = dataset_of(pd.DataFrame(X).add_prefix("x").assign(p=y), Probability("p"))
    table = run_study(dataset, designs.sweep(dataset, "aggregate", [4], ["laplacian", "sne", "tsne"], repeats=1), 1)
    assert table["error"].isna().all() and table["triplet_agreement"].count() == 4


def test_a_fault_of_ours_is_not_passed_off_as_a_failed_fit(concrete, sweep, monkeypatch):
    monkeypatch.setattr("probml_core.studies.study.fit_to_score", lambda *_: {}["missing"])
    with pytest.raises(KeyError):
        run_study(concrete, sweep, 1)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_dead_worker_gets_a_plain_message(concrete, sweep):
    rows = run_locally(concrete, sweep, sweep.cells() * 20, 2)
    next(rows), next(rows)
    os.kill(active_children()[0].pid, signal.SIGKILL)
    with pytest.raises(InputError, match="A worker process died"):
        list(rows)


def test_a_second_sweep_on_the_same_file_is_refused_and_the_first_loses_nothing(concrete, sweep, tmp_path, capsys):
    path = tmp_path / "results.csv"
    second = ["sweep", str(SAMPLE_FOLDER / "concrete.csv"), "--score", "strength_mpa", "--no-tune", "--noise", "flip"]
    second += ["--level", "0.1", "--repeats", "1", "--jobs", "1", "-o", str(path)]
    with open_results(path, concrete, sweep) as file:
        rows = file.append(run_locally(concrete, sweep, sweep.cells()[:4], 1))
        next(rows)
        with pytest.raises(SystemExit):
            main(second)
        list(rows)
    assert "Another study is writing" in capsys.readouterr().err
    main(second)
    assert pd.read_csv(path)["noise"].tolist() == ["gaussian"] * 4 + ["flip"] * 5


def test_a_scheduler_without_probml_is_named(concrete, sweep, cluster):
    address, _ = cluster
    with Client(address) as client:
        client.run_on_scheduler(exec, "import sys; sys.modules['probml_core'] = None")
    with pytest.raises(InputError, match="Install it on the scheduler"):
        list(run_on_cluster(concrete, sweep, sweep.cells(), address))
