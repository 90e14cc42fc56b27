"""What the Data page is editing, and what it showed before."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

from probml_core.embedding.pictures import Pictures
from probml_core.errors import InputError
from probml_core.studies.plan import Conditions
from probml_core.tables.answer_sheet import AnswerSheet
from probml_core.tables.carrying import Edit
from probml_core.tables.dataset import Dataset
from probml_core.tables.reading import parse_table, sheet_names
from probml_core.tables.setup import Setup
from probml_core.tables.table import ReadOptions, Table

DATA_SLOTS = ("main", "second")


class ParsedUpload(NamedTuple):
    """An upload's table, or else why it cannot be read, and its sheets either way."""

    table: Table | None
    error: str | None
    sheets: list[str]


@dataclass(frozen=True)
class Upload:
    """A file as it arrived, kept so that it can be read again with other options, and the pictures that it names."""

    name: str
    content: bytes = field(repr=False)
    options: ReadOptions = field(default_factory=ReadOptions)
    pictures: Pictures | None = None

    @classmethod
    def of(cls, table: Table) -> Self:
        """An upload that reads as this very table."""
        zips = (column.pictures for column in table.columns.values() if column.pictures)
        upload = cls(
            table.name, table.content, table.options, next((own for own in zips if own.name != table.name), None)
        )
        vars(upload)["reading"] = ParsedUpload(table, None, list(table.sheets))
        return upload

    @cached_property
    def reading(self) -> ParsedUpload:
        """The parsed file. It is kept, since results are fresh only for the very table that they came from."""
        try:
            table = parse_table(self.content, self.name, self.options)
        except InputError as error:
            return ParsedUpload(None, str(error), sheet_names(self.content))
        return ParsedUpload(table.with_pictures(self.pictures) if self.pictures else table, None, list(table.sheets))


@dataclass(frozen=True)
class Draft:
    """The tables and the set-up that are being edited. They replace the dataset only once they build."""

    table: Table
    setup: Setup
    second: Table | None = None
    sample: str | None = None

    def bare_answers(self) -> AnswerSheet | None:
        """The raters' answers, if the table has those. They can be read where no feature can."""
        with suppress(InputError):
            sheet = AnswerSheet.read(self.table, self.setup, self.second)
            return sheet if sheet.targets.panel else None
        return None


@dataclass(frozen=True)
class Step:
    """All that Undo brings back. Two steps are equal if the visitor changed nothing in between."""

    uploads: dict[str, Upload]
    draft: Draft
    conditions: Conditions
    dataset: Dataset = field(compare=False)
    sample: str | None = field(compare=False)
    wants_own_file: bool = field(compare=False)
    edits: tuple[Edit, ...] = field(compare=False)

    @property
    def is_built(self) -> bool:
        """Whether its files could be read, and its draft became the dataset."""
        is_read = not self.wants_own_file or all(upload.reading.table for upload in self.uploads.values())
        return is_read and self.dataset.recipe[:3] == (self.draft.table, self.draft.second, self.draft.setup)

    def is_retry_of(self, earlier: Self) -> bool:
        """Whether both failed, with different files. Undo then has no reason to stop at the earlier."""
        files = [{slot: upload.content for slot, upload in step.uploads.items()} for step in (self, earlier)]
        return not (self.is_built or earlier.is_built) and files[0].keys() == files[1].keys() and files[0] != files[1]
