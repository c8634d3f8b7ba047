"""The writer. Each method is one transaction that leaves entries complete and the maxima current."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from triasa.core.contexts import SYMBOLS
from triasa.core.records import SS_STATES, X_RAY
from triasa.core.version import __version__
from triasa.database.connection import (
    Connection,
    begin_transaction,
    fetch_scalar,
    limit_memory,
    translate_database_errors,
)
from triasa.database.maxima import Maxima

# The metadata (m) overrides the entry (e). wwPDB's index also calls neutron and electron diffraction
# "diffraction", so for that value the header is more specific. Only a table has no program of its own.
_METADATA_OVERRIDES = f"""
    CASE
        WHEN m.method IS DISTINCT FROM 'DIFFRACTION' THEN coalesce(m.method, e.method)
        WHEN regexp_matches(e.method, 'DIFFRACTION|CRYSTALLOGRAPHY') THEN e.method
        ELSE '{X_RAY}'
    END AS method,
    coalesce(m.resolution, e.resolution) AS resolution,
    coalesce(m.r_factor, e.r_factor) AS r_factor,
    coalesce(m.deposited, e.deposited) AS deposited,
    coalesce(if(e.format = 'table', m.program, NULL), e.program) AS program,
    coalesce(if(e.format = 'table', m.precomputed, NULL), e.precomputed) AS precomputed,
    coalesce(if(e.format = 'table', m.standard_options, NULL), e.standard_options) AS standard_options
"""
# The rows arrive with integer codes in these columns.
_DECODED_COLUMNS = ", ".join(
    f"({values}::{enum_type}[])[{column}::BIGINT + 1] AS {column}"
    for column, enum_type, values in (
        *((name, "symbol", list(SYMBOLS)) for name in ("aa", "prev_aa", "next_aa")),
        ("ss", "secondary_structure", list(SS_STATES)),
        ("entry_reason", "rejection", "enum_range(NULL::rejection)"),
    )
)


class MaximaChangeCounts(NamedTuple):
    """How many maxima a load changed.

    Attributes
    ----------
    new : int
        Contexts that had no observation before.
    raised : int
        Contexts whose highest observed area increased.
    lowered : int
        Contexts whose highest observed area decreased, or that have no observation left.
    """

    new: int = 0
    raised: int = 0
    lowered: int = 0


def _append_entry_reasons(rows: pa.Table, reason_codes: Mapping[str, int]) -> pa.Table:
    """`rows` with the column entry_reason, looked up once per entry: a join would hash every row's id."""
    entry_ids = rows["entry_id"].combine_chunks()
    codes = pa.array(
        [reason_codes.get(entry_id) for entry_id in entry_ids.dictionary.to_pylist()], pa.uint8()
    )
    return rows.append_column("entry_reason", codes.take(entry_ids.indices))


class Writer:
    """Makes the changes of one load, which gets a row in the table loads with its first transaction."""

    def __init__(self, connection: Connection, action: str) -> None:
        self._connection = connection
        self._execute = connection.execute
        self._action = action
        self._is_load_recorded = False
        self.load_id: int = fetch_scalar(connection, "SELECT coalesce(max(load_id), 0) + 1 FROM loads")
        self._maxima = Maxima(connection, self.load_id)

    def _register_table(self, name: str, table: pa.Table) -> None:
        self._execute("SELECT 1").fetchall()  # `register` fails while the previous result is unread
        self._connection.register(name, table)

    def _register_rows(self, name: str, rows: Sequence[Mapping[str, Any]], *, like: str) -> None:
        schema = self._connection.sql(f"FROM {like} LIMIT 0").to_arrow_table().schema
        self._register_table(name, pa.Table.from_pylist(rows, schema))

    def _register_entry_ids(self, name: str, entry_ids: Sequence[str]) -> None:
        self._register_table(name, pa.table({"entry_id": pa.array(entry_ids, pa.string())}))

    @contextmanager
    def _begin_transaction(self) -> Iterator[None]:
        with begin_transaction(self._connection):
            if not self._is_load_recorded:
                started_at = datetime.now(UTC).replace(tzinfo=None)
                row = self.load_id, self._action, started_at.isoformat(), __version__
                self._execute(f"INSERT INTO loads VALUES {row}")
                self._maxima.request_rebuild_if_stale()
            yield
            self._maxima.write_tables()
        self._is_load_recorded = True

    def commit_entries(
        self,
        removed_ids: Sequence[str],
        entries: Sequence[Mapping[str, Any]],
        residue_tables: Sequence[pa.Table],
        files: Sequence[Mapping[str, Any]],
    ) -> Counter[str]:
        """Remove entries, insert others, and record the `files` read. Returns rejection counts by reason."""
        rejection_counts: Counter[str] = Counter()
        with self._begin_transaction():
            if removed_ids:
                self._delete_entries(removed_ids)
            if entries:
                rejection_counts = self._insert_entries(entries, residue_tables)
            self._register_rows("new_files", files, like="files")
            self._execute("""
                DELETE FROM files USING (SELECT DISTINCT file, stamp FROM new_files) AS new
                WHERE files.file = new.file AND files.stamp != new.stamp;
                DELETE FROM files USING new_files AS new
                WHERE files.file = new.file AND files.member = new.member;
                INSERT INTO files FROM new_files;
            """)
        return rejection_counts

    def _delete_entries(self, entry_ids: Sequence[str]) -> None:
        self._register_entry_ids("removed_ids", entry_ids)
        self._maxima.remove_entries("removed_ids")
        for table in ("residues", "entries"):
            self._execute(f"DELETE FROM {table} WHERE entry_id IN (FROM removed_ids)")

    def _insert_entries(
        self, entries: Sequence[Mapping[str, Any]], residue_tables: Sequence[pa.Table]
    ) -> Counter[str]:
        self._register_rows("new_entries", entries, like="entries")
        rejected_entries = self._execute(f"""
            INSERT INTO entries SELECT e.* REPLACE ({_METADATA_OVERRIDES})
            FROM new_entries AS e LEFT JOIN metadata AS m USING (entry_id) ORDER BY entry_id;

            SELECT entry_id, enum_code(reason::rejection) FROM entry_quality
            WHERE reason IS NOT NULL AND entry_id IN (SELECT entry_id FROM new_entries);
        """).fetchall()
        reason_codes = dict(rejected_entries)
        tables = [_append_entry_reasons(table, reason_codes) for table in residue_tables]
        self._register_table("encoded_residues", pa.concat_tables(tables))
        self._execute(f"""
            CREATE OR REPLACE TEMP VIEW new_residues AS
            SELECT * REPLACE ({_DECODED_COLUMNS}) FROM encoded_residues;
            INSERT INTO residues BY NAME SELECT * EXCLUDE (entry_reason) FROM new_residues;
        """)
        rejection_counts = self._maxima.add_residues("new_residues")
        self._connection.unregister("encoded_residues")  # releases the Arrow buffers
        return rejection_counts

    def remove_entries(self, entry_ids: Sequence[str]) -> None:
        with self._begin_transaction():
            self._delete_entries(entry_ids)

    def update_sources(self, sources_by_entry_id: Mapping[str, str]) -> None:
        """Record the new paths of entries whose files were moved or renamed."""
        rows = [{"entry_id": entry_id, "source": source} for entry_id, source in sources_by_entry_id.items()]
        self._register_rows("new_sources", rows, like="entries")
        with self._begin_transaction():
            self._execute("""
                UPDATE entries SET source = new.source FROM new_sources AS new
                WHERE entries.entry_id = new.entry_id
            """)

    def find_stored_ids(self, entry_ids: Sequence[str]) -> set[str]:
        """Those of `entry_ids` that are in the database."""
        self._register_entry_ids("requested_ids", entry_ids)
        rows = self._execute(
            "SELECT entry_id FROM entries SEMI JOIN requested_ids USING (entry_id)"
        ).fetchall()
        return {entry_id for (entry_id,) in rows}

    def store_metadata(self, metadata: pa.Table) -> int:
        """Store `metadata`, and apply it to the stored entries. Returns how many of them changed."""
        self._register_table("new_metadata", metadata)
        merged_columns = ", ".join(
            f"coalesce(new.{column}, old.{column})" if column in metadata.column_names else f"old.{column}"
            for column in self._connection.table("metadata").columns
        )
        with self._begin_transaction():
            [(changed_count,)] = self._execute(f"""
                CREATE OR REPLACE TEMP TABLE changed_metadata AS
                FROM metadata WHERE false UNION ALL (
                    SELECT {merged_columns}
                    FROM new_metadata AS new LEFT JOIN metadata AS old USING (entry_id)
                    EXCEPT FROM metadata
                );
                DELETE FROM metadata WHERE entry_id IN (SELECT entry_id FROM changed_metadata);
                INSERT INTO metadata FROM changed_metadata ORDER BY entry_id;

                CREATE OR REPLACE TEMP TABLE updated_entries AS
                SELECT e.* REPLACE ({_METADATA_OVERRIDES})
                FROM entries AS e JOIN metadata AS m USING (entry_id) EXCEPT FROM entries;
                SELECT count(*) FROM updated_entries;
            """).fetchall()
            if changed_count:
                self._update_entries()
        return int(changed_count)

    def _update_entries(self) -> None:
        """Apply updated_entries, and update the maxima for the entries that start or stop counting."""
        self._execute("""
            CREATE OR REPLACE TEMP TABLE changed_quality AS
            SELECT entry_id, new.reason IS NULL AS is_counted
            FROM classify_entries(
                'updated_entries', (SELECT max_resolution FROM settings), (SELECT count_unknown FROM settings)
            ) AS new
            JOIN entry_quality AS old USING (entry_id)
            WHERE (new.reason IS NULL) != (old.reason IS NULL);

            CREATE OR REPLACE TEMP VIEW rejected_ids AS
            SELECT entry_id FROM changed_quality WHERE NOT is_counted;
        """)
        self._maxima.remove_entries("rejected_ids")
        self._execute("""
            DELETE FROM entries WHERE entry_id IN (SELECT entry_id FROM updated_entries);
            INSERT INTO entries FROM updated_entries;
            CREATE OR REPLACE TEMP VIEW accepted_residues AS
            FROM screened_residues WHERE entry_id IN (SELECT entry_id FROM changed_quality WHERE is_counted);
        """)
        self._maxima.add_residues("accepted_residues")

    def change_settings(self, values: Mapping[str, Any]) -> None:
        """Store `values`, whose names and types `parse_setting` has validated."""
        with self._begin_transaction():
            assignments = ", ".join(f"{name} = ?" for name in values)
            self._execute(f"UPDATE settings SET {assignments}", list(values.values()))
            self._maxima.request_rebuild_if_stale()

    def repair_tables(self) -> None:
        """Make entries and residues agree, then recompute the maxima."""
        with self._begin_transaction():
            self._execute("""
                DELETE FROM entries WHERE rowid NOT IN (SELECT max(rowid) FROM entries GROUP BY entry_id);
                CREATE OR REPLACE TEMP TABLE row_counts AS
                SELECT entry_id, count(*) AS row_count FROM residues GROUP BY entry_id;
                DELETE FROM residues WHERE entry_id NOT IN (SELECT entry_id FROM entries);
                DELETE FROM entries WHERE entry_id NOT IN (SELECT entry_id FROM row_counts);
                UPDATE entries SET n_residues = row_count FROM row_counts
                WHERE entries.entry_id = row_counts.entry_id AND n_residues != row_count;
            """)
            self._maxima.request_rebuild()

    def count_maxima_changes(self) -> MaximaChangeCounts:
        [counts] = self._execute(f"""
            SELECT
                count(*) FILTER (old_hoa IS NULL),
                count(*) FILTER (new_hoa > old_hoa),
                count(*) FILTER (new_hoa < old_hoa OR new_hoa IS NULL)
            FROM hoa_history WHERE load_id = {self.load_id}
        """).fetchall()
        return MaximaChangeCounts(*counts)


@contextmanager
def open_writer(path: Path, connection: Connection, action: str) -> Iterator[Writer]:
    """A writer on `connection`, which is closed when the block ends. `path` is for error messages."""
    with translate_database_errors(path), connection, limit_memory(connection):
        # Compress each row group while it is still in the CPU's cache.
        connection.execute("SET SESSION write_buffer_row_group_count = 1")
        yield Writer(connection, action)
