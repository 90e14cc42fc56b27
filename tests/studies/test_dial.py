import numpy as np
import pandas as pd
import pytest
from made_up import cases, dataset_of

from probml_core.inspection.space import Spaces
from probml_core.model import fit_model
from probml_core.studies import fitting
from probml_core.studies.fitting import Training
from probml_core.studies.run import train
from probml_core.tables.labels import Probability


@pytest.fixture
def small_run():
    return train(dataset_of(cases(60), Probability("p"), id="id"), Training("inml", tune=False))


@pytest.mark.parametrize("name", ["clinic_run", "profile_run", "small_run"])
def test_a_turn_fits_nothing_and_gives_what_training_with_that_setting_would(name, request, monkeypatch):
    run = request.getfixturevalue(name)
    with monkeypatch.context() as patch:
        patch.setattr(fitting, "_learn", None)
        settled = run.at_dial(0.85)
        assert not settled.is_judged and settled.advice is not run.advice and settled.is_judged
    direct = train(run.split.dataset, settled.training)
    assert settled.parameters == direct.parameters and run.dial < settled.dial == 0.85
    pd.testing.assert_frame_equal(settled.all_scores, direct.all_scores)
    assert settled.scores["learned"]["resemblance"] > run.scores["learned"]["resemblance"]
    np.testing.assert_allclose(
        Spaces.of(settled, Spaces.of(run)).after.mapped, Spaces.of(direct).after.mapped, atol=1e-9
    )
    model = fit_model(settled)
    np.testing.assert_allclose(model.components, fit_model(direct).components)
    assert model.about["parameters"][run.method.dial] == 0.85 and "set by hand" in model.about["warnings"][0]


def test_tuning_by_neighbours_gives_the_nodules_a_map_in_two_dimensions(lung_run):
    by_outcome = train(lung_run.split.dataset, Training("inml", {"shrinkage": 0.1}))
    flat, line = (Spaces.of(run).after for run in (lung_run, by_outcome))
    assert flat.flat.shares[1] > 0.08 > line.flat.shares[1]
    assert flat.titles[0] == "More diameter_mm"
    assert lung_run.scores.loc["resemblance", "learned"] > by_outcome.scores.loc["resemblance", "learned"]
