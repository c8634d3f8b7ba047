-- classified_residues with the columns of other tables that the analysis views need for each residue.
--
-- The report computes those views in one scan of this view. That needs them to aggregate it before any join.
CREATE OR REPLACE VIEW annotated_residues AS
SELECT
    r.*,
    a.ahmad AS esa,  -- The extended-state area, in Å².
    s.first_sample_size
FROM classified_residues AS r
LEFT JOIN amino_acids AS a ON r.aa = a.aa
LEFT JOIN entry_samples AS s ON r.entry_id = s.entry_id;
