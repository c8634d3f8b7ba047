"""What all measuring commands share: the progress bar, the summary line, errors and the exit status."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from triasa.cli.messages import print_compile_notice, print_message, show_progress

if TYPE_CHECKING:
    import pyarrow as pa

    from triasa.api.measuring import MeasurementRun
    from triasa.measurement.options import MeasurementOptions


@contextmanager
def start_measurement(
    paths: list[Path], options: MeasurementOptions, jobs: int | None
) -> Iterator[MeasurementRun]:
    """On exit, print what was omitted and each file's error. Any error sets the exit status to 1."""
    from triasa.api.measuring import MeasurementRun

    errors: list[str] = []
    with show_progress("Measuring") as progress:
        run = MeasurementRun(
            paths,
            options,
            jobs=jobs,
            on_error=errors.append,
            progress=progress,
            on_compile=print_compile_notice,
        )
        yield run
    if summary := str(run.omissions):
        print_message(summary)
    for error in errors:
        print_message(f"error: {error}")
    if errors:
        raise typer.Exit(1)


def write_batches(
    batches: Iterable[pa.RecordBatch], output: Path | None, format: str | None, input_paths: Iterable[str]
) -> bool:
    """Stream `batches` to `output` or stdout. Returns False, having written nothing, if there are none."""
    import pyarrow as pa

    from triasa.formats.tables.writer import resolve_output_format, write_table

    resolve_output_format(output, format)
    batches = iter(batches)
    if (first := next(batches, None)) is None:
        return False
    write_table(
        pa.RecordBatchReader.from_batches(first.schema, chain([first], batches)), output, format, input_paths
    )
    return True


def print_reference(label: str | None) -> None:
    label = label or "none suits these radii and this probe, so RSA is empty; name one with --reference"
    print_message(f"Reference: {label}")
