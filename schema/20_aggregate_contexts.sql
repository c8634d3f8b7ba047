-- The count and highest area of each context in a table shaped like screened_residues, by rejection reason.
--
-- The rows without a reason describe the observations.
CREATE OR REPLACE MACRO aggregate_contexts(residue_table) AS TABLE
SELECT prev_aa, aa, next_aa, reason, count(*) AS n, max(asa) AS hoa
FROM classify_residues(residue_table)
GROUP BY prev_aa, aa, next_aa, reason;
