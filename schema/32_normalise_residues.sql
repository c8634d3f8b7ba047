-- Every residue with its relative solvent accessibility (RSA) under a table shaped like reference.
--
-- RSA is area over reference, never clipped. A neighbour lost to a break is absent, a non-standard neighbour
-- gives the extended-state area, and a non-standard residue has no RSA. Nor has an entry measured with other
-- radii or another probe than DSSP's, which every reference assumes, or a table marked as non-standard.
CREATE OR REPLACE MACRO normalise_residues(reference_table) AS TABLE
WITH max_areas AS (
    SELECT context[1]::symbol AS prev_aa, context[2]::symbol AS aa, context[3]::symbol AS next_aa, max_asa, source
    FROM query_table(reference_table)
    UNION ALL
    SELECT p.prev_aa::symbol, a.aa, f.next_aa::symbol, a.ahmad, 'esa'
    FROM amino_acids AS a, unnest(enum_range(NULL::symbol)) AS p (prev_aa), unnest(enum_range(NULL::symbol)) AS f (next_aa)
    WHERE a.aa != 'X' AND 'X' IN (p.prev_aa, f.next_aa)
),

incomparable_entries AS (
    SELECT entry_id FROM entries
    WHERE NOT standard_options AND (options = '' OR regexp_matches(options, '(radii|probe_radius)='))
)

SELECT
    r.*,
    CASE WHEN e.entry_id IS NULL THEN m.max_asa END AS max_asa,
    CASE WHEN e.entry_id IS NULL THEN m.source END AS source,
    CASE WHEN e.entry_id IS NULL THEN r.asa / nullif(m.max_asa, 0) END AS rsa
FROM residues AS r
LEFT JOIN max_areas AS m ON r.prev_aa = m.prev_aa AND r.aa = m.aa AND r.next_aa = m.next_aa
LEFT JOIN incomparable_entries AS e ON r.entry_id = e.entry_id;
