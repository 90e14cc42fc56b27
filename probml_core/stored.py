"""The names under which objects are stored, which stay the same when the classes and their fields are renamed."""

from collections.abc import Mapping
from typing import Any


class StoredForm:
    """How one class stands in a file.

    Parameters
    ----------
    name : str
        Its name there.
    kind : type
    fields : str
        The stored names of its fields, with spaces between.
    **renamed
        For a stored field that the class calls otherwise, that attribute. None is for one that it no longer has.
    """

    def __init__(self, name: str, kind: type, fields: str = "", **renamed: str | None) -> None:
        self.name, self.kind = name, kind
        self.attributes: dict[str, str | None] = {field: field for field in fields.split()} | renamed

    def fields_of(self, value: object) -> dict[str, Any]:
        return {field: getattr(value, attribute) for field, attribute in self.attributes.items() if attribute}

    def build(self, fields: Mapping[str, Any]) -> Any:
        """An unknown field raises a KeyError, and one that is left out takes its default."""
        return self.kind(
            **{attribute: value for field, value in fields.items() if (attribute := self.attributes[field])}
        )
