-- The count, highest observed area (HOA) and witness of each context in a table shaped like screened_residues.
--
-- The witness is the observation that has that area. Ties go to the lowest entry id, then chain, then
-- position, so that no result depends on the order of loading.
CREATE OR REPLACE MACRO compute_maxima(residue_table) AS TABLE
WITH highest_areas AS MATERIALIZED (
    SELECT prev_aa, aa, next_aa, n, hoa AS cutoff FROM aggregate_contexts(residue_table)
    WHERE reason IS NULL
)

SELECT
    prev_aa || aa || next_aa AS context,
    n,
    asa AS hoa,
    entry_id,
    chain,
    position,
    resnum,
    icode,
    ss::VARCHAR AS ss,
    checked
FROM select_top_observations('highest_areas', residue_table)
INNER JOIN highest_areas USING (prev_aa, aa, next_aa)
QUALIFY row_number() OVER (PARTITION BY prev_aa, aa, next_aa ORDER BY entry_id) = 1;
