-- The rows of a table shaped like screened_residues, each with the first counting rule that it fails.
--
-- A residue is an observation when
--   1. its entry counts (see classify_entries);
--   2. it is not in a symmetry copy, which repeats a chain that counts already;
--   3. it is one of the 20 amino acids, and each neighbour is one of the 20 or absent;
--   4. it is not beside a break inside its chain;
--   5. it and its neighbours have all their heavy atoms, or the file cannot show otherwise;
--   6. its area is physically possible: at most Tien's theoretical maximum, plus 60 Å² for each absent
--      neighbour.
CREATE OR REPLACE MACRO classify_residues(residue_table) AS TABLE
SELECT
    r.* EXCLUDE (entry_reason),
    CASE
        WHEN r.entry_reason IS NOT NULL THEN r.entry_reason
        WHEN r.symmetry_copy THEN 'symmetry copy'::rejection
        WHEN r.aa = 'X'::symbol THEN 'non-standard residue'::rejection
        WHEN r.prev_aa = 'X'::symbol OR r.next_aa = 'X'::symbol THEN 'non-standard neighbour'::rejection
        WHEN r.beside_break THEN 'beside a break'::rejection
        WHEN NOT r.complete OR NOT r.neighbours_complete THEN 'missing atoms'::rejection
        -- The list is amino_acids.tien from A to Y, and 104 is its minimum. A join would double the time of a scan.
        WHEN r.asa <= 104 THEN NULL
        WHEN r.asa > [129, 167, 193, 223, 240, 104, 224, 197, 236, 201, 224, 195, 159, 225, 274, 155, 172, 174, 285, NULL, 263][enum_code(r.aa)]
            + 60 * ((r.prev_aa = '.'::symbol)::INT + (r.next_aa = '.'::symbol)::INT)
            THEN 'impossible area'::rejection
    END AS reason
FROM query_table(residue_table) AS r;
