-- The count and HOA of each context in each of two halves of the entries that count.
--
-- The entries are shuffled by the MD5 of their ids (see entry_samples). A context whose two maxima are far
-- apart depends on which entries were loaded.
CREATE OR REPLACE VIEW hoa_halves AS
WITH increments AS (
    SELECT prev_aa, aa, next_aa, first_sample_size, count(*) AS n, max(asa) AS hoa
    FROM annotated_residues
    WHERE reason IS NULL
    GROUP BY ALL
)

SELECT
    prev_aa || aa || next_aa AS context,
    (first_sample_size = (SELECT max(first_sample_size) FROM entry_samples))::INT AS half,  -- 0 or 1.
    sum(n)::BIGINT AS n,
    max(hoa) AS hoa
FROM increments
GROUP BY 1, 2
ORDER BY 1, 2;
