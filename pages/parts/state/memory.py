"""How much memory a visitor's work holds."""

import sys
from collections import deque
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

# Other objects, such as functions and threads, lead to the whole process.
LOOKED_INTO = ("pages.", "probml_core.", "sklearn.")
BYTES_OF_A_SHORT_TEXT = 60


def bytes_held(root: object) -> int:
    """The rough size of an object and all that it refers to. Whatever is referred to twice counts once."""
    seen: dict[int, object] = {}
    waiting = [root]
    total = 0
    while waiting:
        item = waiting.pop()
        if id(item) not in seen:
            seen[id(item)] = item
            total += _own_bytes(item)
            waiting.extend(_referred_to(item))
    return total


def _own_bytes(item: Any) -> int:
    if isinstance(item, np.ndarray):
        if isinstance(item.base, np.ndarray):
            return 0
        if item.dtype == object:
            return item.nbytes + BYTES_OF_A_SHORT_TEXT * item.size
        return item.nbytes
    if isinstance(item, pd.Series | pd.DataFrame):
        return int(np.sum(item.memory_usage(index=False)))
    return sys.getsizeof(item)


def _referred_to(item: Any) -> Iterable[Any]:
    """The objects that this one refers to, in a new list, since jobs go on adding to what they hold."""
    if isinstance(item, np.ndarray):
        return [item.base] if isinstance(item.base, np.ndarray) else []
    if isinstance(item, dict):
        return list(item.values())
    if isinstance(item, list | tuple | deque):
        return list(item)
    if type(item).__module__.startswith(LOOKED_INTO):
        return list(getattr(item, "__dict__", {}).values())
    return []
