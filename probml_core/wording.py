"""Small pieces of the sentences that users read."""

from collections.abc import Iterable


def quoted(value: object) -> str:
    """Users' text inside a message. The app shows what stands between these quotes as it is."""
    text = " ".join(str(value).replace("“", '"').replace("”", '"').split())
    return f"“{text if len(text) <= 60 else text[:59] + '…'}”"


def listed(values: Iterable[object], most: int = 5) -> str:
    """The first few of some values, quoted."""
    items = list(values)
    shown = ", ".join(quoted(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(number: float, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
