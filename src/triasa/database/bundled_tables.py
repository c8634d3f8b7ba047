"""The tables that every database copies from the package's data files."""

import hashlib

from triasa.core import resources
from triasa.database.connection import Connection, begin_transaction

BUNDLED_FILES = {
    "bundled_reference": resources.BUNDLED_RELEASE / "reference.parquet",
    "tripeptide_areas": resources.DATA / "tripeptide_areas.csv",
}
_COLUMNS = {
    "bundled_reference": "context, n, max_asa, source",
    "tripeptide_areas": "context, q25, median, q99, side_chain_q99",
}


def compute_bundled_checksum() -> str:
    """The SHA-256 of the data files of the installed package."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in BUNDLED_FILES.values())).hexdigest()


def has_current_bundled_tables(connection: Connection) -> bool:
    return connection.sql("SELECT checksum FROM bundled_data").fetchall() == [(compute_bundled_checksum(),)]


def refresh_bundled_tables(connection: Connection) -> None:
    """Replace the rows of the bundled tables with those of the installed package."""
    with begin_transaction(connection):
        for table, path in BUNDLED_FILES.items():
            reader = "read_parquet" if path.suffix == ".parquet" else "read_csv"
            connection.execute(f"DELETE FROM {table}")
            connection.execute(f"INSERT INTO {table} SELECT {_COLUMNS[table]} FROM {reader}(?)", [str(path)])
        connection.execute("DELETE FROM bundled_data")
        connection.execute("INSERT INTO bundled_data VALUES (?)", [compute_bundled_checksum()])
