from itertools import product

import numpy as np
import pandas as pd
import pytest
from made_up import dataset_of, precincts, when_judging
from sklearn.linear_model import LinearRegression

from probml_core.inspection import rates as module
from probml_core.inspection.predictions import group_table
from probml_core.inspection.rates import as_categories, counted_rates
from probml_core.studies.fitting import Training
from probml_core.studies.run import train
from probml_core.tables.dataset import build_dataset
from probml_core.tables.labels import Parties
from probml_core.tables.proposal import propose_setup
from probml_core.tables.table import Table

TOTALS, CELLS = precincts()
AGES, PARTIES = ("young", "old"), ["Red", "Blue", "Green"]


def rates_of(frame, parties=PARTIES, **roles):
    dataset = dataset_of(frame, Parties(parties[0], tuple(parties[1:])), people=AGES, id="precinct", **roles)
    return counted_rates(dataset), dataset


def test_the_analysts_table_is_proposed_and_its_cells_meet_both_totals():
    table = Table.from_frame(TOTALS)
    rates = counted_rates(build_dataset(table, propose_setup(table)))
    cells = rates.by_group()
    np.testing.assert_allclose(cells.groupby("group", sort=False)[PARTIES].sum(), TOTALS[PARTIES], atol=1e-4)
    np.testing.assert_allclose(rates.cells.sum(axis=2), TOTALS[list(AGES)], atol=1e-4)
    found, truth = rates.table, (CELLS.sum(axis=0) / CELLS.sum(axis=(0, 2))[:, None]).ravel()
    np.testing.assert_allclose(found["rate"], truth, atol=0.02)
    np.testing.assert_allclose(found["rate"].groupby("category").sum(), 1)
    assert (np.diff(found[["least", "low", "rate", "high", "most"]], axis=1) >= 0).all()
    assert f"“Red” has {found['rate'].iloc[0]:.0%} among “young”" in rates.headline


def test_a_breakdown_beside_the_totals_is_not_proposed_in_their_place():
    wider = TOTALS.assign(other=0, **{f"cell {k}": own for k, own in enumerate(CELLS.reshape(-1, 6).T)})
    assert propose_setup(Table.from_frame(wider)).label.share == Parties("Red", ("Blue", "Green"))


def test_bounds_by_listing_every_table_and_goodman_by_scikit_learn():
    small = pd.DataFrame(np.random.default_rng(0).integers(1, 5, (12, 3)), columns=["young", "old", "Red"])
    small = small.assign(Red=small["Red"].clip(upper=2), precinct=range(12)).eval("Blue = young + old - Red")
    found = rates_of(small, PARTIES[:2])[0].table.loc[("young", "Red")]
    possible = [
        [x for x, y in product(range(young + 1), range(old + 1)) if x + y == red]
        for young, old, red in small[["young", "old", "Red"]].to_numpy()
    ]
    ends = [sum(map(end, possible)) / small["young"].sum() for end in (min, max)]
    np.testing.assert_allclose(found[["least", "most"]], ends)
    sizes = small["young"] + small["old"]
    line = LinearRegression(fit_intercept=False).fit(small[list(AGES)].div(sizes, axis=0), small["Red"] / sizes, sizes)
    assert found["goodman"] == pytest.approx(line.coef_[0])


def test_a_range_ends_where_the_odds_ratio_is_off_by_its_factor():
    def odds(x):
        return x * (100 - 40 - 50 + x) / ((40 - x) * (50 - x))

    low, high = module._if_wrong(np.array([[[30.0, 10], [20, 40]]]), np.array([[40.0, 60]]))
    assert odds(high[0, 0, 0]) == pytest.approx(3 * odds(30)) and odds(low[0, 0, 0]) == pytest.approx(odds(27.5) / 3)


def test_totals_that_differ_are_named_and_non_voters_can_be_a_class():
    frame = TOTALS.assign(Total=TOTALS["young"] + TOTALS["old"])
    frame.loc[3, "Red"] += 1000
    _, dataset = rates_of(frame, PARTIES[:2])
    assert "1 precinct has more votes than people: “P3”" in " ".join(dataset.notes) and len(dataset.unmatched) == 60
    rates, dataset = rates_of(frame.drop(3), PARTIES[:2], non_voters=True)
    assert dataset.targets.class_names == ("Red", "Blue", "Did not vote") and dataset.unmatched.empty
    np.testing.assert_allclose(rates.cells[:, :, 2].sum(axis=1), frame.drop(3)["Green"], atol=1e-4)


def test_where_every_precinct_has_one_mix_it_says_that_the_totals_cannot_tell():
    frame = TOTALS.assign(young=lambda rows: (rows["young"] + rows["old"]) // 2)
    frame["old"] = frame[PARTIES].sum(axis=1) - frame["young"]
    assert "cannot tell" in rates_of(frame)[0].headline


def test_wide_ranges_that_lie_apart_make_the_headline():
    index = pd.MultiIndex.from_product([["young", "old"], ["Red", "Blue", "Did not vote"]], names=["category", "class"])
    table = pd.DataFrame({"rate": [0.1, 0.3, 0.6, 0.6, 0.3, 0.1], "people": 100}, index)
    table = table.assign(low=(table["rate"] - 0.2).clip(lower=0), high=table["rate"] + 0.2)
    assert module.Rates(table, CELLS, []).headline == (
        "By estimate, “Red” has 60% among “old”, and “Red” has 10% among “young”. Their ranges do not overlap."
    )


def test_a_precincts_size_is_its_people():
    run = train(rates_of(TOTALS)[1], Training("proportion", tune=False), callback=when_judging)
    groups = group_table(run).set_index("group")
    assert groups.loc[TOTALS["precinct"], "size"].tolist() == TOTALS[list(AGES)].sum(axis=1).tolist()


def test_a_number_is_cut_into_bands():
    bands = as_categories(Table.from_frame(pd.DataFrame({"age": range(20, 70)}))["age"])
    assert bands.value_counts(sort=False).to_dict() == {f"{low} to {low + 9}": 10 for low in range(20, 70, 10)}


def test_a_blank_count_is_none_only_where_the_totals_add_up():
    frame = TOTALS.astype({"Red": float, "Green": float})
    frame.loc[0, "Red"] = np.nan
    frame.loc[1, ["Blue", "Green"]] = frame.loc[1, "Blue"] + frame.loc[1, "Green"], np.nan
    rates, dataset = rates_of(frame)
    assert list(rates.groups) == list(TOTALS["precinct"][1:]) and rates.cells[0, :, 2].sum() == 0
    assert any("not known" in note for note in dataset.notes) and any("taken for 0" in note for note in dataset.notes)


def test_precincts_of_one_mix_tell_nothing_and_the_named_party_leads():
    votes = np.random.default_rng(0).binomial(1000, 0.6, 40)
    even = pd.DataFrame({"precinct": range(40), "young": 500, "old": 500, "Red": votes, "Blue": 1000 - votes})
    table = (rates := rates_of(even, ["Red", "Blue"])[0]).table
    assert "cannot tell" in rates.headline and table.index[-1] == ("old", "Red")
    np.testing.assert_allclose(table[["low", "high"]], table[["least", "most"]])
