"""Arrow batches as CSV, TSV, JSON or aligned text, with no Python loop over the cells of plain columns."""

import json
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

type TextChunks = Iterator[bytes | pa.Buffer]

# A spreadsheet evaluates a cell that starts with = + - or @, unless it has a leading apostrophe.
_FORMULA_PATTERN = r"^\s*[-=+@]."
_NUMBER_PATTERN = r"^\s*[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?\s*%?\s*$"
_MAX_ALIGNED_DECIMALS = 3
_SAMPLE_SIZE = 4096
_THREAD_COUNT = 3


def _is_numeric_type(data_type: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(data_type) or pa.types.is_floating(data_type) or pa.types.is_decimal(data_type)
    )


def _cast_to_strings(column: pa.Array) -> pa.Array:
    try:
        return column.cast(pa.string())
    except pa.ArrowNotImplementedError, pa.ArrowInvalid:  # lists, structs, intervals, blobs
        return pa.array([None if value is None else str(value) for value in column.to_pylist()], pa.string())


def _get_string_data(strings: pa.Array) -> pa.Buffer:
    """Return the concatenated strings, without a copy."""
    _, offsets, data = strings.buffers()
    if not len(strings) or data is None:
        return pa.py_buffer(b"")
    bounds = memoryview(offsets).cast("B").cast("i")
    return data[bounds[strings.offset] : bounds[strings.offset + len(strings)]]


def _join_cells(cells: list[pa.Array], separator: str) -> pa.Buffer:
    last_column = pc.binary_join_element_wise(cells[-1], "\n", "", null_handling="replace")
    return _get_string_data(
        pc.binary_join_element_wise(*cells[:-1], last_column, separator, null_handling="replace")
    )


def _escape_cells(column: pa.Array, separator: str) -> pa.Array:
    if pa.types.is_dictionary(column.type):
        return _escape_cells(column.dictionary, separator).take(column.indices)
    if pa.types.is_floating(column.type) and len(
        pc.unique(column[:_SAMPLE_SIZE])
    ) < 0.75 * _SAMPLE_SIZE < len(column):
        encoded = column.dictionary_encode()  # a lookup is much faster than formatting a float
        return _cast_to_strings(encoded.dictionary).take(encoded.indices)
    cells = _cast_to_strings(column)
    if _is_numeric_type(column.type):
        return cells
    content = _get_string_data(cells).to_pybytes()
    if any(character in content for character in b"-=+@"):
        is_formula = pc.and_not(
            pc.match_substring_regex(cells, _FORMULA_PATTERN),
            pc.match_substring_regex(cells, _NUMBER_PATTERN),
        )
        cells = pc.if_else(is_formula, pc.binary_join_element_wise("'", cells, ""), cells)
    if any(character in content for character in f'"\r\n{separator}'.encode()):
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
        cells = pc.if_else(pc.match_substring_regex(cells, f'["\r\n{separator}]'), quoted, cells)
    return cells


def _format_delimited(batches: pa.RecordBatchReader, separator: str) -> TextChunks:
    def format_lines(columns: list[pa.Array]) -> pa.Buffer:
        return _join_cells([_escape_cells(column, separator) for column in columns], separator)

    # `map` fills its buffer before it yields, so an error before the first row precedes the header.
    header = [pa.array([name]) for name in batches.schema.names]
    column_lists = chain([header], (batch.columns for batch in batches if len(batch)))
    with ThreadPoolExecutor(_THREAD_COUNT) as executor:
        yield from executor.map(format_lines, column_lists, buffersize=_THREAD_COUNT)


def format_csv(batches: pa.RecordBatchReader) -> TextChunks:
    return _format_delimited(batches, ",")


def format_tsv(batches: pa.RecordBatchReader) -> TextChunks:
    return _format_delimited(batches, "\t")


def _convert_to_json_value(value: Any) -> Any:
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _format_json_cells(column: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type):
        return pc.if_else(pc.is_finite(column), _cast_to_strings(column), None).fill_null("null")
    if _is_numeric_type(column.type) or pa.types.is_boolean(column.type):
        return _cast_to_strings(column).fill_null("null")
    if pa.types.is_string(column.type):
        column = column.dictionary_encode()
    if pa.types.is_dictionary(column.type):
        values, indices = column.dictionary, column.indices
    else:
        values, indices = column, None
    texts = [
        json.dumps(_convert_to_json_value(value), default=str, ensure_ascii=False)
        for value in values.to_pylist()
    ]
    cells = pa.array(texts, pa.string())
    return cells if indices is None else cells.take(indices).fill_null("null")


def format_json(batches: pa.RecordBatchReader) -> TextChunks:
    keys = [json.dumps(name, ensure_ascii=False) for name in batches.schema.names]
    prefixes = [f",\n{{{keys[0]}: ", *(f", {key}: " for key in keys[1:])]
    is_array_open = False
    for batch in batches:
        if len(batch):
            fragments = chain.from_iterable(
                zip(prefixes, map(_format_json_cells, batch.columns), strict=True)
            )
            text = _get_string_data(pc.binary_join_element_wise(*fragments, "}", ""))
            yield text if is_array_open else b"[" + text[1:].to_pybytes()
            is_array_open = True
    yield b"\n]\n" if is_array_open else b"[]\n"


def _format_aligned_cells(column: pa.Array) -> pa.Array:
    if not pa.types.is_floating(column.type):
        return pc.replace_substring_regex(_cast_to_strings(column), "[[:cntrl:]]", " ").fill_null("")
    values = column.to_pylist()
    decimals = next(
        (n for n in range(_MAX_ALIGNED_DECIMALS) if all(v is None or round(v, n) == v for v in values)),
        _MAX_ALIGNED_DECIMALS,
    )

    def format_float(value: float) -> str:
        return f"{value:.2g}" if 0 < abs(value) < 10**-_MAX_ALIGNED_DECIMALS else f"{value:.{decimals}f}"

    return pa.array(["" if value is None else format_float(value) for value in values], pa.string())


def format_aligned(batches: pa.RecordBatchReader) -> TextChunks:
    """Column widths are those of the first batch, so that output starts immediately."""
    pad_functions = [
        pc.utf8_lpad if _is_numeric_type(data_type) else pc.utf8_rpad for data_type in batches.schema.types
    ]
    remaining_batches = (
        [_format_aligned_cells(column) for column in batch.columns] for batch in batches if len(batch)
    )
    first_batch = next(remaining_batches, [pa.array([], pa.string())] * len(pad_functions))
    header = [pa.array([name]) for name in batches.schema.names]
    widths = [
        pc.max(pc.utf8_length(pa.concat_arrays(pair))).as_py()
        for pair in zip(header, first_batch, strict=True)
    ]
    underlines = [pa.array(["-" * width]) for width in widths]
    for columns in chain([header, underlines, first_batch], remaining_batches):
        padded = [
            pad(column, width) for pad, column, width in zip(pad_functions, columns, widths, strict=True)
        ]
        yield _join_cells([pc.utf8_rtrim_whitespace(pc.binary_join_element_wise(*padded, "  "))], "")
