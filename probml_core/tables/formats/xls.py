"""Workbooks of Excel 97 to 2003."""

import io
import re

import xlrd

from probml_core.tables.formats.cells import NOT_KNOWN, spell
from probml_core.tables.formats.grid import to_grid
from probml_core.tables.formats.merged import MergedRange
from probml_core.tables.formats.workbook import Sheet

# The first day of the year 10000, counted from 1900 and from 1904.
END_OF_CALENDAR = 2_958_466, 2_957_004


class Xls:
    def __init__(self, content: bytes) -> None:
        self._book = xlrd.open_workbook(
            file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
        self.is_visible = {sheet.name: not sheet.visibility for sheet in self._book.sheets()}

    def sheet(self, name: str) -> Sheet:
        sheet = self._book.sheet_by_name(name)
        merged = [MergedRange(top, left, bottom - 1, right - 1) for top, bottom, left, right in sheet.merged_cells]
        return Sheet(to_grid(list(map(self._spell, row)) for row in sheet.get_rows()).fillna(""), merged)

    def _spell(self, cell: xlrd.sheet.Cell) -> str:
        match cell.ctype:
            case xlrd.XL_CELL_ERROR:
                return NOT_KNOWN
            case xlrd.XL_CELL_BOOLEAN:
                return str(bool(cell.value))
            case xlrd.XL_CELL_DATE:
                is_date = 0 <= cell.value < END_OF_CALENDAR[self._book.datemode]
                return spell(xlrd.xldate_as_datetime(cell.value, self._book.datemode) if is_date else cell.value)
            case xlrd.XL_CELL_NUMBER:
                shown = self._book.format_map[self._book.xf_list[cell.xf_index].format_key].format_str or ""
                return spell(cell.value).zfill(len(shown) if re.fullmatch("0+", shown) else 0)
        return str(cell.value)
