from dataclasses import replace

import numpy as np
import pytest
from bs4 import BeautifulSoup
from made_up import HOSTILE, ONE_SPLIT, clinic, districts, election

from probml_core.inspection.exports import listing
from probml_core.inspection.look_up import LookUp, refit_to_resamples
from probml_core.inspection.past import Past
from probml_core.inspection.space import Spaces
from probml_core.model import fit_model
from probml_core.report.case_sheet import CaseSheet
from probml_core.studies.fitting import Training
from probml_core.studies.run import train
from probml_core.tables.table import Table


def look_up(run, table):
    return LookUp.of(Spaces.of(run), Past.of_dataset(fit_model(run), run.split.dataset), table)


@pytest.fixture(scope="module")
def found(clinic_run):
    past = clinic(ONE_SPLIT).rename(columns={"Age": HOSTILE})
    new = past[4:7].assign(**{"Size (mm)": [past["Size (mm)"][4], "big", 500]})
    return look_up(clinic_run, Table.from_frame(new))


def test_a_past_case_typed_in_again_lands_on_itself(found):
    sheet = CaseSheet(found, 0)
    assert sheet.nearest.index[0] == 4 and found.placed.tolist() == [0, 2] and not sheet.warnings
    np.testing.assert_allclose(found.on_the_map(0)[0], found.spaces.after.flat.points[4], atol=1e-9)
    assert "No past case is close" in CaseSheet(found, 2).warnings[0]


def test_what_stays_is_what_each_refit_lists_too(found):
    refits = refit_to_resamples(found.spaces.run)
    firmness, listed = found.firmness(refits, 5), found.nearest(2, 5).index
    metrics, stays = [model.metric for model, _ in refits], firmness.stays
    lists = [metric.pairwise_distances(found.new.X[[2]], found.past.cases.X)[0].argsort()[:5] for metric in metrics]
    assert stays[2].tolist() == [np.mean([row in each for each in lists]) for row in listed]
    assert stays[0, 0] == 1 > stays[0].min()
    matches = found.matches(5, firmness)
    np.testing.assert_array_equal(matches["stays_in_refits"], [*stays[0], np.nan, *stays[2]])
    np.testing.assert_array_equal(matches["match_Malignant"][-5:], found.spaces.labels[listed])


def test_the_sheet_marks_the_differing_cells_and_keeps_text_as_text(found):
    page = BeautifulSoup(CaseSheet(found, 2).page("<script>"), "html.parser")
    lines = {line.th.text: [cell.text.strip() for cell in line("td")] for line in page.select("tbody tr")}
    assert lines["Size (mm)"][0] == "500" and all(cell.endswith("▼") for cell in lines["Size (mm)"][1:])
    assert [cell.endswith("≠") for cell in lines["Smoker"]] == [
        not cell.startswith(lines["Smoker"][0]) for cell in lines["Smoker"]
    ]
    assert lines.keys() > {"Rater A", "Malignant"} and not page.select("script, b")


def test_the_small_errors_of_group_shares_are_not_given_as_one_rows_range():
    run = train(districts(40), Training("proportion", tune=False))
    found = look_up(run, Table.from_frame(election()[0][:2]))
    assert found.cases["range_low"].isna().all() and "cannot give a range" in CaseSheet(found, 0).about_the_range
    assert "Refits give" in CaseSheet(found, 0, found.firmness(refit_to_resamples(run), 5)).about_the_range


def test_a_listing_never_has_two_columns_of_one_name(lung_run):
    dataset = lung_run.split.dataset
    split = lung_run.presented_as(replace(dataset.setup, label_name="probability")).split
    assert list(listing(split, np.arange(3), dataset.table.columns))[:2] == ["Id", "Probability (ProbML)"]
