"""How a feature's cells were read for training, so that later tables can be read alike."""

from dataclasses import dataclass
from typing import Literal

from probml_core.embedding.hub import Embedder
from probml_core.tables.column import Treatment
from probml_core.tables.dates import DateOrder

# What a feature may be beside numbers and categories. "words" is text without a sentence encoder.
Content = Literal["date", "vector", "text", "words", "picture"]


@dataclass(frozen=True)
class CellRules:
    """How one column's cells are read.

    Attributes
    ----------
    treatment : {"missing", "number"} or None
        For a numeric column, what to make of cells such as `<5`.
    unit : str
        What stood after every number, such as "mg" or "%".
    missing : tuple of str
        The values that mean "not known".
    content : Content or None
        Dates are read as seconds, and words as they stand. The others are read as vectors.
    date_order : {"dmy", "mdy", "ymd"} or None
    embedder : Embedder or None
    length : int
        Of each vector.
    """

    treatment: Treatment | None = None
    unit: str = ""
    missing: tuple[str, ...] = ()
    content: Content | None = None
    date_order: DateOrder | None = None
    embedder: Embedder | None = None
    length: int = 0

    @property
    def is_wide(self) -> bool:
        """Whether it becomes many encoded columns, of which none means anything by itself."""
        return self.content not in (None, "date")
