-- For each amino acid, how many of its 441 contexts take their reference from each source.
CREATE OR REPLACE VIEW coverage AS
SELECT
    context[2] AS aa,
    coalesce(source, 'none') AS source,  -- Where the reference comes from: observed, tripeptide, floor, terminus, esa or none.
    count(*) AS contexts,
    count(*) FILTER (n = 0) AS unseen  -- Number of those contexts without any observation.
FROM reference
GROUP BY 1, 2
ORDER BY 1, 2;
