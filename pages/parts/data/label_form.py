"""The widgets for each form of label."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal

import pandas as pd
import streamlit as st

from pages.parts.common.class_choice import ClassChoice
from pages.parts.common.pickers import MAX_ANSWERS, Pickers
from pages.parts.state.drafts import Draft
from probml_core.errors import InputError
from probml_core.tables.answers import answers_in, own_order, ratings_in
from probml_core.tables.beside_answers import agreeing_columns
from probml_core.tables.group_labels import Choice, GroupShare, RandomGroups, as_key, parts_of
from probml_core.tables.keys import keys_of, shared_keys
from probml_core.tables.labels import (
    Answers,
    Label,
    NoLabel,
    OneColumn,
    OrderedClass,
    Parties,
    Percentage,
    Probability,
    Raters,
    Score,
    Votes,
)
from probml_core.tables.names import NOT_A_PARTY, fits
from probml_core.tables.proposal import as_answers, likely_group, likely_parties, rater_columns
from probml_core.tables.setup import Setup
from probml_core.tables.sources import Sources
from probml_core.tables.table import Table
from probml_core.tables.totals import likely_name, whole_of

FORMS: dict[type[Label], str] = {
    Probability: "A probability for each row",
    Percentage: "A percentage for each row",
    Votes: "Positive votes out of a total",
    Parties: "A count or probability for each class",
    Raters: "One column for each rater",
    Answers: "A row for each rater's answer",
    OrderedClass: "An ordered class",
    Score: "A score, to be scaled from 0 to 1",
    GroupShare: "A share for each group",
    RandomGroups: "True classes, hidden in random groups",
    NoLabel: "No label yet",
}
SHARE_FORMS: dict[type[Label], str] = {
    Probability: "A share from 0 to 1",
    Percentage: "A percentage",
    Votes: "A count out of a total",
    Parties: "A column for each party",
    Choice: "A row for each group and party",
}
TOTALS = "Precinct totals, by category and by party"
WITHOUT_RATERS: dict[str, Any] = {
    "rater_model": False,
    "correct_bias": False,
    "without_rater": (),
    "merge": {},
    "keep_answer": None,
}
THRESHOLD, MEAN, CHOSEN = "A threshold", "The mean rating", "Chosen answers"


def label_form(draft: Draft, scope: str) -> Setup:
    """The draft's set-up with the chosen label."""
    now = draft.setup.label
    titles = [*FORMS.values(), TOTALS]
    current = TOTALS if draft.setup.people else FORMS[type(now)]
    title = st.selectbox("The label is", titles, titles.index(current), key=f"form {scope}")
    if title == TOTALS:
        return _totals(draft, Pickers(draft.table, f"totals {scope}"))
    form = list(FORMS)[titles.index(title)]
    draft = replace(draft, setup=replace(draft.setup, people=(), total=None, non_voters=False))
    # Another form starts from its own guesses, and not from this one's columns.
    values = vars(now) if type(now) is form else {}
    scope = f"{form.__name__} {scope}"
    classes = ClassChoice(draft.setup if values else replace(draft.setup, all_classes=True), scope)
    if form in (Raters, Answers):
        return _single_answers(draft, form, values, classes)
    if form is GroupShare:
        label = _group_share(draft, values, classes)
    else:
        label = EDITORS[form](Pickers(draft.table, scope, classes), values)
    return replace(classes.chosen, label=label, **WITHOUT_RATERS)


def _single_answers(draft: Draft, form: type[Label], values: dict[str, Any], classes: ClassChoice) -> Setup:
    before, table = draft.setup, draft.second or draft.table if form is Answers else draft.table
    pick = Pickers(table, classes.scope, classes, None if before.verbatim else before)
    label = _answers(pick, values) if form is Answers else _raters(pick, values, before.without_rater)
    setup = replace(classes.chosen, label=label, keep_answer=None)
    if not values or (label.keys, label.second_columns) != (before.label.keys, before.label.second_columns):
        setup = replace(setup, without_rater=(), correct_bias=False)
    if setup.correct_bias and not (setup.ordered_classes or (not setup.has_classes and not label.positive)):
        names = label.raters if isinstance(label, Raters) else [label.answer]
        setup = replace(setup, correct_bias=len(answers_in(pick.answers(names))) == 2)
    if isinstance(label, Raters):
        # A rater who is taken off the list does not become a feature.
        dropped = [name for name in values.get("raters", ()) if name not in label.raters]
        return replace(setup, ignore=tuple(dict.fromkeys([*setup.ignore, *dropped])))
    if _answers_twice(table, label):
        ways: dict[Literal["first", "last"] | None, str] = {
            None: "Stop, if they differ",
            "first": "Keep the first",
            "last": "Keep the last",
        }
        options, key = list(ways), f"twice {pick.scope}"
        start = options.index(before.keep_answer)
        kept = st.selectbox("Where a rater answered twice", options, start, ways.__getitem__, key=key)
        setup = replace(setup, keep_answer=kept)
    return setup


def _answers_twice(table: Table, label: Answers) -> bool:
    return bool(keys_of(table[label.item], table[label.rater]).dropna().duplicated().any())


def _totals(draft: Draft, pick: Pickers) -> Setup:
    setup = draft.setup
    share = setup.label.share if isinstance(setup.label, GroupShare) else setup.label
    people = pick.columns("A count for each category of people", setup.people, "Such as by race, or by age.")
    parties = pick.columns("A count for each party", share.columns if isinstance(share, Parties) else ())
    named = setup.label.keys if setup.people else setup.label.keys or likely_name(draft.table)
    key = pick.columns("The precinct's name", named, "Without one, it is named by its row number.")
    help = "Those who are counted among the people, and for no party."
    non_voters = st.checkbox("Non-voters are a class", setup.non_voters, key=f"non-voters {pick.scope}", help=help)
    if len(people) < 2 or len(parties) < 2:
        raise InputError("Choose the columns of at least two categories of people, and of at least two parties.")
    counts, total = Parties(parties[0], parties[1:]), None
    if whole_of(pd.DataFrame({name: pick.table[name].as_counts().values for name in people})):
        total = pick.optional_column("They are shares of", setup.total, "Each precinct's number of people.")
    label = GroupShare(as_key(key), counts) if key else counts
    chosen = replace(ClassChoice(setup, "").chosen, **WITHOUT_RATERS)
    return replace(chosen, label=label, people=people, total=total, non_voters=non_voters)


def _choose_form(label: str, forms: dict[type[Label], str], now: Label | None, scope: str) -> type[Label]:
    titles = list(forms.values())
    start = titles.index(forms[type(now)]) if now and type(now) in forms else 0
    return list(forms)[titles.index(st.selectbox(label, titles, start, key=f"{label} {scope}"))]


def _votes(pick: Pickers, values: dict[str, Any]) -> Label:
    left, right = st.columns(2)
    with left:
        count = pick.column("Positives", values.get("column"), pick.numbers()[1:])
    with right:
        return Votes(count, pick.column("Out of", values.get("total"), pick.numbers()))


def _parties(pick: Pickers, values: dict[str, Any]) -> Label:
    guess = [column.name for column in likely_parties([pick.table[name] for name in pick.numbers()[::-1]])]
    known = (values["column"], *values["others"]) if values else guess
    parties = pick.columns("A column for each party or class", known, "Leave out totals and turnout.")
    if len(parties) < 2:
        raise InputError("Choose the columns of at least two parties.")
    if pick.wants_all(parties):
        return Parties(parties[0], parties[1:])
    party = st.selectbox("The party to learn about", parties, key=f"party {pick.scope}")
    return Parties(party, tuple(name for name in parties if name != party))


def _choice(pick: Pickers, values: dict[str, Any]) -> Label:
    left, right = st.columns(2)
    with left:
        choice = pick.column("Party", values.get("choice"), pick.few_valued(MAX_ANSWERS))
    with right:
        count = pick.column("Votes", values.get("column"), pick.numbers())
    if pick.wants_all([party for party in pick.table[choice].levels if not fits(party, NOT_A_PARTY)]):
        return Choice(count, choice, values.get("positive", ()))
    left, right = st.columns(2)
    with left:
        positive = pick.positives("The party to learn about", [choice], values.get("positive", ()))
    with right:
        total = pick.optional_column("Out of", values.get("total"), "With none, the parties' votes are added up.")
    return Choice(count, choice, positive, total)


def _raters(pick: Pickers, values: dict[str, Any], left_out: Sequence[str]) -> Raters:
    columns = list(pick.table.columns.values())
    guess = values.get("raters") or [column.name for column in rater_columns(columns) or agreeing_columns(columns)]
    raters = pick.columns("Raters", guess, "A blank cell is no vote. Or choose one column with a list of answers.")
    return Raters(raters, **_counting_rule(pick, [name for name in raters if name not in left_out], values))


def _answers(pick: Pickers, values: dict[str, Any]) -> Answers:
    questions = (own for column in pick.table.columns.values() for own in column.questions.values())
    pick = replace(pick, table=pick.table.with_columns(questions))
    names, (left, right) = list(pick.table.columns), st.columns(2)
    with left:
        item = pick.column("Item", values.get("item"), names)
    with right:
        rater = pick.column("Rater", values.get("rater"), names[1:])
    answer = pick.column("Answer", values.get("answer"), names[2:])
    return Answers(item, rater, answer, **_counting_rule(pick, [answer], values))


def _counting_rule(pick: Pickers, names: Sequence[str], values: dict[str, Any]) -> dict[str, Any]:
    """How answers become a label. Only ratings offer a choice."""
    columns = pick.answers(names)
    ratings = list(dict.fromkeys(ratings_in(columns).values()))
    answers = answers_in(columns)
    if pick.wants_all(answers, in_order=len(ratings) == len(answers), one="One number"):
        return {name: values[name] for name in ("positive", "at_least", "mean") if name in values}
    way = CHOSEN
    key = f"{names} {pick.scope}"
    if 2 < len(ratings) <= MAX_ANSWERS + 1:
        if values.get("mean"):
            start = MEAN
        elif values.get("positive"):
            start = CHOSEN
        else:
            start = THRESHOLD
        ways = [THRESHOLD, MEAN, CHOSEN]
        way = st.radio("From the ratings, use", ways, ways.index(start), key=f"tally {key}", horizontal=True)
    if way == MEAN:
        return {"mean": True}
    if way == CHOSEN:
        return {"positive": pick.positives("Answers that count as positive", names, values.get("positive", ()))}
    place = ratings.index(values["at_least"]) if values.get("at_least") in ratings[1:] else (len(ratings) + 1) // 2
    label = "A rating counts as positive from"
    return {"at_least": st.selectbox(label, ratings[1:], place - 1, "{:g}".format, key=f"from {ratings} {key}")}


def _ordered(pick: Pickers, values: dict[str, Any]) -> Label:
    name = pick.column("Class", values.get("column"), pick.few_valued(12))
    column = pick.table[name]
    if own_order(as_answers([column])[0]):
        return OrderedClass(name)
    levels = column.levels[:MAX_ANSWERS]
    known = [level for level in values.get("order", ()) if level in levels]
    order = st.multiselect(
        "Pick all its classes, from lowest to highest", levels, known, key=f"order {name} {pick.scope}"
    )
    return OrderedClass(name, tuple(order))


def _random_groups(pick: Pickers, values: dict[str, Any]) -> Label:
    name = pick.column("True class", values.get("column"), pick.few_valued(2))
    column = pick.table[name]
    wants_all = pick.wants_all(column.levels, in_order=column.kind == "number")
    positive = values.get("positive", ())
    left, right = st.columns(2)
    if not wants_all:
        with left:
            positive = pick.positives("Positive", [name], positive)
    size_area = left if wants_all else right
    size = size_area.number_input("Rows in a group", 2, 1000, values.get("size", 4), key=f"size {pick.scope}")
    return RandomGroups(name, size, positive)


def _no_label(pick: Pickers, values: dict[str, Any]) -> Label:
    known = values.get("choices", NoLabel().choices)
    choices = st.multiselect(
        "The answers that an expert may give",
        known,
        known,
        key=f"choices {pick.scope}",
        help="Type your own. Of two, the last is the positive one.",
        accept_new_options=True,
    )
    if len(choices) > 2:
        assert pick.classes
        in_order = st.checkbox("They are in order", pick.classes.before.ordered_classes, key=f"in order {pick.scope}")
        pick.classes.chosen = replace(pick.classes.chosen, ordered_classes=in_order)
    return NoLabel(tuple(choices))


def _group_share(draft: Draft, values: dict[str, Any], classes: ClassChoice) -> Label:
    scope = classes.scope
    own = Pickers(draft.table, scope)
    group, key = parts_of(values.get("group")), parts_of(values.get("key"))
    if draft.second and not key:
        group, key = (tuple(column.name for column in side) for side in shared_keys(draft.table, draft.second))
    source = Pickers(draft.second, scope) if draft.second else own
    left, right = st.columns(2)
    with left:
        help = "Choose several if only together they name a group, as a county and a precinct do."
        group = own.columns("Group", group or [likely_group(draft.table)], help)
    with right:
        key = source.columns("Group in the second table", key, "In the same order.") if draft.second else ()
    with st.container() if draft.second else right:
        forms = {form: title for form, title in SHARE_FORMS.items() if form is not Choice or draft.second}
        form = _choose_form("The share is", forms, values.get("share"), scope)
    share_values = vars(values["share"]) if type(values.get("share")) is form else {}
    share = EDITORS[form](Pickers(source.table, f"{form.__name__} {scope}", classes), share_values)
    assert isinstance(share, OneColumn)
    if draft.second and not key:
        raise InputError("Choose the column that names the groups in the second table.")
    label = GroupShare(as_key(group), share, as_key(key) or None)
    guess = label.read(
        Sources(draft.table, draft.second, treat=draft.setup.treat, all_classes=classes.chosen.all_classes)
    ).targets.population
    known = values.get("population") if values.get("group") == label.group and values.get("share") == share else None
    sample = st.radio(
        "The rows of a group are",
        (False, True),
        int(guess if known is None else known),
        lambda is_sample: "A sample of it" if is_sample else "Everyone in it",
        key=f"population {label} {scope}",
        horizontal=True,
        help="Everyone: the share counts exactly these rows. A sample: the share describes a larger population.",
    )
    return replace(label, population=None if sample == guess else sample)


EDITORS: dict[type[Label], Callable[[Pickers, dict[str, Any]], Label]] = {
    Probability: lambda pick, values: Probability(pick.column("Label column", values.get("column"), pick.numbers(1))),
    Percentage: lambda pick, values: Percentage(pick.column("Label column", values.get("column"), pick.numbers(100))),
    Score: lambda pick, values: Score(pick.column("Label column", values.get("column"), pick.numbers())),
    Votes: _votes,
    Parties: _parties,
    Choice: _choice,
    OrderedClass: _ordered,
    RandomGroups: _random_groups,
    NoLabel: _no_label,
}
