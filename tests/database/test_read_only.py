"""Queries cannot write, and triasa leaves the user's own DuckDB connection as it was."""

from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

import triasa
from support.dssp_text import make_dssp_text
from triasa.database import queries

WRITING_STATEMENTS = [
    "DELETE FROM settings",
    "WITH t AS (SELECT 1) DELETE FROM settings",
    "EXPLAIN ANALYZE DELETE FROM settings",
    "EXPLAIN ANALYZE WITH t AS (SELECT 1) DELETE FROM settings",
    "EXPLAIN (ANALYZE) WITH t AS (SELECT 1) UPDATE settings SET floor = 0",
    "WITH t AS (DELETE FROM settings RETURNING *) FROM t",
    "COPY settings TO 'settings.csv'",
    "SET threads = 1",
]


def test_read_only_database_refuses_changes(db):
    database = triasa.connect(db.path, read_only=True)
    for change in (lambda: database.settings(floor=0), lambda: database.remove("1abc"), database.ingest):
        with pytest.raises(triasa.TriasaError, match="read-only"):
            change()


@pytest.mark.parametrize("read_only", [True, False])
def test_query_cannot_write_beside_user_connection(db, tmp_path, read_only):
    with duckdb.connect(db.path, read_only=read_only), db.reading():
        original_settings = db.settings()
        for statement in WRITING_STATEMENTS:
            with pytest.raises(triasa.TriasaError, match="read-only"):
                db.sql(statement)
        assert db.settings() == original_settings
    assert [path.name for path in tmp_path.iterdir()] == ["triasa.duckdb"]


def test_transaction_blocks_write_that_statement_check_misses(db, monkeypatch):
    monkeypatch.setattr(queries, "_check_read_only", lambda connection, query: None)
    with duckdb.connect(db.path) as connection:
        with pytest.raises(triasa.TriasaError, match="read-only"):
            db.sql("EXPLAIN ANALYZE WITH t AS (SELECT 1) DELETE FROM settings")
        assert len(connection.table("settings")) == 1


def test_reading_statements_run_also_after_failed_query(db):
    statements = [
        "(WITH t AS (SELECT 1) FROM t);",
        "EXPLAIN ANALYZE WITH t AS (SELECT 1) FROM t",
        "-- delete\nWITH t AS (SELECT 'é; DELETE' AS copy) SELECT count(copy) FROM t",
        "DESCRIBE settings",
        "PIVOT settings ON fallback USING count(*)",
    ]
    with db.reading():
        with pytest.raises(triasa.TriasaError, match="simulated"):
            db.sql("SELECT error('simulated') FROM settings")
        for statement in statements:
            assert len(db.sql(statement)), statement


def test_query_from_standard_input_is_decoded_as_utf_8(db, run_cli):
    query = "-- in Å²\r\nSELECT 'é' AS letter;\r\n"

    assert run_cli("sql", "-", input=query.encode("utf-8-sig")).rows == [{"letter": "é"}]
    for encoding in ("utf-16", "cp1252"):
        assert "not UTF-8" in run_cli("sql", "-", input=query.encode(encoding), status=1).stderr


def test_settings_of_user_connection_are_unchanged(db, write_file):
    with duckdb.connect(db.path) as connection:
        connection.execute("SET memory_limit = '3GB'")
        original_settings = connection.sql("SELECT name, value FROM duckdb_settings()").fetchall()

        db.ingest(write_file("1abc.dssp", make_dssp_text(("AGA", [1, 40, 1]))))
        assert not db.sql("SELECT current_setting('autoinstall_known_extensions') AS value").value[0]

        assert connection.sql("SELECT name, value FROM duckdb_settings()").fetchall() == original_settings


def test_threads_share_database(db):
    with ThreadPoolExecutor(4) as pool:
        counts = pool.map(lambda n: db.sql("SELECT count(*) + ? AS n FROM amino_acids", [n]).n[0], range(16))
    assert list(counts) == list(range(21, 37))
