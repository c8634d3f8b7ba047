"""Writing a database's reference as a release, and opening a release for SQL queries."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from triasa.core.errors import DatabaseError, UsageError
from triasa.core.version import __version__
from triasa.database import queries
from triasa.database.connection import Connection, connect_duckdb
from triasa.database.consistency import find_inconsistencies
from triasa.files.atomic import write_directory_atomically
from triasa.files.outputs import RELEASE_MANIFEST
from triasa.formats.tables.writer import write_table
from triasa.reference.release import FORMAT_VERSION, Release, compute_checksum

_WITNESS_COLUMNS = "entry_id, chain, position, resnum, icode, ss, checked"
_TABLE_QUERIES = {
    "reference": f"""
        SELECT context, max_asa, source, reference.n, hoa, {_WITNESS_COLUMNS}
        FROM reference LEFT JOIN hoa USING (context) ORDER BY context
    """,
    "entries": """
        SELECT entry_id, method, resolution, r_factor, deposited, format, program, n_residues, checksum
        FROM entries JOIN entry_quality USING (entry_id) WHERE reason IS NULL ORDER BY entry_id
    """,
}
_FIELD_TYPES = {"string": "string", "double": "number", "bool": "boolean", "date32[day]": "date"}


def create_release(
    connection: Connection, version: str, directory: Path, allow_unknown: bool
) -> dict[str, int]:
    """Nothing in a release depends on when, where or in what order its entries were loaded."""
    if not re.fullmatch(r"[A-Za-z0-9][\w.+-]{0,63}", version, re.ASCII):
        raise UsageError(
            f"version must be up to 64 letters, digits and . + - _, as in 2027.1; got {version!r}"
        )
    with write_directory_atomically(directory) as staging_directory:
        status = queries.get_status(connection)
        _check_releasable(connection, status, allow_unknown)
        tables = {
            name: connection.sql(query).to_arrow_table().combine_chunks()
            for name, query in _TABLE_QUERIES.items()
        }
        counts = {
            "entries": status["entries_counted"],
            "entries_of_unknown_quality": status["entries_counted_of_unknown_quality"],
            "observations": status["observations"],
            "contexts": len(tables["reference"]),
            "contexts_observed": status["contexts_observed"],
            "contexts_above_min_count": status["contexts_above_min_count"],
        }
        programs = Counter(program or "not stated" for program in tables["entries"]["program"].to_pylist())
        manifest = {
            "profile": "data-package",
            "name": "triasa-hoa",
            "title": "Highest observed solvent-accessible area of each tripeptide context",
            "version": version,
            "format_version": FORMAT_VERSION,
            "created_by": f"triasa {__version__}",
            "settings": queries.fetch_one_row(connection, "FROM settings"),
            "counts": counts,
            "programs": dict(sorted(programs.items())),
            "resources": [
                _write_resource(table, staging_directory / f"{name}.{format}")
                for name, table in tables.items()
                for format in ("tsv", "parquet")
            ],
        }
        (staging_directory / RELEASE_MANIFEST).write_bytes(f"{json.dumps(manifest, indent=2)}\n".encode())
    return counts


def _check_releasable(connection: Connection, status: dict[str, int], allow_unknown: bool) -> None:
    if (unknown_count := status["entries_counted_of_unknown_quality"]) and not allow_unknown:
        raise DatabaseError(
            f"no release written: {unknown_count:,} entries of unknown method or resolution count; supply "
            "them with `triasa ingest --metadata`, run `triasa settings count_unknown none`, "
            "or give --allow-unknown"
        )
    if inconsistencies := find_inconsistencies(connection, is_exhaustive=False):
        raise DatabaseError(f"no release written: {inconsistencies[0]}; run `triasa check --repair`")
    if not status["observations"]:
        raise DatabaseError(
            "no release written: no residue counts as an observation; the view rejections gives the reasons"
        )


def _get_field_type(column: pa.ChunkedArray, format: str) -> str:
    # Frictionless reads Parquet through pandas, which converts an integer column with nulls to floats.
    integer_type = "number" if format == "parquet" and column.null_count else "integer"
    return _FIELD_TYPES.get(str(column.type), integer_type)


def _write_resource(table: pa.Table, path: Path) -> dict[str, Any]:
    write_table(table, path)
    data = path.read_bytes()
    format = path.suffix[1:]
    fields = [{"name": name, "type": _get_field_type(table[name], format)} for name in table.column_names]
    tsv_properties = {
        "bytes": len(data),  # Frictionless cannot verify the size of a Parquet file
        "mediatype": "text/tab-separated-values",
        "encoding": "utf-8",
        "dialect": {"delimiter": "\t"},
    }
    return {
        "name": f"{path.stem}-{format}",
        "path": path.name,
        "format": format,
        **(tsv_properties if format == "tsv" else {"mediatype": "application/vnd.apache.parquet"}),
        "hash": compute_checksum(data),
        "schema": {"fields": fields, "primaryKey": [fields[0]["name"]]},
    }


def read_release_table(release: Release, name: str) -> pa.Table:
    return pyarrow.parquet.ParquetFile(pa.BufferReader(release.read_file(f"{name}.parquet"))).read()


def open_release(directory: Path) -> Connection:
    """A database in memory with the release's hoa, reference, entries and settings."""
    release = Release(directory)
    connection = connect_duckdb(None)
    for name in _TABLE_QUERIES:
        connection.from_arrow(read_release_table(release, name)).create(name)
    connection.from_arrow(pa.Table.from_pylist([release.settings])).create("settings")
    connection.sql(f"""
        CREATE TABLE hoa AS
        SELECT context, context[1] AS prev_aa, context[2] AS aa, context[3] AS next_aa, n, hoa,
            {_WITNESS_COLUMNS}
        FROM reference WHERE n > 0;
        CREATE OR REPLACE TABLE reference AS SELECT context, n, max_asa, source FROM reference;
    """)
    return connection
