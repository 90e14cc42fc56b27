from importlib.metadata import version

import pytest
from distributed import Client, LocalCluster

from probml_core.errors import InputError
from probml_core.studies import designs
from probml_core.studies.cluster import run_on_cluster

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def cluster():
    settings = {"processes": False, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, host="127.0.0.1", protocol="tcp", **settings) as empty:
        yield empty


def rows_from(cluster, dataset, tell):
    study = designs.sweep(dataset, "flip", levels=[0], methods=["euclidean"], repeats=1, tune=False)
    return list(run_on_cluster(dataset, study, study.cells()[:1], cluster.scheduler_address, tell))


def test_it_says_that_it_waits_for_a_worker_and_goes_on_when_one_comes(cluster, sample):
    told = []
    rows = rows_from(cluster, sample("concrete"), lambda sentence: (told.append(sentence), cluster.scale(1)))
    assert len(rows) == 1 and len(told) == 1 and told[0].endswith(f"dask worker {cluster.scheduler_address}")


def test_a_worker_with_another_version_is_refused(cluster, sample, monkeypatch):
    monkeypatch.setattr(Client, "run", lambda *_: {"a worker": "0.1.0"})
    with pytest.raises(InputError, match=f"has ProbML 0.1.0, and this is {version('probml')}. Install"):
        rows_from(cluster, sample("concrete"), lambda _: cluster.scale(1))
