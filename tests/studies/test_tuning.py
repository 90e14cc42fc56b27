from dataclasses import replace

import pytest

from probml_core.errors import InputError
from probml_core.evaluation.split import make_split
from probml_core.methods import METHODS
from probml_core.progress import Reporter
from probml_core.studies.fitting import fit
from probml_core.studies.plan import Plan
from probml_core.studies.tuning import tune

METHOD = replace(METHODS["proportion"], grid={"alpha": (0.3, 1.0, 3.0)})


@pytest.fixture(scope="module")
def tuned(sample):
    def tuned(fails):
        def attempt(parameters, rows):
            if fails(parameters["alpha"]):
                raise InputError("It cannot take these rows.")
            return fit(Plan.of("proportion").settled(parameters), rows)

        return tune(METHOD, {}, make_split(sample("heart")).train, attempt, Reporter())

    return tuned


@pytest.mark.parametrize("working", METHOD.grid["alpha"])
def test_a_candidate_that_fails_never_wins(tuned, working):
    assert tuned(lambda alpha: alpha != working) == ({"alpha": working}, ())


def test_when_all_fail_it_says_that_nothing_was_tuned(tuned):
    parameters, (warning,) = tuned(lambda _: True)
    assert parameters == {} and warning.startswith("Nothing was tuned")
