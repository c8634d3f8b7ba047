"""The `Database` class."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

import pyarrow as pa

from triasa.core.arguments import PathLike, ProgressCallback, as_list, ignore_progress
from triasa.core.defaults import PROBE_RADIUS
from triasa.core.entry_ids import normalise_entry_id
from triasa.core.errors import DatabaseError, InputError
from triasa.core.symbols import normalise_context
from triasa.database import queries
from triasa.database.connection import (
    Connection,
    override_global_setting,
    translate_database_errors,
)
from triasa.database.consistency import find_inconsistencies
from triasa.database.opening import (
    check_database_exists,
    copy_database_temporarily,
    has_current_format,
    open_database,
)
from triasa.database.settings import parse_setting
from triasa.database.writer import MaximaChangeCounts, Writer, open_writer
from triasa.formats.tables.writer import convert_to_dataframe

if TYPE_CHECKING:
    import pandas as pd

    from triasa.ingestion.summary import IngestSummary


class Database:
    """A triasa database file. Get one from `triasa.connect`.

    The file is open only during each call, so an idle notebook does not lock out other processes.

    Parameters
    ----------
    path : str or path
        The DuckDB file.
    read_only : bool
        Never change the file, not even to upgrade its format.
    """

    def __init__(self, path: PathLike, *, read_only: bool = False) -> None:
        self.path = Path(path).expanduser()
        self.read_only = read_only
        self._connections_by_thread: dict[int, Connection] = {}

    def __repr__(self) -> str:
        return f"Database({str(self.path)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Do nothing, since the file is closed between calls. It is for code that closes its connections."""

    def _open_for_reading(self) -> Connection:
        can_upgrade = not self.read_only and os.access(self.path, os.W_OK)
        return open_database(self.path, read_only=True, upgrade=can_upgrade)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Keep the file open for many queries in a row, as in ``with database.reading():``.

        Yields
        ------
        duckdb.DuckDBPyConnection
            The connection that the queries of this thread use until the block ends.

        Raises
        ------
        TriasaError
            If the file is missing, locked by a writer, or not a triasa database.
        """
        if (thread_id := threading.get_ident()) in self._connections_by_thread:
            yield self._connections_by_thread[thread_id]
            return
        with (
            self._open_for_reading() as connection,
            translate_database_errors(self.path),
            override_global_setting(connection, "autoinstall_known_extensions", False),
        ):
            self._connections_by_thread[thread_id] = connection
            try:
                yield connection
            finally:
                del self._connections_by_thread[thread_id]

    @contextmanager
    def _open_current_format(self) -> Iterator[Database]:
        """This database, or an upgraded temporary copy if its format is older and it must not change."""
        check_database_exists(self.path)
        with self.reading() as connection:
            if has_current_format(connection, self.path):
                yield self
                return
            with copy_database_temporarily(self.path) as copy_path:
                yield Database(copy_path)

    def _check_writable(self) -> None:
        if self.read_only:
            raise DatabaseError(f"{self.path}: it was opened read-only")

    @contextmanager
    def _open_writer(self, action: str) -> Iterator[Writer]:
        self._check_writable()
        with open_writer(self.path, open_database(self.path, read_only=False), action) as writer:
            yield writer

    @contextmanager
    def stream(self, query: str, parameters: Sequence[Any] = ()) -> Iterator[pa.RecordBatchReader]:
        """Run a read-only query whose result may not fit in memory, as in ``with database.stream(query):``.

        Parameters
        ----------
        query : str
            One SQL query.
        parameters : sequence
            One value for each ``?`` in `query`.

        Yields
        ------
        pyarrow.RecordBatchReader
            The rows, in batches.

        Raises
        ------
        TriasaError
            If the query is invalid or would write, or the database cannot be opened.
        """
        with self.reading() as connection, queries.stream_query(connection, query, parameters) as reader:
            yield reader

    def arrow(self, query: str, parameters: Sequence[Any] = ()) -> pa.Table:
        """Run a read-only query, and return an Arrow table.

        Parameters
        ----------
        query : str
            One SQL query.
        parameters : sequence
            One value for each ``?`` in `query`.

        Returns
        -------
        pyarrow.Table

        Raises
        ------
        TriasaError
            If the query is invalid or would write, or the database cannot be opened.
        """
        with self.stream(query, parameters) as reader:
            return reader.read_all()

    def sql(self, query: str, parameters: Sequence[Any] = ()) -> pd.DataFrame:
        """Run a read-only query, and return a DataFrame.

        Parameters
        ----------
        query : str
            One SQL query.
        parameters : sequence
            One value for each ``?`` in `query`.

        Returns
        -------
        pandas.DataFrame

        Raises
        ------
        TriasaError
            If the query is invalid or would write, or the database cannot be opened.
        """
        return convert_to_dataframe(self.arrow(query, parameters))

    def build_table_query(self, name: str) -> str:
        """Build the query that reads a whole table or view, for `arrow` or `stream`.

        Parameters
        ----------
        name : str
            The name of the table or view, in any letter case.

        Returns
        -------
        str

        Raises
        ------
        TriasaError
            If no table or view has that name.
        """
        with self.reading() as connection:
            return queries.build_table_query(connection, name)

    def table(self, name: str) -> pd.DataFrame:
        """Read a whole table or view.

        Parameters
        ----------
        name : str
            Its name, such as ``"hoa"`` or ``"residues"``, in any letter case.

        Returns
        -------
        pandas.DataFrame

        Raises
        ------
        TriasaError
            If no table or view has that name. The message lists those that exist.
        """
        with self.reading():
            return self.sql(self.build_table_query(name))

    def hoa(self, *contexts: str) -> pd.DataFrame:
        """Look up the highest observed area of tripeptide contexts.

        Parameters
        ----------
        *contexts : str
            Contexts such as ``"QSG"`` or ``"Gln-Ser-Gly"``. A ``.`` is an absent neighbour.

        Returns
        -------
        pandas.DataFrame
            One row per context, in the given order: its count `n`, its maximum `hoa` (Å²), its reference
            `max_asa` (Å²) with its `source`, and the residue that has the maximum.

        Raises
        ------
        TriasaError
            If a context is invalid.
        """
        return self.sql(queries.build_context_query([normalise_context(text) for text in contexts]))

    def status(self) -> dict[str, int]:
        """Count the entries, residues, observations and contexts.

        Returns
        -------
        dict of str to int
            The rows of ``triasa status``. `reference_observed` is the number of the 8,820 contexts whose
            reference is an observed maximum.
        """
        with self.reading() as connection:
            return queries.get_status(connection)

    def settings(self, **changes: object) -> dict[str, Any]:
        """Read the settings, after making any changes. No change needs a reload.

        Parameters
        ----------
        **changes
            New values for `min_count`, `max_resolution` (Å), `count_unknown`, `fallback` or `floor`.

        Returns
        -------
        dict
            Every setting by name.

        Raises
        ------
        TriasaError
            If a name or value is invalid, or there is a change and the database is read-only.
        """
        if values := dict(parse_setting(key, value) for key, value in changes.items()):
            with self._open_writer("settings") as writer:
                writer.change_settings(values)
        with self.reading() as connection:
            return queries.fetch_one_row(connection, "FROM settings")

    def check(self, *, repair: bool = False) -> list[str]:
        """Compare the stored maxima and counts with the residues, which plain SQL may have changed.

        Parameters
        ----------
        repair : bool
            If they differ, recompute the maxima, and delete entries without residues and the reverse.

        Returns
        -------
        list of str
            The differences found, before any repair. Empty if there are none.
        """
        with self._open_current_format() as database, database.reading() as connection:
            problems = find_inconsistencies(connection)
        if problems and repair:
            with self._open_writer("repair") as writer:
                writer.repair_tables()
        return problems

    def remove(self, entries: str | Iterable[str]) -> MaximaChangeCounts:
        """Remove entries, and lower the maxima that they held.

        Parameters
        ----------
        entries : str or iterable of str
            Entry ids. A PDB id may be in either letter case, or in its extended form.

        Returns
        -------
        MaximaChangeCounts
            Its `lowered` is the number of maxima that decreased.

        Raises
        ------
        TriasaError
            If an id is not in the database. The other entries are removed first.
        """
        requested_ids = as_list(entries)
        with self._open_writer("remove") as writer:
            stored_ids = writer.find_stored_ids([*requested_ids, *map(normalise_entry_id, requested_ids)])
            if stored_ids:
                writer.remove_entries(sorted(stored_ids))
            change_counts = writer.count_maxima_changes()
        missing_ids = [name for name in requested_ids if not {name, normalise_entry_id(name)} & stored_ids]
        if missing_ids:
            suffix = f"; the other {len(stored_ids):,} were removed" if stored_ids else ""
            raise InputError(f"{self.path}: no entry is named {', '.join(missing_ids)}{suffix}")
        return change_counts

    def release(self, version: str, folder: PathLike, *, allow_unknown: bool = False) -> dict[str, int]:
        """Write the reference as a release, which `triasa.Reference` and ``--reference`` can read.

        Parameters
        ----------
        version : str
            The release's version, such as ``"2027.1"``.
        folder : str or path
            A new or empty directory.
        allow_unknown : bool
            Write the release even if entries of unknown method or resolution count.

        Returns
        -------
        dict of str to int
            The counts in the release's manifest.

        Raises
        ------
        TriasaError
            If the directory is not empty, `check` finds a difference, or there is no observation.
        """
        from triasa.releases.creation import create_release

        with self._open_current_format() as database, database.reading() as connection:
            return create_release(connection, version, Path(folder), allow_unknown)

    def report(
        self,
        output: PathLike,
        *,
        figures: PathLike | None = None,
        figure_format: Literal["svg", "png", "pdf"] = "svg",
    ) -> None:
        """Write the database's statistics as one self-contained HTML page.

        Parameters
        ----------
        output : str or path
            The page, ending in ``.html``.
        figures : str or path, optional
            A directory that gets each figure as a file.
        figure_format : {"svg", "png", "pdf"}
            The format of those files.

        Raises
        ------
        TriasaError
            If an output cannot be written.
        """
        from triasa.database.shared_scan import precompute_views
        from triasa.report.page import write_report

        with (
            self._open_current_format() as database,
            database.reading() as connection,
            precompute_views(connection),
        ):
            figure_directory = None if figures is None else Path(figures)
            write_report(connection, self.path, Path(output), figure_directory, figure_format)

    def ingest(
        self,
        paths: PathLike | Iterable[PathLike] = (),
        *,
        metadata: PathLike | Iterable[PathLike] | None = None,
        replace: bool = False,
        assembly: str | int | None = None,
        shield: str | Iterable[str] | None = None,
        radii: str = "dssp",
        probe_radius: float = PROBE_RADIUS,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: ProgressCallback = ignore_progress,
        on_compile: Callable[[], None] | None = None,
    ) -> IngestSummary:
        """Load structures, DSSP files and residue tables, and update the maxima. It creates a missing file.

        Parameters
        ----------
        paths : str, path or iterable of them
            Files, directories, and tar or zip archives.
        metadata : str, path or iterable of them, optional
            Tables of methods and resolutions, or wwPDB indexes. They override the files' headers.
        replace : bool
            Let a file with different content replace a stored entry of the same id.
        assembly : str or int, optional
            Measure this biological assembly. Its symmetry copies are stored, but are not observations.
        shield : str or iterable of str, optional
            What else covers the protein: ``"nucleic"``, ``"ligands"`` or both.
        radii : {"dssp", "naccess", "protor"}
            The atomic radii.
        probe_radius : float
            The solvent's radius, in Å. An entry gives observations only with the default `shield`, `radii`
            and `probe_radius`.
        jobs : int, optional
            The number of worker processes. The default is one per core.
        scheduler : str, optional
            The address of a Dask cluster to measure on.
        progress : callable
            Called with the number of files done and the total, which is None while it is unknown.
        on_compile : callable, optional
            Called once if the kernels have to be compiled first.

        Returns
        -------
        IngestSummary
            The counts of the load. A bad file does not raise: it is listed in `failed`, and the rest load.

        Raises
        ------
        TriasaError
            If an option or a metadata table is invalid, or the database is read-only or locked.
        """
        from triasa.ingestion.run import ingest_files
        from triasa.measurement.options import MeasurementOptions

        self._check_writable()
        options = MeasurementOptions.parse_arguments(assembly, shield, radii, probe_radius)
        metadata_paths = [Path(path) for path in as_list(metadata)]
        return ingest_files(
            self.path, as_list(paths), metadata_paths, replace, jobs, scheduler, progress, on_compile, options
        )
