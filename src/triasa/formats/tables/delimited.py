"""Delimited text: find the header and the separator, then parse the rows block by block."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from triasa.core.errors import InputError
from triasa.formats.tables.cells import NOT_UTF8_MESSAGE, Table
from triasa.formats.tables.columns import RequiredColumns, find_header_row
from triasa.formats.tables.records import RecordParser, split_header_line

MAX_HEADER_ROW = 100

_SEPARATORS = ",\t;|"
_HEAD_BYTES = 1 << 16
_BLOCK_BYTES = 1 << 22
_MAX_LINE_BYTES = 1 << 25
_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n|$)")


def read_delimited_chunks(stream: IO[bytes], required: RequiredColumns) -> Iterator[Table]:
    """Yield at least one chunk of string columns. Blank rows are included."""
    head = stream.read(_HEAD_BYTES)
    names, separator, header_row_number, header_end = _find_header(head, required)
    parser = RecordParser(separator, len(names))
    next_row_number = header_row_number + 1
    for block, is_last in _read_blocks(head[header_end:], stream):
        data = None if parser.has_pending_text else _parse_with_arrow(block, separator, len(names))
        if data is None:
            try:
                rows = parser.parse_block(block.decode(), next_row_number, is_last)
            except UnicodeDecodeError:
                raise InputError(NOT_UTF8_MESSAGE) from None
            data = convert_rows_to_arrow(rows, len(names))
        row_numbers = np.arange(next_row_number, next_row_number + len(data))
        next_row_number += len(data)
        yield Table(data.rename_columns(names), row_numbers, "text", separator)


def convert_rows_to_arrow(rows: list[list[str]], column_count: int) -> pa.Table:
    return pa.table({str(i): pa.array([row[i] for row in rows], pa.string()) for i in range(column_count)})


def _find_header(head: bytes, required: RequiredColumns) -> tuple[list[str], str, int, int]:
    """Return the column names, the separator, and the header's row number and end offset."""
    if not head.removeprefix(b"\xef\xbb\xbf").strip():
        raise InputError("the file is empty")
    if b"\0" in head:
        raise InputError(NOT_UTF8_MESSAGE)
    lines = list(islice(_LINE.finditer(head), MAX_HEADER_ROW))
    candidates = []
    # Spaces are tried last, because they also split a title that mentions the column names.
    for separators in (_SEPARATORS, " "):
        for row_number, line in enumerate(lines, 1):
            text = line[0].decode("utf-8-sig", "replace").rstrip("\r\n")
            splits = [
                (split_header_line(text, separator), separator, row_number, line.end())
                for separator in separators
                if separator in text or separator == ","
            ]
            candidates += sorted(splits, key=lambda split: -len(split[0]))
    return candidates[find_header_row([names for names, *_ in candidates], required)]


def _read_blocks(start: bytes, stream: IO[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Yield blocks that end at a line end, each with whether it is the last."""
    block = start + stream.read(_BLOCK_BYTES)
    while following := stream.read(_BLOCK_BYTES):
        # A final CR may be the first half of a CRLF.
        if end := (block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1):
            yield block[:end], False
        elif len(block) > _MAX_LINE_BYTES:
            raise InputError(f"a line is longer than the limit of {_MAX_LINE_BYTES >> 20} MiB")
        block = block[end:] + following
    yield block, True


def _has_only_simple_quotes(block: bytes, separator: str) -> bool:
    """Whether every quote belongs to an unpadded cell that is quoted and closed within one line."""
    delimiters = rf"\r\n{re.escape(separator)}"
    excluded = r"\r\n\t" if separator == "\t" else r"\r\n"  # RecordParser decides about a quoted tab
    cell = rf'(?:"(?:[^"{excluded}]|"")*"|[^"{delimiters}]*)'
    pattern = rf"\A(?:{cell}[{delimiters}])*{cell}\z"
    return bool(pc.match_substring_regex(pa.scalar(block, pa.binary()), pattern).as_py())


def _parse_with_arrow(block: bytes, separator: str, column_count: int) -> pa.Table | None:
    """The fast path. Return None for a block that needs `RecordParser`."""
    if separator == " " or (b'"' in block and not _has_only_simple_quotes(block, separator)):
        return None
    names = [str(index) for index in range(column_count)]
    try:
        return pyarrow.csv.read_csv(
            pa.py_buffer(block),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(block) // 2 + _HEAD_BYTES),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:  # rows of unequal length, or invalid UTF-8
        return None
