-- The reasons why a residue may not count, in the order in which they are tested.
CREATE OR REPLACE TYPE rejection AS ENUM (
    'non-standard options',
    'not X-ray',
    'poor resolution',
    'predicted model',
    'unknown quality',
    'symmetry copy',
    'non-standard residue',
    'non-standard neighbour',
    'beside a break',
    'missing atoms',
    'impossible area'
);
