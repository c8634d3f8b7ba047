-- For each context, each entry's highest observation among those whose area is at least the context's cutoff.
--
-- cutoff_table has the columns prev_aa, aa, next_aa and cutoff. residue_table is shaped like screened_residues.
-- Ties within an entry go to the lowest chain, then position.
CREATE OR REPLACE MACRO select_top_observations(cutoff_table, residue_table) AS TABLE
WITH candidates AS MATERIALIZED (
    SELECT r.*
    FROM query_table(residue_table) AS r
    INNER JOIN query_table(cutoff_table) AS c
        ON r.prev_aa = c.prev_aa AND r.aa = c.aa AND r.next_aa = c.next_aa AND r.asa >= c.cutoff
)

SELECT prev_aa, aa, next_aa, asa, entry_id, chain, position, resnum, icode, ss, complete IS NOT NULL AS checked
FROM classify_residues('candidates')
WHERE reason IS NULL
QUALIFY row_number() OVER (PARTITION BY prev_aa, aa, next_aa, entry_id ORDER BY asa DESC, chain, position) = 1;
