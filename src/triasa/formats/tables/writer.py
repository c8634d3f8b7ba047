"""Tables to standard output, to atomically written files, and to pandas."""

import os
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

import pyarrow as pa

from triasa.core.errors import UsageError
from triasa.files.atomic import write_file_atomically
from triasa.formats.tables import text_output

if TYPE_CHECKING:
    import pandas as pd

_BATCH_ROWS = 1 << 17
_FORMATS_BY_SUFFIX = {".csv": "csv", ".tsv": "tsv", ".json": "json", ".parquet": "parquet"}
_TEXT_FORMATTERS = {
    "table": text_output.format_aligned,
    "csv": text_output.format_csv,
    "tsv": text_output.format_tsv,
    "json": text_output.format_json,
}


def resolve_output_format(output: Path | None, format: str | None) -> str:
    """Return `format`, or that of the suffix of `output`; else aligned text on a terminal, TSV in a pipe."""
    if output is None:
        return format or ("table" if sys.stdout.isatty() else "tsv")
    suffix_format = _FORMATS_BY_SUFFIX.get(Path(output.name.lower().removesuffix(".gz")).suffix)
    if format and suffix_format and format != suffix_format:
        raise UsageError(f"{output}: the suffix implies {suffix_format}, but --format is {format}")
    if resolved_format := suffix_format or format:
        return resolved_format
    raise UsageError(
        f"{output}: the suffix must be one of {', '.join(_FORMATS_BY_SUFFIX)} unless --format is given"
    )


def write_table(
    table: pa.Table | pa.RecordBatchReader,
    output: Path | None = None,
    format: str | None = None,
    inputs: Iterable[str | os.PathLike[str]] = (),
) -> None:
    """Write batch by batch to `output` or standard output. `output` must not be one of `inputs`."""
    format = resolve_output_format(output, format)
    batches = table.to_reader(_BATCH_ROWS) if isinstance(table, pa.Table) else table
    if output is None:
        sys.stdout.flush()
        _write_batches(batches, sys.stdout.buffer, format)
        sys.stdout.buffer.flush()
        return
    with write_file_atomically(output, inputs) as path, path.open("wb") as file:
        if output.suffix.lower() == ".gz":
            with pa.CompressedOutputStream(file, "gzip") as compressed_file:
                _write_batches(batches, compressed_file, format)
        else:
            _write_batches(batches, file, format)


def _write_batches(batches: pa.RecordBatchReader, sink: IO[bytes], format: str) -> None:
    if format != "parquet":
        for text in _TEXT_FORMATTERS[format](batches):
            sink.write(text)
        return
    import pyarrow.parquet

    schema = decode_columns(batches.schema.empty_table()).schema
    tables = (decode_columns(pa.Table.from_batches([batch])) for batch in batches)
    with (
        pyarrow.parquet.ParquetWriter(sink, schema, compression="zstd") as writer,
        ThreadPoolExecutor(1) as executor,
    ):
        list(executor.map(writer.write_table, tables, buffersize=2))  # one thread keeps the rows in order


def _decode_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        return column.cast(column.type.value_type)
    if pa.types.is_decimal(column.type):
        with suppress(pa.ArrowInvalid):
            if not column.type.scale:
                return column.cast(pa.int64())
        return column.cast(pa.string()).cast(pa.float64())  # through text, so that 0.3 is the float 0.3
    return column


def decode_columns(table: pa.Table) -> pa.Table:
    """Convert dictionary columns to their value type, and decimals to int64 or float64."""
    return pa.Table.from_arrays([_decode_column(column) for column in table.columns], table.column_names)


def convert_to_dataframe(table: pa.Table) -> pd.DataFrame:
    return decode_columns(table).to_pandas(date_as_object=False)
