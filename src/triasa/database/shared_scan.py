"""Computing the analysis views together, in one scan of the residues instead of one each."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import duckdb

from triasa.database.connection import Connection

# These CTEs shadow the views of the same names. DuckDB streams a materialised CTE to the readers that filter
# and aggregate it, but stores all of its rows for a reader that joins it.
_SHARED_CTES = """
    annotated_residues AS MATERIALIZED (FROM main.annotated_residues),
    classified_residues AS NOT MATERIALIZED (FROM annotated_residues),
    observations AS NOT MATERIALIZED (FROM annotated_residues WHERE reason IS NULL),
    chain_burial AS MATERIALIZED (FROM main.chain_burial)
"""
PRECOMPUTED_VIEWS = (
    "esa_comparison",
    "context_histogram",
    "witness_structure",
    "burial_by_length",
    "burial_by_class",
    "rejection_counts",
    "hoa_margins",
    "hoa_growth",
    "hoa_halves",
)


def read_view_queries(connection: Connection) -> dict[str, str]:
    """The defining query of each view, by name."""
    definitions = connection.sql(
        "SELECT view_name, sql FROM duckdb_views() WHERE database_name = current_database()"
    ).fetchall()
    return {name: sql.partition(" AS ")[2].rstrip().removesuffix(";") for name, sql in definitions}


def build_shared_scan_query(connection: Connection) -> str:
    """A query for one row, which has the rows of each of PRECOMPUTED_VIEWS as a list."""
    queries = read_view_queries(connection)
    row_lists = ", ".join(
        f"(SELECT list(view_row ORDER BY row_index) FROM (SELECT view_row, row_number() OVER () AS row_index "
        f"FROM ({queries[name]}) AS view_row)) AS {name}"
        for name in PRECOMPUTED_VIEWS
    )
    # Without an unfiltered reader, DuckDB adds the readers' filters to the scan and classifies rows twice.
    return f"WITH {_SHARED_CTES} SELECT {row_lists}, (SELECT count(*) FROM annotated_residues) AS row_count"


@contextmanager
def precompute_views(connection: Connection) -> Iterator[None]:
    """Shadow each of PRECOMPUTED_VIEWS with a temporary table of its rows, on this connection only."""
    try:
        connection.execute(f"CREATE TEMP TABLE view_rows AS {build_shared_scan_query(connection)}")
        for name in PRECOMPUTED_VIEWS:
            connection.execute(
                f"CREATE TEMP TABLE {name} AS SELECT unnest({name}, max_depth := 2) FROM view_rows"
            )
        yield
    finally:
        with suppress(duckdb.Error):  # a fatal error has invalidated the instance
            for name in ("view_rows", *PRECOMPUTED_VIEWS):
                connection.execute(f"DROP TABLE IF EXISTS temp.{name}")
