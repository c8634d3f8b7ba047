-- The residues that count towards a maximum: those that pass every rule of classify_residues.
CREATE OR REPLACE VIEW observations AS
SELECT * EXCLUDE (reason)
FROM classified_residues
WHERE reason IS NULL;
