import numpy as np
import pandas as pd
import pytest
from made_up import answer_rows, cases, dataset_of, form_rows

from probml_core.tables.dataset import build_dataset
from probml_core.tables.labels import Answers, Probability
from probml_core.tables.proposal import propose_setup
from probml_core.tables.table import Table


def proposed(frame):
    table = Table.from_frame(frame)
    return build_dataset(table, propose_setup(table))


@pytest.mark.parametrize("n_raters", [2, 7])
def test_a_row_for_each_answer_in_any_order(n_raters):
    answers = answer_rows(cases(), n_raters).sample(frac=1, random_state=0)
    dataset, items = proposed(answers), answers.groupby("id", sort=False)
    assert dataset.setup.label == Answers("id", "annotator", "verdict", ("yes",))
    assert dataset.ids.tolist() == list(answers["id"].unique())
    np.testing.assert_allclose(dataset.labels, items["verdict"].agg(lambda votes: votes.eq("yes").mean()))
    np.testing.assert_array_equal(dataset.features, items[["age", "income"]].first())
    assert set(dataset.targets.votes) == {n_raters}
    assert dataset.left_out() == ["Left out “seconds”: it differs between the rows of one “id”."]


def test_one_mistyped_feature_is_named_and_does_not_cost_its_column():
    answers = answer_rows(cases())
    answers.loc[4, "age"] += 1
    dataset = dataset_of(answers, Answers("id", "annotator", "verdict"))
    assert np.flatnonzero(dataset.features["age"].isna()).tolist() == [1]
    assert "Rows conflict in “age”, which is left not known for “c1” (rows 4, 5 and 6)." in dataset.notes


@pytest.mark.parametrize("seed", range(3))
def test_a_record_over_several_rows_is_the_clean_table(seed):
    clean = cases()
    dataset = proposed(form_rows(clean).sample(frac=1, random_state=seed))
    joined = dataset.features.assign(p=dataset.labels).set_axis(dataset.ids)
    pd.testing.assert_frame_equal(joined.loc[clean["id"]], clean.set_index("id").astype(float), check_names=False)
    assert dataset.setup.keep_together is None


def test_conflicting_labels_are_named_and_neither_is_used():
    rows = pd.concat([form_rows(cases()), pd.DataFrame({"id": ["c2"], "p": [0.999]})])
    dataset = dataset_of(rows, Probability("p"), id="id")
    assert np.flatnonzero(~dataset.targets.labelled).tolist() == [2]
    assert "Rows conflict in “p”, which is left not known for “c2” (rows 3, 43 and 81)." in dataset.notes


def test_without_an_id_the_column_that_would_join_them_is_named():
    rows = form_rows(cases()).rename(columns={"id": "ptcode"})
    assert proposed(rows).setup.id == "ptcode"
    assert "choose that column as the id" in " ".join(dataset_of(rows, Probability("p")).notes)


def test_visits_are_not_joined():
    scans = pd.concat([cases().assign(ct=0.5), cases(seed=1).assign(mri=0.5, p=cases()["p"])])
    assert len(dataset_of(scans, Probability("p"), id="id").table) == 80
    visits = pd.concat([cases(), cases(seed=1)])
    visits.iloc[::3, 1] = np.nan
    assert len(dataset_of(visits, Probability("p"), id="id").table) == 80
    reviewed_twice = pd.concat([form_rows(cases()), cases(seed=1)[["id", "p"]]])
    dataset = dataset_of(reviewed_twice, Probability("p"), id="id")
    assert len(dataset.table) == 120 and "were not joined, since they differ in “p”: “c0”" in dataset.notes[0]
