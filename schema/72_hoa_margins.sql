-- How far the HOA of each context stands above its runner-up, furthest first.
--
-- The runner-up is the highest area once the witness is excluded. A wide margin in a context with many
-- observations means that one residue alone sets the reference, so its structure should be inspected.
CREATE OR REPLACE VIEW hoa_margins AS
WITH top_two AS (
    SELECT prev_aa, aa, next_aa, max(asa, 2)[2] AS second_highest
    FROM observations
    GROUP BY ALL
)

SELECT
    h.context,
    h.n,
    h.hoa,
    t.second_highest AS runner_up,
    round(h.hoa - t.second_highest, 6) AS margin,  -- HOA less the runner-up, in Å²; NULL for a single observation.
    h.entry_id,
    h.chain,
    h.resnum,
    h.icode,
    h.ss,
    h.checked
FROM hoa AS h
INNER JOIN top_two AS t ON h.context = t.prev_aa || t.aa || t.next_aa
ORDER BY margin DESC NULLS LAST, h.context;
