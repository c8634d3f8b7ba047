"""The database connection of one load."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from triasa.core.errors import DatabaseError
from triasa.database.connection import Connection
from triasa.database.creation import create_database
from triasa.database.opening import open_database


class DatabaseSession:
    """Opens an existing database at once. A missing one is created only when the load needs a writer."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._connection = open_database(path, read_only=False) if path.exists() else None
        self.is_new_database = self._connection is None

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def get_or_create_connection(self) -> Connection:
        if self._connection is None:
            create_database(self._path, exist_ok=False)
            self._connection = open_database(self._path, read_only=False)
        return self._connection

    def select_rows(self, query: str, **key_columns: Sequence[str]) -> list[tuple[Any, ...]]:
        """Run `query`, which reads `key_columns` as the table `lookup_keys`."""
        if self._connection is None or not all(key_columns.values()):
            return []
        keys = pa.table({name: pa.array(values, pa.string()) for name, values in key_columns.items()})
        self._connection.register("lookup_keys", keys)
        return self._connection.sql(query).fetchall()

    @contextmanager
    def suspend_threads(self) -> Iterator[None]:
        """Close the connection temporarily, which stops DuckDB's threads and so allows a fork."""
        if self._connection is None:
            yield
            return
        query = "SELECT max(load_id) FROM loads"
        last_load_id = self._connection.sql(query).fetchall()
        self._connection.close()
        yield
        self._connection = open_database(self._path, read_only=False)
        if self._connection.sql(query).fetchall() != last_load_id:
            raise DatabaseError(f"{self._path}: another process wrote to it during this load; run it again")
