"""Runs a load: connects the worker pool, the load's state and the database writer."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from triasa.batch.measurement import BatchResult, compile_kernels_before_use, measure_batch
from triasa.batch.workers import WorkerPool
from triasa.core.arguments import ProgressCallback
from triasa.database import queries
from triasa.database.connection import translate_database_errors
from triasa.database.writer import Writer, open_writer
from triasa.files.discovery import Paths, find_files
from triasa.ingestion.load import Load
from triasa.ingestion.session import DatabaseSession
from triasa.ingestion.summary import IngestSummary
from triasa.measurement.options import DEFAULT_OPTIONS, MeasurementOptions

if TYPE_CHECKING:
    from triasa.formats.tables.metadata import Metadata


def _read_metadata_file(path: Path) -> Metadata:
    from triasa.formats.tables.metadata import read_metadata_file

    return read_metadata_file(path)


def _stage_results(load: Load, batch_results: Iterable[BatchResult], writer: Writer) -> None:
    for batch_result in batch_results:
        load.stage_batch(batch_result)
        if load.pending.is_due():
            load.commit_changes(writer)


def ingest_files(
    database: Path,
    paths: Paths,
    metadata: Sequence[Path],
    replace: bool,
    jobs: int | None,
    scheduler: str | None,
    progress: ProgressCallback,
    on_compile: Callable[[], None] | None,
    options: MeasurementOptions = DEFAULT_OPTIONS,
) -> IngestSummary:
    """Load `paths` and `metadata` into `database`. See `Database.ingest` for the parameters."""
    metadata_paths = {str(path.resolve()) for path in metadata}  # they may be inside an input directory
    files = [file for file in find_files(paths) if file.is_explicit or file.file not in metadata_paths]
    if not metadata and not database.exists() and all(file.error for file in files):
        # A mistyped path must not create a database.
        return IngestSummary(failed=[(file.path, str(file.error)) for file in files])

    measure = partial(measure_batch, options=options)
    with ExitStack() as stack, translate_database_errors(database):
        session = stack.enter_context(closing(DatabaseSession(database)))
        load = Load(files, session, options, replace, progress)
        summary = load.summary
        batches = load.generate_batches()
        if not scheduler:
            batches = compile_kernels_before_use(batches, on_compile)
        # The workers start first: reading metadata and creating the database both start threads.
        pool = WorkerPool(measure, batches, jobs, scheduler, suspend_threads=session.suspend_threads)
        with pool as batch_results:
            metadata_tables = list(map(_read_metadata_file, metadata))
            connection = session.get_or_create_connection()
            writer = stack.enter_context(open_writer(database, connection, "ingest"))
            for table in metadata_tables:
                summary.metadata_rows += len(table.rows)
                summary.metadata_changed += writer.store_metadata(table.rows)
                summary.metadata_warnings += table.warnings
            _stage_results(load, batch_results, writer)
        with WorkerPool(measure, load.resolve_deferred(), jobs) as batch_results:
            _stage_results(load, batch_results, writer)
        load.cache_archives()
        load.commit_changes(writer)
        summary.maxima_new, summary.maxima_raised, summary.maxima_lowered = writer.count_maxima_changes()
        summary.unknown_counted, summary.unknown_not_counted = queries.count_unknown_quality(connection)
        summary.reference_sources = queries.count_reference_sources(connection)
    return summary
