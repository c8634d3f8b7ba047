-- Every residue, with the first rule of classify_residues that it fails.
CREATE OR REPLACE VIEW classified_residues AS
SELECT
    * EXCLUDE (reason),
    reason  -- The first counting rule that the residue fails; NULL for an observation.
FROM classify_residues('screened_residues');
