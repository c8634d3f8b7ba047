-- For each amino acid, how many of its contexts have their HOA in each 5 Å² bin (Singh & Ahmad, Fig. 1).
--
-- A context is 'rare' with min_count observations or fewer. Otherwise it is 'terminal' when a neighbour is
-- absent, and 'inner' when it has both.
CREATE OR REPLACE VIEW hoa_histogram AS
SELECT
    aa,
    CASE
        WHEN n <= min_count THEN 'rare'
        WHEN '.' IN (prev_aa, next_aa) THEN 'terminal'
        ELSE 'inner'
    END AS kind,  -- The kind of context: inner, terminal or rare.
    5 * floor(hoa / 5)::INT AS area_from,  -- The lower edge of the 5 Å² bin, which the bin includes.
    count(*) AS contexts  -- Number of contexts.
FROM hoa, settings
GROUP BY ALL
ORDER BY ALL;
