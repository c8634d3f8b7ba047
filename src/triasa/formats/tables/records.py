"""The parser for delimited text that Arrow cannot parse or would misread.

It handles rows of unequal length, runs of spaces as the separator, padded and multi-line quoted cells,
and quotes that are never closed. The csv module accepts the last silently.
"""

import csv
import re

from triasa.core.errors import InputError

_MAX_QUOTED_CELL_LENGTH = 1 << 17
_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
_LINE_END = re.compile(r"\r\n|\r|\n")
_QUOTED_TEXT = r'"((?:[^"]++|"")*+)"'
_QUOTED_CELL = re.compile(rf" *{_QUOTED_TEXT} *")
_SPACE_SEPARATED_NAME = re.compile(r'"[^"]*"|\S+(?: [(\[][^()\[\]]*[)\]])?')  # "ASA (nm^2)" is one name


def split_header_line(line: str, separator: str) -> list[str]:
    if separator == " ":
        return [name.strip('"') for name in _SPACE_SEPARATED_NAME.findall(line)]
    return [name.strip() for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _unquote_cell(cell: str) -> str:
    return match[1].replace('""', '"') if (match := _QUOTED_CELL.fullmatch(cell)) else cell


class RecordParser:
    """Splits consecutive blocks of text into rows of `column_count` cells."""

    def __init__(self, separator: str, column_count: int) -> None:
        self._separator = separator
        self._column_count = column_count
        self._pending_text = ""  # from the start of a record that may continue in the next block
        escaped = re.escape(separator)
        # A cell is quoted, starts with a quoted word, or does not start with a quote.
        self._cell_pattern = re.compile(
            rf' *+(?:{_QUOTED_TEXT} *|((?:"[^"{escaped}\r\n]*"(?!")|(?!"))[^{escaped}\r\n]*))'
            rf"({escaped}|\r\n|\r|\n|\Z)"
        )

    @property
    def has_pending_text(self) -> bool:
        return bool(self._pending_text)

    def parse_block(self, block: str, first_row_number: int, is_last: bool) -> list[list[str]]:
        """Return the complete records so far. `block` must end at a line end unless it is the last."""
        text = self._pending_text + block
        rows: list[list[str]] = []
        offset = 0
        while offset < len(text):
            row_number = first_row_number + len(rows)
            line = _LINE.match(text, offset)
            assert line is not None
            if '"' not in line[1]:
                cells, offset = line[1].split(None if self._separator == " " else self._separator), line.end()
            elif record := self._parse_quoted_record(text, offset):
                cells, offset = record
            elif not is_last and len(text) - offset < _MAX_QUOTED_CELL_LENGTH:
                break
            elif self._separator == "\t":
                cells, offset = [_unquote_cell(cell) for cell in line[1].split("\t")], line.end()
            else:
                raise InputError(f'row {row_number}: a quote (") is left open; close or remove it')
            rows.append(cells if len(cells) == self._column_count else self._resize_row(cells, row_number))
        self._pending_text = text[offset:]
        return rows

    def _parse_quoted_record(self, text: str, start: int) -> tuple[list[str], int] | None:
        """Return the cells and the end offset, or None if a quote is not closed within its own cell."""
        cells, offset = [], start
        while match := self._cell_pattern.match(text, offset):
            quoted, plain, terminator = match.groups()
            if quoted is not None:
                cells.append(quoted.replace('""', '"'))
            elif plain or self._separator != " ":
                cells.append(plain)
            offset = match.end()
            if terminator != self._separator:
                return None if self._has_unrelated_quotes(text[start:offset], cells) else (cells, offset)
        return None

    def _has_unrelated_quotes(self, record: str, cells: list[str]) -> bool:
        """Whether two unrelated quotes, such as ditto marks, enclose what are complete rows without them."""
        lines = _LINE_END.split(record.rstrip("\r\n"))
        if self._separator == "\t":
            if len(lines) == 1 and len(cells) == self._column_count:
                return False
        elif len(lines) == 1 or self._column_count < 3:
            return False
        separator = None if self._separator == " " else self._separator
        return all(len(line.split(separator)) == self._column_count for line in lines if line)

    def _resize_row(self, cells: list[str], row_number: int) -> list[str]:
        """Pad a short row, and drop empty cells after the last column."""
        mismatch = f"row {row_number} has {len(cells)} cells, but the header has {self._column_count}"
        if "".join(cells[self._column_count :]).strip():
            raise InputError(mismatch)
        if self._separator == " " and 0 < len(cells) < self._column_count:
            raise InputError(f"{mismatch}; spaces cannot delimit a blank cell, so use tabs or commas")
        return cells[: self._column_count] + [""] * (self._column_count - len(cells))
