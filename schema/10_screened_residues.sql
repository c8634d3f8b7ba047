-- Every residue, with the reason why its entry does not count. It is the input of classify_residues.
CREATE OR REPLACE VIEW screened_residues AS
SELECT
    residues.*,
    entry_reason  -- Why its entry does not count; NULL when it does.
FROM residues
INNER JOIN (SELECT entry_id, reason::rejection AS entry_reason FROM entry_quality) USING (entry_id);
