-- The buried share of a chain against its length (BMRSA, Fig. 1).
--
-- The chains of chain_burial are put in bins that widen with length, four to each doubling from 40 residues,
-- since long chains are few. Each chain weighs the same.
CREATE OR REPLACE VIEW burial_by_length AS
SELECT
    ceil(40 * 2 ^ (floor(4 * log2(length / 40)) / 4))::INT AS length_from,  -- The shortest length that the bin takes.
    count(*) AS chains,  -- Number of chains.
    round(avg(length), 6) AS mean_length,  -- Their mean length.
    round(avg(percent_buried), 6) AS mean,  -- The mean of their buried percentages.
    round(quantile_cont(percent_buried, 0.1), 6) AS q10,  -- The 10th percentile of their buried percentages.
    round(quantile_cont(percent_buried, 0.9), 6) AS q90  -- The 90th percentile of their buried percentages.
FROM chain_burial
GROUP BY length_from
ORDER BY length_from;
