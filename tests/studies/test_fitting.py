from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up import changed, dataset_of
from planted import planted_rows

from probml_core.columns.category import CategoryBlock
from probml_core.evaluation.split import make_split
from probml_core.methods import METHODS
from probml_core.studies.fitting import fit, fit_to_score
from probml_core.studies.plan import Plan
from probml_core.tables.labels import Probability, Votes


def test_votes_weigh_the_rows():
    X, y = planted_rows(90)
    totals = np.tile([2, 20], 45)
    frame = pd.DataFrame(X).add_prefix("x").assign(yes=np.round(y * totals), n=totals)
    rows = make_split(dataset_of(frame, Votes("yes", "n"))).train
    expected = METHODS["inml"].build().fit(rows.X, rows.labels, sample_weight=totals[rows.index])
    np.testing.assert_array_equal(fit(Plan.of("inml", tune=False), rows).components, expected.components_)


def test_tuning_regularises_more_when_labels_are_poor_and_keeps_what_is_given():
    X = np.random.default_rng(0).normal(size=(120, 12))
    clean = 1 / (1 + np.exp(-X[:, 0]))
    rows = make_split(dataset_of(pd.DataFrame(X).add_prefix("x").assign(p=clean), Probability("p"), keep=("x0",))).train
    noisy = changed(rows, labels=(rows.labels + np.random.default_rng(1).normal(0, 0.3, len(rows))).clip(0, 1))

    def tuned(rows, **given):
        return fit(Plan.of("inml", parameters=given), rows)

    inml = METHODS["inml"]
    assert tuned(rows).parameters["shrinkage"] < tuned(noisy).parameters["shrinkage"]
    assert tuned(noisy).parameters["alpha"] > min(inml.scale_grid(inml.grid, noisy.X, noisy.labels)["alpha"])
    assert tuned(rows, alpha=0.2, loss="linear").parameters.keys() == {"alpha", "shrinkage"}
    assert tuned(rows, alpha=0.2, shrinkage=0.5).parameters == {"alpha": 0.2, "shrinkage": 0.5, "loss": "log"}
    too_few = tuned(changed(rows, cv_groups=rows.targets.cv_groups % 4))
    assert too_few.parameters == {"loss": "log"} and "Nothing was tuned" in too_few.fit_warnings[0]


def test_an_embedding_never_sees_held_out_labels(sample):
    split = make_split(sample("concrete"), train_size=100)
    altered = replace(split, test=changed(split.test, labels=1 - split.test.labels))
    np.testing.assert_array_equal(
        *(fit_to_score(Plan.of("ssdr"), each.train, each.test).metric.values for each in (split, altered))
    )


def test_a_block_that_is_scaled_as_a_whole_reaches_the_learner(monkeypatch):
    monkeypatch.setattr(CategoryBlock, "is_scaled_as_a_whole", True)
    X, y = planted_rows(90)
    frame = pd.DataFrame({"x": X[:, 1], "site": np.resize(list("aaabbc"), 90), "p": y})
    rows = make_split(dataset_of(frame, Probability("p"))).train
    model = fit(Plan.of("euclidean"), rows)
    variances = (rows.X * np.linalg.norm(model.components, axis=0)).var(axis=0)
    assert [variances[0], variances[1:].sum()] == pytest.approx([1, 1]) and "blocks" not in model.parameters
