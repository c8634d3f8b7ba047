-- The highest observed area (HOA) of each context observed, with its count and its witness.
--
-- It reads the stored maxima, or recomputes them if a setting was changed by plain SQL.
CREATE OR REPLACE VIEW hoa AS
WITH
-- A limit of 0 stops the scan at once, so current maxima cost no pass over the residues.
residues_if_stale AS NOT MATERIALIZED (
    SELECT * FROM screened_residues
    LIMIT (SELECT CASE WHEN stale THEN NULL ELSE 0 END FROM staleness)
),

current_maxima AS (
    SELECT maxima.* FROM maxima, staleness
    WHERE NOT stale
    UNION ALL BY NAME
    SELECT * FROM compute_maxima('residues_if_stale')
)

SELECT context, context[1] AS prev_aa, context[2] AS aa, context[3] AS next_aa, * EXCLUDE (context)
FROM current_maxima
ORDER BY context;
