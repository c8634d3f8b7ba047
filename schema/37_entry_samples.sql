-- Each entry that counts, with the size of the smallest sample of hoa_growth that includes it.
--
-- The entries are shuffled once, by the MD5 of their ids. A sample is the first n of them, with n halved,
-- rounding up, from all of them down to one.
CREATE OR REPLACE VIEW entry_samples AS
WITH shuffled_entries AS (
    SELECT
        entry_id,
        row_number() OVER (ORDER BY md5(entry_id)) AS shuffle_rank,
        count(*) OVER () AS entry_count
    FROM entry_quality
    WHERE reason IS NULL
),

sample_sizes AS (
    SELECT DISTINCT ceil(entry_count / 2 ^ halvings)::BIGINT AS sample_size
    FROM (SELECT DISTINCT entry_count FROM shuffled_entries), range(32) AS r (halvings)
)

SELECT
    entry_id,
    min(sample_size) AS first_sample_size  -- The number of entries in the smallest sample that includes the entry.
FROM shuffled_entries
INNER JOIN sample_sizes ON shuffle_rank <= sample_size
GROUP BY entry_id;
