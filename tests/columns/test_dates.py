import numpy as np
import pandas as pd
import pytest
from made_up import dataset_of, quick_model, table_of

from probml_core.columns.encoder import Encoder
from probml_core.errors import InputError
from probml_core.studies.fitting import Training
from probml_core.tables.dates import as_seconds
from probml_core.tables.labels import Probability
from probml_core.tables.table import Table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RNG = np.random.default_rng(0)
DAYS = pd.Timestamp("2021-01-01") + pd.to_timedelta(RNG.integers(3 * 365, size=200), "D")
EARLY_DAYS = DAYS[DAYS.day <= 12]


def dated(cells, p=None, **roles):
    frame = pd.DataFrame({"seen": cells, "p": RNG.random(len(cells)) if p is None else p})
    return dataset_of(frame, Probability("p"), date="seen", independent=True, **roles)


def days_read(dataset):
    return pd.DatetimeIndex(pd.to_datetime(dataset.features["seen"], unit="s")).strftime("%F").tolist()


def block_of(cells):
    dataset = dated(cells)
    return Encoder.fit(dataset.features, dataset.rules)["seen"]


FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d/%m/%y", "%d %b %Y", "%B %d, %Y", "%Y%m%d", "%FT00:00Z"]
FORMS += ["%a %d/%m/%Y", "%d/%m/%Y - 14:58", "%d. %m. %Y.", "%d %m %Y", "14:58 %d/%m/%Y", "%Y年%m月%d日", "%d-%b-%y"]


@pytest.mark.parametrize("form", FORMS)
def test_the_cells_settle_how_they_are_written(form):
    assert days_read(dated(DAYS.strftime(form))) == DAYS.strftime("%F").tolist()


CLOCKS = ["2020-03-04 15:30", "4 Mar 2020 3:30 PM", "2020-03-04T15:30:00.000+09:00", "1583335800", "1583335800000"]
CLOCKS += ["20200304153000", "202003041530", "04.03.2020 3:30 p.m.", "04.03.2020 15h30", "Wed Mar 4 15:30:00 CET 2020"]


@pytest.mark.parametrize("cell", CLOCKS)
def test_a_time_is_read_by_its_own_clock(cell):
    seconds = as_seconds(table_of(f"seen,x\n{cell},1\n{cell},2")["seen"], None)
    assert pd.to_datetime(seconds[0], unit="s") == pd.Timestamp("2020-03-04 15:30")


@pytest.mark.parametrize(("order", "form"), [("dmy", "%d/%m/%Y"), ("mdy", "%m/%d/%Y")])
def test_where_no_cell_settles_the_order_it_is_asked(order, form):
    with pytest.raises(InputError, match="may have its day or its month first.*`date_order`"):
        dated(EARLY_DAYS.strftime(form))
    assert days_read(dated(EARLY_DAYS.strftime(form), date_order=order)) == EARLY_DAYS.strftime("%F").tolist()


def test_a_short_year_may_come_first_and_is_never_far_in_the_future():
    with pytest.raises(InputError, match="may have its day or its year first"):
        dated(DAYS.strftime("%y-%m-%d"))
    assert days_read(dated(DAYS.strftime("%y-%m-%d"), date_order="ymd")) == DAYS.strftime("%F").tolist()
    born = DAYS - pd.DateOffset(years=55)
    for form in "%y-%m-%d", "%d/%m/%y", "%d %b %y":
        assert days_read(dated(born.strftime(form))) == born.strftime("%F").tolist()


def test_a_column_with_both_orders_is_refused():
    with pytest.raises(InputError, match="“25/03/2020” in row .* has its day first, and “03/26/2020” in row"):
        dated(["25/03/2020", "03/26/2020"] * 10)


@pytest.mark.parametrize(
    ("times", "facets"),
    [
        (DAYS, ("season", "weekday", "trend")),
        (DAYS + pd.to_timedelta(RNG.integers(24, size=200), "h"), ("season", "weekday", "time of day", "trend")),
        (DAYS.to_period("M").to_timestamp(), ("season", "trend")),
        (DAYS.to_period("Y").to_timestamp(), ("trend",)),
        (pd.date_range("2021-03-01", periods=60), ("weekday", "trend")),
        (pd.date_range("2021-03-01", periods=60, freq="15min"), ("time of day",)),
    ],
)
def test_a_column_has_the_facets_in_which_its_cells_differ(times, facets):
    assert block_of(times.strftime("%F %H:%M")).facets == facets


@pytest.fixture(scope="module")
def model():
    p = 0.2 + 0.3 * DAYS.month.isin((12, 1, 2)) + 0.2 * (DAYS.day_of_week >= 5) + 0.1 * (DAYS.year - 2021)
    return quick_model(dated(DAYS.strftime("%d/%m/%Y"), p), Training("profile", tune=False))


def test_season_weekday_and_trend_are_learned(model):
    days = {"2022-07-13": 0.3, "2022-01-12": 0.6, "2022-07-16": 0.5, "2021-07-14": 0.2, "2023-07-12": 0.4}
    np.testing.assert_allclose(model.predict(pd.DataFrame({"seen": list(days)})), list(days.values()), atol=0.06)


def test_a_date_past_the_training_range_does_not_run_wild(model):
    # The calendar repeats after 28 years.
    scored, notes = model.apply_table(Table.from_frame(pd.DataFrame({"seen": ["2024-07-17", "2052-07-17"]})))
    np.testing.assert_allclose(scored["predicted_probability"], 0.42, atol=0.08)
    assert np.ptp(scored["predicted_probability"]) < 0.005
    assert any("1 row, “seen” lies far from the training rows' dates: “2052-07-17”" in note for note in notes)


def test_new_rows_are_read_in_the_training_order_and_refused_in_the_other(model):
    scored, notes = model.apply_table(table_of("seen,x\n01/07/2022,1\n2022-07-01,1\nWed 07/13/2022,1\nsoon,1"))
    first, second, *others = scored["predicted_probability"]
    assert first == second and np.isnan(others).all()
    assert "had the day first" in " ".join(notes) and "Write a date" in " ".join(notes)
