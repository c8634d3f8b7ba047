"""Predictions as a DataFrame, in little more memory than its numeric columns take.

pandas stores a text column as a chunked Arrow array, at 8 bytes per row plus the text. Arrow buffers are
immutable, so the chunks here share them: the columns have the usual dtype, at a fraction of the size.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from triasa.core.arguments import ProgressCallback
from triasa.formats.sequence.records import Record
from triasa.prediction.predictor import Predictor
from triasa.prediction.table import stream_predictions

_ID_CHUNK_SIZE = 64  # rows
_LETTER_CHUNK_SIZE = 1 << 16  # rows


def predict_dataframe(
    predictor: Predictor, records: Iterable[Record], progress: ProgressCallback
) -> pd.DataFrame:
    """Read all `records`, then copy each batch of predictions into columns of the final size."""
    records = list(records)
    id_lengths = [(record_id, len(sequence)) for record_id, sequence in records]
    row_count = sum(length for _, length in id_lengths)
    batches = stream_predictions(predictor, records, progress=lambda done, _: progress(done, len(id_lengths)))
    del records  # so that the sequences are released with the stream
    # Every text column but `id` has one letter per row.
    arrays = {
        field.name: np.empty(
            row_count, "S1" if pa.types.is_dictionary(field.type) else field.type.to_pandas_dtype()
        )
        for field in batches.schema
        if field.name != "id"
    }
    start = 0
    for batch in batches:
        for name, array in arrays.items():
            array[start : start + len(batch)] = _convert_to_numpy(batch[name])
        start += len(batch)
    id_chunks = (chunk for record_id, length in id_lengths for chunk in _repeat_text(record_id, length))
    columns: dict[str, Any] = {"id": _build_text_column(id_chunks)}
    for name, array in arrays.items():
        columns[name] = _build_text_column(_split_letters(array)) if array.dtype == "S1" else array
    return pd.DataFrame(columns, copy=False)


def _convert_to_numpy(column: pa.Array) -> NDArray:
    if pa.types.is_dictionary(column.type):
        return np.array(column.dictionary.to_pylist(), "S1")[column.indices.to_numpy()]
    return column.to_numpy(zero_copy_only=False)  # null becomes NaN


def _build_text_column(chunks: Iterable[pa.Array]) -> Any:
    return pd.array(pa.chunked_array(chunks), dtype="str")


def _repeat_text(text: str, row_count: int) -> Iterator[pa.Array]:
    """Yield `row_count` copies of `text`, as repeats of one chunk and a slice of it for the remainder."""
    encoded, chunk_size = text.encode(), min(row_count, _ID_CHUNK_SIZE)
    offsets = _get_offsets(len(encoded), _ID_CHUNK_SIZE)
    chunk = pa.LargeStringArray.from_buffers(chunk_size, offsets, pa.py_buffer(encoded * chunk_size))
    repeat_count, remainder = divmod(row_count, chunk_size)
    yield from [chunk] * repeat_count
    if remainder:
        yield chunk[:remainder]


def _split_letters(letters: NDArray[np.bytes_]) -> Iterator[pa.Array]:
    for start in range(0, len(letters), _LETTER_CHUNK_SIZE):
        chunk = letters[start : start + _LETTER_CHUNK_SIZE].view(np.uint8)
        yield pa.LargeStringArray.from_buffers(
            len(chunk), _get_offsets(1, _LETTER_CHUNK_SIZE), pa.py_buffer(chunk)
        )


@cache
def _get_offsets(item_size: int, max_row_count: int) -> pa.Buffer:
    """Return the offsets buffer of up to `max_row_count` strings of `item_size` bytes each."""
    return pa.py_buffer(np.arange(max_row_count + 1, dtype=np.int64) * item_size)
