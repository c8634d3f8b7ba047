"""Selecting the database that a command works on."""

from pathlib import Path
from typing import TYPE_CHECKING

from triasa.cli.messages import print_message
from triasa.cli.options import DEFAULT_DATABASE

if TYPE_CHECKING:
    from triasa.api.database import Database


def get_database(path: Path | None) -> Database:
    """The database at `path`, or the default one. Only `ingest` creates a missing file."""
    from triasa.api.database import Database

    return Database(path or DEFAULT_DATABASE)


def get_database_or_bundled_data(path: Path | None) -> Database:
    """As `get_database`, but the bundled release and sample answer while the default database is missing."""
    from triasa.api.connection import DefaultDatabase

    return get_database(path) if path else DefaultDatabase(on_message=print_message)
