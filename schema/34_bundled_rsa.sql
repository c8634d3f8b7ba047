-- Every residue with its relative solvent accessibility (RSA) under the bundled release, as `triasa rsa` gives it.
--
-- The rules are in normalise_residues.
CREATE OR REPLACE VIEW bundled_rsa AS
SELECT * FROM normalise_residues('bundled_reference');
