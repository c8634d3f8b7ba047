-- How the maxima grow as the number of entries doubles: a rarefaction curve.
--
-- Each row describes one sample of entry_samples. The areas are those of the inner contexts, which
-- have both neighbours. Where the last doubling still raises them, the HOA is short of the highest possible.
CREATE OR REPLACE VIEW hoa_growth AS
WITH increments AS (
    SELECT prev_aa, aa, next_aa, first_sample_size, count(*) AS n, max(asa) AS hoa
    FROM annotated_residues
    WHERE reason IS NULL
    GROUP BY ALL
),

sample_sizes AS (SELECT DISTINCT first_sample_size AS entries FROM entry_samples),

cumulative AS (
    SELECT
        entries,
        aa,
        prev_aa != '.'::symbol AND next_aa != '.'::symbol AS is_inner,
        sum(n) AS n,
        max(hoa) AS hoa,
        max(hoa) - max(hoa) FILTER (first_sample_size < entries) AS hoa_increase
    FROM increments
    INNER JOIN sample_sizes ON first_sample_size <= entries
    GROUP BY entries, prev_aa, aa, next_aa
)

SELECT
    entries,  -- Number of entries taken.
    sum(n)::BIGINT AS n,
    count(*) AS contexts_observed,  -- Number of contexts with an observation.
    count(*) FILTER (n > min_count) AS contexts_above_min_count,  -- Number with more than min_count.
    round(quantile_cont(hoa / ahmad, 0.1) FILTER (is_inner), 6) AS q10,  -- The 10th percentile of HOA divided by ESA.
    round(quantile_cont(hoa / ahmad, 0.5) FILTER (is_inner), 6) AS median,  -- The median of HOA divided by ESA.
    round(quantile_cont(hoa / ahmad, 0.9) FILTER (is_inner), 6) AS q90,  -- The 90th percentile of HOA divided by ESA.
    round(avg(hoa_increase) FILTER (is_inner), 6) AS mean_rise  -- The mean rise of the maxima of the row before, in Å².
FROM cumulative
INNER JOIN amino_acids USING (aa)
CROSS JOIN settings
GROUP BY entries
ORDER BY entries;
