"""Users' tables in any supported format, identified by the columns that they must have."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from triasa.core.entry_ids import strip_compression_suffix
from triasa.core.errors import InputError, summarise_error
from triasa.files.compression import open_decompressed, prefix_errors
from triasa.formats.tables.cells import Table
from triasa.formats.tables.columns import RequiredColumns, require_columns
from triasa.formats.tables.delimited import read_delimited_chunks

if TYPE_CHECKING:
    import pandas as pd

_PARQUET_CHUNK_ROWS = 1 << 18


def read_table(path: Path, required: RequiredColumns) -> Table:
    """Read a whole table. Errors of `Table` methods lack the path: call them inside `prefix_errors`."""
    with prefix_errors(path):
        return concatenate_chunks(read_file_chunks(path, required))


def read_file_chunks(path: Path, required: RequiredColumns) -> Iterator[Table]:
    with path.open("rb") as stream:
        yield from read_chunks(open_decompressed(stream, path.name), path.name, required)


def read_chunks(stream: IO[bytes], file_name: str, required: RequiredColumns) -> Iterator[Table]:
    """Yield a table in one or more chunks of bounded size. The suffix of `file_name` gives the format."""
    match strip_compression_suffix(file_name).rpartition(".")[2].lower():
        case "parquet":
            yield from _read_parquet_chunks(stream, required)
        case "xlsx" | "xlsm":
            from triasa.formats.tables.workbook import read_workbook

            yield _drop_blank_rows(read_workbook(stream, required))
        case ("xls" | "ods" | "numbers") as suffix:
            raise InputError(f".{suffix} workbooks are not supported; save it as .xlsx or CSV")
        case _:
            yield from map(_drop_blank_rows, read_delimited_chunks(stream, required))


def concatenate_chunks(chunks: Iterable[Table]) -> Table:
    tables = list(chunks)
    data = pa.concat_tables(table.data for table in tables)
    return replace(
        tables[0], data=data, source_row_numbers=np.concatenate([table.row_numbers for table in tables])
    )


def convert_dataframe_to_table(frame: pd.DataFrame, required: RequiredColumns) -> Table:
    """Convert the columns of `frame`. One that mixes types becomes text, as it would in a CSV file."""
    names = [str(name) for name in frame.columns]
    require_columns(names, required)
    return Table(pa.Table.from_arrays([_convert_series(series) for _, series in frame.items()], names))


def _convert_series(series: pd.Series) -> pa.Array:
    try:
        return pa.array(series, from_pandas=True)
    except pa.ArrowException, OverflowError, TypeError, ValueError:
        texts = [str(value).encode(errors="replace") for value in series]
        return pa.array(texts, pa.string(), mask=series.isna().to_numpy())


def _read_parquet_chunks(stream: IO[bytes], required: RequiredColumns) -> Iterator[Table]:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(stream, pre_buffer=False)
        require_columns(file.schema_arrow.names, required)
        row_count = 0
        for batch in file.iter_batches(_PARQUET_CHUNK_ROWS, use_threads=False):
            batch.validate(full=True)  # the reader does not check that strings are UTF-8
            yield Table(pa.Table.from_batches([batch]), np.arange(row_count + 1, row_count + len(batch) + 1))
            row_count += len(batch)
        if not row_count:
            yield Table(file.schema_arrow.empty_table())
    except (pa.ArrowException, UnicodeDecodeError) as error:
        if isinstance(error, UnicodeDecodeError) or "UTF8" in str(error):
            raise InputError("the Parquet file is corrupt: it holds text that is not UTF-8") from None
        raise InputError(summarise_error(error)) from None


def _drop_blank_rows(table: Table) -> Table:
    blank_indices = np.arange(len(table))
    for column in table.data.columns:
        cells = column if len(blank_indices) == len(table) else column.take(blank_indices)
        blank_indices = blank_indices[pc.binary_length(pc.ascii_trim_whitespace(cells)).to_numpy() == 0]
    has_value = np.ones(len(table), np.bool_)
    has_value[blank_indices] = False
    return table.filter_rows(has_value)
