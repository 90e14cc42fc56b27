"""An answer belongs to a case's values, and not only to its id."""

import numpy as np
import pandas as pd
import pytest
from made_up import cases, dataset_of, table_of

from probml_core.tables.export import to_csv
from probml_core.tables.labels import Probability
from probml_core.teaching.answers import Answer, Feedback, answers_table, read_answers, with_fingerprints
from probml_core.teaching.cases import question_list

IDS = [f"{row:03}" for row in range(40)]
FRAME = cases(40).assign(id=IDS)
BARE = [Answer("001", "", "100%"), Answer("002", "003", "alike")]


def of(frame, **roles):
    return dataset_of(frame, Probability("p"), id="id", **roles)


def given():
    return read_answers(table_of(to_csv(answers_table(with_fingerprints(BARE, of(FRAME))))))


def test_another_batch_with_the_same_ids_takes_only_answers_without_values():
    other = of(cases(40, seed=1).assign(id=IDS))
    feedback = Feedback.of(given(), other)
    assert not feedback.usable and "had other values then" in feedback.notes[0]
    assert Feedback.of(BARE, other).usable == tuple(BARE)


@pytest.mark.parametrize(
    "frame",
    [
        pd.concat([FRAME, cases(5, seed=2).assign(id=list("abcde"))]),
        FRAME.iloc[::-1, ::-1],
        FRAME.assign(extra=np.arange(40) % 7),
        FRAME.drop(columns="age"),
        FRAME.assign(p=1 - FRAME["p"]),
        FRAME.assign(age=FRAME["age"].map("{:.8f}".format)),
    ],
    ids=["grown", "reordered", "a new column", "a column less", "other labels", "numbers rewritten"],
)
def test_unchanged_cases_keep_their_answers(frame):
    assert Feedback.of(given(), of(frame)).usable == given()


def test_a_corrected_case_alone_loses_its_answers():
    feedback = Feedback.of(given(), of(FRAME.assign(age=FRAME["age"] + (FRAME.index == 3))))
    assert feedback.usable == given()[:1] and "“003”" in feedback.notes[0]


def test_a_list_for_a_labelling_tool_knows_its_cases_though_a_spreadsheet_drops_their_zeros():
    dataset = of(FRAME)
    asked = question_list(dataset.table, list(dataset.features), np.array([30, 7]), dataset.ids, "p", "")
    answers = read_answers(table_of(to_csv(asked.assign(case=[30, 7], answer="25%"))))
    assert [vote.row for vote in Feedback.of(answers, dataset).votes] == [30, 7]
    assert not Feedback.of(answers, of(cases(40, seed=1).assign(id=IDS))).votes
