"""A commit that is cut off in the write-ahead log must not be replayed in part."""

from pathlib import Path

import duckdb

import triasa

ROW_COUNT = 300_000  # DuckDB writes this many rows directly to the file, and logs only their block numbers


def test_truncated_log_gives_all_entries_or_none(db, write_file):
    with duckdb.connect(db.path) as connection:  # it delays the checkpoint, so the log is still there
        query = (
            f"SELECT 'e' || range // 200 AS entry_id, 'A' AS aa, range % 99 AS asa FROM range({ROW_COUNT})"
        )
        connection.sql(query).write_parquet("rows.parquet")
        db.ingest("rows.parquet", jobs=1)
        file_bytes, log_bytes = db.path.read_bytes(), Path(f"{db.path}.wal").read_bytes()

    row_counts = []
    for length in (
        *(len(log_bytes) * eighths // 8 for eighths in range(1, 8)),
        len(log_bytes) - 1,
        len(log_bytes),
    ):
        write_file("copy.duckdb.wal", log_bytes[:length])
        with duckdb.connect(write_file("copy.duckdb", file_bytes), read_only=True) as connection:
            query = (
                "SELECT (SELECT count(*) FROM residues), (SELECT coalesce(sum(n_residues), 0) FROM entries)"
            )
            row_counts += connection.sql(query).fetchall()

    assert row_counts == [(0, 0)] * 8 + [(ROW_COUNT, ROW_COUNT)]
    assert triasa.connect("copy.duckdb").check() == []
