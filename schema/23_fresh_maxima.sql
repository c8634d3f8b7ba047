-- The maxima recomputed from every residue, as the table maxima should hold them.
CREATE OR REPLACE VIEW fresh_maxima AS
SELECT * FROM compute_maxima('screened_residues');
