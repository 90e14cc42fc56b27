"""One spelling for each answer, however the raters and their tools wrote it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import permutations

from probml_core.tables.column import Column
from probml_core.tables.formats.cells import MISSING, fold
from probml_core.tables.nested_cells import BETWEEN_TICKS, SEPARATORS, is_nested, unwrapped
from probml_core.wording import counted, joined, listed, quoted

YES_AND_NO = {"y": "yes", "true": "yes", "n": "no", "false": "no"}
# These say yes and no only where nothing else is said.
BRIEF_YES_AND_NO = YES_AND_NO | {"yes": "yes", "t": "yes", "1": "yes", "no": "no", "f": "no", "0": "no"}
_NUMBER = r"([-+]?\d+(?:\.\d+)?)"
# "1 - Not at all", "1 (Not at all)" and "Not at all (1)".
WORDED_RATING = re.compile(rf"{_NUMBER}(?: ?[-–—=:)] ?|[.,] | \()[^\W\d].*|\D.* \({_NUMBER}\)")
DECIMAL_COMMA = re.compile(r"-?\d+,\d+")
NOT_IN_PROSE = r"\||\S[#;]\S|[^\W\d],[^\W\d]"
NEGATION = r"(un|in|im|dis|ab|a|non|not|no)[ -]?"
MAX_COMPARED, MAX_NAMED = 200, 5


def ticks_in(answer: str) -> frozenset[str]:
    """The parts of an answer, which are a set."""
    parts = (fold(part) for part in SEPARATORS.split(unwrapped(answer)))
    return frozenset(YES_AND_NO.get(part, part) for part in parts if part)


def are_ticks(answers: Collection[str]) -> bool:
    """Whether some answers are several ticks, and do not merely have a comma in them."""
    sets = {fold(answer): ticks_in(answer) for answer in answers}
    alone = {tick for ticks in sets.values() if len(ticks) == 1 for tick in ticks}
    several = {answer: ticks for answer, ticks in sets.items() if len(ticks) > 1}
    has_two_orders = len(set(several.values())) < len(several)
    if len(set(sets.values())) == 1:  # The same parts in several orders are rankings.
        return False
    if decimals := [answer for answer in sets if DECIMAL_COMMA.fullmatch(answer)]:
        are_distinct_ticks = all(len(sets[answer]) == 2 and sets[answer] <= alone for answer in decimals)
        if not are_distinct_ticks or (len(decimals) == len(several) and not has_two_orders):
            return False
    return has_two_orders or any(re.search(NOT_IN_PROSE, answer) or ticks <= alone for answer, ticks in several.items())


def spelling_among(names: Iterable[str], answer: str) -> str | None:
    """The name that is this answer, if any is."""
    names = list(names)
    for key in (fold, ticks_in, lambda text: _rating_in(fold(text)) or fold(text)):
        if same := [name for name in names if key(name) == key(answer)]:
            return same[0]
    return None


def respelled(columns: Sequence[Column], merge: Mapping[str, str]) -> tuple[list[Column], list[str]]:
    """The columns with each answer in one spelling, and ratings' words as value labels. Notes come with them."""
    cells = [_count_cells(column) for column in columns]
    plain = {cell: unwrapped(cell) for own in cells for cell in own}
    counts = Counter(dict.fromkeys(merge.values(), 0))
    for own in cells:
        for cell, count in own.items():
            counts[plain[cell]] += count
    del counts[""]
    codes = _codes(columns, [{fold(plain[cell]) for cell in own} for own in cells])
    keys = _keys(counts, codes, merge)
    names = _names(keys, counts, codes, merge)

    notes = []
    if absent := [old for old in merge if not any(ticks_in(old) <= ticks_in(answer) for answer in +counts)]:
        notes.append(f"No answer is {listed(absent)}, which was to be merged.")
    others = {fold(answer): answer for answer in sorted(+counts) if fold(answer) != fold(names[keys[answer]])}
    if took := [f"{quoted(answer)} for {quoted(names[keys[answer]])}" for answer in others.values()]:
        notes.append(f"Took {_first_few(took)}.")
    if not (others or codes or any(map(is_nested, plain))):
        return list(columns), notes
    renamed = {cell: names[keys[answer]] if answer else "" for cell, answer in plain.items()}
    columns = [own.with_cells(own.text.map(renamed).fillna(own.text).astype("str")) for own in columns]
    if codes:
        ratings = sorted((key for key in names if re.fullmatch(_NUMBER, key)), key=float)
        columns = [replace(own, labels={key: names[key] for key in ratings}) for own in columns]
    return columns, notes


def near_spellings(columns: Sequence[Column]) -> dict[str, str]:
    """Each answer that may be a slip for a far commoner one, or short for another, with that other."""
    counts: Counter[str] = Counter()
    for column in columns:
        counts.update(column.categories[column.is_filled].value_counts().to_dict())
    words = [answer for answer, _ in counts.most_common(MAX_COMPARED) if re.search(r"[^\W\d]", answer)]
    words = [answer for answer in words if not SEPARATORS.search(answer)]
    found: dict[str, str] = {}
    for usual, other in permutations(words, 2):
        is_short = " " not in usual and usual.startswith(other) and usual.isalpha()
        is_short = is_short and not re.fullmatch(NEGATION, other)
        if is_short or (counts[other] <= counts[usual] / 4 and _is_slip(other, usual)):
            found.setdefault(other, usual)
    return found


def note_near_spellings(columns: Sequence[Column]) -> list[str]:
    pairs = [f"{quoted(slip)} means {quoted(usual)}" for slip, usual in near_spellings(columns).items()]
    return [f"If {_first_few(pairs)}, merge them (`merge`). So far they are different answers."] if pairs else []


def _is_slip(word: str, usual: str) -> bool:
    shorter, longer = sorted((word, usual), key=len)
    if re.findall(r"\d", word) != re.findall(r"\d", usual) or re.fullmatch(NEGATION + re.escape(shorter), longer):
        return False
    if len(word.split()) != len(usual.split()):
        return re.sub(r"[\W_]", "", word) == re.sub(r"[\W_]", "", usual)
    changed = [pair for pair in zip(word.split(), usual.split(), strict=True) if pair[0] != pair[1]]
    if len(word.split()) > 1:
        return len(changed) == 1 and _is_slip(*changed[0])
    return sorted(word) == sorted(usual) or SequenceMatcher(None, word, usual).ratio() >= 0.8


def _count_cells(column: Column) -> dict[str, int]:
    counts = column.text.value_counts(sort=False)
    return {cell: count for cell, count in counts.items() if fold(cell) not in MISSING}


def _rating_in(answer: str) -> str | None:
    found = WORDED_RATING.fullmatch(answer)
    return (found[1] or found[2]).removeprefix("+") if found else None


def _codes(columns: Sequence[Column], answers: Sequence[set[str]]) -> dict[str, str]:
    """The number behind each answer in words, by the file's value labels or by the answer itself.

    There are none if one word has two numbers, or if one column has two words for a number.
    """
    codes: dict[str, str] = {}
    for column, own in zip(columns, answers, strict=True):
        found = {answer: column.codes.get(answer) or _rating_in(answer) for answer in own}
        worded = {answer: code for answer, code in found.items() if code and re.fullmatch(_NUMBER, code)}
        if len(set(worded.values())) < len(worded) or any(
            codes.get(word, code) != code for word, code in worded.items()
        ):
            return {}
        codes |= worded
    return codes


def _keys(answers: Collection[str], codes: Mapping[str, str], merge: Mapping[str, str]) -> dict[str, str]:
    """A key for each spelling, which those of one answer share."""
    folded, has_ticks = set(map(fold, answers)), are_ticks(answers)
    is_brief = folded <= set(BRIEF_YES_AND_NO) and not folded <= {"0", "1"}
    synonyms = BRIEF_YES_AND_NO if is_brief else YES_AND_NO

    def parts(answer: str) -> list[str]:
        if fold(answer) in codes:
            return [codes[fold(answer)]]
        return sorted(ticks_in(answer)) if has_ticks else [synonyms.get(fold(answer), fold(answer))]

    merged = {BETWEEN_TICKS.join(parts(old)): parts(new) for old, new in merge.items()}

    def key(answer: str) -> str:
        own = parts(answer)
        # Each round follows one more link of a chain such as a to b, and b to c.
        for _ in merged:
            own = merged.get(BETWEEN_TICKS.join(own)) or [new for old in own for new in merged.get(old, [old])]
        return BETWEEN_TICKS.join(sorted(set(own)))

    return {answer: key(answer) for answer in answers}


def _names(
    keys: Mapping[str, str], counts: Counter[str], codes: Mapping[str, str], merge: Mapping[str, str]
) -> dict[str, str]:
    """For each key, the spelling to show: one that was not merged away, that has words, and that is common."""
    merged, totals, spellings = set(map(fold, merge)), Counter[str](), defaultdict(list)
    for answer, count in counts.items():
        totals[fold(answer)] += count
        spellings[keys[answer]].append(answer)

    def merit(answer: str) -> tuple[bool, bool, int, str]:
        return fold(answer) not in merged, fold(answer) in codes, totals[fold(answer)], fold(answer)

    names = {key: max(own, key=merit) for key, own in spellings.items()}
    if are_ticks(counts) and not are_ticks(names.values()):
        # Only their two orders showed that these are ticks.
        return {key: BETWEEN_TICKS.join(map(str.strip, SEPARATORS.split(name))) for key, name in names.items()}
    return names


def _first_few(phrases: list[str]) -> str:
    rest = [counted(len(phrases) - MAX_NAMED, "other")] if len(phrases) > MAX_NAMED else []
    return joined([*phrases[:MAX_NAMED], *rest])
