"""Opening a database file: format check and upgrade.

SQLAlchemy and Alembic take longer to import than most commands take to run, so only a migration imports them.
"""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from triasa.core.errors import DatabaseError
from triasa.database.bundled_tables import has_current_bundled_tables, refresh_bundled_tables
from triasa.database.connection import Connection, connect_duckdb, translate_database_errors
from triasa.database.revisions import VERSION_TABLE, list_revisions
from triasa.files.outputs import is_duckdb_file


def check_database_exists(path: Path) -> None:
    if not path.exists():
        raise DatabaseError(f"{path}: no such database; `triasa ingest` creates one")


def open_database(path: Path, read_only: bool, *, upgrade: bool = True) -> Connection:
    """Connect to a triasa database. With `upgrade`, older formats and bundled data are updated first."""
    check_database_exists(path)
    # DuckDB would download an extension to attach a SQLite file. The header is read only when the suffix
    # is unusual, because closing the file releases every POSIX lock that this process holds on it.
    if path.suffix != ".duckdb" and not is_duckdb_file(path):
        raise DatabaseError(f"{path}: not a triasa database")
    connection = connect_duckdb(path, read_only=True)
    try:
        with translate_database_errors(path):
            needs_migration = not has_current_format(connection, path)
            needs_update = upgrade and (needs_migration or not has_current_bundled_tables(connection))
    except BaseException:
        connection.close()
        raise
    if read_only and not needs_update:
        return connection
    connection.close()
    if needs_update and needs_migration:
        from triasa.database.migration import migrate_database

        migrate_database(path)
    elif needs_update:
        with translate_database_errors(path), connect_duckdb(path) as connection:
            refresh_bundled_tables(connection)
    return connect_duckdb(path, read_only)


def has_current_format(connection: Connection, path: Path) -> bool:
    """Whether the file has the latest revision. Raises DatabaseError for a foreign or newer file."""
    try:
        rows = connection.sql(f"SELECT version_num FROM {VERSION_TABLE}").fetchall()
    except duckdb.CatalogException, duckdb.BinderException:
        rows = []
    if len(rows) != 1:
        raise DatabaseError(f"{path}: a DuckDB file, but not a triasa database")
    [(revision,)], revisions = rows, list_revisions()
    if revision not in revisions:
        raise DatabaseError(
            f"{path}: written by a newer triasa (format {revision}); upgrade triasa to open it"
        )
    return bool(revision == revisions[-1])


@contextmanager
def copy_database_temporarily(path: Path) -> Iterator[Path]:
    """A copy that can be upgraded in place of a file that must not change."""
    with tempfile.TemporaryDirectory() as directory:
        copy_path = Path(directory, path.name)
        for suffix in ("", ".wal"):
            if Path(f"{path}{suffix}").exists():
                shutil.copyfile(f"{path}{suffix}", f"{copy_path}{suffix}")
        yield copy_path
