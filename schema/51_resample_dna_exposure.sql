-- The share of the binding residues in each bin of bin_dna_exposure, less that of the others, in bootstrap samples.
--
-- Sample 0 is the data. Each other sample draws as many complexes as there are, with replacement: whole entries,
-- since the residues of one are not independent. With the complexes numbered from 0 in the order of their ids,
-- draw d of sample s takes the one given by the first 8 hex digits of the MD5 of 's:d', so every run agrees.
CREATE OR REPLACE MACRO resample_dna_exposure(sample_count) AS TABLE
WITH exposure AS (
    SELECT *, dense_rank() OVER (ORDER BY entry_id) - 1 AS complex_index FROM bin_dna_exposure()
),

complexes AS (SELECT DISTINCT complex_index FROM exposure),

complex_total AS (SELECT count(*) AS complex_count FROM complexes),

sampled_complexes AS (
    SELECT
        sample,
        CASE
            WHEN sample = 0 THEN complex_index
            ELSE ('0x' || md5(sample || ':' || complex_index)[:8])::BIGINT % complex_count
        END AS complex_index,
        count(*) AS multiplicity
    FROM range(sample_count + 1) AS s (sample), complexes, complex_total
    GROUP BY 1, 2
),

bin_counts AS (
    SELECT sample, scale, percent_from, sum(multiplicity * binding)::BIGINT AS binding, sum(multiplicity * other)::BIGINT AS other
    FROM sampled_complexes
    INNER JOIN exposure USING (complex_index)
    GROUP BY ALL
),

-- A bin that a sample happens not to reach is a difference of 0, not a missing value.
all_bins AS (
    SELECT sample, scale, percent_from, coalesce(binding, 0) AS binding, coalesce(other, 0) AS other
    FROM (SELECT DISTINCT sample, scale FROM bin_counts)
    CROSS JOIN range(0, 100, 10) AS bins (percent_from)
    LEFT JOIN bin_counts USING (sample, scale, percent_from)
)

SELECT
    *,
    100 * binding / sum(binding) OVER same_sample - 100 * other / nullif(sum(other) OVER same_sample, 0) AS difference
FROM all_bins, complex_total
WINDOW same_sample AS (PARTITION BY sample, scale);
