-- The distribution of area among the observations of each context.
--
-- The mean is the 1P1N dictionary of Singh & Ahmad. Quantiles are exact: each is the lowest area that at
-- least that share of the observations does not exceed.
CREATE OR REPLACE VIEW context_statistics AS
WITH area_counts AS (
    SELECT prev_aa, aa, next_aa, asa, count(*) AS frequency
    FROM observations
    GROUP BY ALL
),

ranked AS (
    SELECT
        *,
        sum(frequency) OVER (same_context ORDER BY asa)::BIGINT AS cumulative_count,
        sum(frequency) OVER same_context::BIGINT AS total_count,
        sum(frequency * asa) OVER same_context / total_count AS average
    FROM area_counts
    WINDOW same_context AS (PARTITION BY prev_aa, aa, next_aa)
)

SELECT
    prev_aa || aa || next_aa AS context,
    any_value(total_count) AS n,
    round(any_value(average), 6) AS mean,  -- Mean area, in Å².
    round(sqrt(sum(frequency * (asa - average) ^ 2) / nullif(n - 1, 0)), 6) AS sd,  -- Sample standard deviation, in Å².
    min(asa) AS min,  -- Lowest area, in Å².
    min(asa) FILTER (4 * cumulative_count >= total_count) AS q25,  -- Lower quartile, in Å².
    min(asa) FILTER (2 * cumulative_count >= total_count) AS median,  -- Median, in Å².
    min(asa) FILTER (4 * cumulative_count >= 3 * total_count) AS q75,  -- Upper quartile, in Å².
    min(asa) FILTER (100 * cumulative_count >= 95 * total_count) AS q95,  -- 95th percentile, in Å².
    min(asa) FILTER (100 * cumulative_count >= 99 * total_count) AS q99,  -- 99th percentile, in Å².
    min(asa) FILTER (cumulative_count >= total_count - 1 AND total_count > 1) AS runner_up,  -- The highest area once the witness is excluded, in Å².
    max(asa) AS hoa
FROM ranked
GROUP BY prev_aa, aa, next_aa
ORDER BY context;
