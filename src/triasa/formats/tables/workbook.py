"""Spreadsheet workbooks, with every cell as the text that a CSV export would hold."""

import io
import re
import zipfile
from datetime import datetime, time
from typing import IO, Any

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from triasa.core import limits
from triasa.core.errors import InputError, summarise_error
from triasa.files.compression import read_within_limit
from triasa.formats.tables.cells import Table
from triasa.formats.tables.columns import MissingColumnsError, RequiredColumns, find_header_row
from triasa.formats.tables.delimited import MAX_HEADER_ROW, convert_rows_to_arrow

_MAX_SHEET_CELLS = 100_000_000
_SHEET_HEAD_BYTES = 1 << 12
_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
_MIN_SCIENTIFIC_VALUE = 1e10  # what a spreadsheet makes of the PDB id 1e10


def read_workbook(stream: IO[bytes], required: RequiredColumns) -> Table:
    """Read the one visible sheet that has the required columns."""
    tables: dict[str, Table] = {}
    errors = []
    for sheet in _load_sheets(read_within_limit(stream)):
        try:
            tables[sheet.name] = _read_sheet(sheet, required)
        except MissingColumnsError as error:
            errors.append(error)
    if len(tables) > 1:
        names = " and ".join(map(repr, list(tables)[:2]))
        raise InputError(f"sheets {names} both have the required columns; save one sheet per file")
    if not tables:
        raise errors[0] if errors else InputError("the workbook has no visible sheet")
    return next(iter(tables.values()))


def _load_sheets(content: bytes) -> list[CalamineSheet]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_size(archive)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        return [
            workbook.get_sheet_by_name(sheet.name, load_merged_cells=True)
            for sheet in workbook.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"not a readable .xlsx workbook: {summarise_error(error)}") from None


def _check_size(archive: zipfile.ZipFile) -> None:
    """The library allocates a sheet's whole range, so one distant cell could exhaust the memory."""
    if sum(member.file_size for member in archive.infolist()) > limits.MAX_FILE_BYTES:
        raise InputError(f"unpacks to more than the limit of {limits.MAX_FILE_BYTES >> 20:,} MiB")
    for name in archive.namelist():
        with archive.open(name) as member:
            match = _LAST_CELL.search(member.read(_SHEET_HEAD_BYTES))
        if match:
            letters, row_count = match[1].decode(), int(match[2])
            column_count = sum((ord(letter) - 64) * 26**power for power, letter in enumerate(letters[::-1]))
            if column_count * row_count > _MAX_SHEET_CELLS:
                raise InputError(
                    f"a sheet extends to cell {letters}{row_count}; the limit is {_MAX_SHEET_CELLS:,} cells"
                )


def _read_sheet(sheet: CalamineSheet, required: RequiredColumns) -> Table:
    rows = [list(map(_format_cell, row)) for row in sheet.to_python(skip_empty_area=False)]
    header_index = find_header_row(rows[:MAX_HEADER_ROW], required)
    for (first_row, column), (last_row, _) in sheet.merged_cell_ranges:
        if first_row > header_index and column < len(rows[0]):
            for row in rows[first_row + 1 : last_row + 1]:
                row[column] = rows[first_row][column]
    names = [name.strip() for name in rows[header_index]]
    data = convert_rows_to_arrow(rows[header_index + 1 :], len(names)).rename_columns(names)
    return Table(data, np.arange(header_index + 2, len(rows) + 1), "workbook")


def _format_cell(value: Any) -> str:
    match value:
        case str():
            return value
        case bool():
            return "TRUE" if value else "FALSE"
        case int() | float() if value >= _MIN_SCIENTIFIC_VALUE and float(f"{value:.0E}") == value:
            return f"{value:.0E}"
        case float():
            return f"{value:.15g}"  # the precision of a spreadsheet
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case _:
            return str(value)
