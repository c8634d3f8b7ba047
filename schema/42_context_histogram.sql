-- For each context, how many observations have their area in each 5 Å² bin (Singh & Ahmad, Fig. 3).
--
-- An empty bin has no row.
CREATE OR REPLACE VIEW context_histogram AS
WITH binned AS (
    SELECT prev_aa, aa, next_aa, 5 * floor(asa / 5)::INT AS area_from, count(*) AS n
    FROM observations
    GROUP BY ALL
)

SELECT prev_aa || aa || next_aa AS context, aa, area_from, n
FROM binned
ORDER BY prev_aa, aa, next_aa, area_from;
