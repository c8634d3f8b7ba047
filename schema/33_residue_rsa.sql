-- Every residue with its relative solvent accessibility (RSA) under this database's own reference.
--
-- The rules are in normalise_residues. In a small database, bundled_rsa is the better choice.
CREATE OR REPLACE VIEW residue_rsa AS
SELECT
    * EXCLUDE (rsa),
    rsa  -- Area as a fraction of max_asa.
FROM normalise_residues('reference');
