-- For each protein-DNA complex, its binding and its other observations in ten bins of exposure, on three scales.
--
-- A complex is an entry with an observation that binds DNA. Exposure is area divided by the reference ('hoa'),
-- by the extended-state area ('esa'), or by the highest area among these observations ('absolute'). Each bin
-- is ten percentage points wide, and the last also holds everything above 100%. A residue without a reference
-- is left out on all three scales.
CREATE OR REPLACE MACRO bin_dna_exposure() AS TABLE
WITH observations_with_dna AS (
    SELECT entry_id, prev_aa, aa, next_aa, asa, binds_dna
    FROM observations
    WHERE binds_dna IS NOT NULL AND entry_id IN (SELECT entry_id FROM residues WHERE binds_dna)
),

with_reference AS (
    SELECT o.entry_id, o.asa, o.binds_dna, r.max_asa, a.ahmad
    FROM observations_with_dna AS o
    INNER JOIN reference AS r
        ON o.prev_aa = r.context[1]::symbol AND o.aa = r.context[2]::symbol AND o.next_aa = r.context[3]::symbol
    INNER JOIN amino_acids AS a ON o.aa = a.aa
    WHERE r.max_asa > 0
),

complex_observations AS (
    SELECT * FROM with_reference
    WHERE entry_id IN (SELECT entry_id FROM with_reference WHERE binds_dna)
),

highest_area AS (SELECT greatest(max(asa), 1) AS highest_area FROM complex_observations)

SELECT
    entry_id,
    scale,
    10 * least(floor(10 * asa / CASE scale WHEN 'hoa' THEN max_asa WHEN 'esa' THEN ahmad ELSE highest_area END), 9)::INT
        AS percent_from,
    count(*) FILTER (binds_dna) AS binding,
    count(*) FILTER (NOT binds_dna) AS other
FROM complex_observations, highest_area, (VALUES ('hoa'), ('esa'), ('absolute')) AS scales (scale)
GROUP BY ALL;
