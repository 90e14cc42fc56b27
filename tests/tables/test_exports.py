"""Files in the shapes that labelling tools, survey tools and election offices export."""

import gzip
import json

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from made_up import dataset_of, table_of

from probml_core.errors import InputError
from probml_core.inspection.rates import counted_rates
from probml_core.tables import limits
from probml_core.tables.answer_sheet import AnswerSheet
from probml_core.tables.dataset import Setup, build_dataset
from probml_core.tables.group_labels import GroupShare
from probml_core.tables.labels import Answers, OrderedClass, Parties, Probability, Raters
from probml_core.tables.long_files import read_in_pieces
from probml_core.tables.proposal import propose_setup
from probml_core.tables.reading import parse_table, read_table
from probml_core.tables.table import ReadOptions, Table

N = 40
RNG = np.random.default_rng(0)
CASES = pd.DataFrame({"id": [f"c{row}" for row in range(N)], "x": RNG.normal(size=N).round(2)})
RATINGS = (3 + RNG.normal(size=(N, 1)) + RNG.normal(0, 0.5, (N, 3))).round().clip(1, 5).astype(int)
YES = RATINGS > 3
NAMES = ("ann", "bo", "cy")
LONG = Answers("id", "who", "said")


def wide(said):
    return CASES.assign(**{name: list(own) for name, own in zip(NAMES, said.T, strict=True)})


def long(said):
    return (
        wide(said)
        .melt(["id", "x"], var_name="who", value_name="said")
        .sort_values("id", key=lambda ids: ids.str[1:].astype(int), kind="stable")
    )


def as_csv(frame):
    return table_of(frame.to_csv(index=False))


def read(table, label, **roles):
    return AnswerSheet.read(as_csv(table) if isinstance(table, pd.DataFrame) else table, Setup(label, **roles), None)


def mean_ratings(sheet):
    return 1 + 4 * sheet.targets.labels


def label_studio(row):
    def answer(rater):
        return {
            "completed_by": rater + 1,
            "result": [{"id": f"r{row}{rater}", "value": {"rating": int(RATINGS[row, rater])}}],
        }

    cancelled = {"completed_by": 9, "result": []}
    return {"id": row, "data": {"x": CASES["x"][row]}, "annotations": [*map(answer, range(3)), cancelled], "drafts": []}


RECORDS = long(RATINGS).to_dict("records")
AS_JSON = {
    "a list": json.dumps(RECORDS, indent=1).encode(),
    "lines": "\r\n\r\n".join(map(json.dumps, RECORDS)).encode("utf-8-sig"),
    "gzipped lines": gzip.compress("\n".join(map(json.dumps, RECORDS)).encode()),
    "under a key": json.dumps({"version": 2, "rows": RECORDS}).encode(),
    "by column": long(RATINGS).reset_index(drop=True).to_json().encode(),
    "nested answers": json.dumps(
        [each | {"said": json.dumps([{"rating": each["said"]}])} for each in RECORDS]
    ).encode(),
}


@pytest.mark.parametrize("form", AS_JSON)
def test_json_gives_the_same_ratings_as_a_csv(form, tmp_path):
    (path := tmp_path / "export").write_bytes(AS_JSON[form])
    assert np.allclose(
        mean_ratings(read(read_table(path), Answers("id", "who", "said", mean=True))), RATINGS.mean(axis=1)
    )
    assert [len(piece) for piece in read_in_pieces(path, ReadOptions(), 10, 1)] == [3 * N]


def test_a_list_of_annotations_in_each_task_is_proposed_and_read_with_its_raters():
    table = parse_table(json.dumps(list(map(label_studio, range(N)))).encode(), "tasks.json")
    dataset = build_dataset(table, propose_setup(table))
    assert dataset.setup.label.second_columns == ("id", "annotations.completed_by", "annotations.result.value.rating")
    assert np.allclose(dataset.labels @ np.arange(1, 6), RATINGS.mean(axis=1))
    assert set(dataset.targets.raters) == {"1", "2", "3"} and list(dataset.features) == ["data.x"]


def test_json_keeps_long_ids_and_survives_half_an_emoji():
    table = table_of('{"id": 1500000000000000001, "t": "a\\ud83d"}\n{"t": "b", "n": 2}\n')
    assert table.to_frame().to_numpy().tolist() == [["1500000000000000001", "a?", ""], ["", "b", "2"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1}\n{"a": 2', "not sound JSON from line 2"),
        ("[]", "has no records"),
        ('{"images": [{"id": 1}], "annotations": [{"image": 1}]}', "several tables"),
        ('[{"a": 1}, 3]', "no list of records"),
        ('{"a":' * 5000 + "1" + "}" * 5000, "nested too deeply"),
        (json.dumps([{f"k{row}": 1} for row in range(60)]), "limit of 50 columns"),
        (json.dumps([{"a": "x" * 200_000}]), "row 1 is over the limit"),
    ],
    ids=range(7),
)
def test_bad_json_names_its_cause(text, message, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 50)
    with pytest.raises(InputError, match=message):
        table_of(text)


@pytest.mark.parametrize(
    "write",
    [str, lambda row: str(np.array(row)), lambda row: ";".join(map(str, row)), lambda row: " ".join(map(str, row))],
)
def test_a_list_of_ratings_in_a_cell_is_so_many_votes(write):
    sheet = read(CASES.assign(all=list(map(write, RATINGS.tolist()))), Raters(("all",), at_least=4))
    assert np.allclose(sheet.targets.labels, YES.mean(axis=1)) and (sheet.targets.votes == 3).all()
    assert not sheet.targets.panel.are_people


@pytest.mark.parametrize("as_records", [False, True])
def test_lists_of_words_in_parquet_with_gaps_and_named_raters(as_records):
    said = np.where(YES, "very good", "bad").tolist()
    said[0] = ["unsure", "bad", "bad"]
    cells = [[{"user": "u", "value": word} for word in own] for own in said] if as_records else said
    table = parse_table(CASES.assign(said=cells, users=[list(NAMES)] * N).to_parquet(), "argilla.parquet")
    for label in (Raters(("said",), ("very good",)), Answers("id", "users", "said", ("very good",))):
        targets = read(table, label, missing=("unsure",)).targets
        assert np.allclose(targets.labels[1:], YES.mean(axis=1)[1:]) and targets.votes[:2].tolist() == [2, 3]
    assert set(targets.raters) == set(NAMES)


def test_lists_of_raters_and_answers_have_to_be_as_long():
    frame = CASES.assign(said=["[1, 1, 2]"] * (N - 1) + ["[1, 2]"], who='["a", "b", "c"]')
    with pytest.raises(InputError, match="in row 41, beside 3 names"):
        read(frame, LONG, all_classes=True)


def test_counts_and_means_of_the_answers_are_no_features_even_without_one_rater():
    frame = wide(RATINGS).assign(above=YES.sum(axis=1), spread=RATINGS.std(axis=1, ddof=1).round(2))
    assert list(dataset_of(frame, Raters(NAMES, mean=True), without_rater="bo").features) == ["x"]


TICKS = [[["a"], ["a", "b"], ["b", "c"], ["c"]][place] for place in RNG.integers(4, size=3 * N)]


@pytest.mark.parametrize(
    "write",
    [
        *(mark.join for mark in ("#", "|", ";", ",", ", ", "; ")),
        str,
        lambda own: json.dumps({"choices": own}),
        lambda own: json.dumps({tick: tick in own for tick in "cab"}),
    ],
)
def test_several_ticks_are_a_set_whatever_their_order_or_separator(write):
    cells = np.array([write(own[:: (-1) ** place]) for place, own in enumerate(TICKS)]).reshape(N, 3)
    for table, label in ((wide(cells), Raters(NAMES, ("b",))), (long(cells), Answers("id", "who", "said", ("b",)))):
        targets = read(table, label).targets
        assert len(targets.panel.classes) == 4
        assert np.allclose(targets.labels, np.reshape(["b" in own for own in TICKS], (N, 3)).mean(axis=1))


def test_a_comma_in_an_answer_or_a_decimal_comma_makes_no_ticks():
    said = np.array(["Yes", "Yes, but", "No", "No, but", "No"])[RATINGS - 1]
    assert np.allclose(read(wide(said), Raters(NAMES, ("Yes",))).targets.labels, (RATINGS == 1).mean(axis=1))
    said = np.array(["1", "1,5", "3,5", "5,3", "5"])[RATINGS - 1]
    assert len(read(wide(said), Raters(NAMES, mean=True)).targets.panel.classes) == 5


@pytest.mark.parametrize(
    "form", ["{} - Not at all", "{}. Not at all", "{} (Not at all)", "Not at all ({})", "{} = Never"]
)
def test_the_number_in_a_worded_rating_is_the_rating(form):
    said = np.where(RATINGS == 1, form.format(1), RATINGS.astype(str)).astype(object)
    said[:, 2], said[0, 0] = RATINGS[:, 2], "9 - Don't know"
    sheet = read(wide(said), Raters(NAMES, mean=True), missing=("9",))
    assert np.allclose(mean_ratings(sheet)[1:], RATINGS.mean(axis=1)[1:]) and len(sheet.targets.panel.classes) == 5
    assert np.allclose(mean_ratings(read(wide(said), OrderedClass("bo"))), RATINGS[:, 1])


@pytest.mark.parametrize("write", [pyreadstat.write_dta, pyreadstat.write_sav])
@pytest.mark.parametrize(
    "words",
    [
        ("Low", "..", "..", "..", "High"),
        ("Low", "2", "3", "4", "High"),
        ("Low", "some", ".", "Some", "High"),
        ("50", "40", "30", "20", "10"),
    ],
)
def test_a_code_is_the_value_whatever_its_label(write, words, tmp_path):
    labels = {"ann": dict(enumerate(words, 1)), "bo": dict(enumerate(words, 1))}
    write(wide(RATINGS), tmp_path / "file", variable_value_labels=labels)
    targets = read(read_table(tmp_path / "file"), Raters(NAMES, at_least=4)).targets
    assert np.allclose(targets.labels, YES.mean(axis=1)) and targets.panel.ratings == (1, 2, 3, 4, 5)


def test_two_towns_of_one_name_are_two_groups(tmp_path):
    frame = CASES.assign(town=np.arange(N) % 4, share=np.arange(N) % 4 / 10)
    pyreadstat.write_dta(frame, tmp_path / "file", variable_value_labels={"town": dict(enumerate("ABAC"))})
    targets = read(read_table(tmp_path / "file"), GroupShare("town", Probability("share"))).targets
    assert list(targets.group_names[:4]) == ["A (0)", "B", "A (2)", "C"]


@pytest.mark.parametrize("other", [("N", "Y"), ("FALSE", "TRUE"), ("0", "1"), ("no.", "yes")])
def test_ways_of_saying_yes_are_one_answer(other):
    said = np.where(YES, "Yes", "No").astype(object)
    said[:, 0] = np.array(other)[YES[:, 0].astype(int)]
    for roles, label in (({"all_classes": True}, Raters(NAMES)), ({}, Raters(NAMES, ("y",)))):
        targets = read(wide(said), label, **roles).targets
        assert np.allclose(targets.labels, YES.mean(axis=1)) and len(targets.panel.classes) == 2


def test_a_near_spelling_is_pointed_out_and_can_be_merged_and_an_opposite_is_not():
    said = np.where(YES, "abnormal", "normal").astype(object)
    said[np.argmax(YES[:, 0]), 0] = "abnromal"
    notes = " ".join(read(wide(said), Raters(NAMES), all_classes=True).notes)
    assert "If “abnromal” means “abnormal”, merge them" in notes
    merged = read(wide(said), Raters(NAMES, ("abnormal",)), merge={"Abnromal": "abnormal"})
    assert np.allclose(merged.targets.labels, YES.mean(axis=1)) and "merge them" not in " ".join(merged.notes)


def test_rejected_answers_are_pointed_out_and_can_be_left_out():
    frame = pd.concat([long(RATINGS).assign(status="APPROVED"), CASES.assign(who="bot", said=1, status="REJECTED")])
    label = Answers("id", "who", "said", mean=True)
    assert "40 rows are marked “REJECTED”" in " ".join(read(frame, label).notes)
    for where in ("status=approved", "Status != REJECTED", {"status": "APPROVED"}, [f"who={name}" for name in NAMES]):
        sheet = read(frame, label, where=where)
        assert np.allclose(mean_ratings(sheet), RATINGS.mean(axis=1)) and "are marked" not in " ".join(sheet.notes)
    second = AnswerSheet.read(as_csv(CASES), Setup(label, id="id", where="status=approved"), as_csv(frame))
    assert np.allclose(mean_ratings(second), RATINGS.mean(axis=1))
    for where, message in (
        ("status=ok", "No row has “ok”"),
        ("state=x", "is no COLUMN=VALUE"),
        ("status", "is no COLUMN"),
    ):
        with pytest.raises(InputError, match=message):
            read(frame, label, where=where)


def test_a_condition_may_have_an_equals_sign_in_its_column_and_a_number_in_any_form():
    frame = CASES.assign(p=YES.mean(axis=1), **{"Signs (choice=Cough)": np.resize([1.0, 2.5], N)})
    assert read(frame, Probability("p"), where="Signs (choice=Cough)=2.50", id="id").ids[:2].tolist() == ["c1", "c3"]


def test_conflicts_are_all_named_and_the_first_or_the_last_answer_can_be_kept():
    again = long(RATINGS)[:7:3].assign(said=lambda rows: 1 + rows["said"] % 5)
    frame, label = pd.concat([long(RATINGS), again]), Answers("id", "who", "said", mean=True)
    with pytest.raises(InputError, match="“c0” two different answers. So did “ann” on “c1” and “ann” on “c2”"):
        read(frame, label)
    assert np.allclose(mean_ratings(read(frame, label, keep_answer="first")), RATINGS.mean(axis=1))
    assert mean_ratings(read(frame, label, keep_answer="last"))[0] == pytest.approx(
        np.mean([again["said"].iloc[0], *RATINGS[0, 1:]])
    )


def test_answers_without_an_item_are_no_cases():
    frame = pd.concat([long(RATINGS), long(RATINGS)[:3].assign(id="")])
    sheet = read(frame, LONG, all_classes=True)
    assert len(sheet.ids) == N and "Left out 3 answers with no item" in " ".join(sheet.notes)


def test_rounded_ids_a_rater_given_twice_and_one_answer_throughout_are_refused():
    rounded = long(RATINGS).assign(id=lambda rows: "9.06" + rows["id"].str[1] + "00E+17")
    with pytest.raises(InputError, match="spreadsheet has rounded the ids in “id”"):
        read(rounded, LONG, all_classes=True)
    namesakes = table_of(wide(RATINGS).to_csv(index=False).replace("ann,bo,cy", "Grade,Grade,Grade"))
    with pytest.raises(InputError, match=r"now “Grade”, “Grade \(4\)” and “Grade \(5\)”"):
        read(namesakes, Raters(("Grade", "grade"), mean=True))
    assert propose_setup(namesakes).label.raters == ("Grade", "Grade (4)", "Grade (5)")
    for roles in ({}, {"all_classes": True}):
        with pytest.raises(InputError, match="Every answer is the same, “1”, so alpha is undefined"):
            read(wide(np.ones_like(RATINGS)), Raters(NAMES), **roles)


PEOPLE, VOTES = RNG.integers(100, 900, (N, 2)), RNG.integers(50, 400, (N, 4))


@pytest.mark.parametrize("whole", [1, 100])
def test_shares_of_people_ask_for_their_total_and_then_give_what_counts_give(whole):
    total = PEOPLE.sum(axis=1, keepdims=True)
    counts = np.column_stack([PEOPLE, (red := PEOPLE @ [3, 1] // 4), total[:, 0] - red])
    frames = [
        pd.DataFrame(own, columns=["a", "b", "red", "blue"]).assign(total=total)
        for own in (counts, whole * counts / total)
    ]
    roles = {"label": Parties("red", ("blue",)), "people": ("a", "b")}
    with pytest.raises(InputError, match="are shares, and not counts"):
        dataset_of(frames[1], **roles)
    with pytest.raises(InputError, match="are counts, and no shares"):
        dataset_of(frames[0], **roles, total="total")
    plain, from_shares = dataset_of(frames[0], **roles), dataset_of(frames[1], **roles, total="total")
    assert np.allclose(plain.targets.people, from_shares.targets.people) and np.allclose(
        plain.labels, from_shares.labels
    )
    assert propose_setup(Table.from_frame(frames[1])).total == "total"
    if whole == 1:
        assert counted_rates(from_shares).headline == counted_rates(plain).headline


@pytest.mark.parametrize(
    "names", [("rep_total", "dem_total"), ("Total Rep", "Total Dem"), ("valid_rep", "DemTotalVotes")]
)
def test_a_party_that_is_named_like_a_total_is_a_party(names):
    votes = VOTES * [9, 9, 1, 1]
    frame = pd.DataFrame(votes, columns=[*names, "green", "other"])
    label = Parties("green", (*names, "other"))
    assert np.allclose(read(frame, label).targets.labels, votes[:, 2] / votes.sum(axis=1))
    assert read(frame, label, all_classes=True).targets.class_names == label.columns
    assert np.allclose(
        read(frame, Parties("green", names[:1])).targets.labels, votes[:, 2] / votes[:, [0, 2]].sum(axis=1)
    )


@pytest.mark.parametrize(
    "header",
    [
        "Total electorate,Con votes,Lab votes,Green votes,Total votes",
        "Electorate,Ward,Price,Case,Total votes",
        "Inscrits,A,B,C,Exprimés",
        "On roll,Con,Lab,Green,",
        "Electorate,Yes,No,,",
    ],
)
def test_the_first_guess_at_the_parties_goes_by_arithmetic(header):
    names, votes = header.split(","), 10 * VOTES[:, :3]
    columns = zip(names, [votes.sum(axis=1) + 10 * VOTES[:, 3], *votes.T, votes.sum(axis=1)], strict=True)
    results = pd.DataFrame({"district": CASES["id"]} | {name: [f"{n:,}" for n in own] for name, own in columns if name})
    people = as_csv(pd.DataFrame({"district": CASES["id"].repeat(3), "age": RNG.normal(size=3 * N)}))
    setup = propose_setup(people, second := as_csv(results))
    assert setup.label.share.columns == (parties := tuple(filter(None, names[1:4])))
    labels = build_dataset(people, setup, second).labels.reshape(3 * N, -1)
    assert np.allclose(labels[::3, 0], votes[:, 0] / votes[:, : len(parties)].sum(axis=1))


def test_raters_under_their_own_names_are_proposed_and_none_becomes_a_feature():
    frame = wide(RATINGS).assign(dee=RNG.integers(1, 6, N), eve=RATINGS[:, 0])
    assert propose_setup(as_csv(frame)).label.raters == (*NAMES, "dee", "eve")
    for raters in (("ann", "cy", "eve"), ("ann", "bo")):
        assert list(dataset_of(frame, Raters(raters, mean=True), without_rater="dee", keep=("dee",)).features) == ["x"]
    assert list(dataset_of(frame, Raters((*NAMES, "eve"), mean=True)).features) == ["x"]


def test_doctors_are_proposed_before_a_risk_score():
    frame = wide(np.where(YES, "Malignant", "Benign")).rename(columns={name: f"Dr {name}" for name in NAMES})
    assert isinstance(propose_setup(as_csv(frame.assign(risk=RNG.random(N)))).label, Raters)


def test_several_questions_in_one_task_are_chosen_among():
    def results(key, rating):
        return [{key: "grade", "value": {"rating": int(rating)}}, {key: "sure", "value": {"rating": 5}}]

    cells = long(RATINGS).assign(said=lambda rows: [json.dumps(results("task", own)) for own in rows["said"]])
    with pytest.raises(InputError, match="Choose one: “said.grade” and “said.sure”"):
        read(cells, Answers("id", "who", "said", mean=True))
    answers = [
        [{"user": who, "task": task, "result": results("from_name", own)} for who, own in zip(NAMES, row, strict=True)]
        for task, row in enumerate(RATINGS)
    ]
    tasks = table_of(json.dumps([{"id": row, "all": own} for row, own in enumerate(answers)]))
    for table, names in ((cells, ("who", "said.grade")), (tasks, ("all.user", "all.result.grade.value.rating"))):
        assert np.allclose(mean_ratings(read(table, Answers("id", *names, mean=True))), RATINGS.mean(axis=1))


def test_a_list_of_answers_takes_the_raters_and_the_status_that_are_listed_beside_it():
    frame = CASES.assign(said=[str([*own, 1]) for own in RATINGS.tolist()], users=str([*NAMES, "bot"]))
    frame["said.status"] = str(["submitted"] * 3 + ["discarded"])
    assert "40 rows are marked “discarded”" in " ".join(read(frame, Raters(("said",), mean=True), id="id").notes)
    for roles in ({"where": "said.status=submitted"}, {"without_rater": "bot"}):
        sheet = read(frame, Raters(("said",), mean=True), id="id", **roles)
        assert np.allclose(mean_ratings(sheet), RATINGS.mean(axis=1)) and set(sheet.targets.raters) == set(NAMES)


def test_a_rating_that_says_it_is_none_counts_only_inside_the_scale():
    said = np.where(RATINGS == 3, "3 - Unsure", RATINGS.astype(str)).astype(object)
    said[0, 0] = "99 - Don't know"
    found = mean_ratings(read(wide(said), Raters(NAMES, mean=True)))
    assert np.allclose(found, [RATINGS[0, 1:].mean(), *RATINGS.mean(axis=1)[1:]])


@pytest.mark.parametrize(
    ("answers", "n_classes"), [(("1", "2", "1,2", "2,1"), 3), (("a,b,c", "b,a,c", "c,b,a"), 3), (('["a"]', "[]"), 2)]
)
def test_numbered_ticks_rankings_and_no_tick_at_all(answers, n_classes):
    assert (
        len(read(long(np.array(answers)[RATINGS % len(answers)]), LONG, all_classes=True).targets.panel.classes)
        == n_classes
    )


def test_a_mean_of_all_answers_is_no_feature_once_some_are_rejected():
    frame = long(RATINGS).assign(
        mean=RATINGS.mean(axis=1).repeat(3), status=np.resize(["ok", "ok", "rejected", "ok"], 3 * N)
    )
    assert list(dataset_of(frame, Answers("id", "who", "said", mean=True), where="status=ok").features) == ["x"]


def test_neither_a_status_nor_a_skip_is_guessed_to_be_an_answer():
    frame = long(np.where(YES, "accept", "reject")).rename(columns={"who": "WorkerId", "said": "Answer.call"})
    frame.iloc[0, -1] = "ignore"
    table = as_csv(frame.assign(AssignmentStatus=np.resize(["Approved"] * 6 + ["Rejected"], 3 * N)))
    panel = build_dataset(table, propose_setup(table)).targets.panel
    assert panel.classes == ["accept", "reject"] and len(panel.answers) == 3 * N - 1
