-- The residues that do not count towards a maximum, each with the first rule of classify_residues that it fails.
CREATE OR REPLACE VIEW rejections AS
SELECT
    * EXCLUDE (reason),
    reason::VARCHAR AS reason  -- The first counting rule that the residue fails.
FROM classified_residues
WHERE reason IS NOT NULL;
