"""How a feature's cells were read for training, so that later tables can be read alike."""

from dataclasses import dataclass

from probml_core.tables.column import Treatment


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
    """

    treatment: Treatment | None = None
    unit: str = ""
    missing: tuple[str, ...] = ()
