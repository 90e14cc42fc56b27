"""Election results, wide and long."""

import numpy as np
import pytest
from made_up import table_of

from probml_core.errors import InputError
from probml_core.tables.group_labels import Choice, GroupShare
from probml_core.tables.labels import Parties, Probability, Votes
from probml_core.tables.proposal import propose_setup
from probml_core.tables.sources import Sources

NAN = np.nan
PEOPLE = "x,county,precinct\n1.5,06001,1\n2.5,06001,2\n3.5,06003,1\n4.5,06003,2\n5.5,06003,2\n"
LONG = """County,Precinct,party,votes,totalvotes
6001.0,1,Red,60,105
6001.0,1,Blue,30,105
6001.0,1,,10,105
6001.0,1,Total,100,105
6001.0,2,Blue,20,20
6003.0,1,Red,n/a,
6003.0,1,Blue,n/a,
6003.0,2,RED,1,4
6003.0,2,Blue,3,4
6005.0,1,Red,1,1
"""
KEY = ("county", "precinct")


def read(label, text, second=None):
    return label.read(Sources(table_of(text), second and table_of(second)))


def test_a_row_for_each_precinct_and_party():
    label = propose_setup(table_of(PEOPLE), table_of(LONG)).label
    assert label == GroupShare(KEY, Choice("votes", "party", ("red",)), ("County", "Precinct"))
    labels = read(label, PEOPLE, LONG)
    np.testing.assert_array_equal(labels.targets.labels, [0.6, 0, NAN, 0.25, 0.25])
    assert labels.unmatched.to_numpy().tolist() == [
        ["6005.0 / 1", "only in the second table", 1],
        ["06003 / 1", "has no result", 1],
    ]
    for words in ("Matched “06001” with the second table's “6001.0”", "Did not count “total”"):
        assert words in " ".join(labels.notes)


def test_several_parties_out_of_a_total_and_votes_by_mode():
    label = GroupShare(KEY, Choice("votes", "party", ("Red", "Blue"), "totalvotes"), KEY)
    labels = read(label, PEOPLE, LONG + "6001,1,Red,5,105\n")
    assert labels.targets.labels[0] == 95 / 105 and "1 row repeats a group and party" in " ".join(labels.notes)


@pytest.mark.parametrize(
    ("label", "message"),
    [
        (GroupShare(KEY, Choice("votes", "party", ("Pink",)), KEY), "“pink” never occurs in “party”"),
        (GroupShare(KEY, Choice("votes", "party"), KEY), "No party is chosen"),
        (GroupShare(KEY, Choice("votes", "party", ("Red",)), "county"), "Choose as many in each"),
        (GroupShare(KEY, Votes("votes", "totalvotes"), KEY), "two shares"),
        (GroupShare(KEY, Choice("x", "county", ("1",))), "belongs in a second table"),
    ],
)
def test_long_results_read_wrongly_name_the_cause(label, message):
    with pytest.raises(InputError, match=message):
        read(label, PEOPLE, LONG)


def test_a_key_of_two_columns_in_one_table_is_proposed():
    rows = (f"{k}.5,{county},{ward},0.{county}{ward}\n" for county in (1, 2) for ward in (1, 2) for k in range(3))
    assert propose_setup(table_of("x,county,ward,share\n" + "".join(rows))).label == GroupShare(
        ("county", "ward"), Probability("share")
    )


@pytest.mark.parametrize("name", ["Total", "totalvotes", "Valid votes", "Gesamt"])
def test_a_total_among_the_parties_is_never_counted_as_one(name):
    text = f"Red,Blue,Green,{name}\n60,30,10,100\n1,2,1,4\n5,,5,10\n"
    labels = read(Parties("Red", ("Blue", name, "Green")), text)
    assert labels.targets.labels.tolist() == [0.6, 0.25, 0.5] and f"Took “{name}” for a total" in labels.notes[0]
    with pytest.raises(InputError, match="is a total, and not a party"):
        read(Parties(name, ("Red", "Blue", "Green")), text)


def test_a_total_stands_for_parties_that_are_not_listed_and_an_electorate_for_none():
    text = "Red,Blue,Total,Electors\n60,30,100,150\n1,2,4,9\n"
    assert read(Parties("Red", ("Blue", "Total")), text).targets.labels.tolist() == [0.6, 0.25]
    labels = read(Parties("Red", ("Blue", "Electors")), text)
    assert labels.targets.labels.tolist() == [2 / 3, 1 / 3] and "Left out “Electors”" in labels.notes[0]


@pytest.mark.parametrize("other", [",Registered Voters", "Gültige Stimmen,President", "Total,President"])
def test_long_results_tell_totals_from_parties_by_any_of_their_words_or_by_their_sum(other):
    rows = (
        f"{g},Red,President,{6 * g}\n{g},Silent Majority Party,President,{4 * g}\n{g},{other},{10 * g}\n"
        for g in (1, 2, 3)
    )
    labels = read(
        GroupShare("g", Choice("n", "party", ("Red",)), "g"),
        "g,x\n1,1\n2,1\n3,1\n",
        "g,party,office,n\n" + "".join(rows),
    )
    assert labels.targets.labels.tolist() == [0.6] * 3 and "Did not count" in labels.notes[0]


def test_only_parties_are_proposed_as_parties():
    results = "ward,Electors,Con,Lab,Rejected,Majority\nA,900,300,200,5,100\nB,800,100,400,3,300\n"
    label = propose_setup(table_of("ward,x\nA,1\nA,2\nB,3\nB,5\n"), table_of(results)).label
    assert label.share == Parties("Con", ("Lab",))


@pytest.mark.parametrize("mark", ",.")
def test_a_count_is_whole_and_needs_no_decimal_mark(mark):
    text = f"Red;Blue;All\n6{mark}720;280;7{mark}000\n"
    assert (
        read(Parties("Red", ("Blue",)), text).targets.labels == read(Votes("Red", "All"), text).targets.labels == 0.96
    )


def test_every_key_without_a_result_is_listed():
    people = "g,x\n" + "".join(f"D{number},1\n" for number in range(20))
    results = "g,Red,Blue\nD0,1,3\nD1,,\nD2,n/a,n/a\nD3,—,—\nE,1,1\nTotal,2,4\n"
    labels = read(GroupShare("g", Parties("Red", ("Blue",)), "g"), people, results)
    assert labels.unmatched.groupby("reason")["key"].agg(list).to_dict() == {
        "has no result": ["D1", "D2", "D3"],
        "not in the second table": [f"D{number}" for number in range(4, 20)],
        "only in the second table": ["E"],
    }
    assert "3 groups have no result, so 3 rows got no label: “D1”, “D2” and “D3”." in labels.notes
