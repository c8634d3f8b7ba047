-- How far each scale of dna_enrichment sets DNA-binding residues apart from the others, and how it compares with HOA.
--
-- The separation is the sum of the positive differences over the bins: 0 when both groups are spread alike,
-- 100 when they share no bin. A scale is compared with HOA inside each bootstrap sample, so an interval of the
-- gain that spans 0 means that the complexes do not tell the two apart.
CREATE OR REPLACE VIEW dna_separation AS
WITH separations AS (
    SELECT sample, scale, complex_count, sum(binding) AS binding, sum(other) AS other, sum(abs(difference)) / 2 AS sample_separation
    FROM resample_dna_exposure(1000)
    GROUP BY ALL
),

with_gain AS (
    SELECT
        *,
        sample > 0 AND complex_count > 1 AS is_resampled,
        max(sample_separation) FILTER (scale = 'hoa') OVER (PARTITION BY sample) - sample_separation AS gain
    FROM separations
)

SELECT
    scale,
    any_value(complex_count) AS complexes,  -- Number of protein-DNA complexes.
    max(binding) FILTER (sample = 0)::BIGINT AS binding,  -- Number of binding residues.
    max(other) FILTER (sample = 0)::BIGINT AS other,  -- Number of non-binding residues.
    round(max(sample_separation) FILTER (sample = 0), 6) AS separation,  -- The sum of the positive differences, in percentage points.
    round(quantile_cont(sample_separation, 0.025) FILTER (is_resampled), 6) AS low,
    round(quantile_cont(sample_separation, 0.975) FILTER (is_resampled), 6) AS high,
    round(max(gain) FILTER (sample = 0), 6) AS hoa_gain,  -- The separation by HOA less that by this scale.
    round(quantile_cont(gain, 0.025) FILTER (is_resampled), 6) AS hoa_gain_low,  -- The lower end of the gain's 95% interval.
    round(quantile_cont(gain, 0.975) FILTER (is_resampled), 6) AS hoa_gain_high  -- The upper end of the gain's 95% interval.
FROM with_gain
GROUP BY scale
ORDER BY scale DESC;
