-- The rows of a table shaped like entries, each with the reason why its residues do not count.
--
-- An entry counts when it is an X-ray structure at resolution_limit or better, measured with the standard
-- options. When its method or resolution is unknown, unknown_policy decides: 'precomputed' counts DSSP files
-- and residue tables, which cannot state them, but not coordinate files or predicted models; 'all' counts
-- every such entry, and 'none' counts none.
CREATE OR REPLACE MACRO classify_entries(entry_table, resolution_limit, unknown_policy) AS TABLE
WITH with_method_flags AS (
    SELECT
        *,
        coalesce(method IN ('PREDICTED', 'THEORETICAL MODEL'), false) AS is_predicted,
        contains(method, 'X-RAY DIFFRACTION') AS is_x_ray
    FROM query_table(entry_table)
)

SELECT
    entry_id,
    is_predicted OR (is_x_ray IS NOT false AND (is_x_ray IS NULL OR resolution IS NULL)) AS unknown,
    CASE
        WHEN NOT standard_options THEN 'non-standard options'
        WHEN NOT is_x_ray AND NOT is_predicted THEN 'not X-ray'
        WHEN resolution > resolution_limit AND NOT is_predicted THEN 'poor resolution'
        WHEN (is_x_ray AND resolution IS NOT NULL) OR unknown_policy = 'all' THEN NULL
        WHEN is_predicted THEN 'predicted model'
        WHEN unknown_policy = 'none' OR NOT precomputed THEN 'unknown quality'
    END AS reason
FROM with_method_flags;
