from functools import cache

import pytest

from probml_core.studies.fitting import Training
from probml_core.studies.run import train
from probml_core.tables.samples import load_sample


@pytest.fixture(scope="session")
def sample():
    return cache(load_sample)


@pytest.fixture(scope="session")
def lung_run(sample):
    return train(sample("lung_nodules"), Training("inml"))


@pytest.fixture(scope="session")
def voters_run(sample):
    return train(sample("voters"), Training("proportion"))
