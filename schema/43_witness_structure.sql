-- The secondary structure of the witnesses, against that of all observations (Singh & Ahmad, Table 3, Fig. 4).
--
-- Every observed context has one witness, the rare ones too. A chain's first and last residues are always in a
-- loop, so the inner contexts, which have both neighbours, are also given alone. Residues whose secondary
-- structure is not known are left out.
CREATE OR REPLACE VIEW witness_structure AS
WITH observation_counts AS (
    SELECT ss, count(*) AS n FROM observations
    WHERE ss IS NOT NULL
    GROUP BY ss
),

witness_counts AS (
    SELECT
        ss::secondary_structure AS ss,
        count(*) AS witness_count,
        count(*) FILTER ('.' NOT IN (prev_aa, next_aa)) AS inner_witness_count
    FROM hoa
    GROUP BY ALL
)

SELECT
    ss::VARCHAR AS ss,
    coalesce(witness_count, 0) AS witnesses,  -- Number of witnesses in this state.
    round(100 * witnesses / nullif(sum(witness_count) OVER (), 0), 6) AS witness_percent,  -- Percentage of the witnesses in this state.
    round(100 * coalesce(inner_witness_count, 0) / nullif(sum(inner_witness_count) OVER (), 0), 6) AS inner_witness_percent,  -- Percentage of the witnesses of inner contexts in this state.
    n,
    round(100 * n / sum(n) OVER (), 6) AS percent  -- Percentage of the observations in this state.
FROM observation_counts
LEFT JOIN witness_counts USING (ss)
ORDER BY witnesses DESC, 1;
