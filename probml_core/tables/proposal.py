"""A first guess at the set-up, from the columns' names and contents. The user checks it."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, dropwhile, product
from typing import Any

import numpy as np
import pandas as pd

from probml_core.embedding.hub import PIXELS, WORDS, is_downloaded
from probml_core.tables import names
from probml_core.tables.answer_lists import (
    holds_answer_lists,
    holds_brackets,
    in_step_with,
    listed_answers,
    listed_raters,
)
from probml_core.tables.answers import (
    POSITIVE_WORDS,
    answers_in,
    note_undecided,
    obvious_positives,
    ratings_in,
    single_ticks,
)
from probml_core.tables.beside_answers import agreeing_columns
from probml_core.tables.column import Column, Treatment, plain_name
from probml_core.tables.formats.cells import fold
from probml_core.tables.group_labels import Choice, GroupShare, RandomGroups, as_key
from probml_core.tables.keys import keys_of, shared_keys
from probml_core.tables.kinds import Kind, embedding_runs, is_embedding, is_surely_embedding, kind_of
from probml_core.tables.labels import Answers, Label, OneColumn, Parties, Percentage, Probability, Raters, Score, Votes
from probml_core.tables.missing_codes import holds, suspects
from probml_core.tables.names import is_named
from probml_core.tables.parties import adding_up
from probml_core.tables.records import Records, find_spread
from probml_core.tables.screening import looks_like_id
from probml_core.tables.setup import Setup
from probml_core.tables.spellings import respelled
from probml_core.tables.table import Table
from probml_core.tables.totals import likely_name, whole_of

MAX_COUNT_COLUMNS = 24
SKIPS = ("ignore", "skip", "skipped")
MAX_LISTED_ANSWERS = 20
MAX_PROPOSED_ROWS = 50_000
DEGREE = r"^(very|highly|strongly|definitely|probably|likely) "


def propose_setup(table: Table, second: Table | None = None) -> Setup:
    if not second and (totals := _as_totals(table) or _as_totals_in_shares(table)):
        return totals
    answer_rows = None if second else _answer_lists(table) or _answer_rows(table)
    records = None if answer_rows else find_spread(table)
    if records:
        table = records.join(table)
    columns = list(table.columns.values())
    if second:
        label = _second_table_label(table, second)
        taken = set(label.columns)
    else:
        label = answer_rows or _own_label(columns)
        taken = {*label.columns, *label.second_columns}
        if isinstance(label, Answers) and holds_brackets(table[label.rater]):
            taken |= {column.name for column in in_step_with(table[label.rater], columns)}
    free = [column for column in columns if column.name not in taken]
    ids = [column for column in free if _is_key(column) and kind_of(column) in (None, "picture")]
    if isinstance(label, Answers):
        row_id: str | None = shared_keys(table, second)[0][0].name if second else label.item
    else:
        row_id = records.key.name if records else _likeliest_id(ids)
    classes = classes_of(label, table, second)
    has_several = len(classes) > 2
    is_scale = getattr(label, "at_least", None) is not None
    truth = next((column.name for column in free if _is_truth_of(column, classes)), None)
    numbers = [
        column for column in (free if isinstance(label, Raters | Answers) else columns) if column.kind == "number"
    ]
    setup = Setup(
        label,
        all_classes=has_several,
        ordered_classes=has_several and is_scale,
        id=row_id,
        truth=truth,
        missing=_skips(label, second or table),
        treat={column.name: _treatment(column) for column in numbers if column.odd.any()},
    )
    return with_likely_kinds(setup, table, [column for column in free if column.name != truth])


def _skips(label: Label, table: Table) -> tuple[str, ...]:
    """What a labelling tool writes for a case that a rater passed over."""
    if not isinstance(label, Answers):
        return ()
    return tuple(f"{label.answer}={word}" for word in _few_levels(table[label.answer]) if word in SKIPS)


def with_likely_kinds(setup: Setup, table: Table, free: list[Column]) -> Setup:
    """The set-up with these columns' texts, dates, vectors and pictures as features. Nothing is to be downloaded."""
    kinds: dict[str, Kind] = {run: "vector" for run in embedding_runs(table, free) if is_surely_embedding(table, run)}
    for column in free:
        kind = kind_of(column)
        is_slow = kind in ("text", "picture") and len(table) > MAX_PROPOSED_ROWS
        if kind and not is_slow and (kind != "vector" or is_embedding(column)):
            kinds[column.name] = kind
    setup = setup.with_kinds(kinds)
    return replace(
        setup,
        text_model=WORDS if setup.text and not is_downloaded("text") else None,
        picture_model=PIXELS.name if setup.picture and not is_downloaded("picture") else None,
    )


def _likeliest_id(keys: list[Column]) -> str | None:
    """The key with the most values among those that hardly repeat. One that is plainly a key comes first."""
    unique = list(filter(_hardly_repeats, keys))
    if not unique:
        return None
    return max(unique, key=lambda column: (_is_plainly_a_key(column), column.n_distinct)).name


def _as_totals(table: Table) -> Setup | None:
    """A set-up for precinct totals, if the table looks like them.

    Their sign is two runs of neighbouring counts with one sum in nearly every row: the people, and then the parties.
    """
    counts = [each.as_counts() for each in table.columns.values() if each.kind == "number"][:MAX_COUNT_COLUMNS]
    counts = [each for each in counts if not each.has_fractions and not names.is_total(each.name)]
    # Only at the start, since further on a "Ward" may be a candidate.
    counts = list(dropwhile(lambda each: is_named(each, names.GROUP_NUMBER), counts))
    if len(counts) < 4:
        return None
    sums = np.cumsum([np.zeros(min(len(table), 200)), *(np.nan_to_num(each.values[:200]) for each in counts)], axis=0)
    runs = [(start, end) for start, end in combinations(range(len(sums)), 2) if 2 <= end - start <= 12]
    # The largest sum is everyone. Smaller ones that agree are a breakdown of some of them.
    runs.sort(key=lambda run: (sums[run[0]] - sums[run[1]]).sum())
    for (a, b), (c, d) in map(sorted, combinations(runs, 2)):
        total = sums[b] - sums[a]
        if b <= c and np.mean(total == sums[d] - sums[c]) > 0.9 and np.median(total) > 20 and np.ptp(total) > 2:
            return _totals(table, counts, counts[a:b], counts[c:d])
    # Where not everyone voted, the sums only keep in step. That is weaker evidence, so it takes a named precinct too.
    unevenness = {}
    for end in range(2, len(counts) - 1):
        people, votes = sums[end], sums[-1] - sums[end]
        turnout = votes / people.clip(min=1)
        if np.mean(votes <= people) > 0.95 and np.median(votes) > 20 and np.median(turnout) > 0.2:
            unevenness[end] = turnout.std() / turnout.mean()
    end = min(unevenness, key=unevenness.__getitem__, default=0)
    if end and unevenness[end] < 0.25 and np.ptp(sums[end]) > sums[end].mean() / 2:
        setup = _totals(table, counts, counts[:end], counts[end:])
        if any(is_named(table[name], names.GROUP) for name in setup.label.keys):
            precincts = keys_of(*(table[name] for name in setup.label.keys))
            if precincts.duplicated().mean() < 0.1:
                return replace(setup, non_voters=True)
    return None


def _as_totals_in_shares(table: Table) -> Setup | None:
    """The same for two runs of shares that each add up to a whole, beside a column that they are shares of."""
    numbers = [each for each in table.columns.values() if each.kind == "number"][:MAX_COUNT_COLUMNS]
    totals = [each.name for each in numbers if names.fits(each.name, names.WORDS_OF_A_TOTAL)]
    if not totals:
        return None
    runs: list[list[Column]] = []
    for start, end in combinations(range(len(numbers) + 1), 2):
        run, sums = numbers[start:end], np.sum([each.values[:200] for each in numbers[start:end]], axis=0)
        is_whole = any(np.mean(np.abs(sums / whole - 1) < 0.02) > 0.9 for whole in (1, 100))
        if len(run) > 1 and is_whole and not (runs and set(run) & set(runs[-1])):
            runs.append(run)
    if len(runs) != 2 or not whole_of(pd.DataFrame({each.name: each.values for each in runs[0]})):
        return None
    return replace(_totals(table, [*runs[0], *runs[1]], *runs), total=totals[0])


def _totals(table: Table, counts: list[Column], people: list[Column], parties: list[Column]) -> Setup:
    keys = [each.name for each in table.columns.values() if is_named(each, names.GROUP) and each not in counts]
    keys = keys or likely_name(table)
    label = Parties(parties[0].name, tuple(each.name for each in parties[1:]))
    return Setup(GroupShare(as_key(keys), label) if keys else label, people=tuple(each.name for each in people))


def classes_of(label: Label, table: Table, second: Table | None) -> list[str]:
    """The classes that a label could have, apart from answers such as "unsure"."""
    source = second or table
    match label.share if isinstance(label, GroupShare) else label:
        case Parties(column=party, others=others):
            return [party, *others]
        case Choice(choice=name):
            return [party for party in source[name].levels if not names.fits(party, names.NOT_A_PARTY)]
        case Raters(raters=raters):
            columns = as_answers([table[name] for name in raters])
        case Answers(answer=name):
            columns = as_answers([source[name]])
        case RandomGroups(column=name):
            columns = [table[name]]
        case _:
            return []
    codes = {code for column in columns for code in suspects(column)}
    return [answer for answer in answers_in(columns) if not note_undecided([answer]) and answer not in codes]


def as_answers(
    columns: list[Column], merge: Mapping[str, str] | None = None, missing: Sequence[str] = ()
) -> list[Column]:
    """Raters' columns much as a label will read them, for offering their answers."""
    if len(columns) == 1 and holds_answer_lists(columns[0]):
        columns = [listed_answers(columns[0])[columns[0].name]]
    columns = respelled(columns, merge or {})[0]
    return [column.without(holds(column, missing)) for column in columns] if missing else columns


def _is_truth_of(column: Column, classes: Sequence[str]) -> bool:
    """Whether a column is named like the true class, and holds these classes, or for two of them a yes and a no."""
    if not is_named(column, names.TRUTH):
        return False
    levels = _few_levels(column)
    if len(classes) <= 2:
        return bool(obvious_positives(levels))
    return len(levels) > 2 and set(levels) <= set(map(fold, classes))


def likely_positives(columns: list[Column]) -> tuple[str, ...]:
    """The positive answers: on a numbered scale those above the middle, and else those that say yes, however firmly."""
    codes = {code for column in columns for code in suspects(column)}
    answers = single_ticks(answers_in(columns))
    ratings = [rating for rating in ratings_in(columns) if rating not in codes]
    is_ordered = any(column.order for column in columns) and not set(answers) & POSITIVE_WORDS
    if "2" in ratings or len(ratings) > 3 or is_ordered:
        return tuple(ratings[(len(ratings) + 1) // 2 :])
    plain = {answer: re.sub(DEGREE, "", answer) for answer in answers}
    positive = set(plain.values()) & POSITIVE_WORDS or {plain[answer] for answer in answers[-1:]}
    chosen = tuple(answer for answer in answers if plain[answer] in positive)
    return chosen if len(chosen) < len(answers) else tuple(answers[-1:])


def rater_columns(columns: list[Column]) -> list[Column]:
    """Columns named like raters, or else several text columns with the same few answers and a common first word."""
    pattern = f"{names.RATER}|{names.RATERS_ANSWER}"
    named = [column for column in columns if is_named(column, pattern) and _few_levels(column)]
    alike = defaultdict(list)
    for column in columns:
        if column.kind == "category" and _few_levels(column):
            alike[re.split(r"[\d ]", plain_name(column.name))[0], *column.levels].append(column)
        elif _few_levels(column):
            # A file's columns of one name were told apart by their numbers.
            alike[re.sub(r" \(\d+\)$", "", column.name), *column.levels].append(column)
    if len(named) > 1:
        return named
    return max([named, *(own for own in alike.values() if len(own) > 1)], key=len)


def likely_group(table: Table) -> str:
    """A column named like a group, or else the category with the most levels."""

    def likelihood(column: Column) -> tuple[bool, int]:
        is_named_so = is_named(column, names.GROUP) and not column.has_fractions
        return is_named_so, column.n_distinct if column.kind == "category" else 0

    return max(table.columns.values(), key=likelihood).name


def _answer_lists(table: Table) -> Answers | Raters | None:
    """A label of the answers that are listed in each row, with their raters if those are listed too."""
    columns = list(table.columns.values())
    lists = list(filter(holds_brackets, columns))
    who = [each for each in lists if is_named(each, f"(.* )?({names.WHO_ANSWERED})s?( id)?")]
    firsts = {each: each.with_cells(each.cells.head(200)) for each in lists if each not in who}
    said = [each for each, first in firsts.items() if holds_answer_lists(first)]
    said = [each for each in said if not is_named(each, r".*(status|cancell?ed)")]
    said = [each for each in said if 1 < len(answers_in(as_answers([firsts[each]]))) <= MAX_LISTED_ANSWERS]
    named = [each for each in said if is_named(each, f"({names.ANSWER})s?|.*value.*")]
    if not (answer := next(iter(named or (said if who else [])), None)):
        return None
    raters = listed_raters(answer, lists)
    item = _likeliest_id([each for each in columns if _is_key(each) and each not in lists])
    if raters and item:
        return Answers(item, raters.name, answer.name, **_counting_rule([answer]))
    return Raters((answer.name,), **_counting_rule([answer]))


def _answer_rows(table: Table) -> Answers | None:
    """A label of single answers, if an item repeats, hardly ever with one rater, and most columns repeat with it."""
    columns = list(table.columns.values())
    items = [column for column in columns if _is_key(column) or is_named(column, names.NUMBERED)]
    items += [column for column in columns if column.kind == "category" or _holds_long_codes(column)]
    items.sort(key=lambda column: kind_of(column) == "text")
    for rater, item in product([column for column in columns if is_named(column, names.WHO_ANSWERED)], items):
        if item.n_distinct < 0.8 * len(table) and keys_of(item, rater).dropna().duplicated().mean() < 0.05:
            records = Records.of(item)
            usable = (
                each
                for each in columns
                if each is not rater and (each.kind in ("number", "category") or holds_brackets(each))
            )
            varying = [each for each in usable if records.conflicts(each).any()]
            answers = [each for each in varying if not is_named(each, f"{names.ROW_OF_RECORD}|(.*[ :])?status")]
            answers = [next(iter(each.questions.values()), each) for each in answers]
            answers = [each for each in answers if _few_levels(as_answers([each])[0] if holds_brackets(each) else each)]
            if answers and len(varying) <= max(4, len(columns) / 2):
                return _answers(item, rater, answers)
    return None


def _holds_long_codes(column: Column) -> bool:
    is_long = column.kind == "number" and not column.has_fractions and np.nanmin(np.abs(column.values)) >= 1000
    return bool(is_long and column.n_distinct <= len(column.cells) / 2)


def _answers(item: Column, rater: Column, others: Sequence[Column]) -> Answers:
    answer = max(
        others, key=lambda column: (is_named(column, f"{names.ANSWER}|(answer |output:).*"), -column.n_distinct)
    )
    return Answers(item.name, rater.name, answer.name, **_counting_rule([answer]))


def _counting_rule(columns: list[Column]) -> dict[str, Any]:
    """How these answers most likely count as positive: from a threshold on a scale, or by a list."""
    columns = as_answers(columns)
    positive = likely_positives(columns)
    ratings = ratings_in(columns)
    is_scale = 2 < len(ratings) == len(answers_in(columns)) and list(ratings).index(positive[0]) > 0
    return {"at_least": ratings[positive[0]]} if is_scale else {"positive": positive}


def _is_plainly_a_key(column: Column) -> bool:
    return column.kind == "text" or is_named(column, f"{names.ID}|{names.RECORD_NUMBER}")


def _hardly_repeats(column: Column) -> bool:
    return column.n_distinct >= min(0.9 * len(column.cells), len(column.cells) - 1)


def _treatment(column: Column) -> Treatment:
    """What to make of a numeric column's other cells. Stages such as 3a are categories."""
    are_stages = column.text[column.odd].str.fullmatch(r"[A-Za-z]?\d[A-Za-z]{1,2}\d?").mean() > 0.5
    return "category" if are_stages and _few_levels(column) else "number"


def _own_label(columns: list[Column]) -> Label:
    numbers = [column for column in columns if column.kind == "number" and not looks_like_id(column)][::-1]
    parts = _adding_up_to_one(numbers[::-1])
    if len(parts) > 2:
        return Parties(parts[0], tuple(parts[1:]))
    raters = rater_columns(columns)
    for pattern in (names.PROBABILITY, names.SHARE):
        for column in numbers:
            if is_named(column, pattern) and (share := _as_share(column)):
                if group := _group_of(column, columns):
                    return GroupShare(as_key(group), share)
                # Single answers say more than a probability, which may be a risk score beside them.
                if pattern == names.PROBABILITY and len(raters) < 2:
                    return share
    if len(raters) > 1:
        return Raters(tuple(column.name for column in raters), **_counting_rule(raters))
    if votes := _as_votes(numbers):
        group = _group_of(next(column for column in numbers if column.name == votes.column), columns)
        return GroupShare(as_key(group), votes) if group else votes
    raters = agreeing_columns(columns)
    is_last_word = not any(is_named(column, names.TRUTH) for column in columns if column not in raters)
    if raters and (raters[0].kind != "number" or is_last_word):
        return Raters(tuple(column.name for column in raters), **_counting_rule(raters))
    last = numbers[0] if numbers else columns[-1]
    last = next((column for column in columns if is_named(column, names.TRUTH)), last)
    if len(_few_levels(last)) == 2 or (last.kind == "category" and _few_levels(last)):
        return RandomGroups(last.name, positive=likely_positives([last]))
    return Probability(last.name) if isinstance(_as_share(last), Probability) else Score(last.name)


def _adding_up_to_one(numbers: list[Column]) -> list[str]:
    """Columns named like probabilities that are one for each class."""
    named = [column for column in numbers if is_named(column, f"{names.PROBABILITY}|p .*")]
    sums = np.sum([column.values for column in named], axis=0)
    return [column.name for column in named] if np.mean(np.abs(sums - 1) < 0.01 * len(named)) > 0.8 else []


def _second_table_label(table: Table, second: Table) -> Label:
    ours, theirs = shared_keys(table, second)
    rest = [column for column in second.columns.values() if column not in theirs] or theirs
    if ours[0].n_distinct > 0.9 * len(table) and len(rest) > 1:
        rater = max(rest, key=lambda column: is_named(column, f"(?:{names.WHO_ANSWERED}).*"))
        return _answers(theirs[0], rater, [column for column in rest if column is not rater])
    numbers = [column for column in rest if column.kind == "number"] or rest
    group, key = (as_key([column.name for column in side]) for side in (ours, theirs))
    return GroupShare(group, _as_choice(theirs, rest, _without_ids(numbers)) or _result(numbers), key)


def _as_choice(key: list[Column], rest: list[Column], numbers: list[Column]) -> Choice | None:
    """A label of parties and their counts, if each group has a row for each party."""
    n_groups = keys_of(*key).nunique()
    words = [column for column in rest if column.kind in ("category", "text")]
    choices = [column for column in words if keys_of(*key, column).nunique() >= 1.5 * n_groups]
    if not choices:
        return None
    choice = max(choices, key=lambda column: (is_named(column, names.PARTY), -column.n_distinct))
    count = max(numbers, key=lambda column: (not is_named(column, names.NOT_A_PARTY), is_named(column, names.COUNT)))
    parties = [party for party in choice.categories.unique() if party and not names.fits(party, names.NOT_A_PARTY)]
    return Choice(count.name, choice.name, tuple(parties[:1]))


def _without_ids(numbers: Sequence[Column]) -> list[Column]:
    """Beside a Yes, a No numbers nothing."""
    has_yes = any(is_named(column, "yes") for column in numbers)
    kept = [each for each in numbers if not looks_like_id(each) or (has_yes and is_named(each, "no"))]
    return kept or list(numbers)


def _adding_up(numbers: Sequence[Column]) -> list[Column]:
    """The parties by arithmetic: counts that add up to another column. Spoilt ballots may be among those."""
    counts = {each.name: each for each in numbers[:MAX_COUNT_COLUMNS] if not each.as_counts().has_fractions}
    if not counts:
        return []
    for parts in adding_up({name: each.as_counts().values for name, each in counts.items()}):
        if len(parties := [counts[name] for name in parts if not names.is_no_party(name)]) > 1:
            return parties
    return []


def likely_parties(numbers: Sequence[Column]) -> list[Column]:
    named = [each for each in _without_ids(numbers) if not names.is_no_party(each.name)]
    return _adding_up(numbers) or [each for each in named if is_named(each, "no") or not is_named(each, names.NUMBERED)]


def _result(numbers: list[Column]) -> OneColumn:
    parties = likely_parties(numbers) or numbers[:1]
    shares = [each for each in numbers if is_named(each, names.SHARE) and not names.is_no_party(each.name)]
    share = next(filter(None, map(_as_share, shares)), None)
    if share is None and not _adding_up(numbers):
        share = _as_votes(_without_ids(numbers), of_electorate=len(parties) < 2)
    if share is None and len(parties) > 1:
        return Parties(parties[0].name, tuple(column.name for column in parties[1:]))
    return share or _as_share(parties[0]) or Probability(parties[0].name)


def _is_key(column: Column) -> bool:
    return looks_like_id(column) or (column.kind == "text" and column.sample.astype("str").str.len().mean() < 40)


def _few_levels(column: Column) -> list[str]:
    return column.levels if column.sample.nunique() <= 20 and column.n_distinct < 20 else []


def _as_share(column: Column) -> OneColumn | None:
    """The column as a probability or a percentage, if it is in range apart from any codes for not known."""
    known = column.values[~np.isin(column.values, list(map(float, suspects(column))))]
    if (known < 0).any() or (known > 100).any():
        return None
    return Percentage(column.name) if (known > 1).any() else Probability(column.name)


def _as_votes(numbers: list[Column], *, of_electorate: bool = True) -> Votes | None:
    totals = [column.as_counts() for column in numbers if is_named(column, names.TOTAL)]
    totals = [column for column in totals if of_electorate or not is_named(column, names.ELECTORATE)]
    named = (each for each in numbers if not is_named(each, f"{names.NOT_A_PARTY}|{names.NUMBERED}"))
    counts = [column.as_counts() for column in named if is_named(column, names.COUNT)]
    pairs = ((count, total) for count in counts for total in totals if count.name != total.name)
    return next(
        (Votes(count.name, total.name) for count, total in pairs if not (count.values > total.values).any()), None
    )


def _group_of(share: Column, columns: list[Column]) -> list[str]:
    """A column of repeated keys, or two, within each of which the share is constant."""
    # A patient's visits may all have one label, and are no group for that.
    others = [column for column in columns if column is not share and not is_named(column, names.WHOSE_ROW)]
    named = [column for column in others if is_named(column, names.GROUP)]
    single = [(column,) for column in others if column.kind in ("category", "text") or column in named]
    for key in (*single, *combinations(named[:5], 2)):
        if all(1 < column.n_distinct <= len(share.cells) / 2 for column in key):
            groups = pd.Series(share.values).groupby([column.text.array for column in key])
            if groups.ngroups <= len(share.cells) / 2 and (groups.max() - groups.min()).max() == 0:
                return [column.name for column in key]
    return []
