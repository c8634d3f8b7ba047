"""`connect`, and what a database does while its file does not exist."""

import contextlib
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, override

import pyarrow as pa

from triasa.api.database import Database
from triasa.core import resources
from triasa.core.arguments import PathLike
from triasa.database.connection import Connection, MissingRelationError
from triasa.database.creation import create_database, get_cache_path
from triasa.database.queries import UnknownTableError
from triasa.database.writer import Writer
from triasa.files.atomic import write_file_atomically

DEFAULT_PATH = Path("triasa.duckdb")


class DeferredDatabase(Database):
    """A database that the first `ingest` or change of settings creates. Reading never creates it."""

    @override
    @contextmanager
    def _open_writer(self, action: str) -> Iterator[Writer]:
        if action == "settings" and not self.read_only and not self.path.exists():
            create_database(self.path, exist_ok=True)
        with super()._open_writer(action) as writer:
            yield writer

    @override
    def status(self) -> dict[str, int]:
        if self.path.exists():
            return super().status()
        with _create_temporary_database() as database:
            return database.status()

    @override
    def settings(self, **changes: object) -> dict[str, Any]:
        if changes or self.path.exists():
            return super().settings(**changes)
        with _create_temporary_database() as database:
            return database.settings()


class DefaultDatabase(DeferredDatabase):
    """triasa.duckdb. While it is missing, queries go to the bundled release, or else to the bundled sample.

    `on_message` gets a line that says which of the two answered. Without it, only the sample is announced,
    by a warning.
    """

    def __init__(self, *, read_only: bool = False, on_message: Callable[[str], None] | None = None) -> None:
        super().__init__(DEFAULT_PATH, read_only=read_only)
        self._on_message = on_message

    @override
    def _open_for_reading(self) -> Connection:
        if self.path.exists():
            return super()._open_for_reading()
        from triasa.releases.creation import open_release

        return open_release(resources.BUNDLED_RELEASE)

    @override
    @contextmanager
    def stream(self, query: str, parameters: Sequence[Any] = ()) -> Iterator[pa.RecordBatchReader]:
        with ExitStack() as stack:
            try:
                reader = stack.enter_context(super().stream(query, parameters))
                if not self.path.exists():
                    self._announce_release()
            except MissingRelationError:
                if self.path.exists():
                    raise
                sample = _open_sample_database()
                self._announce_sample(sample)
                reader = stack.enter_context(sample.stream(query, parameters))
            yield reader

    @override
    def build_table_query(self, name: str) -> str:
        try:
            return super().build_table_query(name)
        except UnknownTableError:
            if self.path.exists():
                raise
            return _open_sample_database().build_table_query(name)

    def _announce_release(self) -> None:
        if self._on_message:
            from triasa.reference.release import Release

            version = Release(resources.BUNDLED_RELEASE).version
            self._on_message(f"No {self.path} here: answering from the bundled release, hoa {version}.")

    def _announce_sample(self, sample: Database) -> None:
        entry_count = len(sample.arrow("SELECT entry_id FROM entries"))
        message = (
            f"No {self.path} here: answering from the bundled sample of {entry_count:,} PDB entries. "
            "`triasa ingest` loads your own files."
        )
        if self._on_message:
            self._on_message(message)
        else:
            warnings.warn(message, skip_file_prefixes=(str(Path(__file__).parent), contextlib.__file__[:-3]))


@contextmanager
def _create_temporary_database() -> Iterator[Database]:
    with tempfile.TemporaryDirectory() as directory:
        create_database(path := Path(directory, "empty.duckdb"))
        yield Database(path)


def _open_sample_database() -> Database:
    """The bundled sample, which the first call loads into the user's cache directory."""
    input_paths = [resources.DATA / "demo" / f"{name}.parquet" for name in ("older", "newer", "entries")]
    older_path, newer_path, metadata_path = input_paths
    path = get_cache_path("sample", input_paths)
    if not path.exists():
        with write_file_atomically(path) as temporary_path:
            Database(temporary_path).ingest(older_path, metadata=metadata_path, jobs=1)
            Database(temporary_path).ingest(newer_path, jobs=1)
    return Database(path, read_only=True)


def connect(path: PathLike = "triasa.duckdb", *, read_only: bool = False) -> Database:
    """Open a database. The first `ingest` or change of settings creates a missing file; reading never does.

    While ``triasa.duckdb`` is missing, queries are answered as the commands answer them: from the bundled
    release if it has the tables (`hoa`, `reference`, `entries`, `settings`), and otherwise, with a warning,
    from a bundled sample of PDB entries. A query on any other missing file is an error.

    Parameters
    ----------
    path : str or path
        The DuckDB file.
    read_only : bool
        Never change the file. A file from an older triasa is then read as it is, without the newer views.

    Returns
    -------
    Database

    Raises
    ------
    TriasaError
        If the file is not a triasa database, is from a newer triasa, or is locked by a writer.
    """
    if Path(path) == DEFAULT_PATH and not DEFAULT_PATH.exists():
        return DefaultDatabase(read_only=read_only)
    database = DeferredDatabase(path, read_only=read_only)
    if read_only or database.path.exists():
        with database.reading():  # checks the format
            pass
    return database
