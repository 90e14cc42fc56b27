"""Small pieces of the sentences that users read."""

import re
from collections.abc import Iterable, Mapping


def quoted(value: object, most: int = 60) -> str:
    """Users' text inside a message. The app shows what stands between these quotes as it is."""
    text = " ".join(str(value).replace("“", '"').replace("”", '"').split())
    return f"“{text if len(text) <= most else text[: most - 1] + '…'}”"


def listed(values: Iterable[object], most: int = 5) -> str:
    """The first few of some values, quoted."""
    items = list(values)
    shown = [*map(quoted, items[:most]), *([f"{len(items) - most:,} more"] if len(items) > most else [])]
    return joined(shown)


def joined(words: Iterable[str]) -> str:
    *first, last = list(words) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def counted(number: float, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def replace_parameters(message: str, names: Mapping[str, str]) -> str:
    """A message names a parameter in brackets, as (`missing`). Put a flag or a control in its place, or nothing."""

    def replacement(found: re.Match[str]) -> str:
        if (parameter := found[1]) is None:
            return found[0]  # Users' text.
        return f" ({names[parameter]})" if parameter in names else ""

    return re.sub(r"“.*?”| \(`([\w.]+)`\)", replacement, message)


def without_parameters(message: str) -> str:
    """The message without its parameters' names, for where neither a flag nor a control is at hand."""
    return replace_parameters(message, {})


def as_closeness(percent: float) -> str:
    """Rounded down, so that only a case that is closer than all pairs gets 100%."""
    return f"{100 * percent // 1 / 100:.2f}%"


def in_plain_words(verdict: str) -> str:
    """For a reader who has not met Euclid's name."""
    return verdict.replace("than Euclidean ones", "than those found without learning").replace("Euclidean", "plain")
