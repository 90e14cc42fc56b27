import numpy as np
import pandas as pd
import pytest
from scipy import stats

from probml_core.columns.encoder import Encoder
from probml_core.model.drift import clumping_of, find_drift


def rows(n_rows, seed):
    rng = np.random.default_rng(seed)
    numbers = {
        "size": rng.gamma(4, 3, n_rows),
        "centred": rng.normal(size=n_rows),
        "grade": rng.integers(1, 6, n_rows) / 10,
    }
    flags = {"rare": 1.0 * (rng.random(n_rows) < 0.01), "nearly_all": 1.0 * (rng.random(n_rows) < 0.99)}
    return pd.DataFrame(numbers | flags).assign(site=rng.choice(["a", "b", "c"], n_rows))


def drift_of(batch, training=None, clumping=1.0):
    training = rows(600, 0) if training is None else training
    encoder = Encoder.fit(training).with_counts(training)
    assert len(encoder.counts) == sum(block.n_questions for block in encoder.blocks)
    return find_drift(encoder, clumping, batch)


def test_batches_like_the_training_rows_seldom_raise_an_alarm():
    assert sum(bool(drift_of(rows(200, 100 + seed), rows(300, seed))) for seed in range(40)) <= 1


@pytest.mark.parametrize(
    ("name", "change", "values"),
    [
        ("size", lambda cells: cells / 2.54, "below"),
        ("centred", lambda cells: cells * 2.54, ""),
        ("size", lambda cells: cells.mask(cells.index % 4 == 0), "blank"),
        ("rare", lambda cells: 1.0 * (cells.index % 4 == 0), "above 0"),
        ("nearly_all", lambda cells: 1.0 * (cells.index % 4 > 0), "below 1"),
        ("site", lambda cells: cells.mask(cells.index % 8 == 0, "d"), "none of the known"),
        ("site", lambda cells: "b", "“b”"),
    ],
)
def test_the_changed_column_is_named_and_no_other(name, change, values):
    batch = rows(200, 1)
    drift = drift_of(batch.assign(**{name: change(batch[name])}))
    assert drift.columns == [name] and drift.changes["values"][0].startswith(values) and f"“{name}”" in str(drift)


def test_the_p_value_is_fishers_with_bonferronis_allowance():
    training, batch = pd.DataFrame({"x": [0.0] * 80 + [1] * 20}), pd.DataFrame({"x": [0.0] * 20 + [1] * 30})
    (change,) = drift_of(batch, training).changes.to_dict("records")
    reference = stats.fisher_exact([[30, 20], [20, 80]], alternative="greater").pvalue
    assert (change["training"], change["batch"], change["p_value"]) == pytest.approx((0.2, 0.6, 2 * 9 * reference))


def test_a_change_too_small_to_matter_is_no_drift_however_many_rows_show_it():
    batch = rows(100_000, 1)
    batch = batch.assign(centred=batch["centred"] + 0.1, grade=batch["grade"].astype(np.float32).astype(float))
    assert not drift_of(batch, rows(100_000, 0))


def test_a_few_rows_say_that_they_are_few():
    assert "With 3 rows, only a gross change would show" in str(drift_of(rows(3, 1)))


def test_a_patients_rows_count_as_fewer():
    def alarms(clumping):
        pairs = ((rows(100, seed).loc[patients], rows(70, 100 + seed).loc[patients[:210]]) for seed in range(15))
        return sum(bool(drift_of(new, old, clumping)) for old, new in pairs)

    patients = np.repeat(np.arange(100), 3)
    assert alarms(clumping_of(patients)) < alarms(1.0) / 2
