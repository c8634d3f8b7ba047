-- Binding minus non-binding frequency of residues in protein-DNA complexes, by exposure (Singh & Ahmad, Fig. 7).
--
-- The bins and scales are those of bin_dna_exposure. The interval holds the middle 95% of 1,000 bootstrap samples
-- of the entries (resample_dna_exposure); one complex gives none.
CREATE OR REPLACE VIEW dna_enrichment AS
SELECT
    scale,  -- What area is divided by: hoa, esa or absolute.
    percent_from,  -- The lower edge of the bin, as a percentage; the bin from 90 has no upper edge.
    max(binding) FILTER (sample = 0) AS binding,  -- Number of binding residues in the bin.
    max(other) FILTER (sample = 0) AS other,  -- Number of non-binding residues in the bin.
    round(max(difference) FILTER (sample = 0), 6) AS difference,  -- Percentage of the binding residues in the bin, less that of the non-binding.
    round(quantile_cont(difference, 0.025) FILTER (sample > 0 AND complex_count > 1), 6) AS low,  -- The lower end of its 95% interval.
    round(quantile_cont(difference, 0.975) FILTER (sample > 0 AND complex_count > 1), 6) AS high  -- The upper end of its 95% interval.
FROM resample_dna_exposure(1000)
GROUP BY scale, percent_from
ORDER BY scale, percent_from;
