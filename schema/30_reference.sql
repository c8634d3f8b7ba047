-- The area that each of the 8,820 contexts is normalised by, and where it comes from.
--
-- A context with more than min_count observations takes its HOA ('observed'). The rest depends on fallback:
--   'tripeptide': a context takes the lower quartile of its isolated tripeptide area ('tripeptide') if it has
--      min_count observations or fewer, or if its HOA is below that area.
--   'terminus': a rarer context with one absent neighbour takes the HOA pooled over the same residue at the
--      same end, if that pool has more than min_count observations ('terminus'). Any other is as under 'esa'.
--   'esa': a rarer context takes the Ala-X-Ala extended-state area ('esa').
--   'none': a rarer context has no value.
-- A value below floor times the extended-state area is raised to it ('floor').
CREATE OR REPLACE VIEW reference AS
WITH standard_amino_acids AS (
    SELECT aa::VARCHAR AS aa, ahmad AS esa FROM amino_acids
    WHERE aa != 'X'
),

neighbours AS (
    SELECT aa FROM standard_amino_acids
    UNION ALL
    SELECT '.'
),

contexts AS (
    SELECT
        p.aa || c.aa || f.aa AS context,
        c.aa,
        c.esa,
        p.aa = '.' AS is_first,
        f.aa = '.' AS is_last
    FROM neighbours AS p, standard_amino_acids AS c, neighbours AS f
),

pooled AS (
    SELECT
        contexts.*,
        coalesce(hoa.n, 0) AS n,
        hoa.hoa,
        tripeptide_areas.q25 AS tripeptide_area,
        sum(hoa.n) OVER pool AS pool_count,
        max(hoa.hoa) OVER pool AS pool_hoa
    FROM contexts
    LEFT JOIN hoa ON contexts.context = hoa.context
    LEFT JOIN tripeptide_areas ON contexts.context = tripeptide_areas.context
    WINDOW pool AS (PARTITION BY contexts.aa, is_first, is_last)
),

before_floor AS (
    SELECT
        context,
        n,
        round(floor * esa, 6) AS floor_area,
        CASE
            WHEN fallback = 'tripeptide' AND (n <= min_count OR hoa < tripeptide_area) THEN 'tripeptide'
            WHEN n > min_count THEN 'observed'
            WHEN fallback = 'terminus' AND is_first != is_last AND pool_count > min_count THEN 'terminus'
            WHEN fallback != 'none' THEN 'esa'
        END AS area_source,
        CASE area_source
            WHEN 'observed' THEN hoa
            WHEN 'tripeptide' THEN tripeptide_area
            WHEN 'terminus' THEN pool_hoa
            WHEN 'esa' THEN esa
        END AS area
    FROM pooled, settings
)

SELECT
    context,
    n,
    CASE WHEN area < floor_area THEN floor_area ELSE area END AS max_asa,  -- The area that RSA is a fraction of, in Å².
    CASE WHEN area < floor_area THEN 'floor' ELSE area_source END AS source  -- Where max_asa comes from: observed, tripeptide, terminus, esa or floor.
FROM before_floor
ORDER BY context;
