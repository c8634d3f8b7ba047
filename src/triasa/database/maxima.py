"""Incremental maintenance of the stored maxima.

The table top_observations holds, for each context, the highest observation of its few highest entries. Its
rows are always a prefix of the full ranking by (asa DESC, entry_id). So when a witness is removed, the next
row is the new witness, and the residues are scanned only when a context has no row left.
"""

from collections import Counter

from triasa.database.connection import Connection, fetch_scalar

TOP_ENTRY_COUNT = 5  # rows that top_observations keeps for a context
_CANDIDATE_COUNT = 8  # observations that a large batch offers for a context, apart from ties

_CONTEXT_COLUMNS = "prev_aa, aa, next_aa"
_SPLIT_CONTEXT = "context[1]::symbol AS prev_aa, context[2]::symbol AS aa, context[3]::symbol AS next_aa"

# The last stored row of each context. The table says nothing about observations that rank below it.
LAST_TOP_OBSERVATIONS = f"""
    SELECT
        {_CONTEXT_COLUMNS}, min(asa) AS last_asa, arg_max(entry_id, (-asa, entry_id)) AS last_entry_id,
        count(*) AS row_count
    FROM top_observations GROUP BY ALL
"""


class Maxima:
    """The maxima during one load. Each method runs in the caller's transaction, before `write_tables`."""

    def __init__(self, connection: Connection, load_id: int) -> None:
        self._connection = connection
        self._execute = connection.execute
        self._load_id = load_id
        self._needs_rebuild = False
        self._is_modified = False
        self._execute(f"""
            CREATE OR REPLACE TEMP TABLE maxima_before AS SELECT context, hoa FROM maxima;
            CREATE OR REPLACE TEMP TABLE context_counts AS SELECT {_SPLIT_CONTEXT}, n FROM maxima;
        """)

    def add_residues(self, residue_table: str) -> Counter[str]:
        """Merge a table or view shaped like screened_residues. Returns its rejection counts by reason."""
        self._execute(f"""
            CREATE OR REPLACE TEMP TABLE batch_contexts AS
            SELECT {_CONTEXT_COLUMNS}, reason, count(*) AS n, max(asa, {_CANDIDATE_COUNT}) AS highest_areas
            FROM classify_residues('{residue_table}') GROUP BY ALL
        """)
        if not self._needs_rebuild:
            self._merge_top_observations(residue_table)
            self._add_counts(
                "SELECT * EXCLUDE (reason, highest_areas) FROM batch_contexts WHERE reason IS NULL"
            )
        query = "SELECT reason, sum(n) FROM batch_contexts WHERE reason IS NOT NULL GROUP BY reason"
        return Counter(dict(self._execute(query).fetchall()))

    def _merge_top_observations(self, residue_table: str) -> None:
        # A batch that outnumbers a context's stored observations could have most of its rows above the last
        # stored one, so its own highest areas limit the candidates too.
        self._execute(f"""
            CREATE OR REPLACE TEMP TABLE cutoffs AS
            SELECT
                {_CONTEXT_COLUMNS}, last_asa, last_entry_id,
                if(batch.n > coalesce(stored.n, 0), highest_areas[{_CANDIDATE_COUNT}], NULL) AS batch_cutoff,
                greatest(last_asa, batch_cutoff, '-inf'::DOUBLE) AS cutoff
            FROM batch_contexts AS batch
            LEFT JOIN context_counts AS stored USING ({_CONTEXT_COLUMNS})
            LEFT JOIN (
                FROM ({LAST_TOP_OBSERVATIONS}) JOIN context_counts USING ({_CONTEXT_COLUMNS})
                WHERE row_count < n  -- otherwise no observation ranks below the last row
            ) USING ({_CONTEXT_COLUMNS})
            WHERE reason IS NULL AND (highest_areas[1] >= last_asa) IS NOT false;

            CREATE OR REPLACE TEMP TABLE merged_observations AS
            SELECT candidates.*
            FROM (FROM top_observations UNION ALL FROM select_top_observations('cutoffs', '{residue_table}'))
                AS candidates
            JOIN cutoffs USING ({_CONTEXT_COLUMNS})
            WHERE asa >= cutoff AND (asa IS DISTINCT FROM last_asa OR entry_id <= last_entry_id)
            QUALIFY row_number() OVER (PARTITION BY {_CONTEXT_COLUMNS} ORDER BY asa DESC, entry_id)
                <= {TOP_ENTRY_COUNT};

            DELETE FROM top_observations
            WHERE ({_CONTEXT_COLUMNS}) IN (SELECT {_CONTEXT_COLUMNS} FROM cutoffs);
            INSERT INTO top_observations FROM merged_observations;
        """)

    def _add_counts(self, query: str) -> None:
        self._execute(f"""
            CREATE OR REPLACE TEMP TABLE context_counts AS
            SELECT {_CONTEXT_COLUMNS}, sum(n)::BIGINT AS n FROM (FROM context_counts UNION ALL {query})
            GROUP BY ALL HAVING sum(n) > 0
        """)
        self._is_modified = True

    def remove_entries(self, id_table: str) -> None:
        """Subtract the entries in `id_table`. Call it while their rows are stored and still count."""
        self._execute(f"""
            CREATE OR REPLACE TEMP VIEW removed_residues AS
            FROM screened_residues WHERE entry_id IN (SELECT entry_id FROM {id_table});
            DELETE FROM top_observations WHERE entry_id IN (SELECT entry_id FROM {id_table});
        """)
        self._add_counts(
            f"SELECT {_CONTEXT_COLUMNS}, -n FROM aggregate_contexts('removed_residues') WHERE reason IS NULL"
        )
        exhausted_count = fetch_scalar(
            self._connection,
            f"SELECT count(*) FROM context_counts ANTI JOIN top_observations USING ({_CONTEXT_COLUMNS})",
        )
        self._needs_rebuild |= bool(exhausted_count)

    def request_rebuild(self) -> None:
        """Have `write_tables` recompute everything from the residues."""
        self._needs_rebuild = True

    def request_rebuild_if_stale(self) -> None:
        """Request a rebuild if the settings differ from those that the maxima were computed under."""
        self._needs_rebuild |= bool(fetch_scalar(self._connection, "FROM staleness"))

    def write_tables(self) -> None:
        """Write the table maxima, and one row of hoa_history for each maximum that this load has changed."""
        if self._needs_rebuild:
            self._execute("""
                DELETE FROM top_observations;
                DELETE FROM context_counts;
                DELETE FROM maxima_settings;
                INSERT INTO maxima_settings SELECT max_resolution, count_unknown FROM settings;
            """)
            self._needs_rebuild = False
            self.add_residues("screened_residues")
        if not self._is_modified:
            return
        self._execute(f"""
            DELETE FROM maxima;
            INSERT INTO maxima
            SELECT prev_aa || aa || next_aa, n, asa, entry_id, chain, position, resnum, icode, ss, checked
            FROM (SELECT DISTINCT ON ({_CONTEXT_COLUMNS}) * FROM top_observations ORDER BY asa DESC, entry_id)
            JOIN context_counts USING ({_CONTEXT_COLUMNS}) ORDER BY 1;

            DELETE FROM hoa_history WHERE load_id = {self._load_id};
            INSERT INTO hoa_history
            SELECT context, old.hoa, new.hoa, entry_id, chain, position, resnum, icode, ss,
                   make_timestamp(epoch_us(now())), {self._load_id}
            FROM maxima_before AS old FULL JOIN maxima AS new USING (context)
            WHERE old.hoa IS DISTINCT FROM new.hoa
            ORDER BY context;
        """)
        self._is_modified = False
