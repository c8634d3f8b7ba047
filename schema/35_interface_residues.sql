-- The residues that lose area to another chain, with their RSA under the bundled release and their region.
--
-- The regions are those of Levy (2010), at an RSA of 0.25: 'support' is buried even in the chain alone, 'rim' is
-- exposed even in the complex, and 'core' is exposed alone but buried in the complex. An entry without asa_alone,
-- such as a DSSP file, has no rows here.
CREATE OR REPLACE VIEW interface_residues AS
SELECT
    *,
    round(asa_alone - asa, 6) AS delta_asa,  -- The area lost to other chains, in Å².
    asa_alone / nullif(max_asa, 0) AS rsa_alone,  -- Area in the chain alone, as a fraction of max_asa.
    CASE WHEN rsa_alone < 0.25 THEN 'support' WHEN rsa >= 0.25 THEN 'rim' WHEN rsa < 0.25 THEN 'core' END AS region  -- Support, core or rim; NULL without an RSA.
FROM bundled_rsa
WHERE asa_alone > asa;
