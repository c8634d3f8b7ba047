-- Buried and exposed residues in the short, medium and long chains of chain_burial (BMRSA, Fig. 2).
CREATE OR REPLACE VIEW burial_by_class AS
SELECT
    length_class,
    count(*) AS chains,
    sum(buried)::BIGINT AS buried,
    sum(exposed)::BIGINT AS exposed,
    round(100 * sum(buried) / sum(buried + exposed), 6) AS percent_buried
FROM chain_burial
GROUP BY length_class
ORDER BY min(length);
