"""Streaming output."""

import pyarrow as pa
import pytest

from triasa.core.errors import InputError
from triasa.formats.tables.writer import write_table


@pytest.mark.parametrize("format", ["csv", "tsv", "json", "table"])
@pytest.mark.parametrize("empty_batch_count", [0, 5])
def test_an_error_before_the_first_row_prints_no_header(capsysbinary, format, empty_batch_count):
    empty_batch = pa.record_batch({"x": pa.array([], pa.int32())})

    def generate_batches():
        yield from [empty_batch] * empty_batch_count
        raise InputError("early")

    with pytest.raises(InputError, match="early"):
        write_table(pa.RecordBatchReader.from_batches(empty_batch.schema, generate_batches()), format=format)
    assert capsysbinary.readouterr().out == b""


def test_batches_are_written_in_order(capsys):
    table = pa.table({"x": range(1000)})
    write_table(table.to_reader(7), format="tsv")
    assert capsys.readouterr().out.split() == ["x", *map(str, range(1000))]
