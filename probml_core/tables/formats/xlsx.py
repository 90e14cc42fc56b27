"""xlsx workbooks. calamine reads the values, and a search of the XML finds what it does not tell."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from probml_core.tables.formats.cells import NOT_KNOWN, UNSAVED, spell
from probml_core.tables.formats.grid import to_grid
from probml_core.tables.formats.merged import MergedRange
from probml_core.tables.formats.workbook import Sheet
from probml_core.tables.limits import SPARE_LINES, check_shape, check_unpacked_size

PIECE_BYTES = 2**22
ADDRESS = rb' r="([A-Z]+\d+)"'
FORMULA = re.compile(
    rb"<(?:\w+:)?c\b([^>]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</[^>]*>)\s*(?:<(?:\w+:)?(v)\b[^>]*>([^<]*))?"
)
# What follows the style of a cell whose number is negative or huge, and so no date.
NO_DATE = rb"[^>/]*>\s*(?:<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</[^>]*>)\s*)?<(?:\w+:)?v>\s*(?:-[1-9]|\d{9}|[\d.]+[eE]\+?\d)"
BUILT_IN_DATES = {str(number): "d" for number in (*range(14, 23), 45, 46, 47)}


@dataclass
class SpecialCells:
    """The addresses of special cells. `padded` has the number of digits that each is shown with.

    A sheet `has_false_dates` if a number that is no date has a date's format.
    """

    errors: list[bytes] = field(default_factory=list)
    padded: dict[bytes, int] = field(default_factory=dict)
    results: dict[bytes, bytes | None] = field(default_factory=dict)
    has_false_dates: bool = False


class Xlsx:
    def __init__(self, content: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(content))
        check_unpacked_size(sum(member.file_size for member in self._archive.infolist()))
        self._members = {_plain_path(member.filename): member for member in self._archive.infolist()}
        self._index = self._xml("xl/workbook.xml")
        self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = (sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet)
        self.is_visible = {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in sheets}

    def sheet(self, name: str) -> Sheet:
        found = self._search(name)
        book = self._without_false_dates(name) if found.has_false_dates else self._book
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        rows = [list(map(spell, row)) for row in sheet.to_python(skip_empty_area=False)]
        unsaved = [address for address, result in found.results.items() if result is None]
        # XlsxWriter stores 0 for every formula, and asks for them to be worked out on opening.
        if set(found.results.values()) == {b"0"} and self._index.find("{*}calcPr[@fullCalcOnLoad='1']") is not None:
            unsaved = list(found.results)
        for address, text in (dict.fromkeys(found.errors, NOT_KNOWN) | dict.fromkeys(unsaved, UNSAVED)).items():
            _put(rows, address, text)
        for address, digits in found.padded.items():
            row, column = _place(address)
            if row < len(rows) and column < len(rows[row]) and rows[row][column].isdigit():
                rows[row][column] = rows[row][column].zfill(digits)
        merged = [MergedRange(*first, *last) for first, last in sheet.merged_cell_ranges or ()]
        return Sheet(to_grid(rows).fillna(""), merged)

    def _search(self, name: str) -> SpecialCells:
        """Find a sheet's special cells. One past the limits is refused, before calamine takes all the memory."""
        found = SpecialCells()
        # These styles show 7 as 007, which as an id is 007.
        padding = {style: len(code) for style, code in enumerate(self._formats) if re.fullmatch("00+", code)}
        height, width = 0, 1
        for piece in self._pieces(name):
            last = max(piece.rfind(b"v>"), piece.rfind(b"is>"))
            if last < 0:
                continue
            numbered = re.match(rb' r="[A-Z]*(\d+)', piece[max(0, piece.rfind(b' r="', 0, last)) :])
            height = int(numbered[1]) if numbered else height + piece.count(b"row>")
            wide = set(re.findall(rb' r="([A-Z]{2,3})\d+"[^>/]*>', piece))
            width = max([width, *map(_column_number, wide)])
            check_shape(height - SPARE_LINES, width)
            found.errors += _cells_with(b't="e"', piece)
            for style, digits in padding.items():
                found.padded |= dict.fromkeys(_cells_with(b's="%d"' % style, piece), digits)
            if b"f>" in piece:
                found.results |= _formula_results(piece)
            found.has_false_dates |= bool(self._false_date.search(piece))
        return found

    def _without_false_dates(self, name: str) -> CalamineWorkbook:
        """A copy in which such numbers have no format. calamine reads -999 as midnight, and panics at larger ones."""
        part = self._part(name)
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as copy:
            for path, member in self._members.items():
                content = self._archive.read(member)
                copy.writestr(member.filename, self._false_date.sub(b"", content) if path == part else content)
        return CalamineWorkbook.from_filelike(io.BytesIO(buffer.getvalue()))

    def _part(self, name: str) -> str:
        """The path of a sheet's XML."""
        sheet = next(each for each in self._index.iterfind("{*}sheets/*") if each.get("name") == name)
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        links = self._xml("xl/_rels/workbook.xml.rels")
        target = _plain_path(next(each.attrib["Target"] for each in links if each.get("Id") == link))
        return target[1:] if target.startswith("/") else f"xl/{target}"

    def _pieces(self, name: str) -> Iterator[bytes]:
        """The sheet's XML, in whole rows."""
        with self._archive.open(self._members[self._part(name)]) as stream:
            rest = b""
            while more := stream.read(max(PIECE_BYTES, len(rest))):
                piece, end, rest = (rest + more).rpartition(b"row>")
                yield piece + end

    @cached_property
    def _formats(self) -> list[str]:
        """Each style's number format."""
        if "xl/styles.xml" not in self._members:
            return []
        styles = self._xml("xl/styles.xml")
        own = {each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
        codes = BUILT_IN_DATES | own
        return [codes.get(each.get("numFmtId", ""), "") for each in styles.iterfind("{*}cellXfs/*")]

    @cached_property
    def _false_date(self) -> re.Pattern[bytes]:
        """Matches the style of a cell that has a date's format, and a number that is no date."""
        bare = (re.sub(r'"[^"]*"|\[(?![hms]+\])[^]]*\]|\\.', "", code.lower()) for code in self._formats)
        styles = b"|".join(b"%d" % style for style, code in enumerate(bare) if re.search("[dmyhs]", code))
        return re.compile(rb' s="(?:%s)"(?=%s)' % (styles, NO_DATE))

    def _xml(self, path: str) -> ElementTree.Element:
        return ElementTree.fromstring(self._archive.read(self._members[path]))


def _plain_path(path: str) -> str:
    """Excel and calamine find a member whatever its letter case and its kind of slash."""
    return path.replace("\\", "/").lower()


def _formula_results(piece: bytes) -> dict[bytes, bytes | None]:
    """The stored result of each formula, by its address, or None where there is none. Text may be empty."""
    results = {}
    for attributes, has_value, result in FORMULA.findall(piece):
        is_stored = result or (has_value and b't="str"' in attributes)
        for address in re.findall(ADDRESS, attributes):
            results[address] = result if is_stored else None
    return results


def _cells_with(attribute: bytes, piece: bytes) -> list[bytes]:
    return re.findall(rb"<(?:\w+:)?c(?=[^>]* %s)[^>]*%s" % (attribute, ADDRESS), piece) if attribute in piece else []


def _place(address: bytes) -> tuple[int, int]:
    letters = address.rstrip(b"0123456789")
    return int(address[len(letters) :]) - 1, _column_number(letters) - 1


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _put(rows: list[list[str]], address: bytes, text: str) -> None:
    row, column = _place(address)
    rows += [[] for _ in range(row + 1 - len(rows))]
    rows[row] += [""] * (column + 1 - len(rows[row]))
    rows[row][column] = text
