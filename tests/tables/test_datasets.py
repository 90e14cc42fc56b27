import numpy as np
import pandas as pd
import pytest
from made_up import RATERS, cases, clinic, csv_bytes, dataset_of, election, table_of, workbook

from probml_core.columns.encoder import Encoder
from probml_core.errors import InputError
from probml_core.tables.dataset import Setup, build_dataset
from probml_core.tables.group_labels import GroupShare
from probml_core.tables.labels import Answers, OrderedClass, Parties, Percentage, Probability, Raters, Score, Votes
from probml_core.tables.proposal import likely_positives, propose_setup
from probml_core.tables.samples import SAMPLES
from probml_core.tables.sources import Sources
from probml_core.tables.table import Table

NAN = np.nan


def read(label, text, second=None, row_id=None):
    return label.read(Sources(table_of(text), second and table_of(second), row_id))


@pytest.mark.parametrize(
    ("label", "text", "values"),
    [
        (Probability("p"), "x,p\n1,0.2\n2,\n3,1\n", [0.2, NAN, 1]),
        (Probability("P"), "x,p\n1,20%\n2,100%\n", [0.2, 1]),
        (Percentage("p"), "x,p\n1,20\n2,0.5\n", [0.2, 0.005]),
        (Percentage("p"), "x,p\n1,0.5%\n2,1%\n", [0.005, 0.01]),
        (Score("s"), "x,s\n1,10\n2,30\n3,15\n", [0, 1, 0.25]),
        (OrderedClass("c"), "x,c\n1,10\n2,2\n3,1\n", [1, 0.5, 0]),
        (OrderedClass("c", ("Low", "mid", "high")), "x,c\n1,HIGH\n2,low\n3,\n4,Mid\n", [1, 0, NAN, 0.5]),
        (Votes("yes", "n"), "yes,n\n1,4\n0,0\n3,3\n", [0.25, NAN, 1]),
        (Parties("a", ("b", "c")), "a,b,c\n1,2,1\n3,,1\n", [0.25, 0.75]),
        (Raters(("a", "b")), "x,a,b\n1,Yes,no\n2,,YES.\n3,,\n", [0.5, 1, NAN]),
        (Raters(("a", "b")), "x,a,b\n1,+,-\n2,-,-\n3,+,\n", [0.5, 0, 1]),
        (Raters(("a", "b")), "x,a,b\n1,yes,unknown\n2,no,-\n", [1, 0]),
        (Parties("a", ("b",)), "a,b\nn/a,5\n-,5\n5,5\n", [NAN, 0, 0.5]),
        (Raters(("a", "b"), at_least=4), "x,a,b\n1,4,3\n2,5.0,4\n3,1,NA\n", [0.5, 1, 0]),
        (Raters(("a", "b"), mean=True), "x,a,b\n1,4,3\n2,5.0,4\n3,1,NA\n", [0.625, 0.875, 0]),
        (Raters(("a", "b"), ("4", "5")), "x,a,b\n1,4,3\n2,5.0,4\n3,1,NA\n", [0.5, 1, 0]),
    ],
)
def test_row_labels(label, text, values):
    np.testing.assert_allclose(read(label, text).targets.labels, values)


@pytest.mark.parametrize(
    ("label", "text", "message"),
    [
        (Probability("p"), "x,p\n1,0.2\n2,45\n", "“45” in row 3.*percentage"),
        (Probability("prob"), "x,probs\n1,0.2\n", "no column “prob”. Did you mean “probs”"),
        (Percentage("p"), "x,p\n1,120\n", "“120” in row 2"),
        (Votes("yes", "n"), "yes,n\n5,4\n", "more than the 4"),
        (OrderedClass("c", ("low",)), "x,c\n1,low\n2,high\n", "lacks “high”"),
        (Raters(("a",)), "x,a\n1,1\n2,2\n3,5\n", "Say which count as positive.*threshold.*mean rating"),
        (Raters(("a",), mean=True), "x,a\n1,1\n2,2\n3,Not read\n", "include “not read”.*`missing`"),
        (Raters(("a",), at_least=6), "x,a\n1,1\n2,5\n", "run from 1 to 5"),
        (Raters(("a",), ("5",), 4), "x,a\n1,1\n2,5\n", "exclude each other"),
        (Raters(("a",), ("maybe",)), "x,a\n1,yes\n2,no\n", "“maybe” never occurs"),
        (GroupShare("g", Probability("p")), "g,p\nA,0.2\nA,0.3\n", "“A” has two shares, 0.2 and 0.3"),
    ],
)
def test_bad_labels_name_the_cause(label, text, message):
    with pytest.raises(InputError, match=message):
        read(label, text)


def test_answers_in_a_second_table():
    label, rows = Answers("item", "who", "said"), "id,x\n007,1\n07,2\nA,3\n"
    answers = "item,who,said\n007,r1,yes\n007,r2,no\n007,r2,no\na,r1,yes\na,r2,\nZ,r1,no\n"
    labels = read(label, rows, answers, "id")
    np.testing.assert_array_equal([labels.targets.labels, labels.targets.votes], [[0.5, NAN, 1], [2, 0, 1]])
    for words in ("1 row got no label: “07”", "1 key of the second table: “Z”", "1 repeated answer"):
        assert words in " ".join(labels.notes)
    with pytest.raises(InputError, match="“r1” gave item “007” two different answers"):
        read(label, rows, answers + "007,r1,no\n", "id")


def test_the_join_reports_unmatched_duplicate_and_totals_rows():
    label, people = GroupShare("g", Votes("won", "of"), "key"), "g,x\nNA,1\n007,2\n07,3\n north ,4\n,5\n"
    results = "key,won,of\nNA,1,4\n007,2,4\n007,2,4\nCounty total,3,8\nNORTH,3,4\n7,0,4\n"
    labels = read(label, people, results)
    np.testing.assert_array_equal(labels.targets.labels, [0.25, 0.5, NAN, 0.75, NAN])
    for words in (
        "no label: “07”",
        "totals: “County total”",
        "second table: “7”",
        "repeats 1 key: “007”",
        "leading zeros",
    ):
        assert words in " ".join(labels.notes)
    with pytest.raises(InputError, match="“NA” has two shares"):
        read(label, people, results + "NA,2,4\n")
    with pytest.raises(InputError, match="No key in “g”"):
        read(label, people, "key,won,of\nQ,1,2\n")


def test_shares_that_cannot_count_the_rows_are_taken_for_a_population():
    label = GroupShare("g", Probability("p"))
    assert not read(label, "g,p\nA,0.5\nA,0.5\nB,1\n").targets.population
    assert read(label, "g,p\nA,0.3\nA,0.3\nB,1\n").targets.population


def test_a_clinical_workbook_needs_no_set_up():
    frame = clinic()
    table = table_of(workbook(2, Data=frame))
    setup = propose_setup(table)
    dataset = build_dataset(table, setup)
    assert (setup.label, setup.id) == (Raters(RATERS, ("malignant",)), "Patient ID")
    assert list(dataset.features) == ["Visit", "Age", "Size (mm)", "Smoker", "CRP", "Notes"]
    assert (setup.date, setup.text, setup.text_model, dataset.left_out()) == (("Visit",), ("Notes",), "words", [])
    votes = frame[list(RATERS)]
    np.testing.assert_allclose(dataset.labels, votes.eq("Malignant").sum(axis=1) / votes.count(axis=1))
    assert dataset.ids[0] == "00007"


def test_election_tables_need_no_set_up():
    people, results, _ = election()
    table, second = table_of(csv_bytes(people)), table_of(csv_bytes(results, sep=";"))
    setup = propose_setup(table, second)
    dataset = build_dataset(table, setup, second)
    assert setup.label == GroupShare("district", Parties("Red", ("Blue", "Green")), "District")
    assert (len(set(dataset.targets.group_names)), dataset.targets.population) == (40, True)
    assert dataset.targets.class_names == ("Red", "Blue", "Green")
    np.testing.assert_allclose(dataset.labels[0], list(results.iloc[0, 1:] / results.iloc[0, 1:].sum()))


def test_an_answers_table_is_proposed():
    frame = clinic(60)
    answers = frame.melt("Patient ID", list(RATERS), "reader", "call").dropna()
    setup = propose_setup(Table.from_frame(frame.drop(columns=list(RATERS))), Table.from_frame(answers))
    assert (setup.label, setup.id) == (Answers("Patient ID", "reader", "call", ("malignant",)), "Patient ID")


def test_ratings_are_proposed_as_raters_with_a_threshold():
    ratings = pd.DataFrame(
        np.random.default_rng(0).integers(1, 6, (40, 2)), columns=["Rater 1 answer", "Rater 2 answer"]
    )
    assert propose_setup(Table.from_frame(cases().drop(columns="p").join(ratings))).label == Raters(
        tuple(ratings), at_least=4
    )


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("Hospital number", 37 * np.arange(40) + 10_000),
        ("case", np.arange(40)),
        ("x", 7919 * np.arange(40) + 40_000_001),
    ],
)
@pytest.mark.parametrize("repeats", [0, 1])
def test_a_numeric_id_is_proposed_and_is_never_a_feature(name, numbers, repeats):
    numbers = np.random.default_rng(0).permutation(numbers)
    numbers[:repeats] = numbers[-1]
    frame = cases().drop(columns="id").assign(**{name: numbers})
    assert propose_setup(Table.from_frame(frame)).id == name
    assert list(dataset_of(frame, Probability("p")).features) == ["age", "income"]


def test_beside_a_chosen_id_large_distinct_numbers_are_measurements():
    rng = np.random.default_rng(0)
    numbers = {
        "Platelet number": rng.integers(10**5, 10**6, 40),
        "rank": rng.permutation(44)[:40],
        "Hospital number": 7 * rng.permutation(40),
    }
    frame = cases().assign(**numbers)
    assert propose_setup(Table.from_frame(frame.iloc[:, ::-1].drop(columns="Hospital number"))).id == "id"
    assert list(dataset_of(frame, Probability("p"), id="id").features) == ["age", "income", "Platelet number", "rank"]


def test_stages_are_categories_or_else_the_number_in_them():
    table = Table.from_frame(cases().assign(stage=["1", "2", "3a", "3b", "4"] * 8))
    assert propose_setup(table).treat == {"stage": "category"}
    assert table["stage"].numbers("number")[:5].tolist() == [1, 2, 3, 3, 4]


def test_rare_levels_are_pooled_and_named():
    codes = [*(f"rare {number}" for number in range(300)), *["a", "b"] * 600]
    dataset = dataset_of(cases(1500).assign(code=codes), Probability("p"), keep=("code",))
    assert "“code” has 302 categories" in dataset.notes[0]
    encoding = Encoder.fit(dataset.features[["code"]])
    assert encoding.names == ["code = a", "code = b", "code = (Other)"]
    assert encoding.encode(pd.DataFrame({"code": ["b", "rare 1", "new"]})).argmax(axis=1).tolist() == [1, 2, 2]


def test_ids_and_giveaways_are_left_out_unless_kept():
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    votes = (x[:, None] + rng.normal(size=(300, 3)) > 0).astype(int)
    p = votes.mean(axis=1)
    frame = pd.DataFrame(votes, columns=["smith", "jones", "wu"]).assign(
        x=x,
        flag=(x > 0.5).astype(int),
        p=p,
        copy=100 * p + rng.normal(size=300),
        call=np.where(p > 0.5, "ill", "well"),
        truth=(x > 0).astype(int),
        serial=np.arange(300),
        MRN=rng.permutation(300),
    )
    assert list(dataset_of(frame, Probability("p")).features) == ["x", "flag"]
    assert list(dataset_of(frame, Probability("p"), keep=("copy",), ignore=("flag",)).features) == ["x", "copy"]


def test_ratings_counts_and_a_copy_of_the_true_class_are_left_out():
    rng = np.random.default_rng(0)
    ratings = pd.DataFrame(rng.integers(1, 6, (300, 3)), columns=["anna", "bob", "cy"])
    frame = ratings.assign(
        x=rng.integers(4, size=300), p=(ratings > 3).mean(axis=1).round(2), dx=rng.integers(2, size=300)
    )
    frame["words"] = np.where(frame["dx"], "cancer", "benign")
    assert list(dataset_of(frame, Probability("p"), truth="dx").features) == ["x"]
    counts = pd.DataFrame(rng.integers(1, 30, (300, 3)), columns=["ill", "well", "x"]).eval("p = ill / (ill + well)")
    assert list(dataset_of(counts, Probability("p")).features) == ["x"]


@pytest.mark.parametrize(
    ("answers", "positive"),
    [("yes no unsure", ("yes",)), ("0 1 9", ("1",)), ("1 2 3 4 5", ("4", "5")), ("+ - +/-", ("+",))],
)
def test_likely_positives(answers, positive):
    assert likely_positives([table_of("x,a\n" + "".join(f"1,{word}\n" for word in answers.split()))["a"]]) == positive


def test_lost_label_cells_and_split_patients_are_reported(sample):
    frame = pd.DataFrame({"x": np.arange(20) % 7 + 0.5, "p": ["<0.01", *np.arange(19) / 20]})
    assert (
        "“<0.01”. Such cells are left missing" in dataset_of(frame, Probability("p"), treat={"p": "missing"}).notes[0]
    )
    assert (
        "one “patient” stay on one side"
        in build_dataset(sample("lung_nodules").table, Setup(Probability("probability"))).notes[0]
    )


def test_the_class_behind_group_shares_is_left_out(sample):
    table = sample("voters").table
    assert "voted_trump" not in build_dataset(table, propose_setup(table)).features


@pytest.mark.parametrize("name", SAMPLES)
def test_samples_keep_labels_and_true_classes_out_of_the_features(sample, name):
    dataset = sample(name)
    assert dataset.targets.labelled.all()
    assert not {*dataset.setup.label.columns, dataset.setup.truth, "probability"} & set(dataset.features)


def test_too_many_columns_after_encoding_are_refused():
    codes = pd.DataFrame({f"code {k}": [f"c{n % 100}" for n in range(500)] for k in range(121)})
    with pytest.raises(InputError, match=r"12,000 columns.*each level"):
        dataset_of(codes.assign(p=np.linspace(0, 1, 500)), Probability("p"))


def test_encoding_learns_from_the_training_rows_alone():
    features = pd.DataFrame({"kind": ["a", "", "a", "new"], "x": [1, 3, NAN, 100]})
    encoding = Encoder.fit(features[:3])
    assert encoding.names == ["x", "kind = (missing)", "kind = a"]
    np.testing.assert_array_equal(encoding.encode(features), [[1, 0, 1], [3, 1, 0], [2, 0, 1], [100, 0, 0]])


def test_raters_under_their_own_names_are_proposed_only_if_they_agree():
    rng = np.random.default_rng(0)
    guesses, truth = rng.choice(["cat", "dog", "fox"], (3, 200)), rng.choice(["cat", "dog", "fox"], 200)
    for said, form in ((np.where(rng.random((3, 200)) < 0.8, truth, guesses), Raters), (guesses, Score)):
        frame = pd.DataFrame({"size": rng.normal(size=200), **dict(zip(("Ann", "Bo", "Cy"), said, strict=True))})
        assert isinstance(propose_setup(Table.from_frame(frame)).label, form)


def test_answers_in_words_need_their_order_and_count_as_positive_however_firm():
    scale = ("benign", "probably benign", "suspicious", "highly suspicious")
    answers = pd.DataFrame(np.random.default_rng(0).choice(scale, (len(cases()), 2)), columns=["Dr A", "Dr B"])
    frame, label = cases().drop(columns="p").join(answers), Raters(("Dr A", "Dr B"))
    with pytest.raises(InputError, match="order of .* is not known"):
        dataset_of(frame, label, ordered_classes=True)
    assert dataset_of(frame, label, class_order=scale).targets.class_names == scale
    stages = frame.replace({word: f"T{place}" for place, word in enumerate(scale)})
    assert dataset_of(stages, label, ordered_classes=True).targets.class_names == ("T0", "T1", "T2", "T3")
    assert set(propose_setup(Table.from_frame(frame)).label.positive) == set(scale[2:])


def test_a_repeated_record_number_keeps_a_patients_rows_together():
    frame = cases(60).assign(MRN=440_000 + 7 * (np.arange(60) // 2))
    assert dataset_of(frame, Probability("p")).setup.keep_together == "MRN"
