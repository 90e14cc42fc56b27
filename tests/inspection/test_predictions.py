import numpy as np
import pandas as pd
import pytest
from made_up import changed, districts, rows_of

from probml_core.evaluation.calibration import calibration
from probml_core.inspection import predictions
from probml_core.inspection.rates import rates_of_run
from probml_core.studies.fitting import Training
from probml_core.studies.noise import Noise
from probml_core.studies.run import Conditions, train


def test_group_table_and_rates(voters_run):
    dataset = voters_run.split.dataset
    texas = predictions.group_table(voters_run).set_index("group").loc["Texas"]
    in_texas = dataset.targets.group_names == "Texas"
    predicted = voters_run.predictor.predict(voters_run.split.all_features())[in_texas].mean()
    share = dataset.targets.truth[in_texas].mean()
    assert texas.iloc[1:].tolist() == pytest.approx([in_texas.sum(), share, predicted, share - predicted], abs=1e-7)

    resampled = predictions.resampled_predictions(voters_run, lambda update: update["done"] >= 0.25)
    rates = rates_of_run(voters_run, resampled, dataset.table["born_again"]).table.xs("Positive", level="class")
    assert len(resampled) == 6
    truth = pd.Series(dataset.targets.truth)
    assert rates["true_rate"].tolist() == pytest.approx(truth.groupby(dataset.features["born_again"]).mean().tolist())
    assert rates["people"].sum() == pytest.approx(truth.sum())
    assert rates["true_rate"].between(rates["low"], rates["high"]).all() and rates["rate"].is_monotonic_increasing


def test_calibration_bins_average_predictions_and_labels():
    labels = np.arange(100) / 100
    bins = calibration(labels[::-1] / 2, rows_of(np.zeros((100, 1)), labels[::-1]).targets)
    np.testing.assert_allclose(bins["observed"], np.arange(10) / 10 + 0.045)
    np.testing.assert_allclose(bins["predicted"], bins["observed"] / 2)


def test_merged_groups_carry_all_their_names_and_one_without_a_share_is_predicted():
    dataset = districts(30)
    dataset = changed(dataset, labels=np.where(dataset.targets.group_names == "D9", np.nan, dataset.labels))
    run = train(dataset, Training("proportion", tune=False), Conditions(noise=Noise("merge", 2)))
    table = predictions.group_table(run).set_index("group")
    assert sorted(name for names in table.index for name in names.split(" + ")) == sorted(
        set(dataset.targets.group_names)
    )
    assert (table["size"] == 30 * (table.index.str.count("[+]") + 1)).all() and table["size"].max() == 60
    expected = run.predictor.predict(run.split.all_features()[dataset.targets.group_names == "D9"]).mean()
    assert table.loc["D9", ["used_for", "predicted_share"]].tolist() == ["no share", pytest.approx(expected)]
