-- The buried residues of each chain, by the rule of BMRSA (Wu et al. 2017).
--
-- A residue is buried when its area is below 25% of Chothia's maximum. Chains are those of entries that count,
-- with at least 40 modelled residues: short below 150, long above 300, and medium between. Every standard
-- residue of the chain is classified, whether it is an observation or not. Symmetry copies are left out.
CREATE OR REPLACE VIEW chain_burial AS
SELECT
    entry_id,
    chain,
    count(*) AS length,  -- Number of modelled residues.
    CASE WHEN length < 150 THEN 'short' WHEN length <= 300 THEN 'medium' ELSE 'long' END AS length_class,  -- BMRSA's class: short, medium or long.
    count(*) FILTER (4 * asa < chothia) AS buried,  -- Number of buried residues.
    count(*) FILTER (4 * asa >= chothia) AS exposed,  -- Number of exposed residues.
    round(100 * buried / (buried + exposed), 6) AS percent_buried  -- Percentage of the residues that are buried.
FROM residues
INNER JOIN amino_acids USING (aa)
WHERE symmetry_copy IS NOT true AND entry_id IN (SELECT entry_id FROM entry_quality WHERE reason IS NULL)
GROUP BY entry_id, chain
HAVING length >= 40 AND buried + exposed > 0;
