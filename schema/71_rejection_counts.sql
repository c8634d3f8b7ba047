-- How many residues were rejected for each reason, in the order in which classify_residues tests them.
CREATE OR REPLACE VIEW rejection_counts AS
SELECT
    reason::VARCHAR AS reason,  -- The first counting rule that the residues fail.
    count(*) AS residues,  -- Number of residues.
    count(DISTINCT entry_id) AS entries,  -- Number of entries that they are in.
    round(100 * count(*) / (SELECT sum(n_residues) FROM entries), 6) AS percent  -- Their percentage of all stored residues.
FROM classified_residues AS r
WHERE r.reason IS NOT NULL
GROUP BY r.reason
ORDER BY r.reason;
