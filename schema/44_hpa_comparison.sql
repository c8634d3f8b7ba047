-- Observed against possible: each amino acid's HOA beside its isolated tripeptide areas.
--
-- Each area is a mean over the amino acid's inner contexts, which have both neighbours, that have an
-- observation. The highest possible area (HPA) is the 99th percentile of the isolated tripeptide area.
CREATE OR REPLACE VIEW hpa_comparison AS
SELECT
    h.aa::VARCHAR AS aa,
    count(*) AS contexts,  -- Number of contexts.
    any_value(a.ahmad) AS esa,  -- The extended-state area, in Å².
    round(avg(h.hoa), 6) AS hoa,  -- The mean HOA, in Å².
    round(avg(t.q25), 6) AS q25,  -- The mean lower quartile of the isolated area, in Å².
    round(avg(t.q99), 6) AS hpa,  -- The mean highest possible area, in Å².
    round(100 * sum(h.hoa) / sum(t.q99), 6) AS percent_of_hpa  -- The mean HOA as a percentage of the mean HPA.
FROM hoa AS h
INNER JOIN tripeptide_areas AS t ON h.context = t.context
INNER JOIN amino_acids AS a ON h.aa = a.aa
WHERE h.prev_aa != '.' AND h.next_aa != '.'
GROUP BY 1
ORDER BY 1;
