-- One row: whether the settings differ from those that the stored maxima were computed under.
CREATE OR REPLACE VIEW staleness AS
SELECT
    s.max_resolution != m.max_resolution OR s.count_unknown != m.count_unknown AS stale  -- Whether the stored maxima are out of date.
FROM settings AS s, maxima_settings AS m;
