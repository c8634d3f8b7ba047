"""The differences between two releases."""

import pyarrow as pa

from triasa.database.connection import connect_duckdb
from triasa.reference.release import Release
from triasa.releases.creation import read_release_table

_QUERY = """
    WITH contexts AS (
        SELECT
            CASE
                WHEN old.hoa IS NULL AND new.hoa IS NOT NULL THEN 'newly observed'
                WHEN new.hoa > old.hoa THEN 'raised'
                WHEN new.hoa < old.hoa THEN 'lowered'
                WHEN old.hoa IS NOT NULL AND new.hoa IS NULL THEN 'no longer observed'
                WHEN old.max_asa IS DISTINCT FROM new.max_asa THEN 'reference changed'
            END AS change,
            context, old.hoa AS old_hoa, new.hoa AS new_hoa,
            old.max_asa AS old_max_asa, new.max_asa AS new_max_asa,
            new.entry_id, new.chain, new.resnum, new.icode,
            old.entry_id AS old_entry_id, old.chain AS old_chain,
            old.resnum AS old_resnum, old.icode AS old_icode
        FROM old_reference AS old JOIN new_reference AS new USING (context)
    ), entries AS (
        SELECT
            CASE
                WHEN old.checksum IS NULL THEN 'entry added'
                WHEN new.checksum IS NULL THEN 'entry removed'
                WHEN old.checksum != new.checksum THEN 'entry changed'
            END AS change,
            entry_id
        FROM old_entries AS old FULL JOIN new_entries AS new USING (entry_id)
    )
    FROM (FROM contexts UNION ALL BY NAME FROM entries) WHERE change IS NOT NULL
    ORDER BY context NULLS LAST, change, entry_id
"""


def compare_releases(old: Release, new: Release) -> pa.Table:
    """A row for each context whose maximum or reference changed, then one for each entry that differs."""
    with connect_duckdb(None) as connection:
        for side, release in (("old", old), ("new", new)):
            for name in ("reference", "entries"):
                connection.register(f"{side}_{name}", read_release_table(release, name))
        return connection.sql(_QUERY).to_arrow_table()
