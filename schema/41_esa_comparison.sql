-- Each amino acid against its Ala-X-Ala extended-state area (ESA) (Singh & Ahmad, Tables 1 and 2, Fig. 2).
--
-- An observation is above ESA when its area is strictly greater. It is inner when it has both neighbours, as
-- X has in Ala-X-Ala. The correlation is Pearson's, over the observations, between area divided by ESA and
-- area divided by the reference. It follows the settings; the paper's are floor 0 and fallback 'esa'.
CREATE OR REPLACE VIEW esa_comparison AS
WITH context_sums AS (
    SELECT
        prev_aa,
        aa,
        next_aa,
        count(*) AS n,
        count(*) FILTER (asa > esa) AS above_esa_count,
        max(asa) AS hoa,
        sum(asa) AS area_sum,
        sum(asa * asa) AS square_sum
    FROM annotated_residues
    WHERE reason IS NULL
    GROUP BY ALL
),

with_reference AS (
    SELECT
        c.*,
        c.prev_aa != '.' AND c.next_aa != '.' AS is_inner,
        c.prev_aa = 'A' AND c.next_aa = 'A' AS is_ala,
        nullif(r.max_asa, 0) AS max_asa
    FROM context_sums AS c
    INNER JOIN reference AS r ON c.prev_aa || c.aa || c.next_aa = r.context
),

-- ESA is one number for each amino acid, so the correlation is that of x = area with y = area / reference.
moments AS (
    SELECT
        aa,
        sum(square_sum / max_asa) - sum(area_sum) * sum(area_sum / max_asa) / sum(n) AS xy,
        sum(square_sum) - sum(area_sum) ^ 2 / sum(n) AS xx,
        sum(square_sum / max_asa ^ 2) - sum(area_sum / max_asa) ^ 2 / sum(n) AS yy
    FROM with_reference
    WHERE max_asa IS NOT NULL
    GROUP BY aa
)

SELECT
    aa::VARCHAR AS aa,
    any_value(ahmad) AS esa,  -- The extended-state area, in Å².
    sum(n)::BIGINT AS n,
    round(100 * sum(above_esa_count) / sum(n), 6) AS percent_above,  -- Percentage of the observations above ESA.
    round(100 * sum(above_esa_count) FILTER (is_inner) / sum(n) FILTER (is_inner), 6) AS inner_percent_above,  -- Percentage of the inner observations above ESA.
    max(hoa) FILTER (is_inner) AS inner_hoa,  -- The highest area of an inner observation, in Å².
    coalesce(max(n) FILTER (is_ala), 0) AS ala_n,  -- Number of observations of Ala-X-Ala.
    max(hoa) FILTER (is_ala) AS ala_hoa,  -- The HOA of Ala-X-Ala, in Å².
    any_value(CASE WHEN xx > 1e-6 AND yy > 1e-9 THEN round(xy / sqrt(xx * yy), 6) END) AS correlation  -- Pearson's r between RSA by ESA and RSA by the reference.
FROM with_reference
INNER JOIN amino_acids USING (aa)
LEFT JOIN moments USING (aa)
GROUP BY with_reference.aa
ORDER BY 1;
