import numpy as np
import pandas as pd
import pytest
from made_up import RATERS, cases, clinic, dataset_of

from probml_core.errors import InputError
from probml_core.evaluation.split import make_split
from probml_core.tables.labels import NoLabel, OrderedClass, Probability, Raters, Score, Votes
from probml_core.tables.votes import Vote, read_answer


def test_a_vote_gives_the_labels_that_one_more_raters_column_would():
    frame, added = clinic(60), {0: "Malignant", 1: "benign", 5: "malignant"}
    dataset = dataset_of(frame, Raters(RATERS), treat={"CRP": "missing"})
    voted = dataset.with_votes(tuple(Vote(row, read_answer(dataset.targets, said), "D") for row, said in added.items()))
    wider = dataset_of(frame.assign(D=pd.Series(added)), Raters((*RATERS, "D")), treat={"CRP": "missing"})
    np.testing.assert_allclose(voted.labels, wider.labels)
    np.testing.assert_array_equal(voted.targets.votes, wider.targets.votes)
    np.testing.assert_array_equal(voted.targets.panel.counts, wider.targets.panel.counts)
    assert voted.targets.raters[-1] == "D" and voted.without_votes().targets is dataset.targets


@pytest.mark.parametrize(
    ("label", "cells", "said", "expected", "refused"),
    [
        (Probability("y"), [0.2, 0.6], "90%", 0.55, "1.5"),
        (Probability("y"), [0.2, 0.6], "Yes", 0.6, "perhaps"),
        (Score("y"), [10, 30], "25", 0.375, "yes"),
        (Score("y"), [10, 30], "99", 0.5, "inf"),
        (Votes("y", "total"), [1, 3], "yes", 0.4, "2"),
        (OrderedClass("y", ("low", "mid", "high")), ["low", "high"], "MID", 0.25, "0.5"),
    ],
)
def test_each_form_of_label_takes_its_own_answers(label, cells, said, expected, refused):
    dataset = dataset_of(cases().drop(columns="p").assign(y=cells * 20, total=4), label)
    assert dataset.with_votes((Vote(0, read_answer(dataset.targets, said)),)).labels[0] == pytest.approx(expected)
    assert read_answer(dataset.targets, refused) is None


@pytest.mark.parametrize("stable", [False, True])
def test_the_held_out_rows_stay_as_labels_are_added(stable):
    frame = cases(90)
    dataset = dataset_of(frame.assign(p=frame["p"].mask(frame.index % 2 == 0)), Probability("p"), id="id")
    before = make_split(dataset, stable=stable)
    after = make_split(dataset.with_votes(tuple(Vote(row, "75%") for row in range(0, 60, 2))), stable=stable)
    assert np.array_equal(
        before.test.labelled().index, after.test.labelled().index[after.test.labelled().index % 2 == 1]
    )
    assert np.array_equal(before.test.index, after.test.index) and len(after.train.labelled()) > len(
        before.train.labelled()
    )


def test_a_table_without_labels_holds_out_by_turns():
    dataset = dataset_of(cases().drop(columns="p"), NoLabel(("cat", "dog", "fox")), id="id")
    votes = tuple(Vote(39 - place, ("cat", "dog", "fox")[place % 3]) for place in range(30))
    with pytest.raises(InputError, match="So far 9 cases have a label"):
        make_split(dataset.with_votes(votes[:9]))
    early, late = (make_split(dataset.with_votes(votes[:count])).test.index for count in (10, 30))
    assert (len(early), len(late)) == (3, 9) and set(early) == set(late[late >= 30])
