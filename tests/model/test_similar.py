import numpy as np
import pandas as pd
import pytest
from made_up import HOSTILE, clinic
from scipy.spatial.distance import cdist, pdist

from probml_core.cli import main
from probml_core.errors import InputError
from probml_core.model import fit_model
from probml_core.model.label_range import LabelRange
from probml_core.model.nearest import NeighbourIndex
from probml_core.model_file import from_bytes, save_model, to_bytes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
PAST, NEW = (clinic(size, seed).rename(columns={"Age": HOSTILE}) for size, seed in ((120, 0), (9, 1)))
PAST = pd.concat([PAST, PAST[:30].assign(**{"Patient ID": [f"copy {n}" for n in range(30)]})], ignore_index=True)


@pytest.fixture(scope="module", params=["clinic_run", "profile_run"])
def model(request):
    return from_bytes(to_bytes(fit_model(request.getfixturevalue(request.param))))


@pytest.mark.parametrize("k", [1, 4, 150, 999])
def test_matches_equal_brute_force_on_the_applied_coordinates_in_any_column_order(model, k):
    new, past = (model.apply(frame).filter(regex=r"^z\d") for frame in (NEW, PAST))
    distances = cdist(new, past, "sqeuclidean")
    order = distances.argsort(axis=1, kind="stable")[:, :k]
    found = model.similar(NEW.iloc[:, ::-1], PAST.sample(frac=1, axis=1, random_state=k), "patient_id", k)
    assert found["match_id"].tolist() == PAST["Patient ID"].to_numpy()[order].ravel().tolist()
    assert found["Patient ID"].tolist() == NEW["Patient ID"].repeat(order.shape[1]).tolist()
    assert found["rank"].tolist() == list(range(1, order.shape[1] + 1)) * 9
    np.testing.assert_allclose(found["squared_distance"], np.take_along_axis(distances, order, 1).ravel())
    expected = 100 * np.mean(pdist(past, "sqeuclidean") > found["squared_distance"].to_numpy()[:, None] + 1e-11, axis=1)
    np.testing.assert_allclose(found["closeness"], expected)
    assert found["predicted_probability"].between(found["range_low"], found["range_high"]).all()


def test_it_says_when_nothing_is_close_and_keeps_unreadable_rows_apart(model):
    new = NEW[:3].assign(**{"Size (mm)": [12, 900, "large"]})
    past = PAST.assign(**{"Size (mm)": ["torn", *PAST["Size (mm)"][1:]]})
    with pytest.warns(UserWarning) as caught:
        found = model.similar(new, past, k=999)
    notes = " ".join(str(warning.message) for warning in caught)
    assert "Nothing is close to 1 new row, first row 2" in notes and "Past cases: 1 row has no result (row 1)" in notes
    assert found.groupby("row")["nothing_close"].first().tolist() == [False, True, pd.NA]
    assert found["row"].value_counts(sort=False).tolist() == [149, 149, 1] and "row 1" not in set(found["match_id"])


def test_ids_may_be_a_frames_index(model):
    by_index = model.similar(NEW.set_index("Patient ID"), PAST.set_index("Patient ID"), "Patient ID")
    pd.testing.assert_frame_equal(by_index, model.similar(NEW, PAST, "Patient ID"))


def test_bad_requests_are_named(model):
    for arguments, words in (
        ((NEW, PAST, "nobody"), "no column “nobody”"),
        ((NEW, PAST.drop(columns="CRP")), "Past cases: The model needs 1 column"),
        ((NEW, PAST, None, 0), "k is 0"),
    ):
        with pytest.raises(InputError, match=words):
            model.similar(*arguments)


def test_the_command_writes_the_same_list_with_text_kept_as_text(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model(model, "model")
    NEW.to_csv("new.csv", index=False, sep=";", decimal=",")
    PAST.assign(Notes="=1+1", id="other", rank=7).to_csv("past.csv", index=False)
    main(["similar", "model", "new.csv", "--among", "past.csv", "--id", "Patient ID", "-k", "3", "-o", "out.csv"])
    written = pd.read_csv("out.csv", dtype=str)
    assert written["match_id"].tolist() == model.similar(NEW, PAST, "Patient ID", 3)["match_id"].tolist()
    assert written.loc[0, ["match_Notes", "match_id (input)", "match_rank", "rank"]].tolist() == [
        "'=1+1",
        "other",
        "7",
        "1",
    ]


def test_ordinary_cases_are_seldom_called_lonely_even_among_many_copies():
    points = np.random.default_rng(0).normal(size=(1300, 4))
    past = NeighbourIndex(np.repeat(points[:300], 3, axis=0))
    assert np.mean(past.nearest(points[300:], 1)[1] > past.lonely_distance) < 0.03


def test_the_range_holds_eight_labels_in_ten_where_they_spread_little_and_much():
    rng = np.random.default_rng(0)
    predicted = rng.uniform(0.1, 0.7, 6000)
    labels = predicted + predicted / 5 * rng.normal(size=6000)
    low, high = LabelRange.fit(predicted[:1000], labels[:1000]).around(predicted)
    covered = pd.Series((low <= labels) & (labels <= high))[1000:].groupby(predicted[1000:] > 0.4).mean()
    assert covered.tolist() == pytest.approx([0.8, 0.8], abs=0.04)
    assert LabelRange.fit(predicted[:9], labels[:9]) is None
