"""Comparing the stored maxima and counts with the residues."""

from triasa.database.connection import Connection, fetch_scalar, limit_memory
from triasa.database.maxima import LAST_TOP_OBSERVATIONS

# The rows that two tables do not have equally often.
_DIFFERENCE = """
    SELECT * EXCLUDE (weight) FROM (SELECT *, 1 AS weight FROM {} UNION ALL SELECT *, -1 FROM {})
    GROUP BY ALL HAVING sum(weight) != 0
"""
_COUNT_WRONG_CONTEXTS = f"""
    WITH cutoffs AS MATERIALIZED (SELECT *, last_asa AS cutoff FROM ({LAST_TOP_OBSERVATIONS})),
    searched_residues AS NOT MATERIALIZED (FROM screened_residues WHERE {{condition}}),
    expected_top AS MATERIALIZED (
        SELECT top.* FROM select_top_observations('cutoffs', 'searched_residues') AS top
        JOIN cutoffs USING (prev_aa, aa, next_aa)
        WHERE asa > last_asa OR entry_id <= last_entry_id
    ),
    expected_maxima AS (
        SELECT
            prev_aa || aa || next_aa AS context, n, hoa, entry_id, chain, position, resnum, icode,
            ss::VARCHAR, checked
        FROM (SELECT prev_aa, aa, next_aa, count(*) AS n, max(asa) AS hoa FROM observations GROUP BY ALL)
        LEFT JOIN (SELECT DISTINCT ON (prev_aa, aa, next_aa) * FROM expected_top ORDER BY asa DESC, entry_id)
            USING (prev_aa, aa, next_aa)
    )
    SELECT count(DISTINCT context) FROM (
        SELECT context FROM ({_DIFFERENCE.format("maxima", "expected_maxima")})
        UNION ALL
        SELECT prev_aa || aa || next_aa FROM ({_DIFFERENCE.format("top_observations", "expected_top")})
    )
"""
_COUNT_WRONG_ENTRIES = """
    SELECT count(*) FROM (SELECT entry_id, sum(n_residues) AS declared_count FROM entries GROUP BY entry_id)
    FULL JOIN (SELECT entry_id, count(*) AS row_count FROM residues GROUP BY entry_id) USING (entry_id)
    WHERE declared_count IS DISTINCT FROM row_count
"""


def find_inconsistencies(connection: Connection, *, is_exhaustive: bool = True) -> list[str]:
    """One message for each kind of difference between the stored values and the residues.

    Every count and maximum is recomputed. Without `is_exhaustive`, witnesses are searched for only in the
    entries of top_observations, which halves the time but misses an edited row that ties with a witness.
    """
    condition = "true" if is_exhaustive else "entry_id IN (SELECT entry_id FROM top_observations)"
    context_query = _COUNT_WRONG_CONTEXTS.format(condition=condition)
    # Stale maxima are not in use: the view hoa recomputes them, and the next write replaces them.
    is_stale = fetch_scalar(connection, "FROM staleness")
    with limit_memory(connection):
        context_count = 0 if is_stale else fetch_scalar(connection, context_query)
        entry_count = fetch_scalar(connection, _COUNT_WRONG_ENTRIES)
    counts = {
        "contexts have a stored maximum, count or witness that the residues contradict": context_count,
        "entries do not have the number of residues that they were loaded with": entry_count,
    }
    return [f"{count:,} {description}" for description, count in counts.items() if count]
