-- Each entry with the reason why its residues do not count under the settings, or NULL when they may.
--
-- The rules are in classify_entries.
CREATE OR REPLACE VIEW entry_quality AS
SELECT
    entry_id,  -- The entry.
    unknown,  -- Whether its method or resolution is unknown.
    reason  -- Why it does not count; NULL when it does.
FROM classify_entries('entries', (SELECT max_resolution FROM settings), (SELECT count_unknown FROM settings));
