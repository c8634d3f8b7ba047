"""The counting rules of schema/, applied to exported tables outside a database."""

from typing import TYPE_CHECKING

import pyarrow as pa

from triasa.core import resources
from triasa.core.contexts import SYMBOLS

if TYPE_CHECKING:
    import duckdb

_RULE_SCRIPTS = ("00_rejection.sql", "01_classify_entries.sql", "11_classify_residues.sql")

# The value of each column in a table that lacks it. An export of format 0001 has no symmetry_copy.
_ENTRY_DEFAULTS = {"precomputed": True, "standard_options": True}
_RESIDUE_DEFAULTS = {"neighbours_complete": True, "symmetry_copy": False}


def _connect_with_rules(table: pa.Table, defaults: dict[str, bool]) -> duckdb.DuckDBPyConnection:
    """An in-memory database with the rule macros, and `table` as the view input_rows."""
    import duckdb

    connection = duckdb.connect()
    connection.execute(f"CREATE TYPE symbol AS ENUM {tuple(sorted(SYMBOLS))}")
    for name in _RULE_SCRIPTS:
        connection.execute((resources.SCHEMA / name).read_text(encoding="utf-8"))
    for name, value in defaults.items():
        if name not in table.column_names:
            table = table.append_column(name, pa.repeat(value, len(table)))
    connection.register("input_rows", table.append_column("row_index", pa.arange(0, len(table))))
    return connection


def find_entry_rejections(entries: pa.Table, max_resolution: float, count_unknown: str) -> dict[str, str]:
    """The rejection reason of each entry that does not count, by entry_id, as in the view entry_quality."""
    query = "SELECT entry_id, reason FROM classify_entries('input_rows', ?, ?) WHERE reason IS NOT NULL"
    with _connect_with_rules(entries, _ENTRY_DEFAULTS) as connection:
        return dict(connection.execute(query, [max_resolution, count_unknown]).fetchall())


def find_residue_rejections(residues: pa.Table) -> pa.ChunkedArray:
    """The rejection reason of each row, or null, as in the view rejections if every entry counted.

    `residues` needs the columns aa, prev_aa, next_aa, asa, beside_break and complete.
    """
    query = """
        WITH screened AS (
            SELECT
                * REPLACE (aa::symbol AS aa, prev_aa::symbol AS prev_aa, next_aa::symbol AS next_aa),
                NULL::rejection AS entry_reason
            FROM input_rows
        )
        SELECT reason::VARCHAR AS reason FROM classify_residues('screened') ORDER BY row_index
    """
    with _connect_with_rules(residues, _RESIDUE_DEFAULTS) as connection:
        return connection.sql(query).to_arrow_table()["reason"]
