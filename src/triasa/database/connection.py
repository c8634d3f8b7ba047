"""DuckDB connections, their settings and their errors."""

import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import duckdb

from triasa.core.errors import DatabaseError

Connection = duckdb.DuckDBPyConnection

_STORAGE_VERSION = "v1.5.0"  # readable by DuckDB 1.5 and 2
_BASE_MEMORY_MIB, _MEMORY_MIB_PER_THREAD = 512, 192
_LOCK_MESSAGES = "Could not set lock|already open in|with a different configuration|file handle conflict"


class MissingRelationError(DatabaseError):
    """A query names a table or view that does not exist."""


@contextmanager
def translate_database_errors(subject: object) -> Iterator[None]:
    """Raise DuckDB's errors, raw or wrapped by SQLAlchemy, as a one-line DatabaseError about `subject`."""
    try:
        yield
    except Exception as error:
        chained_error: BaseException | None = error
        while chained_error:  # DuckDB replaces KeyboardInterrupt with a RuntimeError, or wraps it
            if isinstance(chained_error, KeyboardInterrupt) or str(chained_error) == "Query interrupted":
                raise KeyboardInterrupt from None
            chained_error = chained_error.__cause__ or chained_error.__context__
        cause = getattr(error, "orig", error)
        if not isinstance(cause, duckdb.Error):
            raise
        error_type = MissingRelationError if "Error: Table with name" in str(cause) else DatabaseError
        raise error_type(f"{subject}: {_summarise_message(str(cause))}") from None


def _summarise_message(message: str) -> str:
    if re.search(_LOCK_MESSAGES, message):
        process = re.search(r"PID \d+", message)
        return (
            f"locked by another {f'process ({process[0]})' if process else 'connection'}; "
            "wait for its load to finish or close its connection, then try again"
        )
    if "not a valid DuckDB database" in message:
        return "not a triasa database"
    return " ".join(message.partition("\n\nLINE ")[0].split("\n")[:2]).strip()


def connect_duckdb(path: Path | None, read_only: bool = False) -> Connection:
    """Connect to any DuckDB file, or to memory if `path` is None.

    All connections of a process to one file share one instance, and must have the same configuration. An
    existing file is opened with the default configuration, so that it works beside the user's own connection.
    """
    with translate_database_errors(path):
        if path is None:
            connection = duckdb.connect(config={"autoinstall_known_extensions": False})
        elif not path.exists():
            connection = duckdb.connect(
                path.absolute(), config={"storage_compatibility_version": _STORAGE_VERSION}
            )
        else:
            try:
                connection = duckdb.connect(path.absolute(), read_only)
            except duckdb.ConnectionException:  # this process has the file open for writing
                connection = duckdb.connect(path.absolute())
    connection.execute("""
        SET SESSION enable_progress_bar = false;
        SET SESSION python_enable_replacements = false;  -- a table name never resolves to a Python variable
        SET SESSION perfect_ht_threshold = 16;  -- groups by context without hashing; more slows small queries
    """)
    return connection


def fetch_scalar(connection: Connection, query: str) -> Any:
    """The first value of the first row of `query`."""
    return connection.sql(query).fetchall()[0][0]


@contextmanager
def override_global_setting(connection: Connection, name: str, value: object) -> Iterator[None]:
    """Change a setting of the DuckDB instance, which the user's own connections may share, and restore it."""
    original_value = fetch_scalar(connection, f"SELECT current_setting('{name}')")
    if original_value == value:
        yield
        return
    connection.execute(f"SET GLOBAL {name} = '{value}'")
    try:
        yield
    finally:
        with suppress(duckdb.Error):  # a fatal error has invalidated the instance
            connection.execute(f"SET GLOBAL {name} = '{original_value}'")


def limit_memory(connection: Connection) -> AbstractContextManager[None]:
    """Keep DuckDB from caching every block of a large load or scan, up to 80% of the machine's memory."""
    if fetch_scalar(connection, "FROM duckdb_connection_count()") > 1:  # the user's own limit applies
        return nullcontext()
    memory_mib = _BASE_MEMORY_MIB + _MEMORY_MIB_PER_THREAD * (os.process_cpu_count() or 1)
    return override_global_setting(connection, "memory_limit", f"{memory_mib} MiB")


@contextmanager
def begin_transaction(connection: Connection, *, read_only: bool = False) -> Iterator[None]:
    """Commit when the block ends, or roll back if it raises."""
    connection.execute("BEGIN TRANSACTION READ ONLY" if read_only else "BEGIN TRANSACTION")
    try:
        yield
    except BaseException:
        with suppress(duckdb.Error):  # a fatal error has invalidated the instance
            connection.rollback()
        raise
    connection.commit()
