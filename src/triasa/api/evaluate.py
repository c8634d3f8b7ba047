"""`triasa evaluate`: scores of a model against a data set, a structure or a table."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from triasa.core.arguments import ProgressCallback
from triasa.core.entry_ids import parse_file_name
from triasa.core.errors import UsageError
from triasa.evaluation.comparison import build_score_table, compare_predictions, read_dataset_labels
from triasa.files.outputs import check_output_paths
from triasa.formats.tables.cells import Table
from triasa.formats.tables.labels import extract_labels, read_labels
from triasa.formats.tables.writer import write_table
from triasa.prediction.predictor import Predictor


class EvaluationSummary(NamedTuple):
    chain_count: int
    training_chain_count: int  # of those chains, the ones whose ids are in the model's training data


def write_scores(
    predictor: Predictor,
    labels_path: Path,
    *,
    split: str,
    by_residue: bool,
    chains: list[str] | None,
    output: Path | None,
    format: str | None,
    paint_path: Path | None,
    input_paths: list[Path],
    on_compile: Callable[[], None],
    progress: ProgressCallback,
) -> EvaluationSummary:
    """Write the table of scores to `output` or stdout, and paint a structure by correctness.

    `split` applies to a data set, and `chains` and `paint_path` to a structure. No output may overwrite one
    of `input_paths`.
    """
    is_structure = not labels_path.is_dir() and parse_file_name(labels_path.name)[1] not in (None, "table")
    if (chains or paint_path) and not is_structure:
        raise UsageError(f"--chain and --paint require a structure file, got {labels_path}")
    check_output_paths([output, paint_path], input_paths)
    if paint_path:
        from triasa.plotting.painting import check_painting_paths, paint_residues

        check_painting_paths(labels_path, paint_path)
    if is_structure:
        residues = _measure_residues(labels_path, chains, on_compile)
        labels = extract_labels(Table(residues))
    else:
        labels = read_dataset_labels(labels_path, split) if labels_path.is_dir() else read_labels(labels_path)
    comparison = compare_predictions(predictor, labels, progress)
    write_table(build_score_table(comparison, by_residue=by_residue), output, format, input_paths)
    if paint_path:
        is_correct = pa.array(1 - np.abs(comparison.observed_exposed - comparison.exposed), from_pandas=True)
        painted_residues = residues.take(labels.rows).append_column("is_correct", is_correct)
        paint_residues(labels_path, painted_residues, "is_correct", paint_path, input_paths)
    training_ids = predictor.model.read_training_chain_ids()
    return EvaluationSummary(len(labels.ids), len(training_ids.intersection(labels.ids)))


def _measure_residues(path: Path, chains: list[str] | None, on_compile: Callable[[], None]) -> pa.Table:
    from triasa.api.measuring import MeasurementRun
    from triasa.api.rsa import generate_rsa_batches
    from triasa.api.rsa_columns import RsaColumns

    run, columns = MeasurementRun(path, on_compile=on_compile), RsaColumns()
    return pa.Table.from_batches(generate_rsa_batches(run, columns, chains), columns.schema)
