"""`triasa predict`: predictions streamed to a file, with their pictures."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from triasa.core.arguments import ProgressCallback
from triasa.core.arrays import Floats
from triasa.core.errors import UsageError
from triasa.files.outputs import check_output_paths
from triasa.formats.sequence.fasta import read_fasta
from triasa.formats.sequence.records import ErrorCallback
from triasa.formats.tables.writer import write_table
from triasa.prediction.predictor import Predictor
from triasa.prediction.table import stream_predictions


class PictureSummary(NamedTuple):
    """What `write_predictions` drew."""

    plot_limit: int | None  # the number of sequences plotted, if others were omitted
    painted_column: str
    painted_residue_count: int


def write_predictions(
    predictor: Predictor,
    fasta_path: Path,
    *,
    output: Path | None,
    format: str | None,
    plot_path: Path | None,
    structure_path: Path | None,
    paint_path: Path | None,
    input_paths: list[Path],
    on_error: ErrorCallback,
    progress: ProgressCallback,
) -> PictureSummary:
    """Stream the predictions of a FASTA file to `output` or stdout, then plot and paint them.

    No output may overwrite one of `input_paths`. `on_error` receives each record that is skipped.
    """
    if bool(structure_path) != bool(paint_path):
        raise UsageError("--structure and --paint must be given together")
    check_output_paths([output, plot_path, paint_path], input_paths)
    min_retained_count = 0.0  # sequences
    if plot_path:
        from triasa.plotting.sequence_plot import MAX_SEQUENCES, check_plot_path, plot_sequences

        check_plot_path(plot_path)
        min_retained_count = MAX_SEQUENCES + 1
    if structure_path and paint_path:
        from triasa.plotting.painting import check_painting_paths, paint_sequences

        check_painting_paths(structure_path, paint_path)
        min_retained_count = float("inf")
    batches = stream_predictions(
        predictor, read_fasta(fasta_path, on_error), on_error=on_error, progress=progress
    )
    retained_batches: list[pa.RecordBatch] = []
    write_table(_tee_batches(batches, retained_batches, min_retained_count), output, format, input_paths)

    table = pa.Table.from_batches(retained_batches, batches.schema)
    plot_limit, painted_count = None, 0
    painted_column = "p_exposed" if predictor.is_two_state else "rsa"
    if plot_path and plot_sequences(table, plot_path, predictor.threshold, input_paths):
        plot_limit = MAX_SEQUENCES
    if structure_path and paint_path:
        values = _group_by_sequence(table, painted_column)
        painted_count = paint_sequences(structure_path, values, paint_path, input_paths)
    return PictureSummary(plot_limit, painted_column, painted_count)


def _tee_batches(
    batches: pa.RecordBatchReader, retained_batches: list[pa.RecordBatch], min_sequence_count: float
) -> pa.RecordBatchReader:
    """Forward `batches`, appending them to `retained_batches` until it has `min_sequence_count` sequences."""

    def generate_batches() -> Iterator[pa.RecordBatch]:
        sequence_count = 0
        for batch in batches:
            if sequence_count < min_sequence_count:
                retained_batches.append(batch)
                sequence_count += len(batch["id"].dictionary)
            yield batch

    return pa.RecordBatchReader.from_batches(batches.schema, generate_batches())


def _group_by_sequence(table: pa.Table, column: str) -> dict[str, Floats]:
    letters, values = "".join(table["aa"].cast(pa.string()).to_pylist()), table[column].to_numpy()
    offsets = [*np.flatnonzero(table["position"].to_numpy() == 1), len(table)]
    return {letters[start:end]: values[start:end] for start, end in pairwise(offsets)}
