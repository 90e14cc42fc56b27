import numpy as np
import pandas as pd
import pytest
from made_up import csv_bytes, dataset_of, table_of

from probml_core.errors import InputError
from probml_core.tables.dataset import Setup, build_dataset
from probml_core.tables.labels import Probability, Raters
from probml_core.tables.missing_codes import suspects
from probml_core.tables.proposal import propose_setup
from probml_core.tables.table import Table

AGES = list(range(20, 90))


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*AGES, 999, 999, 998], {"998": 1, "999": 2}),
        ([*AGES, -666666666, -999999999], {"-999999999": 1, "-666666666": 1}),
        ([*AGES, -1, -9, -9], {"-9": 2, "-1": 1}),
        ([0, 1, 0, 1, 9], {"9": 1}),
        ([1, 2, 3, 4, 5, 88, 99], {"88": 1, "99": 1}),
        ([1, 2, 3, 4, 5, 7, 9], {"7": 1, "9": 1}),
        ([*AGES, 99, 99], {"99": 2}),
        ([0.1, 0.5, 0.9, -1], {}),
        ([21.5, 30.2, 25, 999.9], {"999.9": 1}),
        ([*range(1000, 50_000, 700), *[9999] * 4], {"9999": 4}),
        ([*AGES, 99], {}),
        (list(range(-3, 4)), {}),
        (list(range(1, 10)), {}),
        ([-1, 1, -1, 1], {}),
        ([*AGES, 512], {}),
    ],
)
def test_which_values_are_suspect(values, codes):
    assert suspects(Table.from_frame(pd.DataFrame({"x": values}))["x"]) == codes


@pytest.fixture
def census():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"id": 980 + 3 * rng.permutation(40) + 1, "age": rng.choice(AGES, 40), "rooms": rng.integers(1, 6, 40)}
    )
    frame.loc[[3, 5], "age"], frame.loc[7, "rooms"], frame.loc[0, "id"] = 999, 999, 999
    return frame.assign(p=rng.random(40).round(2))


def test_codes_are_named_and_never_changed_silently(census):
    dataset = dataset_of(census, Probability("p"), id="id")
    assert "“999” in “age” (2 cells) and “999” in “rooms” (1 cell)" in dataset.notes[0]
    np.testing.assert_array_equal(dataset.features["age"], census["age"])


@pytest.mark.parametrize("save", [csv_bytes, lambda frame: frame.to_parquet(), lambda f: csv_bytes(f.astype(float))])
def test_declared_codes_are_gaps_except_in_the_id(census, save):
    table = table_of(save(census))
    everywhere, in_one = (build_dataset(table, Setup(Probability("p"), "id", missing=(m,))) for m in ("999", "Age=999"))
    pd.testing.assert_frame_equal(everywhere.features, census[["age", "rooms"]].replace(999, np.nan))
    assert everywhere.notes[0] == "Took “999” for not known in 3 cells of “age” and “rooms”."
    assert everywhere.ids[0].startswith("999") and in_one.features.isna().sum().tolist() == [2, 0]


def test_a_declaration_that_matches_nothing_is_named(census):
    assert "No cell holds “aeg=999”" in dataset_of(census, Probability("p"), missing=("aeg=999",)).notes[0]


def test_a_code_in_the_label_does_not_stop_its_proposal_and_can_be_declared(census):
    census.loc[2, "p"] = -99
    assert propose_setup(Table.from_frame(census)).label == Probability("p")
    with pytest.raises(InputError, match="“-99” in row 3.*`missing`"):
        dataset_of(census, Probability("p"))
    assert np.flatnonzero(~dataset_of(census, Probability("p"), missing=("-99",)).targets.labelled).tolist() == [2]


def test_error_cells_are_no_votes_and_unsure_can_be_made_none():
    rows = "1,yes,#NULL!,yes\n2,#N/A,no,yes\n3,yes,Unsure,yes\n4,no,not read,no\n"
    table, label = table_of("x,a,b,c\n" + rows * 3), Raters(("a", "b", "c"), ("yes",))
    plain, declared = (
        build_dataset(table, Setup(label, keep=("x",), missing=each)) for each in ((), ("unsure", "Not read"))
    )
    assert "If “not read” and “unsure” should be no vote" in plain.notes[0]
    np.testing.assert_allclose([plain.labels[:4], plain.targets.votes[:4]], [[1, 0.5, 2 / 3, 0], [2, 2, 3, 3]])
    np.testing.assert_allclose([declared.labels[:4], declared.targets.votes[:4]], [[1, 0.5, 1, 0], [2, 2, 2, 2]])
