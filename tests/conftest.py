import compileall
import gc
import os
import shutil
import tempfile
from functools import cache

from streamlit.components.v2 import manifest_scanner

# The other cores run other tests, and a thread that spins for them makes t-SNE or ProfileML thirty times as slow.
# Set before NumPy loads, this holds in jobs' threads and in child processes too, which `threadpool_limits` does not.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
# The tests' own processes keep freed memory, since on a virtual machine it is slow to get back from the system.
os.environ.update(MALLOC_MMAP_THRESHOLD_=str(2**25), MALLOC_TRIM_THRESHOLD_=str(2**28))
# No test may depend on what this machine has downloaded, nor leave vectors in its cache. Only tests/encoders downloads.
os.environ.update(PROBML_CACHE=tempfile.mkdtemp())
os.environ.update(HF_HUB_CACHE=f"{os.environ['PROBML_CACHE']}/hub")
os.environ.setdefault("HF_HUB_OFFLINE", "1")

import pytest
from made_up import HOSTILE, ONE_SPLIT, RATERS, clinic, dataset_of
from sklearn.base import BaseEstimator
from streamlit.testing.v1 import local_script_runner

from probml_core.locations import APP_FOLDER
from probml_core.studies.fitting import Training
from probml_core.studies.run import train
from probml_core.tables.labels import Raters
from probml_core.tables.samples import load_sample


def pytest_configure(config):
    """Where Python is told to write no bytecode, each of the tests' many processes would compile the source again."""
    if not hasattr(config, "workerinput"):
        for folder in ("probml_core", "pages"):
            compileall.compile_dir(APP_FOLDER / folder, quiet=2)


def pytest_unconfigure():
    shutil.rmtree(os.environ["PROBML_CACHE"], ignore_errors=True)


def pytest_collection_finish():
    """The libraries are loaded by now, and the garbage collector need not go through them again."""
    gc.freeze()
    gc.set_threshold(20_000)
    # scikit-learn reads a class's signature anew for each of a forest's trees.
    BaseEstimator._get_param_names = classmethod(cache(BaseEstimator._get_param_names.__func__))
    # Streamlit reads every installed package's metadata anew for each AppTest.
    manifest_scanner.scan_component_manifests = cache(manifest_scanner.scan_component_manifests)


@pytest.fixture(scope="session", autouse=True)
def waiting_for_pages_without_polling():
    """AppTest asks a thousand times a second whether a page has finished, which takes the interpreter from it."""
    poll = local_script_runner.require_widgets_deltas

    def wait(runner, timeout):
        runner._script_thread.join(timeout)
        poll(runner, timeout)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(local_script_runner, "require_widgets_deltas", wait)
        yield


@pytest.fixture(scope="session")
def sample():
    return cache(load_sample)


@pytest.fixture(scope="session")
def lung_run(sample):
    return train(sample("lung_nodules"), Training("inml"))


@pytest.fixture(scope="session")
def voters_run(sample):
    return train(sample("voters"), Training("proportion"))


@pytest.fixture(scope="session")
def clinic_run():
    frame = clinic(ONE_SPLIT).rename(columns={"Age": HOSTILE})
    frame["Patient ID"] = "</script>secret" + frame["Patient ID"]
    return train(dataset_of(frame, Raters(RATERS), id="Patient ID", treat={"CRP": "missing"}), Training("inml"))


@pytest.fixture(scope="session")
def profile_run(clinic_run):
    return train(clinic_run.split.dataset, Training("profile"))
